"""Making a wrapper of a table that was found with no labels. Nothing is learned again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from wiescrapy.records import own_fields
from wiescrapy.records.templates.shape import Shape
from wiescrapy.unlabelled import UnlabelledReader, UnlabelledTeacher
from wiescrapy.wrapper.examples import Example
from wiescrapy.wrapper.learning.compact import store
from wiescrapy.wrapper.model import Model
from wiescrapy.wrapper.profile import learn_profiles
from wiescrapy.wrapper.saved_table import SavedTable
from wiescrapy.wrapper.schema import merged_order

EXAMPLES_KEPT = 3
_NUMERIC = frozenset({"number", "amount", "price", "count", "integer"})


def table_model(
    found_by: UnlabelledReader, shapes: Sequence[Shape], examples: Sequence[Example]
) -> Model:
    """`examples` are some of its pages, with their records as the pages write them."""
    reader = UnlabelledTeacher().restore(found_by.to_json())
    columns = {}
    if table := reader.plan.table:
        table.is_final, columns = True, table.columns
    plan = reader.to_json()
    records = [own_fields(record) for each in examples for record in reader.read(each.page) or ()]
    times = Counter(name for record in records for name in record)
    usual = [name for name in times if 2 * times[name] > len(records)]
    kept = examples[:EXAMPLES_KEPT]
    labelled = {name for each in kept for record in each.records for name in record}
    # For a wrapper that is learned again from the examples, or repaired.
    types = {
        name: f"number{colon}{mark}"
        for name, column in columns.items()
        for kind, colon, mark in [column.type.partition(":")]
        if kind in _NUMERIC and name in labelled
    }
    return Model(
        list(dict.fromkeys([*merged_order(records), *columns])),
        types,
        learn_profiles([dict(record) for each in examples for record in each.records], []),
        "logistic",
        table=SavedTable(plan, [sorted(shape) for shape in shapes], usual),
        reads_json=any(each.page.json is not None for each in kept),
        examples=[store(each, keeps_scripts=reader.kind != "list" or not table) for each in kept],
    )
