// The records of this page, labelled and guessed, and the guesses for the next.

import { button, byId, colour, counted, listOf, make, select, valueOf } from "./elements.js";

const MOST_OF_NEXT_PAGE = 50;
const TYPES = ["text", "number", "price", "date"];

const textOf = (value) => (typeof value === "string" ? value : JSON.stringify(value));
export const narrow = (...children) => make("td", { className: "narrow" }, ...children);

const isLink = (value) => /^https?:\/\/\S+$/.test(value) && !/\.(jpe?g|png|gif|webp|avif|svg)(\?|$)/i.test(value);

export function valueBox(value, className, ...more) {
  return make("span", { className, title: textOf(value) }, make("span", {}, textOf(value)), ...more);
}

export function askName(field, rename) {
  const name = prompt(`A new name for “${field}”`, field)?.trim();
  if (name && name !== field) rename(name);
}

export function fill(headings, rows) {
  const corner = () => make("th", { className: "narrow" });
  const head = make("thead", {}, make("tr", {}, corner(), headings, corner()));
  byId("records").replaceChildren(head, make("tbody", {}, rows));
  byId("records").hidden = !headings.length;
  byId("hint").hidden = headings.length > 0;
}

export function draw({ fields, types, labels, pages, page }, guesses, current, doubt, actions) {
  const opener = (value) =>
    !pages[page].own && isLink(value) && button("↗", "Open this record's detail page", () => actions.follow(value), "plain open");
  const shown = (value, remove) => valueBox(value, remove ? "value" : "value guessed", opener(value), remove);
  const guessedCells = (record, doubted) =>
    fields.map((field) =>
      make("td", { className: field === doubted ? "doubtful" : "" }, listOf(valueOf(record, field)).map((v) => shown(v))),
    );
  const divider = (...words) => make("tr", { className: "divider" }, make("td", { colSpan: fields.length + 2 }, ...words));

  function heading(field) {
    const rename = () => askName(field, (name) => actions.rename(field, name));
    const remove = button("×", `Remove the field ${field}`, () => actions.rename(field, ""), "plain");
    const chosen = TYPES.indexOf((valueOf(types, field) ?? "text").split(":")[0]);
    const type = select(`Type of ${field}`, TYPES, chosen, (index) => actions.setType(field, TYPES[index]));
    return colour(make("th", {}, button(field, "Rename", rename, "plain"), remove, type), fields, field);
  }

  function labelledRow(record, index) {
    const guess = guesses.here.find(({ labelled }) => labelled === index);
    const cells = fields.map((field) => {
      const own = listOf(valueOf(record, field));
      const found = guess?.agrees ? [] : listOf(valueOf(guess?.record, field));
      const remove = (place) => button("×", "Remove this value", () => actions.unlabel(index, field, place), "plain");
      return make(
        "td",
        {},
        own.map((value, place) => shown(value, remove(place))),
        found.filter((value) => !own.map(textOf).includes(textOf(value))).map((value) => shown(value)),
      );
    });
    const onclick = () => actions.choose(index, guess);
    return make(
      "tr",
      { className: `labelled ${index === current ? "current" : ""}`, onclick },
      narrow(`Record ${index + 1}`),
      cells,
      narrow(
        guess && !guess.agrees && button("Accept", "Take the wrapper's reading of this record", () => actions.accept(guess)),
        button("Remove", "Remove this record", () => actions.remove(index)),
      ),
    );
  }

  function guessedRow(guess) {
    return make(
      "tr",
      { className: "guess", onclick: () => actions.choose(current, guess) },
      narrow(`${Math.round(guess.confidence * 100)}% sure`),
      guessedCells(guess.record, guess === guesses.here[doubt?.record] ? doubt.field : null),
      narrow(
        button("Accept", "Take it as a label, which you can then correct", () => actions.accept(guess)),
        button("Reject", "This is no record", () => actions.reject(guess)),
      ),
    );
  }

  function rejectedRow(record, index) {
    const takeBack = button("Take back", "Let it be a record again", () => actions.takeBack(index));
    return make("tr", { className: "rejected" }, narrow("Rejected"), guessedCells(record), narrow(takeBack));
  }

  const rows = [
    ...labels.records.map(labelledRow),
    ...guesses.here.filter(({ labelled }) => labelled === null).map(guessedRow),
    ...labels.reject.map(rejectedRow),
  ];
  if (guesses.joined.length) {
    const names = [...new Set(guesses.joined.flatMap(Object.keys))];
    const cells = (record) => names.map((name) => make("td", {}, listOf(valueOf(record, name)).map((v) => shown(v))));
    const inner = make(
      "table",
      {},
      make("tr", {}, names.map((name) => make("th", {}, name))),
      guesses.joined.map((record) => make("tr", { className: "whole" }, cells(record))),
    );
    const back = button("Back to the list", "", () => actions.go(pages.findIndex(({ own }) => !own)), "plain");
    rows.push(divider("Joined with the list's records ", back));
    rows.push(make("tr", { className: "joined" }, make("td", { colSpan: fields.length + 2 }, inner)));
  }
  if (guesses.next) {
    const { page, records } = guesses.next;
    const link = button(pages[page].name, "Go there", () => actions.go(page), "plain");
    rows.push(divider("Next page ", link, ` ${counted(records.length, "record")}`));
    for (const record of records.slice(0, MOST_OF_NEXT_PAGE)) {
      rows.push(make("tr", { className: "next" }, narrow(), guessedCells(record), narrow()));
    }
  }
  fill(fields.map(heading), rows);
}
