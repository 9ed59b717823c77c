"""Learning the default method: the page's transducer, and which pages it fits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from wiescrapy.records.networks import NetworkName
from wiescrapy.wrapper.learning.alignment import Placed
from wiescrapy.wrapper.learning.boilerplate import (
    learn_boilerplate,
    learn_hosts,
    learn_template_texts,
)
from wiescrapy.wrapper.learning.copies import learn_copies, learn_list_offer, learn_offer
from wiescrapy.wrapper.learning.fit import learn_page_classifier
from wiescrapy.wrapper.learning.items import learn_item_finder
from wiescrapy.wrapper.learning.layout import Fragment, RecordLayout, lay_out
from wiescrapy.wrapper.learning.training import Trainer
from wiescrapy.wrapper.reading.copies import Copy
from wiescrapy.wrapper.reading.method import BestPathMethod
from wiescrapy.wrapper.reading.running import PageRun
from wiescrapy.wrapper.reading.search import SiteTemplate
from wiescrapy.wrapper.reading.transducer import Transducer
from wiescrapy.wrapper.schema import Column
from wiescrapy.wrapper.weights import Weights


def learn_best_path(
    scopes: Sequence[Fragment], columns: Sequence[Column], network: NetworkName, weights: Weights
) -> BestPathMethod:
    trainer = Trainer(network, weights)
    labelled = [scope for scope in scopes if scope.records]
    shared = _shared_columns(labelled, columns)
    own = [_only(scope, [c for c in columns if c not in shared]) for scope in scopes]
    layout = lay_out(own, repeats=bool(shared))
    copies: list[Copy] = []
    if layout is None:
        rejecting = [scope for scope in scopes if scope.records or scope.rejected]
        transducer = trainer.transducer(rejecting, columns)
        named = {column.name: column for column in columns}
        records, single = [scope.records[0] for scope in labelled], []
        for state in transducer.states:
            if state.many and state.reader and not state.reader.separators:
                state.items = learn_item_finder(labelled, named[state.name], network, weights)
            elif not state.many and state.finder.attributes == [""] and "." not in state.path[-1]:
                copies += learn_copies(records, named[state.name])
                single.append(named[state.name])
        offer = learn_offer(records, single)
    else:
        column = Column((), True, [column for column in columns if column not in shared])
        states = [trainer.record_state(own, layout, column, required=True)]
        for column in shared:
            # A heading over a group of records is one of a list of such headings.
            groups = any(len(_places(scope, column)) > 1 for scope in labelled)
            outer = [_only(scope, [column]) for scope in labelled]
            state = trainer.value_state(outer, column, required=False, loops=groups)
            states.append(replace(state, recurs=groups))
        transducer = Transducer(states, [])
        records = [record for scope in labelled for record in scope.records]
        offer = learn_list_offer(records, column.inner)
    site = _site(labelled, single=layout is None)
    if layout is not None:
        transducer.states[0].strict = _admits_non_records(scopes, layout, transducer, site)
    classifier = learn_page_classifier(scopes, layout, transducer, site)
    fit_weights = weights.list_fit if layout else weights.single_fit
    return BestPathMethod(transducer, site, classifier, fit_weights, copies=copies, offer=offer)


def _shared_columns(scopes: Sequence[Fragment], columns: Sequence[Column]) -> list[Column]:
    """Return the columns in which one text on the page serves several records."""
    shared = [
        column
        for column in columns
        if any(
            len(_places(scope, column)) < sum(column in record.values for record in scope.records)
            for scope in scopes
        )
    ]
    return shared if len(shared) < len(columns) else []


def _places(scope: Fragment, column: Column) -> set[object]:
    return {record.values[column][0].place for record in scope.records if column in record.values}


def _only(scope: Fragment, columns: Sequence[Column]) -> Fragment:
    def narrowed(records: list[Placed]) -> list[Placed]:
        kept = [
            replace(
                record,
                values={c: found for c, found in record.values.items() if c in columns},
                parts={c: parts for c, parts in record.parts.items() if c in columns},
            )
            for record in records
        ]
        return [record for record in kept if record.values or record.parts]

    return replace(scope, records=narrowed(scope.records), rejected=narrowed(scope.rejected))


def _site(scopes: Sequence[Fragment], single: bool) -> SiteTemplate:
    pages = [scope.index.page for scope in scopes]
    records = [record for scope in scopes for record in scope.records]
    values = [found.position for record in records for _, found in record.occurrences()]
    # On a list page, unlabelled records hold values too.
    template_texts = learn_template_texts(pages, values) if single else []
    return SiteTemplate(
        _names(records), learn_boilerplate(pages), template_texts, learn_hosts(pages)
    )


def _names(records: Sequence[Placed]) -> list[str]:
    """Return the class names and ids that stand nearest the values in most records."""
    counts = Counter(
        name
        for record in records
        for name in {
            name
            for _, occurrence in record.occurrences()
            for name in record.index.windows.node(occurrence.position.element).far[-2:]
        }
    )
    return sorted(name for name, count in counts.items() if 2 * count > len(records))


def _admits_non_records(
    scopes: Sequence[Fragment], layout: RecordLayout, transducer: Transducer, site: SiteTemplate
) -> bool:
    """Whether taking the siblings of records for records contradicts the examples."""
    if layout.refused:
        return True
    known = layout.unknown | {fragment.root for fragment in layout.fragments}
    return any(
        match.position.element not in known
        for scope in scopes
        if scope.records
        for record in PageRun(scope.index.page, site).records(transducer, scope.root)
        for match in record
        if match.records
    )
