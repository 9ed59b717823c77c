// The labelled page: where the user points in it, and the marks drawn over it.

import * as banners from "./banners.js";
import { byId, colour, make } from "./elements.js";

const DRAG_PIXELS = 4;

const frame = byId("frame");
let elements = new Map();
let marks = [];
let fields = [];
let pointed = null;
let isDue = false;
let toReveal = null;

export function open(url, { onPick, onKey }) {
  elements = new Map();
  pointed = null;
  show([], fields);
  frame.contentWindow.location.replace(url);
  // Its load event would wait for every image from the web.
  const before = frame.contentDocument;
  const watch = () => {
    const page = frame.contentDocument;
    if (page === before || page.readyState === "loading") open.timer = setTimeout(watch, 15);
    else listen(page, onPick, onKey);
  };
  clearTimeout(open.timer);
  delete frame.dataset.ready;
  watch();
}

function listen(page, onPick, onKey) {
  for (const element of page.querySelectorAll("[data-wie]")) {
    if (!elements.has(+element.dataset.wie)) elements.set(+element.dataset.wie, element);
  }
  const numbered = (node) => (node.closest ? node : node.parentElement)?.closest("[data-wie]");
  for (const kind of ["click", "auxclick", "submit", "dragstart"]) {
    page.addEventListener(kind, (event) => event.preventDefault(), true);
  }
  selectByDragging(page);
  findByKeyboard(page, onPick);
  page.addEventListener("mouseup", (event) => {
    if (event.button !== 0 || event.target === page.documentElement) return;
    // A click on a selection clears it only after this event.
    setTimeout(() => {
      const selection = page.getSelection();
      const range = selection.isCollapsed ? null : selection.getRangeAt(0);
      const element = numbered(range ? range.commonAncestorContainer : event.target);
      if (!element) return;
      const selected = range ? { selected: textOf(range), before: textBefore(range, element) } : {};
      onPick({ element: +element.dataset.wie, ...selected }, event.clientX, event.clientY);
    });
  });
  page.addEventListener("mouseover", (event) => point(numbered(event.target)));
  page.documentElement.addEventListener("mouseleave", () => point(null));
  page.addEventListener("keydown", onKey);
  page.addEventListener("scroll", redraw, true);
  page.addEventListener("load", redraw, true);
  for (const link of page.links) link.draggable = false;
  byId("banners").onchange = () => {
    banners.apply(page);
    redraw();
  };
  page.addEventListener("load", ({ target }) => target.matches?.("link") && banners.apply(page), true);
  banners.apply(page);
  frame.dataset.ready = "true";
  if (toReveal !== null) reveal(toReveal);
  redraw();
}

// In a link or button, a browser neither starts a selection nor clears the last one.
function selectByDragging(page) {
  let start = null;
  const caretAt = ({ clientX, clientY }) => {
    const range = page.caretRangeFromPoint?.(clientX, clientY);
    const caret = range ? null : page.caretPositionFromPoint?.(clientX, clientY);
    return range ? [range.startContainer, range.startOffset] : caret && [caret.offsetNode, caret.offset];
  };
  page.addEventListener("mousedown", (event) => {
    if (event.button !== 0 || event.shiftKey) return;
    page.getSelection().removeAllRanges();
    start = event.target.closest?.("a, button") ? { x: event.clientX, y: event.clientY, caret: caretAt(event) } : null;
    if (start) event.preventDefault();
  });
  const extend = (event) => {
    const end = start?.caret && Math.hypot(event.clientX - start.x, event.clientY - start.y) > DRAG_PIXELS && caretAt(event);
    if (end) page.getSelection().setBaseAndExtent(...start.caret, ...end);
    if (event.type === "mouseup") start = null;
  };
  page.addEventListener("mousemove", extend);
  page.addEventListener("mouseup", extend);
}

