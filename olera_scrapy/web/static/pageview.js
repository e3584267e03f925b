// A page in its sandboxed frame, with boxes drawn over it. The frame itself never gets a click or a key.

import { Blocks } from "./blocks.js";
import { byId, element } from "./dom.js";
import { Offsets } from "./offsets.js";

// A little smaller than life, to show several records at once.
const LARGEST_SCALE = 0.85;
const SMALLEST_SCALE = 0.5;
const TALLEST = 200_000;

export class PageView {
  scroller = byId("scroller");
  glass = byId("glass");
  #stage = byId("stage");
  #frame = null;
  #layers = new Map();
  scale = 1;
  offsets = null;
  blocks = null;

  constructor() {
    let width;
    new ResizeObserver(() => {
      if (width !== this.scroller.clientWidth) this.#fit();
      width = this.scroller.clientWidth;
    }).observe(this.scroller);
  }

  show(path, single) {
    if ((this.#frame?.getAttribute("src") ?? null) === path) return;
    // A new frame each time, because navigating one would fill the browser's history.
    this.#frame?.remove();
    this.#frame = this.offsets = this.blocks = null;
    delete this.glass.dataset.ready;
    this.#repaint();
    if (!path) return;
    const frame = element("iframe", {
      sandbox: "allow-same-origin",
      src: path,
      tabIndex: -1,
      title: "The page",
    });
    frame.addEventListener("load", () => frame === this.#frame && this.#loaded(single));
    this.#stage.prepend((this.#frame = frame));
    this.scroller.scrollTo(0, 0);
  }

  #loaded(single) {
    const page = this.#frame.contentDocument;
    // Banners that a script would have dismissed must not cover the records.
    const fixed = [...page.querySelectorAll("body *")].filter(
      (node) => getComputedStyle(node).position === "fixed",
    );
    for (const node of fixed) node.style.setProperty("position", "static", "important");
    this.offsets = new Offsets(page);
    this.#fit();
    this.blocks = new Blocks(this.offsets, single);
    this.glass.dataset.ready = "";
    this.glass.dispatchEvent(new Event("ready"));
  }

  #fit() {
    if (!this.offsets) return;
    const { body, documentElement } = this.offsets.document;
    const room = this.scroller.clientWidth;
    const size = (node, width, height) =>
      Object.assign(node.style, { width: `${width}px`, height: `${height}px` });
    const least = Math.floor(room / LARGEST_SCALE);
    size(this.#frame, least, this.scroller.clientHeight);
    const width = Math.min(Math.max(least, body.scrollWidth, documentElement.scrollWidth), 4000);
    size(this.#frame, width, this.scroller.clientHeight);
    const height = Math.min(Math.max(body.scrollHeight, documentElement.scrollHeight), TALLEST);
    size(this.#frame, width, height);
    this.scale = Math.max(room / width, SMALLEST_SCALE);
    this.#frame.style.transform = `scale(${this.scale})`;
    size(this.#stage, width * this.scale, height * this.scale);
    this.#repaint();
  }

  /** Draw a layer anew. Each mark has a `span` or an `area`, and may have a `kind` and a `label`. */
  paint(name, marks) {
    const layer =
      this.#layers.get(name)?.layer ?? this.glass.appendChild(element("div", { className: `layer-${name}` }));
    const drawn = marks.map((mark) => ({ ...mark, box: mark.area ?? this.offsets?.rectangle(mark.span) }));
    this.#layers.set(name, { layer, marks: drawn });
    const boxes = document.createDocumentFragment();
    for (const { box, kind = "", label } of drawn.filter((mark) => mark.box)) {
      const made = boxes.appendChild(
        element("div", { className: `box ${kind}` }, label && element("span", {}, label)),
      );
      for (const side of ["left", "top", "width", "height"]) made.style[side] = `${box[side] * this.scale}px`;
    }
    layer.replaceChildren(boxes);
  }

  #repaint() {
    for (const [name, { marks }] of this.#layers) this.paint(name, marks);
  }

  /** Where on the page a pointer event is. */
  point({ clientX, clientY }) {
    const { left, top } = this.glass.getBoundingClientRect();
    return { x: (clientX - left) / this.scale, y: (clientY - top) / this.scale };
  }

  markAt(name, point) {
    return this.#layers.get(name)?.marks.find(({ box }) => holds(box, point));
  }

  nodeAt(point) {
    const found = this.offsets?.document.elementFromPoint(point.x, point.y);
    const texts = [...(found?.childNodes ?? [])]
      .map((node) => this.offsets.items.get(node))
      .filter((item) => item?.node.data);
    return texts.find(({ start, end }) => holds(this.offsets.rectangle([start, end]), point))?.node ?? found;
  }

  reveal(span) {
    const box = this.offsets?.rectangle(span);
    if (!box) return;
    const [top, bottom, { scrollTop, clientHeight }] = [
      box.top * this.scale,
      box.bottom * this.scale,
      this.scroller,
    ];
    if (top < scrollTop || bottom > scrollTop + clientHeight) {
      this.scroller.scrollTop = top - Math.max(24, (clientHeight - (bottom - top)) / 3);
    }
  }
}

export const holds = (box, { x, y }) =>
  box && x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;
