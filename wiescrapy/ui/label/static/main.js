// Shows what the server last said, and tells it what the user does.

import { byId, counted, make, select } from "./elements.js";
import * as frame from "./frame.js";
import * as picker from "./picker.js";
import { fetching, post, tell, warn } from "./server.js";
import * as table from "./table.js";

let view;
let current = null; // the labelled record that the user was in last
let outside = null; // the user's choice, once made
let doubt = null; // the value for which this page is the least sure
let queue = Promise.resolve();
let waiting = 0;

const ask = (name, question = {}) => post(name, { page: view?.page, revision: view?.revision, ...question });

// One at a time, so that each change builds on the one before.
function act(step) {
  waiting++;
  delete document.body.dataset.guessed;
  queue = queue
    .then(step)
    .catch((error) => {
      tell(error.message, true);
      if (view) draw();
    })
    .finally(() => --waiting || (document.body.dataset.guessed = view?.revision));
}

/** What the user has seen is what a change is about, so one that was overtaken is dropped. */
function change(name, question) {
  const asOf = view;
  act(async () => {
    if (view !== asOf && !["undo", "redo", "rename", "type"].includes(name)) return;
    picker.close();
    tell("learning…");
    doubt = null;
    take(await ask(name, question));
  });
}

function take(answer) {
  const [hasMoved, hasChanged] = [answer.page !== view?.page, view && answer.revision !== view.revision];
  view = answer;
  picker.close();
  if (hasMoved) {
    current = null;
    history.replaceState(null, "", `#${view.page + 1}`);
    openPage();
  }
  current = view.current ?? Math.min(current ?? Infinity, view.labelled - 1);
  if (current < 0) current = null;
  draw();
  if (doubt) showDoubt();
  const saved = hasChanged && view.saved.length ? `saved ${view.saved.join(" and ")}` : "";
  tell(view.note || saved || (view.isDraft ? "accept this table, or click a value on the page to add it." : ""));
  warn(view.problem);
  ask("survey").then((least) => {
    if (view !== answer) return;
    warn(view.problem || least.warning);
    byId("least-sure").disabled = least.page === null;
    byId("least-sure").onclick = () => actions.go(least.page, least.doubt);
  }, () => {});
}

function showDoubt() {
  const places = view.rows[doubt.row]?.places ?? [];
  frame.reveal((places.find(({ field }) => field === doubt.field) ?? places[0])?.element);
  document.querySelector("td.doubtful")?.scrollIntoView({ block: "center", inline: "center" });
}

function openPage() {
  byId("outside").checked = outside ?? view.wasFetched;
  frame.open(`${view.frames}${view.page}/${byId("outside").checked ? "outside" : ""}`, { onPick, onKey });
}

function draw() {
  const { pages, page, rows, isTable, labelled } = view;
  const focused = document.activeElement.closest("table, #draft") && document.activeElement.title;
  const names = pages.map(({ name, labelled, own }, index) => `${labelled ? "✓ " : ""}${index + 1} of ${pages.length} · ${own ? "detail page " : ""}${name}`);
  byId("pages").replaceChildren(...names.map((name, index) => make("option", { selected: index === page }, name)));
  byId("previous").disabled = page === 0;
  byId("next").disabled = page === pages.length - 1;
  byId("undo").disabled = !view.canUndo;
  byId("redo").disabled = !view.canRedo;
  const guessed = rows.filter(({ records }) => !records.length).length;
  byId("accept-all").disabled = !(isTable ? rows.length : guessed);
  byId("accept-all").className = view.isDraft ? "primary" : "";
  byId("new-record").hidden = isTable;
  byId("new-record").disabled = current === null;
  byId("finish").hidden = !view.canFinish;
  byId("count").textContent = isTable ? `${counted(rows.length, "row")}${view.isDraft ? " found" : ""}` : `${labelled} labelled, ${guessed} guessed`;
  byId("complete").checked = view.complete;
  byId("complete").parentElement.hidden = isTable && labelled > 0;
  byId("complete").nextElementSibling.textContent = labelled ? "No other records here" : "No records here";
  const options = ["only what I label", ...view.options];
  const hidden = ["Add a column…", ...view.hidden.map(([name, value]) => `${name}: ${value}`)];
  const tools = [
    view.options.length > 0 && select("What to read", options, view.choice, (choice) => change("choose", { choice })),
    view.hidden.length > 0 && select("Add a column", hidden, 0, (index) => change("add-column", { name: view.hidden[index - 1][0] })),
  ];
  byId("draft").replaceChildren(...tools.filter(Boolean));
  table.draw(view, current, doubt, actions);
  frame.show(marks(), view.columns.map(({ name }) => name));
  if (focused) [...document.querySelectorAll("section [title]")].find(({ title }) => title === focused)?.focus();
}