// The arrows go from one text or picture to the next that has the typed words, and Enter picks it.
function findByKeyboard(page, onPick) {
  const box = byId("find");
  const wanted = () => box.value.trim().toLowerCase();
  const ownText = (element) => [...element.childNodes].map((node) => (node.nodeType === Node.TEXT_NODE ? node.data : "")).join("");
  const isOffered = (element) => {
    const text = element.matches("img") ? `image ${element.alt}` : ownText(element).replace(/\s+/g, " ").trim();
    return text && text.toLowerCase().includes(wanted()) && element.getClientRects().length > 0;
  };
  const move = (step, from) => {
    const all = [...elements.values()].filter(isOffered);
    const at = all.indexOf(from);
    point(all.at((at < 0 ? Math.min(step, 0) : at + step) % all.length) ?? null);
    pointed?.scrollIntoView({ block: "center" });
  };
  box.oninput = () => move(1, null);
  box.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step || event.key === "Enter") event.preventDefault();
    if (step) move(step, pointed);
    if (event.key !== "Enter" || !pointed) return;
    const range = page.createRange();
    range.selectNodeContents(pointed);
    const text = textOf(range);
    const start = wanted() ? text.toLowerCase().indexOf(wanted()) : -1;
    const typed = start < 0 ? {} : { selected: text.substr(start, wanted().length), before: text.slice(0, start), isTyped: true };
    const { left, bottom } = pointed.getBoundingClientRect();
    onPick({ element: +pointed.dataset.wie, ...typed }, left, bottom);
  };
}

export function hide(number) {
  banners.hideAround(elements.get(number));
  point(null);
}

function textBefore(range, element) {
  const before = range.cloneRange();
  before.setStart(element, 0);
  before.setEnd(range.startContainer, range.startOffset);
  return textOf(before);
}

// The page's own characters, which `Selection.toString` changes by CSS.
function textOf(range) {
  const copy = range.cloneContents();
  for (const hidden of copy.querySelectorAll("style")) hidden.remove();
  for (const block of copy.querySelectorAll("br, p, div, li, td, th, dt, dd, h1, h2, h3, h4")) {
    block.before(" ");
    block.after(" ");
  }
  return copy.textContent.replace(/\s+/g, " ").trim();
}

function point(element) {
  pointed = element;
  redraw();
}

/** Each mark has a field, a text, an element's number, and whether it is a guess. */
export function show(shown, knownFields) {
  [marks, fields] = [shown, knownFields];
  redraw();
}

export function reveal(number) {
  toReveal = frame.dataset.ready ? null : number;
  elements.get(number)?.scrollIntoView({ block: "center" });
}

function redraw() {
  if (isDue) return;
  isDue = true;
  requestAnimationFrame(() => {
    isDue = false;
    const boxes = pointed?.isConnected ? [box(pointed.getBoundingClientRect(), "pointed")] : [];
    const tags = new Map(); // a text and its link share a box, so their tags share a line
    for (const [index, mark] of marks.entries()) {
      const element = elements.get(mark.element);
      const bounds = element?.getBoundingClientRect();
      if (!bounds || bounds.bottom < 0 || bounds.top > frame.clientHeight) continue;
      const drawn = box(boundsOf(element, mark.text) ?? bounds, mark.isDoubtful ? "doubtful" : mark.isGuess ? "guess" : "label");
      const place = drawn.style.cssText;
      if (!tags.has(place) && bounds.width) boxes.push(colour(drawn, fields, mark.field));
      if (!tags.has(place)) tags.set(place, drawn.appendChild(make("div")));
      const before = marks[index - 1];
      const isEntry = before?.field === mark.field && before.row === mark.row; // a list is named once
      const isTagged = (!mark.isGuess || mark.isNamed || mark.isDoubtful) && !isEntry;
      if (isTagged) tags.get(place).append(colour(make("span", {}, mark.field), fields, mark.field));
    }
    byId("marks").replaceChildren(...boxes);
  });
}

function box({ left, top, width, height }, kind) {
  const drawn = make("div", { className: `mark ${kind}` });
  Object.assign(drawn.style, {
    left: `${left - 3}px`,
    top: `${top - 1}px`,
    width: `${width + 6}px`,
    height: `${height + 2}px`,
  });
  return drawn;
}

// Where `text` stands in an element, white space apart.
function boundsOf(element, text) {
  const wanted = text.replace(/\s/g, "");
  const start = element.textContent.replace(/\s/g, "").indexOf(wanted);
  if (start < 0 || !wanted) return null;
  const range = element.ownerDocument.createRange();
  const walker = element.ownerDocument.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let seen = 0, node; (node = walker.nextNode()); ) {
    for (const { index } of node.data.matchAll(/\S/g)) {
      if (seen === start) range.setStart(node, index);
      if (++seen === start + wanted.length) {
        range.setEnd(node, index + 1);
        return range.getBoundingClientRect();
      }
    }
  }
  return null;
}

addEventListener("resize", redraw);
