// Asks which value a click meant, and which field it is.

import { button, byId, colour, make } from "./elements.js";

const picker = byId("picker");
let cameFrom = null;

export const isOpen = () => !picker.hidden;

export function close() {
  if (picker.contains(document.activeElement)) cameFrom?.focus();
  picker.hidden = true;
}

/**
 * `label` gets the chosen value and place, the field, and whether it is one of several. `search`
 * resolves to other choices, and `hide` puts away what was clicked.
 */
export function open({ choices, count, x, y, fields, label, search, hide }) {
  if (!picker.contains(document.activeElement)) cameFrom = document.activeElement;
  let chosen = list(choices, count);
  let searching = Promise.resolve();
  byId("filter").hidden = !search;
  byId("filter").value = "";
  byId("filter").oninput = ({ target: { value } }) => {
    searching = search(value).then((found) => {
      if (value === byId("filter").value) chosen = list(found.choices, found.count);
    });
  };
  const name = (field) => searching.then(() => chosen() && label({ ...chosen(), field, many: byId("many").checked }));
  byId("known").replaceChildren(...fields.map((field) => colour(button(field, "", () => name(field)), fields, field)));
  picker.onsubmit = (event) => {
    event.preventDefault();
    if (byId("name").value.trim()) name(byId("name").value.trim());
    else byId("name").focus();
  };
  byId("hide").hidden = !hide;
  byId("hide").onclick = () => {
    hide();
    close();
  };
  byId("name").value = "";
  byId("many").checked = false;
  byId("clash").hidden = true;
  byId("naming").hidden = picker.hidden = false;
  const room = document.body.getBoundingClientRect();
  const lowest = room.height - picker.parentElement.offsetTop - picker.offsetHeight - 8;
  picker.style.left = `${Math.max(4, Math.min(x + 12, room.width - picker.offsetWidth - 20))}px`;
  picker.style.top = `${Math.max(4, Math.min(y + 16, lowest))}px`;
  byId(search ? "filter" : "name").focus();
}

/** Shows the choices, and returns a function that gives the chosen one. */
function list(choices, count = choices.length) {
  const radios = choices.map((_, index) => make("input", { type: "radio", name: "choice", checked: !index }));
  const rows = choices.map(({ kind, value }, index) =>
    make("label", { title: value }, radios[index], make("span", { className: "quiet" }, kind), make("span", {}, value)),
  );
  const more = count > choices.length ? `And ${count - choices.length} more. Type a key or a value.` : count ? "" : "No value has that.";
  byId("choices").replaceChildren(...rows, make("div", { className: "quiet" }, more));
  return () => choices[radios.findIndex((radio) => radio.checked)];
}

/** `answer` gets "new", "append" or "replace". */
export function askHow(field, { answers, likeliest }, answer) {
  byId("naming").hidden = true;
  byId("clash").hidden = false;
  byId("clash").firstElementChild.textContent = `This record has “${field}” already.`;
  for (const each of byId("clash").querySelectorAll("button")) {
    each.hidden = !answers.includes(each.value);
    each.onclick = () => answer(each.value);
    each.className = each.value === likeliest ? "primary" : "";
    if (each.value === likeliest) each.focus();
  }
}

// The arrows choose a value without leaving the box that is typed in.
picker.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || event.target.type === "radio") return;
  event.preventDefault();
  const radios = [...picker.querySelectorAll("[type=radio]")];
  const next = radios[radios.findIndex((radio) => radio.checked) + step];
  if (next) Object.assign(next, { checked: true }).scrollIntoView({ block: "nearest" });
});
