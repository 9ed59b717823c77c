// The rows of this page as the crawl gives them, with their labels, and those of the next page.

import { button, byId, colour, counted, listOf, make, select, valueOf } from "./elements.js";

const TYPES = ["text", "number", "price", "date"];

const narrow = (...children) => make("td", { className: "narrow" }, ...children);
const isLink = (value) => typeof value === "string" && /^(https?|file):\/\/\S+$/.test(value) && !/\.(jpe?g|png|gif|webp|avif|svg)(\?|$)/i.test(value);

function textOf(value) {
  if (typeof value?.amount === "number" && Object.keys(value).length === 2) return `${value.amount} ${value.currency ?? ""}`.trim();
  return typeof value === "string" ? value : JSON.stringify(value);
}

function valueBox(value, kind, ...more) {
  return make("span", { className: `value ${kind}`, title: textOf(value) }, make("span", {}, textOf(value)), ...more);
}

/** A value that does not fit its column's type is in `_unparsed`. */
function boxes(record, field) {
  const unparsed = listOf(valueOf(record._unparsed, field)).map((text) => valueBox(text, "unparsed", make("i", {}, "kept as text")));
  return [...listOf(valueOf(record, field) ?? undefined).map((value) => valueBox(value, "guessed")), ...unparsed];
}

export function draw(view, current, doubt, { change, choose, follow, go }) {
  const { columns, pages, page, isTable } = view;
  const fields = columns.map(({ name }) => name);
  const plainRow = (className, record, first, last) =>
    make("tr", { className }, narrow(first), fields.map((field) => make("td", {}, boxes(record, field))), narrow(last));
  const divider = (...words) => make("tr", { className: "divider" }, make("td", { colSpan: fields.length + 2 }, ...words));

  function heading({ name, type, isFixed }) {
    if (isFixed) return colour(make("th", {}, name), fields, name);
    const rename = () => {
      const chosen = prompt(`A new name for “${name}”`, name)?.trim();
      if (chosen && chosen !== name) change("rename", { old: name, new: chosen });
    };
    const types = [...new Set([...TYPES, ...(isTable ? ["list"] : []), type])];
    const menu = select(`Type of ${name}`, types, types.indexOf(type), (index) => change("type", { field: name, type: types[index] }));
    const remove = button("×", `Remove the field ${name}`, () => change("rename", { old: name, new: "" }), "plain");
    return colour(make("th", {}, button(name, `Rename ${name}`, rename, "plain"), remove, menu), fields, name);
  }

  function cell({ values, labels }, row, field) {
    const [shown, value] = [boxes(values, field), valueOf(values, field)];
    if (!pages[page].own && isLink(value)) shown[0].append(button("↗", "Open this record's detail page", () => follow(row, field), "plain open"));
    const texts = listOf(value).map(textOf);
    for (const [index, label] of labels.filter((each) => each.field === field).entries()) {
      const remove = button("×", "Remove this label", () => change("unlabel", label), "plain");
      const box = label.isRead && shown[texts.includes(label.text) ? texts.indexOf(label.text) : index];
      if (box) box.classList.remove("guessed");
      if (box) box.append(remove);
      else shown.push(valueBox(label.text, "unread", make("i", {}, "not read"), remove));
    }
    return make("td", { className: row === doubt?.row && field === doubt.field ? "doubtful" : "" }, shown);
  }

  function ownRow(own, row) {
    const { records, labels, confidence } = own;
    const isRead = confidence !== null;
    const isLearned = !isTable && isRead;
    const isWhole = labels.every((label) => label.isRead) && labels.length === Object.values(own.values).flat().length;
    const kind = !isRead ? "labelled missed" : isTable ? "found" : records.length ? "labelled" : "guess";
    const title = !isRead ? "Not read" : isTable ? row + 1 : records.length ? `Record ${records[0] + 1}` : `${Math.round(confidence * 100)}% sure`;
    return make(
      "tr",
      { className: `${kind} ${!isTable && records.includes(current) ? "current" : ""}`, onclick: () => choose(own) },
      narrow(title),
      fields.map((field) => cell(own, row, field)),
      narrow(
        isLearned && !isWhole && button("Accept", "Take it as a label, which you can then correct", () => change("accept", { rows: [row] })),
        (isTable ? view.isList && isRead : !records.length) && button("Reject", "This is no record", () => change("reject", { row })),
        records.length > 0 && !(isTable && isRead) && button("Remove", "Remove this record", () => change("unlabel", { record: records[0] })),
      ),
    );
  }

  const takeBack = (number) => button("Take back", "Let it be a record again", () => change("take-back", { number }));
  const rows = [...view.rows.map(ownRow), ...view.rejected.map((record, number) => plainRow("rejected", record, "Rejected", takeBack(number)))];
  if (view.joined.length) {
    const names = [...new Set(view.joined.flatMap(Object.keys))];
    const inner = make(
      "table",
      {},
      make("tr", {}, names.map((name) => make("th", {}, name))),
      view.joined.map((record) => make("tr", { className: "whole" }, names.map((name) => make("td", {}, boxes(record, name))))),
    );
    const back = button("Back to the list", "", () => go(pages.findIndex(({ own }) => !own)), "plain");
    rows.push(divider("Joined with the list's records ", back));
    rows.push(make("tr", { className: "joined" }, make("td", { colSpan: fields.length + 2 }, inner)));
  }
  if (view.next) {
    const link = button(pages[view.next.page].name, "Go there", () => go(view.next.page), "plain");
    rows.push(divider("Next page ", link, ` ${counted(view.next.count, "record")}`), ...view.next.rows.map((record) => plainRow("next", record)));
  }
  const corner = () => make("th", { className: "narrow" });
  byId("records").replaceChildren(make("thead", {}, make("tr", {}, corner(), columns.map(heading), corner())), make("tbody", {}, rows));
  byId("records").hidden = !columns.length;
  byId("hint").hidden = columns.length > 0;
}
