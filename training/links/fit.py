"""Fits the link networks to snapshots of frontiers, and the page weights to judged pages."""

from collections import Counter
from itertools import chain, compress

import numpy as np
import torch
from scipy.optimize import minimize
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from training.links.simulation import BEST, USEFUL, USELESS
from wiescrapy.records.models import sigmoid
from wiescrapy.relevance.features import FEATURES, REASONS
from wiescrapy.relevance.page_scorer import MEANING_FEATURES, WORD_FEATURES
from wiescrapy.relevance.site_statistics import CONTEXT
from wiescrapy.relevance.weights import FORMAT

PAGE_FEATURES = {"words": WORD_FEATURES, "meaning": WORD_FEATURES + MEANING_FEATURES}
HIDDEN, MEMBERS = 6, 2
STEPS, BATCH, RATE = 250, 64, 0.025
LINEAR_DECAY, HIDDEN_DECAY, DROPOUT = 0.008, 0.015, 0.15
POINTWISE = 2
# A weight of known sign decays towards this, in standard deviations, rather than towards 0.
SIGNED_PRIOR = 0.03
# A wanted page is worth 1, and each that a page leads on to adds this much, for up to so many.
# Leading on to less than the knee counts for little, as nearly every page does that.
# With a topic the other heads find the lists, so the first need hardly look ahead.
HUB_WORTH, MOST_LED_TO, HUB_KNEE = {"topic": 0.15, "records": 0.5}, 10, 1
# The odds of a list, and of a way to one, are multiplied by these and then squared. So a likely hub
# comes before any wanted page, and an unlikely one after. They were chosen by simulated harvest.
HUB_ODDS = {"list": 30, "way": 20}
# Where links stand in prose, every wanted page leads on to others, and hubs are not needed.
HUB_IN_PROSE = -5
HUB_DECAY, HUB_ROWS = 0.03, 8000
# The share of each family of sites in the fit; 1 for the others. People labelled the first two.
SHARES = {"schools-wikipedia": 5.0, "webkb": 6.0, "demo shop": 0.3, "generated lists": 0.7}
# A few sites cannot tell a chance from a rule, so what is known of a feature's sign is imposed.
_AGAINST = "exhausted parameters levels inner part after_list parent_listed"
SIGNS = dict.fromkeys([*chain(*REASONS.values()), "nearness", "spread"], 1)
SIGNS |= dict.fromkeys(_AGAINST.split(), -1)
# The others tend to fit one site's habits, so they decay this much faster.
UNSIGNED_DECAY = 4
# A site has few hubs, so their heads read few features, all of known sign.
_FOR_HUBS = """anchor_precision anchor_match anchor_exact plural name_topic folder_topic
context_topic meaning_topic gloss_topic lin shallow shallow_meaning shallow_precision shallow_plural
front_word parent_shallow overview unnamed_overview is_next next_page next_page_lift siblings_led_on
nearness above above_in_links site_root unnamed_section new_area new_folder"""
_AGAINST_HUBS = """levels parent_listed inner part part_of_main long_list numbered parameters
exhausted tried_siblings section_share"""
HUB_SIGNS = dict.fromkeys(_FOR_HUBS.split(), 1) | dict.fromkeys(_AGAINST_HUBS.split(), -1)
# These only go into other features, or into the mix of the linear parts.
_NOT_INPUTS = ("folder_count", "exploration", *CONTEXT)
# Wanted pages are this share of those that a typical crawl meets.
WANTED_SHARE = 0.3
# Each page weight is drawn towards one that gives all features the same say over their ranges.
PAGE_DECAY, PAGE_PRIOR = 7e-4, 1.3
_SIGN_RANGES = {"profile": 0.3, "meaning_profile": 0.3, "meaning": 0.4}
# A manual's chapter is less of a topic, so the many manuals have a small share each.
PAGE_SHARES = {"schools-wikipedia": 4.0, "demo shop": 1.0, "generated lists": 0.5}
_MANUAL_SHARE = 0.2
# Set, not fitted: only one of the sites has breadcrumbs, which are common elsewhere.
_LEAST = {"named": 2.4}
_WIDTH = BEST + USEFUL + USELESS


