// Builds our own elements. Strings always become text, never markup.

const COLOURS = ["#1f66c9", "#c2410c", "#15803d", "#9333ea", "#be185d", "#0e7490", "#a16207", "#4f46e5"];

export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export function button(text, title, action, className = "") {
  const onclick = (event) => {
    event.stopPropagation();
    if (event.detail < 2) action(); // the second half of a double click would hit another row
  };
  return make("button", { type: "button", title, className, onclick }, text);
}

export function colour(element, fields, field) {
  const index = fields.includes(field) ? fields.indexOf(field) : fields.indexOf(field.split(".")[0]);
  element.style.setProperty("--colour", COLOURS[Math.max(index, 0) % COLOURS.length]);
  return element;
}

export function select(title, options, chosen, onChoose) {
  const items = options.map((text, index) => make("option", { selected: index === chosen }, text));
  return make("select", { title, ariaLabel: title, onchange: ({ target }) => onChoose(target.selectedIndex) }, items);
}

export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export const listOf = (value) => (value === undefined ? [] : [value].flat());

// A field may have any name, "constructor" too.
export const valueOf = (record, field) => (record && Object.hasOwn(record, field) ? record[field] : undefined);
