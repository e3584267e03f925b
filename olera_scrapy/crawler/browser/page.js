// Runs in every frame before the page's own scripts. It tells when the page is at rest, writes out what
// it shows, and works its controls.
(() => {
  const LONGEST_TIMER = 3000; // Longer ones are time-outs, not steps toward a result.
  const LONGEST_CHAIN = 4; // A timer that keeps setting itself is a clock.
  const QUIET = 60;
  const RESTLESS = 1200; // Some pages never stop changing.
  const { setTimeout: later, clearTimeout: cancel, fetch: send } = window;
  const sleep = (ms) => new Promise((wake) => later(wake, ms));
  const timers = new Map(); // Those that are waited for, each with what it is known by when it is set again.
  const fired = new Set();
  const clocks = new Set();
  const listening = new WeakSet();
  let loads = 0, chain = 0, changed = 0, leaving = -Infinity, worked = false, watching = false;

  const touch = () => { changed = performance.now(); };
  const loaded = () => { loads--; touch(); };
  const tracked = (promise) => { loads++; promise.then(loaded, loaded); return promise; };
  const observer = new MutationObserver(touch);
  const observe = (root) => observer.observe(root, { childList: true, characterData: true, subtree: true });
  observe(document);
  addEventListener("beforeunload", () => { leaving = performance.now(); });

  window.setTimeout = (work, delay, ...rest) => {
    if (typeof work !== "function") return later(work, delay, ...rest);
    const depth = chain + 1;
    const kind = delay >= 100 ? `${delay} ${Function.prototype.toString.call(work).slice(0, 200)}` : "";
    // What comes round again before we have done anything is not waiting for results.
    if (kind && !worked && fired.has(kind)) clocks.add(kind);
    const id = later(() => {
      if (timers.delete(id)) touch();
      if (!worked) fired.add(kind);
      chain = depth;
      try { work.apply(window, rest); } finally { chain = 0; }
    }, delay);
    if (!(delay > LONGEST_TIMER) && depth <= LONGEST_CHAIN && !clocks.has(kind)) timers.set(id, kind);
    return id;
  };
  window.clearTimeout = (id) => { timers.delete(id); cancel(id); };
  window.fetch = (...request) => tracked(send(...request));

  function wrap(owner, name, after) {
    const original = owner[name];
    owner[name] = function (...given) {
      const result = original.apply(this, given);
      after(this ?? window, result, ...given);
      return result;
    };
  }
  for (const name of ["json", "text"]) wrap(Response.prototype, name, (_, promise) => tracked(promise));
  wrap(XMLHttpRequest.prototype, "send", (request) => {
    if (request.readyState === XMLHttpRequest.DONE) return;
    tracked(new Promise((done) => request.addEventListener("loadend", done)));
  });
  wrap(EventTarget.prototype, "addEventListener", (target, _, kind) => {
    if (kind === "click") listening.add(target);
    watching ||= kind === "scroll";
  });
  wrap(IntersectionObserver.prototype, "observe", () => { watching = true; });
  const shadows = new WeakMap();
  wrap(Element.prototype, "attachShadow", (host, root) => { shadows.set(host, root); observe(root); });
  // These reach the network without a request that could be held back.
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport", "SharedWorker"]) {
    delete window[name];
  }

  function stopWaiting() {
    for (const kind of timers.values()) if (kind) clocks.add(kind);
    timers.clear();
    return true;
  }

  // True once nothing is under way. False if the caller should look at the network and ask again.
  async function rest() {
    const start = performance.now();
    for (;;) {
      await sleep(15);
      const now = performance.now();
      if (loads > 0 || document.readyState !== "complete" || now - leaving < 1000) return false;
      if (now - start > LONGEST_TIMER + RESTLESS) return stopWaiting();
      if (timers.size || document.querySelector("[aria-busy=true]")) continue;
      if (now - Math.max(changed, start) >= QUIET || now - start > RESTLESS) return true;
    }
  }

  const VOID = new Set("area base br col embed hr img input meta source track wbr".split(" "));
  const UNREAD = new Set("style link noscript template".split(" "));
  const UNSEEN = new Set("head title meta base select option optgroup area".split(" "));
  const FIELDS = new Set(["input", "select", "textarea"]);
  const escape = (text) => text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

  function isPressable(element, style, parentCursor) {
    if (element.matches("a, button")) return true;
    const reacts = element.onclick || listening.has(element)
      || (style.cursor === "pointer" && parentCursor !== "pointer")
      || element.matches("[role=button], [role=link], [data-page], [class*=next i], [class*=more i]");
    return reacts && element.textContent.trim().length <= 40;
  }

  // Each control gets a mark that is the same after the page has drawn itself anew.
  function read() {
    const parts = [], controls = new Map(), seen = new Map();

    function markOf(element) {
      const field = FIELDS.has(element.localName);
      const names = ["name", "placeholder", "aria-label"].map((name) => element.getAttribute(name));
      const name = names.find(Boolean) || (field ? "" : element.textContent.trim());
      const kind = `${element.localName} ${element.type ?? ""} ${name.slice(0, 40).toWellFormed()}`;
      seen.set(kind, (seen.get(kind) ?? 0) + 1);
      const mark = encodeURIComponent(`${kind} ${seen.get(kind)}`);
      controls.set(mark, element);
      return mark;
    }

    function write(node, parentCursor) {
      if (node.nodeType === Node.TEXT_NODE) parts.push(escape(node.data));
      if (node.nodeType !== Node.ELEMENT_NODE || UNREAD.has(node.localName)) return;
      const tag = node.localName, style = getComputedStyle(node);
      if (tag === "script") {
        const data = node.text.replaceAll("<", "\\u003c");
        if (node.type === "application/ld+json") parts.push(`<script type="${node.type}">${data}</script>`);
        return;
      }
      const control = FIELDS.has(tag) || isPressable(node, style, parentCursor);
      const hidden = style.display === "none" || (control && style.visibility === "hidden");
      if (hidden && !UNSEEN.has(tag) && node.type !== "hidden") return;
      const own = [...node.attributes].filter(({ name }) => name !== "data-olera");
      const attributes = own.map(({ name, value }) => ` ${name}="${escape(value)}"`).join("");
      parts.push(`<${tag}${attributes}${control ? ` data-olera="${markOf(node)}"` : ""}>`);
      if (VOID.has(tag)) return;
      const slotted = tag === "slot" ? node.assignedNodes({ flatten: true }) : [];
      const children = slotted.length ? slotted : (shadows.get(node) ?? node.shadowRoot ?? node).childNodes;
      for (const child of children) write(child, style.cursor);
      parts.push(`</${tag}>`);
    }

    if (document.documentElement) write(document.documentElement, "");
    return { html: parts.join(""), controls };
  }

  function fire(element, Kind, name, details) {
    element.dispatchEvent(new Kind(name, { bubbles: true, composed: true, cancelable: true, ...details }));
  }

  // Events go to the element itself. A real pointer would hit whatever banner lies on top of it.
  function press(element) {
    for (const opener of [element, element.form]) if (opener?.target === "_blank") opener.target = "_self";
    fire(element, PointerEvent, "pointerdown");
    fire(element, MouseEvent, "mousedown");
    fire(element, PointerEvent, "pointerup");
    fire(element, MouseEvent, "mouseup");
    fire(element, MouseEvent, "click");
    return true;
  }

  // True if that changed anything.
  function set(element, values) {
    if (element.type === "checkbox" || element.type === "radio") {
      const differs = element.checked !== values.length > 0 && (values.length > 0 || element.type !== "radio");
      if (differs) element.click();
      return differs;
    }
    if (element.localName === "select") {
      const options = [...element.options];
      const offered = options.some((option) => values.includes(option.value));
      if (!offered && !element.multiple) return false;
      if (options.every((option) => option.selected === values.includes(option.value))) return false;
      for (const option of options) option.selected = values.includes(option.value);
    } else {
      if (element.value === (values[0] ?? "")) return false;
      // React watches the element's own setter, and ignores a change that went through it.
      const { set: setValue } = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(element), "value");
      element.focus();
      setValue.call(element, values[0] ?? "");
    }
    fire(element, InputEvent, "input");
    if (element.localName !== "select") fire(element, KeyboardEvent, "keyup", { key: "End", keyCode: 35 });
    fire(element, Event, "change");
    return true;
  }

  function enter(box) {
    const key = { key: "Enter", code: "Enter", keyCode: 13, which: 13, charCode: 13 };
    const options = { bubbles: true, composed: true, cancelable: true, ...key };
    box.focus();
    const allowed = ["keydown", "keypress"].every((name) => box.dispatchEvent(new KeyboardEvent(name, options)));
    fire(box, KeyboardEvent, "keyup", key);
    if (box.type === "search") fire(box, Event, "search");
    // Enter presses a form's first button, which may be another than the search button.
    const alone = box.form && !box.form.querySelector("button:not([type=button]), [type=submit], [type=image]");
    if (allowed && alone) {
      if (box.form.target === "_blank") box.form.target = "_self";
      box.form.requestSubmit();
    }
    return true;
  }

  function scroll(toEnd) {
    const panes = [...document.querySelectorAll("*")].filter(
      (pane) => pane.scrollHeight > pane.clientHeight && /auto|scroll/.test(getComputedStyle(pane).overflowY),
    );
    for (const pane of [document.scrollingElement, ...panes].filter(Boolean)) {
      const before = pane.scrollTop;
      pane.scrollTo({ top: toEnd ? pane.scrollHeight : 0, behavior: "instant" });
      // A list that is shorter than the window cannot move, yet may wait for the event.
      if (toEnd && pane.scrollTop === before) fire(pane === document.scrollingElement ? document : pane, Event, "scroll");
    }
    // Observers of what is in view are told only after the next drawing.
    const drawn = new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    return Promise.race([drawn, sleep(1000)]).then(() => true);
  }

  const A_BANNER = 4000;
  const BOXES = "textarea, input:not([type]), input[type=search], input[type=text]";
  const namesOf = (element) => ["id", "class", "name", "title", "data-testid", "data-action", "data-role"]
    .map((name) => element.getAttribute(name) ?? "").join(" ");
  const isFixed = (element) => /fixed|sticky/.test(getComputedStyle(element).position);
  const parentOf = (element) => element.parentElement ?? element.parentNode?.host;
  let overlaid = [];

  // The nodes that show, also in shadow roots.
  function* shown(node) {
    const isElement = node.nodeType === Node.ELEMENT_NODE;
    if (isElement && getComputedStyle(node).display === "none") return;
    yield node;
    if (!isElement) return;
    const slotted = node.localName === "slot" ? node.assignedNodes({ flatten: true }) : [];
    const children = slotted.length ? slotted : (shadows.get(node) ?? node.shadowRoot ?? node).childNodes;
    for (const child of children) yield* shown(child);
  }
  const elementsIn = (node) => [...shown(node)].filter((one) => one.nodeType === Node.ELEMENT_NODE);
  const textOf = (node) => [...shown(node)].map((one) => (one.nodeType === Node.TEXT_NODE ? one.data : ""))
    .join(" ").replace(/\s+/g, " ").trim().toWellFormed();

  // What lies over the page and may be a cookie banner. In a frame that may be the whole of it.
  function overlays() {
    const covers = (element) => isFixed(element) || (window !== top && element === document.body)
      || element.matches("dialog, [role=dialog], [role=alertdialog], [aria-modal=true]");
    overlaid = [];
    for (const element of document.body ? elementsIn(document.body).filter(covers).slice(0, 50) : []) {
      const parts = elementsIn(element), text = textOf(element);
      if (text.length > A_BANNER || parts.some((part) => part.matches(BOXES))) continue;
      const buttons = parts.filter((part) => part.matches("input[type=button], input[type=submit]")
        || (part !== element && isPressable(part, getComputedStyle(part), getComputedStyle(parentOf(part)).cursor)));
      overlaid.push({ element, text, buttons, frames: parts.filter((part) => part.localName === "iframe") });
    }
    return overlaid.map(({ element, text, buttons, frames }) => ({
      text,
      names: [element, element.parentNode.host, ...frames].filter(Boolean).map(namesOf).join(" "),
      framed: frames.length > 0 && !text,
      buttons: buttons.map((button) => ({
        caption: textOf(button) || button.getAttribute("aria-label") || button.value || button.title || "",
        names: namesOf(button),
        leaves: !/^(#|javascript:|$)/i.test(button.closest("a")?.getAttribute("href") ?? ""),
      })),
    }));
  }

  // With its backdrop, and with what it has done to keep the page from being used.
  function hide(number) {
    const { element, text } = overlaid[number];
    const isBackdrop = (one) => isFixed(one) && one.offsetWidth >= 0.9 * innerWidth
      && one.offsetHeight >= 0.9 * innerHeight && [text, ""].includes(textOf(one))
      && !elementsIn(one).some((part) => part.matches(`${BOXES}, iframe`));
    const all = elementsIn(document.documentElement);
    for (const one of [element, ...all.filter(isBackdrop)]) one.style.setProperty("display", "none", "important");
    for (const one of all) one.inert &&= false;
    for (const one of [document.documentElement, document.body]) {
      const { overflowY, position } = getComputedStyle(one);
      if (overflowY === "hidden") one.style.setProperty("overflow", "visible", "important");
      if (position === "fixed") one.style.setProperty("position", "static", "important");
    }
    return true;
  }

  // Null if the page has no such control.
  const onControl = (work) => (mark, ...given) => {
    const control = read().controls.get(mark);
    worked = true;
    return control ? work(control, ...given) : null;
  };
  const value = {
    rest, stopWaiting, scroll, html: () => read().html,
    watchesScrolling: () => watching || Boolean(window.onscroll || document.onscroll),
    overlays, hide, refuse: (number, button) => press(overlaid[number].buttons[button]),
    press: onControl(press), set: onControl(set), enter: onControl(enter),
  };
  Object.defineProperty(window, "__olera", { value: Object.freeze(value) });
})();
