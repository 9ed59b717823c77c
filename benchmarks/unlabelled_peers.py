"""The baselines for records with no labels."""

from collections import defaultdict

from wiescrapy import Page
from wiescrapy.page import collapse, text_nodes
from wiescrapy.page.paths import Paths, class_step


def largest_group(page: Page) -> list[dict]:
    """Take the elements of one path that have the most varied text, with a column for each path."""
    groups = defaultdict(list)
    for element, (start, end) in page.texts.spans.items():
        if end - start > 1:
            groups[page.class_paths[element]].append((element, start, end))

    def varied_text(group: list) -> int:
        texts = {text[:100] for _, start, end in group for text in page.texts.strings[start:end]}
        return sum(map(len, texts)) * (len(group) > 3)

    records = []
    for element, _, _ in max(groups.values(), key=varied_text, default=[]):
        paths, record = Paths(element, class_step), defaultdict(list)
        for node in text_nodes(element):
            record[paths[node.element]].append(collapse(node.text))
        records.append({path: " ".join(texts) for path, texts in record.items()})
    return records


def _first_thing(page: Page, kind: str) -> dict:
    import extruct

    found = extruct.extract(
        page.html, syntaxes=["json-ld", "microdata"], uniform=True, errors="ignore"
    )
    waiting = [found]
    for value in waiting:
        if isinstance(value, dict) and kind in str(value.get("@type")):
            return value
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
    return {}


def extruct_product(page: Page) -> list[dict]:
    thing = _first_thing(page, "Product")
    offer = thing.get("offers") or {}
    offer = offer[0] if isinstance(offer, list) else offer
    offer = offer if isinstance(offer, dict) else {}
    state = str(offer.get("availability") or "InStock").rpartition("/")[2]
    price = offer.get("price") or offer.get("lowPrice")
    return [{"price": price, "sku": thing.get("sku"), "availability": state}]


def extruct_recipe(page: Page) -> list[dict]:
    thing = _first_thing(page, "Recipe")
    steps = thing.get("recipeInstructions") or []
    steps = (
        [s.get("text") if isinstance(s, dict) else s for s in steps]
        if isinstance(steps, list)
        else steps
    )
    return [
        {
            "name": thing.get("name"),
            "ingredients": thing.get("recipeIngredient"),
            "instructions": steps,
        }
    ]


def trafilatura_text(page: Page) -> list[dict]:
    import trafilatura

    return [{"text": trafilatura.extract(page.html, include_comments=False)}]