function marks() {
  const named = new Set();
  return view.rows.flatMap(({ places, labels }, row) => {
    const isLabelled = (field) => labels.some((label) => label.field === field && label.isRead);
    const read = places.map((place) => ({
      ...place,
      row,
      isGuess: !isLabelled(place.field),
      isNamed: view.isTable && !named.has(place.field) && Boolean(named.add(place.field)),
      isDoubtful: row === doubt?.row && place.field === doubt.field,
    }));
    return [...read, ...labels.filter(({ isRead, element }) => !isRead && element !== null).map((label) => ({ ...label, row }))];
  });
}

function onPick(question, x, y) {
  act(async () => {
    const { choices } = await ask("choices", question);
    if (choices.length) offer({ choices, x, y, hide: () => frame.hide(question.element) });
    else picker.close();
  });
}

function offer(what) {
  const label = (question) =>
    act(async () => {
      if (!picker.isOpen()) return;
      tell("learning…");
      const answer = await ask("label", { ...question, current });
      if (!answer.clash) return take(answer);
      tell("");
      picker.askHow(question.field, answer.clash, (how) => label({ ...question, how }));
    });
  picker.open({ ...what, fields: view.columns.filter(({ isFixed }) => !isFixed).map(({ name }) => name), label });
}

async function fetchPage(name, question) {
  const answer = await fetching(ask(name, question));
  if (answer) actions.go(answer.page);
}

const actions = {
  change,
  go: (page, doubted = null) =>
    act(async () => {
      doubt = doubted;
      take(await ask("state", { page }));
    }),
  follow(row, field) {
    if (view.isDraft) change("accept");
    act(() => void fetchPage("follow", { row, field }));
  },
  choose({ records, places }) {
    current = records[0] ?? current;
    frame.reveal(places[0]?.element);
    draw();
  },
};

function onKey(event) {
  const key = event.key.toLowerCase();
  const isTyping = event.target.matches?.("input:not([type=checkbox], [type=radio])");
  if (key === "escape") picker.close();
  if (key === "/" && !isTyping) {
    event.preventDefault();
    byId("find").select();
  }
  // In a box with text in it, these keys are the box's own.
  if ((event.ctrlKey || event.metaKey) && "zy".includes(key) && !(isTyping && event.target.value && event.target.id !== "find")) {
    event.preventDefault();
    change(key === "y" || event.shiftKey ? "redo" : "undo");
  }
}

addEventListener("keydown", onKey);
byId("undo").onclick = () => change("undo");
byId("redo").onclick = () => change("redo");
byId("previous").onclick = () => actions.go(view.page - 1);
byId("next").onclick = () => actions.go(view.page + 1);
byId("pages").onchange = (event) => actions.go(event.target.selectedIndex);
byId("new-record").onclick = () => {
  current = null;
  draw();
};
byId("complete").onchange = ({ target }) => change("complete", { complete: target.checked });
byId("accept-all").onclick = (event) => event.detail > 1 || change("accept");
byId("embedded").onclick = () =>
  act(async () => {
    const search = (words) => ask("embedded", { words });
    const found = await search("");
    if (found.count) offer({ ...found, x: 0, y: 0, search });
    else tell("this page has no embedded data.");
  });
byId("try-next").onclick = async () => {
  const answer = await fetching(ask("try-next"));
  if (!answer) return;
  const note = `the next ${counted(answer.counts.length, "page")} gave ${answer.counts.join(" and ")} records`;
  act(async () => take({ ...(await ask("state")), note }));
};
byId("download").onclick = () =>
  act(async () => {
    tell("reading the pages…");
    const { csv, note } = await ask("rows");
    make("a", { href: URL.createObjectURL(new Blob([csv], { type: "text/csv" })), download: "rows.csv" }).click();
    tell(note);
  });
byId("copy").onclick = () =>
  act(async () => {
    const { command } = await ask("command");
    tell(command);
    await navigator.clipboard.writeText(command).catch(() => getSelection().selectAllChildren(byId("status")));
  });
byId("outside").onchange = ({ target }) => {
  outside = target.checked;
  picker.close();
  openPage();
};
byId("add").onsubmit = (event) => {
  event.preventDefault();
  const url = event.target.url.value;
  event.target.reset();
  fetchPage("add", { url });
};
actions.go(Number(location.hash.slice(1) || 1) - 1);
