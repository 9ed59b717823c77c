"""Fits the link networks to snapshots of frontiers, and the page weights to judged pages."""

from collections import Counter
from itertools import compress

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
LINEAR_DECAY, HIDDEN_DECAY, DROPOUT = 0.008, 0.015, 0.1
# A weight of known sign decays towards this, in standard deviations, rather than towards 0.
SIGNED_PRIOR = 0.03
# A wanted page is worth 1, and each that a page leads on to adds this much, for up to so many.
# Leading on to less than the knee counts for little, as nearly every page does that.
HUB_WORTH, MOST_LED_TO, HUB_KNEE = 0.5, 10, 0.3
# The share of each family of sites in the fit; 1 for the others. People labelled the first two.
SHARES = {"schools-wikipedia": 5.0, "webkb": 4.0, "demo shop": 0.3, "generated lists": 0.7}
# A few sites cannot tell a chance from a rule, so what is known of a feature's sign is imposed.
RISING = {name for names in REASONS.values() for name in names} | {"nearness"}
FALLING = {"exhausted", "parameters"}
# These only go into other features, or into the mix of the linear parts.
_NOT_INPUTS = ("folder_count", "exploration", *CONTEXT)
# Wanted pages are this share of those that a typical crawl meets.
WANTED_SHARE = 0.3
# Each page weight is drawn towards one that gives all features the same say over their ranges.
PAGE_DECAY, PAGE_PRIOR = 7e-4, 1.3
_SIGN_RANGES = {"profile": 0.3, "meaning_profile": 0.3, "meaning": 0.4}
# A manual's chapter is less of a topic, so the many manuals have a small share each.
PAGE_SHARES = {"schools-wikipedia": 4.0, "webkb": 1.0, "demo shop": 1.0, "generated lists": 0.5}
_MANUAL_SHARE = 0.2
# Set, not fitted: only one of the sites has breadcrumbs, which are common elsewhere.
_LEAST = {"named": 2.4}
_WIDTH = BEST + USEFUL + USELESS


def fit_weights(recordings, goals=("topic", "records")):
    """Return the content of `weights.json`."""
    links = {goal: fit_links([r for r in recordings if r.goal == goal]) for goal in goals}
    return {"format": FORMAT, "pages": fit_pages(recordings), "links": links}


def fit_links(recordings):
    """Return a `LinkNetwork` as JSON. It is the mean of a few small ones."""
    torch.set_num_threads(1)
    features, worth, stands_for, chance = _tensors(recordings)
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
    signs = torch.tensor([[(name in RISING) - (name in FALLING)] for name in names])
    members = [_train(features, mix, worth, stands_for, chance, signs) for _ in range(MEMBERS)]
    linear, biases, hidden, hidden_bias, output = zip(*members, strict=True)
    # Training has weights for both ends of each share, so that their signs can be held.
    corners = _mix(torch.vstack([torch.zeros(len(CONTEXT)), torch.eye(len(CONTEXT))]))
    corners[1:] -= corners[0]
    weights = torch.hstack([sum(linear) @ corners.T / MEMBERS, *hidden]) * scale
    table = _rounded(torch.hstack([typical[used, None], weights]))
    return {
        "features": dict(zip(names, table, strict=True)),
        "hidden_bias": _rounded(torch.cat(hidden_bias)),
        "output": _rounded(torch.cat(output) / MEMBERS),
        "biases": _rounded(sum(biases) @ corners.T / MEMBERS),
    }


def _mix(context):
    return torch.cat([torch.ones_like(context[..., :1]), context, 1 - context], -1)


def _rounded(tensor):
    return (tensor.numpy().astype(float).round(3) + 0).tolist()


def _tensors(recordings):
    """The snapshots, padded to one width, and each one's chance of being drawn."""
    recordings = [each for each in recordings if each.snapshots]
    crawls = Counter(each.family for each in recordings)
    rows = [(each, snapshot) for each in recordings for snapshot in each.snapshots]
    features = np.zeros((len(rows), _WIDTH, len(FEATURES)), np.float32)
    worth, stands_for = np.zeros((2, len(rows), _WIDTH), np.float32)
    for row, (_, snapshot) in enumerate(rows):
        size = len(snapshot.wanted)
        features[row, :size], stands_for[row, :size] = snapshot.features, snapshot.stands_for
        led_to = np.minimum(snapshot.leads_on**2 / (snapshot.leads_on + HUB_KNEE), MOST_LED_TO)
        worth[row, :size] = snapshot.wanted + HUB_WORTH * led_to
    chance = [
        SHARES.get(each.family, 1) / crawls[each.family] / len(each.snapshots) for each, _ in rows
    ]
    return *map(torch.from_numpy, (features, worth, stands_for)), torch.tensor(chance)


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
    optimiser = torch.optim.Adam(parts)
    for step in range(STEPS):
        optimiser.param_groups[0]["lr"] = RATE * min(1, 2 * (1 - step / STEPS))
        rows = torch.multinomial(chance, BATCH, replacement=True)
        # A feature is dropped for a whole frontier, as a site may lack it.
        batch = features[rows] * ((torch.rand(BATCH, 1, size) > DROPOUT) / (1 - DROPOUT))
        scores = ((batch @ linear + biases) * mix[rows]).sum(2)
        scores = scores + torch.tanh(batch @ hidden + hidden_bias) @ output
        counts, target = stands_for[rows], worth[rows] * stands_for[rows]
        target = target / (target.sum(1, keepdim=True) + 1e-9)
        loss = cross_entropy(scores + (counts + 1e-9).log(), target)
        loss += binary_cross_entropy_with_logits(scores, worth[rows].clamp(max=1), counts.sign())
        loss += LINEAR_DECAY * (linear - prior).square().sum()
        loss += HIDDEN_DECAY * (hidden.square().sum() + 0.1 * output.square().sum())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        with torch.no_grad():
            for weights in (linear, hidden):
                weights[weights * signs < 0] = 0
            output.clamp_(min=0)
    return [part.detach() for part in parts]


def fit_pages(recordings, without=()):
    """Logistic weights, none negative: every feature speaks for the topic."""
    judged = [
        (each.family, *page) for each in recordings for page in each.judged + each.others if page[0]
    ]
    return {
        kind: _logistic([each for each in judged if names[-1] in each[1]], names, without)
        for kind, names in PAGE_FEATURES.items()
    }


def _logistic(judged, names, without):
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

    def loss(weights):
        logits = rows @ weights
        value = weight @ (np.logaddexp(0, logits) - truth * logits) + decay @ (weights - prior) ** 2
        return value, (weight * (sigmoid(logits) - truth)) @ rows + 2 * decay * (
            weights - PAGE_PRIOR
        )

    bounds = [(0, 0) if name in without else (_LEAST.get(name, 0), None) for name in names] + [
        (None, None)
    ]
    fitted = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    return dict(zip((*names, "bias"), fitted.round(3).tolist(), strict=True))