def fit_weights(recordings, fold=None, members=MEMBERS):
    """Return the content of `weights.json`, fitted without the pages and links of `fold`."""
    topic, records = ([each for each in recordings if each.goal == goal] for goal in HUB_WORTH)
    links = {
        "topic": {"wanted": fit_network(topic, fold, members)} | fit_hubs(topic, fold),
        "records": {"wanted": fit_network(records, fold, members)},
    }
    return {"format": FORMAT, "pages": fit_pages(recordings, fold), "links": links}


def starting_weights():
    """Only what is known beforehand: the signs. They choose the first round's frontiers."""
    features = {name: [0, 0.5 * sign, 0, 0] for name in FEATURES if (sign := SIGNS.get(name))}
    network = {
        "wanted": {"features": features, "hidden_bias": [], "output": [], "biases": [-6, 0, 0]}
    }
    pages = {
        kind: {name: PAGE_PRIOR / _SIGN_RANGES.get(name, 1) for name in names} | {"bias": -3.5}
        for kind, names in PAGE_FEATURES.items()
    }
    return {"format": FORMAT, "pages": pages, "links": dict.fromkeys(HUB_WORTH, network)}


def fit_network(recordings, fold, count):
    """Return a `LinkNetwork`'s first head as JSON. It is the mean of `count` small networks."""
    torch.set_num_threads(1)
    features, worth, stands_for, chance = _tensors(recordings, fold)
    torch.manual_seed(0)
    drawn = torch.multinomial(chance, 1000, replacement=True)
    sample = features[drawn][stands_for[drawn] > 0]
    typical, spread = sample.mean(0), sample.std(0)
    used = (spread > 1e-4) & torch.tensor([name not in _NOT_INPUTS for name in FEATURES])
    names = list(compress(FEATURES, used))
    # A rare feature keeps its own scale, or it would escape the weight decay.
    scale = 1 / spread[used, None].clamp(min=0.03)
    mix = _mix(features[:, :1, [FEATURES.index(name) for name in CONTEXT]])
    features = features[..., used].sub_(typical[used]).mul_(scale.T)
    signs = torch.tensor([[SIGNS.get(name, 0)] for name in names])
    members = [_train(features, mix, worth, stands_for, chance, signs) for _ in range(count)]
    linear, biases, hidden, hidden_bias, output = zip(*members, strict=True)
    weights = torch.hstack([sum(linear) @ _CORNERS / count, *hidden]) * scale
    table = _rounded(torch.hstack([typical[used, None], weights]))
    return {
        "features": dict(zip(names, table, strict=True)),
        "hidden_bias": _rounded(torch.cat(hidden_bias)),
        "output": _rounded(torch.cat(output) / count),
        "biases": _rounded(sum(biases) @ _CORNERS / count),
    }


def _mix(context):
    """Training has weights for both ends of each share, so that their signs can be held."""
    return torch.cat([torch.ones_like(context[..., :1]), context, 1 - context], -1)


# Turns those into the weights for a context of zeros, and what each share adds to them.
_CORNERS = _mix(torch.vstack([torch.zeros(len(CONTEXT)), torch.eye(len(CONTEXT))])).T
_CORNERS[:, 1:] -= _CORNERS[:, :1]


def _rounded(tensor):
    return (np.asarray(tensor.tolist()).round(3) + 0).tolist()


