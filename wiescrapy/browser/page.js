// Runs in every document before its own scripts. Python calls what it puts on `window.__wie`.
(() => {
  const LOAD_MORE = new RegExp(
    "^((load|show|view|see|display) (\\d+ )?more( \\p{L}+){0,2}|more( results| items| products| posts)?" +
      "|older( posts| entries)?|(mehr|weitere)( \\p{L}+)? (laden|anzeigen)|(voir|afficher|charger) plus" +
      "( de \\p{L}+)?|(ver|cargar|mostrar|carregar) (más|mais)|(carica|mostra) (altri|di più)" +
      "|meer (laden|tonen)|(показать|загрузить) (ещё|еще|больше)|(加载|查看|显示|載入)更多|もっと見る|더 ?보기)$", "iu");
  const NEXT = new RegExp(
    "^((go to )?next( page)?|nächste( seite)?|weiter|(page )?suivante?|siguiente|próxim[ao]|successiva" +
      "|volgende|далее|следующая|下一?[页頁]|次へ|次のページ|다음|[›»>→]{1,2})$", "iu");
  const HARMFUL = /cart|basket|checkout|buy|purchase|pay\b|delete|remove|submit|subscribe|(log|sign).?(out|off)/i;
  // As many controls with one label belong to the records, and open each one's own text.
  const PER_RECORD = 3;
  const SMALLEST_PANE = 100;
  const LONGEST_TIMER = 5000;
  // A timer that is set this often while the page does not grow is a clock, a poll or a slide show.
  const CLOCK = 3;
  const SHORT_PAGE = 1000;
  const PLACEHOLDER = /^(loading|please wait|加载中)( \p{L}+)?[ .…]*$/imu;
  const BUSY = "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:not([value])";
  const SPINNER = "[class*=spin i], [class*=skeleton i], [class*=load i]";

  const timers = new Map(), timesSet = new Map();
  const { setTimeout, clearTimeout, requestAnimationFrame, requestIdleCallback } = window;
  window.setTimeout = (call, delay, ...rest) => {
    const id = setTimeout(call, delay, ...rest);
    if (delay > 0 && delay <= LONGEST_TIMER) {
      const name = `${delay} ${call}`, times = (timesSet.get(name) ?? 0) + 1;
      timesSet.set(name, times);
      if (times < CLOCK) timers.set(id, { name, due: performance.now() + Number(delay) });
    }
    return id;
  };
  window.clearTimeout = (id) => {
    timesSet.delete(timers.get(id)?.name);
    timers.delete(id);
    clearTimeout(id);
  };

  const roots = new Set();
  const attachShadow = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    roots.add(root);
    return root;
  };

  function* elements(root = document) {
    for (const element of root.querySelectorAll("*")) {
      yield element;
      if (element.shadowRoot) yield* elements(element.shadowRoot);
    }
  }

  function html() {
    for (const element of elements()) if (element.shadowRoot) roots.add(element.shadowRoot);
    const page = document.documentElement;
    const inner = page.getHTML ? page.getHTML({ shadowRoots: [...roots] }) : page.innerHTML;
    return `<!doctype html>${page.cloneNode().outerHTML.replace("</html>", "")}${inner}</html>`;
  }

  function isInSight(element) {
    const box = element.getBoundingClientRect();
    return box.height > 0 && box.bottom > 0 && box.top < innerHeight &&
      element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  }

  function looksUnfinished() {
    if (!document.body) return false;
    const text = document.body.innerText.trim();
    const isBlank = !text && !roots.size && !document.querySelector("img, iframe, frame, canvas");
    const turning = document.getAnimations().map(({ effect }) => effect?.target).filter((each) => each?.closest(SPINNER));
    return (
      (isBlank && document.scripts.length > 0) || (text.length < SHORT_PAGE && PLACEHOLDER.test(text)) ||
      [...document.querySelectorAll(BUSY), ...turning].some(isInSight)
    );
  }

  // Asked once the page has nothing to compute, so that a slow machine does not pass for a still page.
  let mostElements = 0;
  async function state() {
    await new Promise((done) => requestAnimationFrame(done));
    const isWorking = (await new Promise((done) => requestIdleCallback(done, { timeout: 500 }))).didTimeout;
    const count = document.getElementsByTagName("*").length;
    if (count > mostElements) timesSet.clear();
    mostElements = Math.max(count, mostElements);
    const isExpecting = isWorking || timers.size > 0 || looksUnfinished();
    for (const [id, { due }] of timers) if (due < performance.now()) timers.delete(id);
    const size = isWorking ? null : document.documentElement.outerHTML.length;
    return { isParsed: document.readyState !== "loading", size, isExpecting };
  }

  // Returns null for what is no selector.
  function has(selector) {
    try {
      return [document, ...roots].some((root) => root.querySelector(selector));
    } catch {
      return null;
    }
  }

  function label(element) {
    const texts = [element.innerText, element.value, element.ariaLabel, element.title];
    return texts
      .filter((text) => typeof text === "string" && text.trim() && text.length < 60)
      .map((text) => text.replace(/\(\d+\)|[^\p{L}\d]+/gu, " ").trim() || text.trim());
  }

  function isSafe(element) {
    const target = (element.getAttribute("href") ?? "").trim();
    const submits = element.form && ["submit", "image", "reset"].includes(element.type);
    // A "Next" beside fields to fill in is a step of a form, whatever its markup.
    const near = element.closest("form") ?? element.parentElement;
    const fills = near?.querySelector("textarea, input:is(:not([type]), [type=text], [type=email], [type=password])");
    const names = ["id", "class", "name", "onclick", "href", "data-action"].map((n) => element.getAttribute(n));
    return (
      /^(#!?|javascript:.*)?$/is.test(target) &&
      !submits && !fills && !HARMFUL.test([...names, ...label(element)].join(" ")) &&
      !element.closest("dialog, [role=dialog], [aria-haspopup], :disabled, [aria-disabled=true], .disabled") &&
      element.checkVisibility()
    );
  }

  function find(kind) {
    const pattern = kind === "more" ? LOAD_MORE : NEXT;
    const pressable = "a, button, input[type=button], [role=button], [onclick], [class*=more i], [class*=next i]";
    const named = [...elements()].filter((each) => each.matches(pressable) && label(each).some((t) => pattern.test(t)));
    const innermost = named.filter((each) => !named.some((other) => other !== each && each.contains(other)));
    const found = innermost.filter((each) => isSafe(each) && isSafe(each.closest("a, button") ?? each));
    return found.findLast(
      (each) => found.filter((other) => label(other)[0] === label(each)[0]).length < PER_RECORD);
  }

  function press(kind) {
    const control = find(kind);
    if (!control) return false;
    const refuse = (event) => { event.preventDefault(); event.stopImmediatePropagation(); };
    addEventListener("submit", refuse, true);
    timesSet.clear();
    control.click();
    return true;
  }

  function panes() {
    const inner = [...elements()].filter(
      (each) => each.clientHeight > SMALLEST_PANE && each.scrollHeight > each.clientHeight + 1 &&
        /auto|scroll/.test(getComputedStyle(each).overflowY));
    return [document.scrollingElement, ...inner].filter(Boolean);
  }

  // Scrolls by less than a screen at a time, so that no row of a virtual list is passed over.
  // Returns once the page has changed, or whether it moved at all on its way to the end.
  async function scroll() {
    let changed = false, moved = false;
    const watcher = new MutationObserver(() => (changed = true));
    watcher.observe(document, { childList: true, characterData: true, subtree: true });
    for (const pane of panes()) {
      for (let screens = 0; !changed && screens < 500; screens++) {
        const before = pane.scrollTop;
        pane.scrollBy({ top: 0.9 * Math.min(pane.clientHeight, innerHeight), behavior: "instant" });
        if (pane.scrollTop <= before) break;
        moved = true;
        await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
      }
    }
    watcher.disconnect();
    return changed ? "changed" : moved ? "end" : "";
  }

  const hasControl = () => Boolean(find("more") ?? find("next"));
  const isAtEnd = () => panes().every((pane) => pane.scrollTop + pane.clientHeight >= pane.scrollHeight - 2);

  Object.defineProperty(window, "__wie", { value: { html, state, has, looksUnfinished, press, scroll, hasControl, isAtEnd } });
})();
