"""A page's schema.org things as flat records."""

from __future__ import annotations

from wiescrapy.page import Page, resolve
from wiescrapy.page.data import Thing
from wiescrapy.records import Record
from wiescrapy.unlabelled import offers
from wiescrapy.unlabelled.products import product_record
from wiescrapy.unlabelled.recipes import recipe_record, shows_recipe
from wiescrapy.unlabelled.stock import shown_stock
from wiescrapy.unlabelled.things import (
    PRODUCT,
    find_things,
    flat,
    is_titled,
    name_of,
    open_graph_thing,
    standing,
    titles_of,
    type_of,
)


def schema_records(page: Page, main_only: bool = False) -> list[Record]:
    """Return the page's main thing first. With `main_only`, just the things of its type follow."""
    things = _distinct(find_things(page))
    graph = open_graph_thing(page)
    if not things or standing(things[0]) < 3:
        if unmarked := _unmarked_subject(page, graph, things):
            things.insert(0, unmarked)
        elif graph and not any(standing(thing) > 1 for thing in things):
            things.insert(0 if not things or standing(graph) > 1 else len(things), graph)
    if not things:
        return []
    peers = [thing for thing in things if type_of(thing) == type_of(things[0])]
    has_subject = (
        len(peers) == 1
        or is_titled(things[0], titles_of(page))
        or not name_of(things[0].get("name"))
    )
    if main_only:
        things = peers[:1] if has_subject else peers
    return [_record(thing, page, has_subject and not n) for n, thing in enumerate(things)]


def _record(thing: Thing, page: Page, is_subject: bool) -> Record:
    kind = type_of(thing)
    if PRODUCT.fullmatch(kind):
        return {"_type": kind, **product_record(thing, page, is_subject)}
    if kind == "Recipe":
        return {"_type": kind, **recipe_record(thing, page, is_subject)}
    record = flat(thing)
    for key in ("image", "url"):
        if isinstance(url := record.get(key), str):
            record[key] = resolve(page.base_url, url) or url
    return {"_type": kind, **record}


def _distinct(things: list[Thing]) -> list[Thing]:
    """Join things of one type and name: a page often has its subject in two syntaxes."""
    joined: dict[object, Thing] = {}
    for thing in things:
        name = name_of(thing.get("name"))
        marks = [name_of(thing.get(key)) for key in ("startDate", "sku", "url")]
        known = joined.get((type_of(thing), name)) if name else None
        if known is not None and all(
            name_of(known.get(key)) in {"", mark} or not mark
            for key, mark in zip(("startDate", "sku", "url"), marks, strict=True)
        ):
            known.update({key: value for key, value in thing.items() if not known.get(key)})
        elif flat(thing):
            joined[(type_of(thing), name) if name and known is None else len(joined)] = dict(thing)
    return list(joined.values())


def _unmarked_subject(page: Page, graph: Thing, things: list[Thing]) -> Thing:
    """Return an empty product or recipe if the page plainly shows one that it does not mark up."""
    if graph.get("@type") == "Product":
        return {key: value for key, value in graph.items() if key in {"@type", "description"}}
    offered = [thing for thing in things if type_of(thing).endswith("Offer")]
    if offered:
        return {"@type": "Product", "offers": offered}
    if things and standing(things[0]) == 2 and "offers" in things[0]:
        return {}
    if shows_recipe(page):
        return {"@type": "Recipe"}
    if things and standing(things[0]) == 2:
        return {}
    is_sold = offers.shows_offer(page) or shown_stock(page)
    if is_sold and (offers.shown_offer(page) or offers.shown_sku(page)):
        return {"@type": "Product"}
    return {}
