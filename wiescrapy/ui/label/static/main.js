// Holds what the server last said, and turns what the user does into changes of the labels.

import * as draft from "./draft.js";
import { byId, counted, listOf, make, valueOf } from "./elements.js";
import * as frame from "./frame.js";
import * as picker from "./picker.js";
import { fetching, post, tell } from "./server.js";
import * as table from "./table.js";

const NO_GUESSES = { here: [], next: null, joined: [] };
let state;
let guesses = NO_GUESSES;
let current = null; // the record that the next label goes into
let clicked = new Map(); // where values were picked, until the wrapper reads them back
let outside = null; // the user's choice, once made
let found = null; // the records found with no labels, shown until there is a label
let choice = 1;
let isAccepted = false; // whether this page's labels came from guesses, which a click then corrects
let doubt = null; // the value for which this page is the least sure
let note = ""; // to be said once the guesses are in
let guessing = Promise.resolve();
let queue = Promise.resolve();

const ask = (name, question = {}) => post(name, { page: state?.page, revision: state?.revision, ...question });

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
    [found, choice, isAccepted] = [null, 1, false];
    history.replaceState(null, "", `#${state.page + 1}`);
    openPage();
  }
  if (!(current in state.labels.records)) current = null;
  draw();
  guessing = guess(answer).catch((error) => state === answer && tell(error.message, true));
}

async function guess(asOf) {
  delete document.body.dataset.guessed;
  tell(state.fields.length ? "learning…" : "");
  const answer = await ask("guesses");
  if (!asOf.fields.length && !found) {
    const proposed = await ask("found", { choice });
    if (state === asOf) found = proposed;
  }
  if (state !== asOf) return;
  guesses = answer;
  draw();
  if (doubt) showDoubt();
  document.body.dataset.guessed = state.revision;
  const files = [state.examples, answer.wrapper].filter(Boolean).join(" and ");
  tell(note || (state.revision && state.fields.length ? `saved ${files}` : ""));
  note = "";
  ask("least-sure").then((least) => {
    if (state !== asOf) return;
    byId("least-sure").disabled = least.page === null;
    byId("least-sure").onclick = () => actions.go(least.page, least.doubt);
  }, () => {});
}

function showDoubt() {
  const places = guesses.here[doubt.record]?.places ?? [];
  frame.reveal((places.find(({ field }) => field === doubt.field) ?? places[0])?.element);
  document.querySelector("td.doubtful")?.scrollIntoView({ block: "center", inline: "center" });
}

const isDraft = () => Boolean(found) && !state.fields.length && !state.labels.complete;

function openRecords() {
  const open = isDraft() ? draft.rowsOf(found) : guesses.here.filter(({ labelled }) => labelled === null);
  return open.map(({ record }) => record);
}

function openPage() {
  picker.close();
  byId("outside").checked = outside ?? state.wasFetched;
  frame.open(`${state.frames}${state.page}/${byId("outside").checked ? "outside" : ""}`, { onPick, onKey });
}

function draw() {
  const { labels, pages, page, fields } = state;
  const names = pages.map(({ name, labelled, own }, index) => `${labelled ? "✓ " : ""}${index + 1} of ${pages.length} · ${own ? "detail page " : ""}${name}`);
  byId("pages").replaceChildren(...names.map((name, index) => make("option", { selected: index === page }, name)));
  byId("previous").disabled = page === 0;
  byId("next").disabled = page === pages.length - 1;
  byId("undo").disabled = !state.canUndo;
  byId("new-record").disabled = current === null;
  const open = openRecords();
  byId("accept-all").disabled = !open.length;
  byId("accept-all").className = isDraft() ? "primary" : "";
  byId("new-record").hidden = isDraft();
  byId("finish").hidden = !state.canFinish;
  byId("count").textContent = isDraft() ? `${open.length} found` : `${labels.records.length} labelled, ${open.length} guessed`;
  byId("complete").checked = labels.complete;
  byId("complete").nextElementSibling.textContent = labels.records.length ? "No other records here" : "No records here";
  if (isDraft()) {
    draft.draw(found, choice, actions);
    return frame.show(...draft.marksOf(found));
  }
  byId("draft").replaceChildren();
  table.draw(state, guesses, current, doubt, actions);
  frame.show(marks(), fields);
}

function marks() {
  const read = guesses.here.flatMap(({ places, labelled }, index) =>
    places.map((place) => ({
      ...place,
      row: index,
      isGuess: valueOf(state.labels.records[labelled], place.field) === undefined,
      isDoubtful: index === doubt?.record && place.field === doubt.field,
    })),
  );
  const isMarked = (field, text) => read.some((mark) => !mark.isGuess && mark.field === field && mark.text === text);
  const picked = state.labels.records.flatMap((record) =>
    Object.entries(record).flatMap(([field, value]) =>
      listOf(value)
        .filter((text) => clicked.has(text) && !isMarked(field, text))
        .map((text) => ({ field, text, element: clicked.get(text), isGuess: false })),
    ),
  );
  return [...read, ...picked];
}

