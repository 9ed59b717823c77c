// The records that were found with no labels. The user shapes their columns, and accepts them.

import { button, byId, colour, listOf, make, select } from "./elements.js";
import { askName, fill, narrow, valueBox } from "./table.js";

const SEPARATORS = [/\s*[|·•;]\s*/, /\s*[,，、]\s*/, /\s+\/\s+/, /\s+/];

/** `found` is the server's answer; edits change it in place. */
export function draw(found, choice, actions) {
  const chosen = found.columns.filter(({ isChosen }) => isChosen);
  const spare = found.columns.filter(({ isChosen }) => !isChosen);
  const names = chosen.map(({ name }) => name);
  const edit = (change) => {
    change();
    actions.redraw();
  };

  function heading(column) {
    const rename = (name) => {
      if (names.includes(name) || name.startsWith("_")) return actions.refuse(`a field cannot be called “${name}”: that name is taken.`);
      for (const other of spare) if (other.name === name) other.name += "_other";
      edit(() => (column.name = name));
    };
    const isText = Object.values(column.values).every((value) => typeof value === "string");
    const th = make(
      "th",
      {},
      button(column.name, "Rename", () => askName(column.name, rename), "plain"),
      button("×", `Remove the field ${column.name}`, () => edit(() => (column.isChosen = false)), "plain"),
      isText && button("⋯", `Split ${column.name} into a list`, () => edit(() => split(column)), "plain"),
    );
    return colour(th, names, column.name);
  }

  const rows = rowsOf(found).map(({ row, record }) =>
    make(
      "tr",
      { className: "found", onclick: () => actions.reveal(chosen.find(({ elements }) => row in elements)?.elements[row]) },
      narrow("Found"),
      chosen.map(({ values }) => make("td", {}, listOf(values[row]).map((value) => valueBox(value, "value guessed")))),
      narrow(button("Accept", "Take it as a label, which you can then correct", () => actions.accept({ record, labelled: null }))),
    ),
  );
  fill(chosen.map(heading), rows);

  const examples = spare.map(({ name, values }) => `${name}: ${String(Object.values(values)[0]).slice(0, 40)}`);
  const tools = [
    found.options.length > 1 && select("What to read", found.options, choice - 1, (index) => actions.chooseList(index + 1)),
    spare.length > 0 && select("Add a column", ["Add a column…", ...examples], 0, (index) => edit(() => (spare[index - 1].isChosen = true))),
  ];
  byId("draft").replaceChildren(...tools.filter(Boolean));
}

function split({ values }) {
  const separator = SEPARATORS.find((each) => Object.values(values).some((value) => each.test(value)));
  for (const row of Object.keys(values)) values[row] = values[row].split(separator).filter(Boolean);
}

export function rowsOf(found) {
  const chosen = found?.columns.filter(({ isChosen }) => isChosen) ?? [];
  const numbers = [...new Set(chosen.flatMap(({ values }) => Object.keys(values).map(Number)))].sort((a, b) => a - b);
  return numbers.map((row) => ({
    row,
    record: Object.fromEntries(chosen.filter(({ values }) => row in values).map(({ name, values }) => [name, values[row]])),
  }));
}

export function marksOf(found) {
  const chosen = found.columns.filter(({ isChosen }) => isChosen);
  const marks = chosen.flatMap(({ name, values, elements }) =>
    Object.entries(elements).flatMap(([row, element], index) =>
      listOf(values[row]).map((text) => ({ field: name, text, element, row, isGuess: true, isNamed: !index })),
    ),
  );
  return [marks, chosen.map(({ name }) => name)];
}
