// The records of this page, labelled and guessed, and the guesses for the next.

import { button, byId, colour, listOf, make, valueOf } from "./elements.js";

const MOST_OF_NEXT_PAGE = 50;

const textOf = (value) => (typeof value === "string" ? value : JSON.stringify(value));
const narrow = (...children) => make("td", { className: "narrow" }, ...children);

function shown(value, ...more) {
  const className = more.length ? "value" : "value guessed";
  return make("span", { className, title: textOf(value) }, make("span", {}, textOf(value)), ...more);
}

export function draw({ fields, labels, pages }, guesses, current, actions) {
  const guessedCells = (record) => fields.map((field) => make("td", {}, listOf(valueOf(record, field)).map((v) => shown(v))));

  function heading(field) {
    const rename = () => {
      const name = prompt(`A new name for “${field}”`, field)?.trim();
      if (name && name !== field) actions.rename(field, name);
    };
    const remove = button("×", `Remove the field ${field}`, () => actions.rename(field, ""), "plain");
    return colour(make("th", {}, button(field, "Rename", rename, "plain"), remove), fields, field);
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
      guessedCells(guess.record),
      narrow(
        button("Accept", "Take it as a label, which you can then correct", () => actions.accept(guess)),
        button("Reject", "This is no record", () => actions.reject(guess)),
      ),
    );
  }

  const rows = [
    ...labels.records.map(labelledRow),
    ...guesses.here.filter(({ labelled }) => labelled === null).map(guessedRow),
  ];
  if (guesses.next) {
    const { page, records } = guesses.next;
    const link = button(pages[page].name, "Go there", () => actions.go(page), "plain");
    const count = ` ${records.length} record${records.length === 1 ? "" : "s"}`;
    rows.push(make("tr", { className: "divider" }, make("td", { colSpan: fields.length + 2 }, "Next page ", link, count)));
    for (const record of records.slice(0, MOST_OF_NEXT_PAGE)) {
      rows.push(make("tr", { className: "next" }, narrow(), guessedCells(record), narrow()));
    }
  }
  const corner = () => make("th", { className: "narrow" });
  const head = make("thead", {}, make("tr", {}, corner(), fields.map(heading), corner()));
  byId("records").replaceChildren(head, make("tbody", {}, rows));
  byId("records").hidden = !fields.length;
  byId("hint").hidden = fields.length > 0;
}
