// Puts away what covers a saved page. Its scripts never run, so its own buttons close nothing.

import { byId } from "./elements.js";

const LEAST_LAYER = 100;
const changed = new Map(); // each element's own style, to give it back

function restyle(element, properties) {
  if (!changed.has(element)) changed.set(element, element.style.cssText);
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value, "important");
}

function floats(element) {
  const { position, zIndex } = element.ownerDocument.defaultView.getComputedStyle(element);
  return element.matches("dialog[open]") || position === "fixed" || position === "sticky" || (position === "absolute" && zIndex >= LEAST_LAYER);
}

/** Whether an element holds most of the page, as an app's frame does. */
const isMain = (element) => 2 * element.textContent.length > element.ownerDocument.body.textContent.length && !element.matches("dialog, [role$=dialog]") && Boolean(element.querySelector("main, h1, article"));

/** A page under a banner is often locked, too. */
function unlock({ documentElement, body, defaultView }) {
  for (const element of [documentElement, body]) {
    const { overflowY, position } = defaultView.getComputedStyle(element);
    if (["hidden", "clip"].includes(overflowY) || position === "fixed") restyle(element, { overflow: "visible", position: "static" });
  }
}

export function hideAround(element) {
  let cover = element;
  for (let above = element; above && !above.matches("body, html"); above = above.parentElement) {
    if (floats(above) && !isMain(above)) cover = above;
  }
  if (!cover.matches("body, html")) restyle(cover, { display: "none" });
  unlock(element.ownerDocument);
  byId("banners").checked = true;
}

export function apply(page) {
  for (const [element, style] of changed) element.style.cssText = style;
  changed.clear();
  if (!byId("banners").checked || !page.body) return;
  const covers = [...page.body.querySelectorAll("*")].filter((each) => floats(each) && !each.closest("table") && !isMain(each));
  for (const cover of covers) restyle(cover, { display: "none" });
  unlock(page);
}
