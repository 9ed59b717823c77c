// Holds what the server last said, and turns what the user does into changes of the labels.

import { byId, listOf, make, valueOf } from "./elements.js";
import * as frame from "./frame.js";
import * as picker from "./picker.js";
import * as table from "./table.js";

const NO_GUESSES = { here: [], next: null };
let state;
let guesses = NO_GUESSES;
let current = null; // the record that the next label goes into
let clicked = new Map(); // where values were picked, until the wrapper reads them back
let outside = null; // the user's choice, once made
let queue = Promise.resolve();

async function ask(name, question = {}) {
  const body = JSON.stringify({ page: state?.page, revision: state?.revision, ...question });
  const response = await fetch(name, { method: "POST", body }).catch(() => {
    throw new Error("the command has stopped. Your labels are saved.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function tell(text, isError = false) {
  byId("status").textContent = text.charAt(0).toUpperCase() + text.slice(1);
  byId("status").className = isError ? "error" : "";
}

// One at a time, so that each change builds on the one before.
function act(step) {
  queue = queue
    .then(async () => {
      const answer = await step();
      if (answer) take(answer);
    })
    .catch((error) => {
      tell(error.message, true);
      if (state) draw();
    });
}

function take(answer) {
  const hasMoved = answer.page !== state?.page;
  state = answer;
  guesses = NO_GUESSES;
  if (hasMoved) {
    [current, clicked] = [state.labels.records.length - 1, new Map()];
    history.replaceState(null, "", `#${state.page + 1}`);
    openPage();
  }
  if (!(current in state.labels.records)) current = null;
  draw();
  guess(answer).catch((error) => state === answer && tell(error.message, true));
}

async function guess(asOf) {
  delete document.body.dataset.guessed;
  tell(state.fields.length ? "learning…" : "");
  const answer = await ask("guesses");
  if (state !== asOf) return;
  guesses = answer;
  draw();
  document.body.dataset.guessed = state.revision;
  const files = [state.examples, answer.wrapper].filter(Boolean).join(" and ");
  tell(state.revision ? `saved ${files}` : "");
  const { page } = await ask("least-sure");
  if (state !== asOf) return;
  byId("least-sure").disabled = page === null;
  byId("least-sure").onclick = () => actions.go(page);
}

function openPage() {
  picker.close();
  byId("outside").checked = outside ?? state.wasFetched;
  frame.open(`${state.frames}${state.page}/${byId("outside").checked ? "outside" : ""}`, { onPick, onKey });
}

function draw() {
  const { labels, pages, page, fields } = state;
  const names = pages.map(({ name, labelled }, index) => `${labelled ? "✓ " : ""}${index + 1} of ${pages.length} · ${name}`);
  byId("pages").replaceChildren(...names.map((name, index) => make("option", { selected: index === page }, name)));
  byId("previous").disabled = page === 0;
  byId("next").disabled = page === pages.length - 1;
  byId("undo").disabled = !state.canUndo;
  byId("new-record").disabled = current === null;
  const open = guesses.here.filter(({ labelled }) => labelled === null);
  byId("accept-all").disabled = !open.length;
  byId("count").textContent = `${labels.records.length} labelled, ${open.length} guessed`;
  byId("complete").checked = labels.complete;
  byId("complete").nextElementSibling.textContent = labels.records.length ? "No other records here" : "No records here";
  table.draw(state, guesses, current, actions);
  frame.show(marks(), fields);
}

function marks() {
  const found = guesses.here.flatMap(({ places, labelled }) =>
    places.map((place) => ({ ...place, isGuess: valueOf(state.labels.records[labelled], place.field) === undefined })),
  );
  const isMarked = (field, text) => found.some((mark) => !mark.isGuess && mark.field === field && mark.text === text);
  const picked = state.labels.records.flatMap((record) =>
    Object.entries(record).flatMap(([field, value]) =>
      listOf(value)
        .filter((text) => clicked.has(text) && !isMarked(field, text))
        .map((text) => ({ field, text, element: clicked.get(text), isGuess: false })),
    ),
  );
  return [...found, ...picked];
}

/** Lets `edit` change a copy of this page's labels, and sends it. */
function change(edit) {
  act(() => {
    const labels = structuredClone(state.labels);
    const hadRecords = labels.records.length > 0;
    edit(labels);
    const kept = labels.records.filter((record) => Object.keys(record).length);
    current = kept.indexOf(labels.records[current]);
    // "No records" and "no other records" are not the same promise.
    if (hadRecords !== kept.length > 0) labels.complete = false;
    return ask("relabel", { ...labels, records: kept });
  });
}

function onPick(element, selected, x, y) {
  act(async () => {
    const { choices } = await ask("choices", { element });
    if (selected && selected !== choices[0]?.value) choices.unshift({ kind: "selection", value: selected, element });
    if (!choices.length) return picker.close();
    const { fields, lists, labels } = state;
    picker.open({ choices, x, y, fields, lists, record: labels.records[current], recordNumber: current + 1, label });
  });
}

function label(field, { value, element }, isList, how) {
  clicked.set(value, element);
  change(({ records }) => {
    if (current === null || how === "new") current = records.push({}) - 1;
    const earlier = how === "append" ? listOf(valueOf(records[current], field)) : [];
    records[current][field] = isList || earlier.length ? [...earlier, value] : value;
  });
}

const actions = {
  go: (page) => act(() => ask("state", { page })),
  rename: (old, name) => act(() => ask("rename", { old, new: name })),
  undo: () =>
    act(async () => {
      const answer = await ask("undo");
      current = Math.min(current ?? Infinity, answer.labels.records.length - 1);
      return answer;
    }),
  remove: (index) => change(({ records }) => (records[index] = {})),
  choose(index, guess) {
    current = index;
    if (guess) frame.reveal(guess.places[0]?.element);
    draw();
  },
  unlabel: (index, field, place) =>
    change(({ records }) => {
      const rest = listOf(records[index][field]).filter((_, each) => each !== place);
      if (rest.length) records[index][field] = rest;
      else delete records[index][field];
      current = index;
    }),
  accept: ({ record, labelled }) =>
    change(({ records }) => {
      current = labelled ?? records.length;
      records[current] = record;
    }),
  reject({ record }) {
    if (!state.labels.records.length && guesses.here.length > 1) {
      return tell("accept a right record on this page first, or tick “No records here”.", true);
    }
    change((labels) => {
      labels.reject.push(record);
      labels.complete ||= !labels.records.length;
    });
  },
};

function onKey(event) {
  if (event.key === "Escape") picker.close();
  if (event.key === "z" && (event.ctrlKey || event.metaKey) && !event.target.matches("input[type=url], #name")) {
    actions.undo();
  }
}

addEventListener("keydown", onKey);
byId("undo").onclick = actions.undo;
byId("previous").onclick = () => actions.go(state.page - 1);
byId("next").onclick = () => actions.go(state.page + 1);
byId("pages").onchange = (event) => actions.go(event.target.selectedIndex);
byId("new-record").onclick = () => actions.choose(null);
byId("complete").onchange = ({ target: { checked } }) => change((labels) => (labels.complete = checked));
byId("accept-all").onclick = () => {
  const open = guesses.here.filter(({ labelled }) => labelled === null);
  change((labels) => {
    labels.records.push(...open.map(({ record }) => record));
    labels.complete = false;
  });
};
byId("outside").onchange = ({ target }) => {
  outside = target.checked;
  openPage();
};
byId("add").onsubmit = (event) => {
  event.preventDefault();
  const url = event.target.url.value;
  tell("fetching…");
  act(() => ask("add", { url }).finally(() => event.target.reset()));
};
actions.go(Number(location.hash.slice(1) || 1) - 1);