def _tensors(recordings, fold):
    """The snapshots, padded to one width, and each one's chance of being drawn."""
    kept = [(each, [s for s in each.snapshots if (s.folds != fold).any()]) for each in recordings]
    crawls = Counter(each.family for each, snapshots in kept if snapshots)
    rows = [
        (SHARES.get(each.family, 1) / crawls[each.family] / len(snapshots), snapshot)
        for each, snapshots in kept
        for snapshot in snapshots
    ]
    features = np.zeros((len(rows), _WIDTH, len(FEATURES)), np.float32)
    worth, stands_for = np.zeros((2, len(rows), _WIDTH), np.float32)
    for row, (_, snapshot) in enumerate(rows):
        size = len(snapshot.truth)
        features[row, :size] = snapshot.features
        stands_for[row, :size] = snapshot.stands_for * (snapshot.folds != fold)
        led_to = np.minimum(_beyond_the_knee(snapshot.truth[:, 1:].max(axis=1)), MOST_LED_TO)
        worth[row, :size] = snapshot.truth[:, 0] + HUB_WORTH[recordings[0].goal] * led_to
    chance = [share for share, _ in rows]
    return *map(torch.from_numpy, (features, worth, stands_for)), torch.tensor(chance)


def _beyond_the_knee(led_to):
    return led_to**2 / (led_to + HUB_KNEE)


def _train(features, mix, worth, stands_for, chance, signs):
    """A listwise loss ranks each frontier, and a pointwise one makes moments comparable."""
    size = features.shape[2]
    parts = [
        torch.zeros(size, mix.shape[2]),
        torch.full(mix.shape[2:], -0.7),
        torch.randn(size, HIDDEN) * 0.05,
        torch.zeros(HIDDEN),
        torch.full((HIDDEN,), 0.3),
    ]
    linear, biases, hidden, hidden_bias, output = (part.requires_grad_() for part in parts)
    prior = signs * SIGNED_PRIOR * torch.eye(mix.shape[2])[0]
    decay = torch.where(signs == 0, UNSIGNED_DECAY, 1)
    optimiser = torch.optim.Adam(parts)
    for step in range(STEPS):
        optimiser.param_groups[0]["lr"] = RATE * min(1, 2 * (1 - step / STEPS))
        rows = torch.multinomial(chance, BATCH, replacement=True)
        # A feature is dropped for a whole frontier, as a site may lack it.
        batch = features[rows] * ((torch.rand(BATCH, 1, size) > DROPOUT) / (1 - DROPOUT))
        scores = (batch @ (mix[rows] @ linear.T).mT)[..., 0] + mix[rows] @ biases
        scores = scores + torch.tanh(batch @ hidden + hidden_bias) @ output
        counts, target = stands_for[rows], worth[rows] * stands_for[rows]
        target = target / (target.sum(1, keepdim=True) + 1e-9)
        loss = cross_entropy(scores + (counts + 1e-9).log(), target)
        labels = worth[rows].clamp(max=1)
        loss += POINTWISE * binary_cross_entropy_with_logits(scores, labels, counts.sign())
        loss += LINEAR_DECAY * (decay * (linear - prior).square()).sum()
        loss += HIDDEN_DECAY * ((decay * hidden.square()).sum() + 0.1 * output.square().sum())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        with torch.no_grad():
            for weights in (linear, hidden):
                weights[weights * signs < 0] = 0
            output.clamp_(min=0)
    return [part.detach() for part in parts]


