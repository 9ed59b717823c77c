// Asks which value a click meant, and which field it is.

import { button, byId, colour, make, valueOf } from "./elements.js";

const MOST_WITHOUT_FILTER = 12;

const picker = byId("picker");

export function close() {
  picker.hidden = true;
}

/**
 * `target` resolves to the record that was clicked in: its values, its name, and whether the click
 * more likely corrects it than starts another. `label` gets the field, the choice, whether it is a
 * list, and "new", "append" or "replace".
 */
export function open({ choices, x, y, fields, lists, target, label }) {
  const radios = choices.map((_, index) => make("input", { type: "radio", name: "choice", checked: !index }));
  const rows = choices.map(({ kind, value }, index) =>
    make("label", { title: value }, radios[index], make("span", { className: "quiet", title: kind }, kind), make("span", {}, value)),
  );
  byId("choices").replaceChildren(...rows);
  byId("filter").hidden = choices.length <= MOST_WITHOUT_FILTER;
  byId("filter").value = "";
  byId("filter").oninput = () => {
    const wanted = byId("filter").value.toLowerCase();
    for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
    const first = rows.findIndex((row) => !row.hidden);
    if (first >= 0) radios[first].checked = true;
  };

  let isNamed = false;
  async function name(field) {
    if (isNamed) return;
    isNamed = true;
    const isList = byId("many").checked || lists.includes(field);
    const choice = choices[radios.findIndex((radio) => radio.checked)];
    const { record, title, isCorrection } = await target;
    const finish = (how) => {
      close();
      label(field, choice, isList, how);
    };
    if (valueOf(record, field) === undefined) return finish("replace");
    byId("naming").hidden = true;
    byId("clash").hidden = false;
    byId("clash").firstElementChild.textContent = `“${field}” is in ${title} already.`;
    const likeliest = !isCorrection ? "new" : isList ? "append" : "replace";
    for (const answer of byId("clash").querySelectorAll("button")) {
      answer.onclick = () => picker.hidden || finish(answer.value);
      answer.className = answer.value === likeliest ? "primary" : "";
      if (answer.value === likeliest) answer.focus();
    }
  }

  byId("known").replaceChildren(...fields.map((field) => colour(button(field, "", () => name(field)), fields, field)));
  picker.onsubmit = (event) => {
    event.preventDefault();
    if (byId("name").value.trim()) name(byId("name").value.trim());
  };
  byId("goes-to").textContent = "";
  target.then(({ record, title }) => (byId("goes-to").textContent = record ? `Goes into ${title}` : "Starts a new record"));
  byId("name").value = "";
  byId("many").checked = false;
  byId("clash").hidden = true;
  byId("naming").hidden = picker.hidden = false;
  const room = document.body.getBoundingClientRect();
  const lowest = room.height - picker.parentElement.offsetTop - picker.offsetHeight - 8;
  picker.style.left = `${Math.max(4, Math.min(x + 12, room.width - picker.offsetWidth - 20))}px`;
  picker.style.top = `${Math.max(4, Math.min(y + 16, lowest))}px`;
  byId(byId("filter").hidden ? "name" : "filter").focus();
}
