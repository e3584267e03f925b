// Choosing a block on the page, by pointer or by keyboard.

import { byId } from "./dom.js";

const DRAG = 6;

export class Picker {
  /** The chosen block, or null. */
  span = null;
  #aim = null;
  #guessed = null;
  #pressed = null;

  /** `on.choose(at)` is called when the block is meant; with a place in the HTML if the block is only guessed from
   * that. `on.hover(point)` and `on.click(point)` may claim a point. */
  constructor(view, on) {
    Object.assign(this, { view, on });
    const listen = (name, handle) =>
      view.glass.addEventListener(name, (event) => view.blocks && handle(event));
    listen("pointerdown", (event) => this.#press(event));
    listen("pointermove", (event) => this.#move(view.point(event)));
    listen("pointerup", (event) => this.#release(view.point(event)));
    listen("pointercancel", () => this.#leave());
    listen("pointerleave", () => this.#leave());
    listen("keydown", (event) => this.#key(event));
  }

  select(span) {
    this.span = span ?? null;
    this.view.paint("chosen", span ? [{ span }] : []);
    byId("spoken").textContent = span ? this.view.blocks.text(span) : "";
    this.on.change();
  }

  resize(step) {
    const { blocks } = this.view;
    this.select(step > 0 ? blocks.wider(this.span) : blocks.narrower(this.span, this.#aim));
  }

  #press(event) {
    if (event.button) return;
    this.#pressed = this.view.point(event);
    this.view.glass.setPointerCapture(event.pointerId);
  }

  #dragged({ x, y }) {
    const from = this.#pressed;
    if (!from || Math.hypot(x - from.x, y - from.y) < DRAG) return null;
    return new DOMRect(Math.min(x, from.x), Math.min(y, from.y), Math.abs(x - from.x), Math.abs(y - from.y));
  }

  #move(point) {
    const area = this.#dragged(point);
    if (area) return this.view.paint("hover", [{ area }]);
    const span = !this.on.hover(point) && this.view.blocks.around(this.view.nodeAt(point));
    this.view.paint("hover", span ? [{ span }] : []);
  }

  #release(point) {
    const [pressed, area] = [this.#pressed, this.#dragged(point)];
    this.#leave();
    if (!pressed || (!area && this.on.click(point))) return;
    this.#aim = this.view.nodeAt(pressed);
    this.select(area ? this.view.blocks.under(area) : this.view.blocks.around(this.#aim));
    if (this.span) this.on.choose(area ? undefined : this.#place());
  }

  /** Where in the page's HTML the pointer or the keys aim. */
  #place() {
    return this.view.offsets.items.get(this.#aim)?.start;
  }

  #leave() {
    this.#pressed = null;
    this.view.paint("hover", []);
    this.on.hover(null);
  }

  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { blocks, scroller, scale } = this.view;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const leap = { PageDown: 1, PageUp: -1 }[event.key];
    if (leap || (step && !this.span)) {
      scroller.scrollTop += (leap ?? 0) * scroller.clientHeight;
      this.#goTo(blocks.firstBelow(scroller.scrollTop / scale));
    } else if (step && event.shiftKey) this.select(blocks.extended(this.span, step));
    else if (step) this.#goTo(blocks.beside(this.span, step));
    else if (!this.span) return;
    else if (event.key === "ArrowLeft") this.resize(1);
    else if (event.key === "ArrowRight") this.resize(-1);
    else if (event.key === "Enter") this.on.choose(this.#guessed === this.span ? this.#place() : undefined);
    else if (event.key === "Escape") this.select(null);
    else return;
    event.preventDefault();
    if (this.span) this.view.reveal(this.span);
  }

  #goTo(leaf) {
    if (!leaf) return;
    this.#aim = leaf.node;
    const span = this.view.blocks.around(leaf.node);
    // A text that stands loose beside the records would otherwise choose them all, and the keys would pass them by.
    const swallows = this.span && span[0] <= this.span[0] && span[1] >= this.span[1];
    this.select(swallows ? [leaf.start, leaf.end] : span);
    this.#guessed = this.span;
  }
}