def fit_hubs(recordings, fold):
    """The heads for lists and for the ways to them: logistic regression over single links."""
    features, truth, shares = _single_links(recordings, fold)
    mix = _mix(torch.from_numpy(features[:, [FEATURES.index(name) for name in CONTEXT]])).numpy()
    features, ends = features[:, [FEATURES.index(name) for name in HUB_SIGNS]], mix.shape[1]
    typical = shares @ features
    scale = 1 / np.sqrt(shares @ (features - typical) ** 2).clip(min=0.03)
    signs, heads = np.repeat([*HUB_SIGNS.values(), 0], ends), {}
    bounds = [{1: (0, None), -1: (None, 0), 0: (None, None)}[sign] for sign in signs]
    prior = SIGNED_PRIOR * signs * (np.arange(len(signs)) % ends == 0)
    for column, (head, odds) in enumerate(HUB_ODDS.items(), 1):
        labels = np.minimum(_beyond_the_knee(truth[:, column]) / MOST_LED_TO, 1)
        # Hubs are rare, so the other links are thinned out, and count for more.
        chance = shares * (1 + 30 * labels)
        chance = np.minimum(chance * HUB_ROWS / chance.sum(), 1)
        kept = np.random.default_rng(0).random(len(chance)) < chance
        rows = np.column_stack([(features[kept] - typical) * scale, np.ones(kept.sum())])
        rows = (rows[:, :, None] * mix[kept, None]).reshape(len(rows), -1)
        weight = shares[kept] / chance[kept] / (4 * shares @ labels)
        fitted = _logistic(rows, labels[kept], weight, prior, HUB_DECAY * abs(signs), bounds)
        *linear, biases = 2 * fitted.reshape(-1, ends) @ _CORNERS.numpy()
        table = _rounded(np.column_stack([typical, linear * scale[:, None]]))
        heads[head] = {
            "features": dict(zip(HUB_SIGNS, table, strict=True)),
            "biases": _rounded(np.add(biases, [2 * np.log(odds), 0, HUB_IN_PROSE])),
        }
    return heads


def _single_links(recordings, fold):
    """Features, truth and share in the fit. A link counts once in a crawl, however long it waits.

    Otherwise the hubs that are hard to tell would outweigh those that are fetched at once.
    """
    recordings = [each for each in recordings if each.chosen]
    crawls, parts = Counter(each.family for each in recordings), []
    for each in recordings:
        columns = map(np.concatenate, zip(*each.chosen, *each.snapshots, strict=True))
        paths, features, truth, _, folds = columns
        _, link, times = np.unique(paths, return_inverse=True, return_counts=True)
        shares = SHARES.get(each.family, 1) / crawls[each.family] / len(times) / times[link]
        parts.append([column[folds != fold] for column in (features, truth, shares)])
    features, truth, shares = map(np.concatenate, zip(*parts, strict=True))
    return features.astype(np.float32), truth, shares / shares.sum()


def fit_pages(recordings, fold, without=()):
    """Logistic weights, none negative: every feature speaks for the topic."""
    # WebKB's labels say what kind a page is, not what it is about: homework is on a course's topic.
    seen = [each for each in recordings if each.fold != fold and each.family != "webkb"]
    judged = [
        (each.family, *page) for each in seen for page in each.judged + each.others if page[0]
    ]
    return {
        kind: _page_weights([each for each in judged if names[-1] in each[1]], names, without)
        for kind, names in PAGE_FEATURES.items()
    }


def _page_weights(judged, names, without):
    rows = np.array([[*(page[name] for name in names), 1] for _, page, _, _ in judged])
    truth = np.array([wanted for *_, wanted in judged])
    sizes = Counter((family, wanted) for family, *_, wanted in judged)
    weight = np.array(
        [
            PAGE_SHARES.get(family, _MANUAL_SHARE) / sizes[family, wanted]
            for family, *_, wanted in judged
        ]
    )
    weight *= np.where(truth, WANTED_SHARE, 1 - WANTED_SHARE)
    weight /= weight.sum()
    ranges = np.array([*(_SIGN_RANGES.get(name, 1) for name in names), 1])
    prior, decay = PAGE_PRIOR / ranges, PAGE_DECAY * ranges * (np.arange(len(ranges)) < len(names))
    bounds = [(0, 0) if name in without else (_LEAST.get(name, 0), None) for name in names]
    fitted = _logistic(rows, truth, weight, prior, decay, [*bounds, (None, None)])
    return dict(zip((*names, "bias"), _rounded(fitted), strict=True))


def _logistic(rows, truth, weight, prior, decay, bounds):
    def loss(weights):
        logits, drift = rows @ weights, weights - prior
        value = weight @ (np.logaddexp(0, logits) - truth * logits) + decay @ drift**2
        return value, (weight * (sigmoid(logits) - truth)) @ rows + 2 * decay * drift

    return minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, tol=1e-7).x
