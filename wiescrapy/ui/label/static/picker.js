// Asks which value a click meant, and which field it is.

import { button, byId, colour, make, valueOf } from "./elements.js";

const picker = byId("picker");

export function close() {
  picker.hidden = true;
}

/** `label` gets the field, the choice, whether it is a list, and "new", "append" or "replace". */
export function open({ choices, x, y, fields, lists, record, recordNumber, label }) {
  const radios = choices.map((_, index) => make("input", { type: "radio", name: "choice", checked: !index }));
  byId("choices").replaceChildren(
    ...choices.map(({ kind, value }, index) =>
      make("label", { title: value }, radios[index], make("span", { className: "quiet" }, kind), make("span", {}, value)),
    ),
  );

  function name(field) {
    const isList = byId("many").checked || lists.includes(field);
    const finish = (how) => {
      close();
      label(field, choices[radios.findIndex((radio) => radio.checked)], isList, how);
    };
    if (valueOf(record, field) === undefined) return finish("replace");
    byId("naming").hidden = true;
    byId("clash").hidden = false;
    byId("clash").firstElementChild.textContent = `Record ${recordNumber} has “${field}” already.`;
    for (const answer of byId("clash").querySelectorAll("button")) answer.onclick = () => finish(answer.value);
    byId("clash").querySelector("button").focus();
  }

  byId("known").replaceChildren(...fields.map((field) => colour(button(field, "", () => name(field)), fields, field)));
  picker.onsubmit = (event) => {
    event.preventDefault();
    if (byId("name").value.trim()) name(byId("name").value.trim());
  };
  byId("goes-to").textContent = record ? `Goes into record ${recordNumber}` : "Starts a new record";
  byId("name").value = "";
  byId("many").checked = false;
  byId("clash").hidden = true;
  byId("naming").hidden = picker.hidden = false;
  const room = document.body.getBoundingClientRect();
  const lowest = room.height - picker.parentElement.offsetTop - picker.offsetHeight - 8;
  picker.style.left = `${Math.max(4, Math.min(x + 12, room.width - picker.offsetWidth - 20))}px`;
  picker.style.top = `${Math.max(4, Math.min(y + 16, lowest))}px`;
  byId("name").focus();
}
