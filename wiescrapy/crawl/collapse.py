"""Whether a run has lost so many records that its feed must not replace the last, and why."""

from __future__ import annotations

from collections import Counter

from wiescrapy.crawl import causes, content
from wiescrapy.store import Outcome, Store
from wiescrapy.store.jobs import differences

KEPT = "The last good feed is kept. If the drop is real, run again with -a max_loss=1."

# Another value for one of these leaves the number of records comparable.
_NO_MATTER = {"wrapper", "changes", "key", "flatten", "encoding", "render", "strategy", "encoder"}
# A symptom explains a collapse if this share of the pages without records show it.
_TELLING_SHARE = 0.25
_ADVICE = {
    causes.LOGIN_REDIRECT: "pages redirect to a login page: give fresh cookies",
    content.LOGIN_PAGE: "the site shows a login page: give fresh cookies",
    content.CAPTCHA: "the site shows a captcha: try later, with a longer DOWNLOAD_DELAY",
    causes.ROBOTS: "robots.txt now refuses those pages",
    causes.SEEN: "pages redirect to one page, as a login or a block does",
    Outcome.DUPLICATE: "many URLs give the same page, as a captcha, a login or an outage does",
    Outcome.IRRELEVANT: "few pages are over the threshold",
    causes.NO_FIT: "the pages do not fit the wrapper, as after a redesign: see `wiescrapy repair`",
}


def loss(store: Store, max_loss: float) -> str | None:
    """Return the message for a run that has collapsed, or None for one that has not."""
    run, good = store.runs.latest(), store.runs.last_good()
    if run is None or good is None or set(differences(run.job, good.job)) - _NO_MATTER:
        return None
    found, before = store.results.count_found(), store.results.count_found(previous=True)
    share = min(1.0, run.budget / max(1, good.taken)) if run.budget else 1.0
    if found >= (1 - max_loss) * before * share:
        return None
    return (
        f"the crawl collapsed: {found:,} records, where run {good.number} had {before:,}. "
        f"Likely cause: {likely_cause(store)}."
    )


def likely_cause(store: Store) -> str:
    """Judge by the pages that had records and now have none; failing those, by all pages."""
    silent = [p for p in store.history.standings() if p.had and p.outcome and not p.found]
    counted = [(page.outcome, page.cause, 1) for page in silent] or [
        (outcome, cause, pages)
        for outcome, cause, pages, _, records in store.results.tally()
        if not records
    ]
    symptoms: Counter[str] = Counter()
    failures: Counter[str] = Counter()
    for outcome, cause, pages in counted:
        is_failure = outcome == Outcome.FAILED and cause not in _ADVICE
        (failures if is_failure else symptoms)[str(cause or outcome)] += pages
    least = _TELLING_SHARE * (symptoms.total() + failures.total())
    if failures and failures.total() >= least:
        return f"pages failed, mostly with {failures.most_common(1)[0][0]}"
    telling = (advice for symptom, advice in _ADVICE.items() if symptoms[symptom] >= max(1, least))
    return next(telling, "the site has fewer records, or its links to them have changed")
