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
    action();
  };
  return make("button", { type: "button", title, className, onclick }, text);
}

export function colour(element, fields, field) {
  const index = fields.includes(field) ? fields.indexOf(field) : fields.indexOf(field.split(".")[0]);
  element.style.setProperty("--colour", COLOURS[Math.max(index, 0) % COLOURS.length]);
  return element;
}

export const listOf = (value) => (value === undefined ? [] : [value].flat());

// A field may have any name, "constructor" too.
export const valueOf = (record, field) => (record && Object.hasOwn(record, field) ? record[field] : undefined);