/** Lets `edit` change a copy of this page's labels, and sends it. */
function change(edit) {
  doubt = null;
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
    const around = choices[0]?.value ?? "";
    if (selected && selected !== around) choices.unshift({ kind: "selection", value: selected, element, around });
    if (choices.length) offer(choices, x, y, element);
    else picker.close();
  });
}

function offer(choices, x, y, element) {
  const target = guessing.then(() => targetOf(element));
  const onLabel = async (...how) => label(await target, ...how);
  picker.open({ choices, x, y, fields: state.fields, lists: state.lists, target, label: onLabel });
}

/** A click belongs to the record that it is in, whichever was labelled last. */
function targetOf(element) {
  const places = guesses.here.map((guess) => guess.places.map((place) => place.element));
  const near = frame.nearest(element, places);
  const guess = current === null && places.length < 2 ? undefined : guesses.here[near];
  const index = guess?.labelled ?? current;
  const record = state.labels.records[index];
  const isCorrection = guess?.labelled === index && (places.length > 1 || isAccepted || frame.isAmong(element, places[near]));
  return { index, record, title: `record ${index + 1}`, isCorrection, guessed: guess?.labelled === null && guess.record };
}

function label({ index, guessed }, field, { value, element, around }, isList, how) {
  const values = isList && how !== "append" ? entriesBeside(value, around) : [value];
  for (const each of values) clicked.set(each, element);
  change(({ records }) => {
    const isNewField = valueOf(records[index], field) === undefined;
    if (guessed && (isNewField || how === "new")) current = records.push({ ...guessed }) - 1;
    else current = index === null || how === "new" ? records.push({}) - 1 : index;
    const earlier = how === "append" ? listOf(valueOf(records[current], field)) : [];
    records[current][field] = isList || earlier.length ? [...new Set([...earlier, ...values])] : value;
  });
}

/** One entry of a text such as "Contemporary, Seasonal" stands for them all. */
function entriesBeside(value, around = "") {
  const lists = around.split(/\s*[|·•:]\s*/).map((part) => part.split(/\s*[,;，、]\s*/).filter(Boolean));
  return lists.find((entries) => entries.includes(value)) ?? [value];
}

const actions = {
  go: (page, doubted = null) =>
    act(() => {
      doubt = doubted;
      return ask("state", { page });
    }),
  async open(url, own = false) {
    const answer = await fetching(ask("add", { url, own }));
    if (answer) actions.go(answer.page);
  },
  follow: (url) => actions.open(url, true),
  redraw: draw,
  reveal: frame.reveal,
  refuse: (text) => tell(text, true),
  chooseList: (number) =>
    act(() => {
      [found, choice] = [null, number];
      return ask("state");
    }),
  setType: (field, type) => act(() => ask("type", { field, type })),
  takeBack: (index) =>
    change((labels) => {
      labels.reject.splice(index, 1);
      labels.complete &&= labels.records.length + labels.reject.length > 0;
    }),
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
      isAccepted = true;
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
  if (event.key === "z" && (event.ctrlKey || event.metaKey) && !event.target.matches("input[type=url], #name, #filter")) {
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
byId("accept-all").onclick = (event) => {
  const [open, asOf] = [openRecords(), state];
  if (event.detail > 1) return;
  change((labels) => {
    if (state !== asOf) return;
    labels.records.push(...open);
    labels.complete = false;
    isAccepted = true;
  });
};
byId("embedded").onclick = () =>
  act(async () => {
    const { choices } = await ask("embedded");
    if (choices.length) offer(choices, 0, 0, null);
    else tell("this page has no embedded data.");
  });
byId("try-next").onclick = async () => {
  const answer = await fetching(ask("try-next"));
  if (!answer) return;
  note = `the next ${counted(answer.counts.length, "page")} gave ${answer.counts.join(" and ")} records`;
  act(() => ask("state"));
};
byId("download").onclick = () =>
  act(async () => {
    const href = URL.createObjectURL(new Blob([(await ask("rows")).csv], { type: "text/csv" }));
    make("a", { href, download: "rows.csv" }).click();
  });
byId("copy").onclick = () =>
  act(async () => {
    const { command } = await ask("command");
    tell(command);
    await navigator.clipboard.writeText(command).catch(() => getSelection().selectAllChildren(byId("status")));
  });
byId("outside").onchange = ({ target }) => {
  outside = target.checked;
  openPage();
};
byId("add").onsubmit = (event) => {
  event.preventDefault();
  const url = event.target.url.value;
  event.target.reset();
  actions.open(url, state.pages[state.page].own);
};
actions.go(Number(location.hash.slice(1) || 1) - 1);
