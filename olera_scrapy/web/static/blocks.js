// Which block a click, a drag or a key means. A block is its span, [start, end], in the page's HTML.

import { runAround, shapeOf } from "./runs.js";

const LEAST_LINES = 8;
const INLINE = new Set("a abbr b big br cite code em font i img small span strong sub sup tt u".split(" "));
const spanOf = ({ start, end }) => [start, end];

export class Blocks {
  /** With `single`, the page is about one record. */
  constructor(offsets, single) {
    Object.assign(this, { offsets, single });
    this.leaves = offsets.leaves.filter((leaf) => offsets.rectangle(spanOf(leaf)));
    /** How many separate texts and images each element holds. */
    this.weights = new Map();
    let previous;
    for (const leaf of this.leaves) {
      const continues = leaf.node.data && previous?.node.data && previous.end === leaf.start;
      for (const { node } of continues ? [] : this.#ancestors(leaf.node)) {
        this.weights.set(node, (this.weights.get(node) ?? 0) + 1);
      }
      previous = leaf;
    }
    this.kinds = new Map();
    this.alike = Map.groupBy(this.weights.keys(), (node) => this.#kind(node));
  }

  #ancestors(node) {
    const found = [];
    for (let at = node; at; at = this.offsets.parentOf(at)) {
      if (this.offsets.items.get(at)?.tagEnd) found.push(this.offsets.items.get(at));
    }
    return found;
  }

  #kind(node) {
    if (!this.kinds.has(node)) {
      const style = node.classList[0]?.replace(/\d|odd|even|first|last|alt/gi, "") ?? "";
      const tags = [];
      for (let at = node; at; at = at.parentElement) tags.push(at.localName);
      this.kinds.set(node, `${tags}.${style}`);
    }
    return this.kinds.get(node);
  }

  /** The record that a node seems to be part of: the ancestor whose look-alikes hold most of the page. */
  around(node) {
    const ancestors = this.#ancestors(node);
    let best = ancestors.find((item) => !INLINE.has(item.node.localName)) ?? this.offsets.items.get(node);
    let [most, count] = [0, 0];
    for (const item of ancestors) {
      const weight = this.weights.get(item.node) ?? 0;
      const weights = (this.alike.get(this.#kind(item.node)) ?? []).map((other) => this.weights.get(other));
      const peers = weights.filter((other) => other * 2 >= weight && other <= weight * 2);
      const held = peers.reduce((sum, other) => sum + other, 0) * (weight > 2 ? 1 : 0.7);
      // A row of cards holds what its cards hold, so the outer block must do clearly better.
      const better = weight > 1 && peers.length > 1 && held > most * 1.2;
      const sameRecords = count > 2 && weights.length === count && weight > this.weights.get(best.node);
      if (better || sameRecords) [best, most, count] = [item, Math.max(held, most), weights.length];
    }
    if (!best || this.single) return best && spanOf(best);
    return this.#line(node, best) ?? this.#run(best) ?? spanOf(best);
  }

  /** Where a block is a whole list whose records have no element of their own, the node's line in it. */
  #line(node, block) {
    const own = this.#ancestors(node).findLast((item) => item.start > block.start && INLINE.has(item.node.localName));
    const alike = (own && this.alike.get(this.#kind(own.node))) ?? [];
    const within = alike.filter((other) => block.node.contains(other));
    if (within.length * 2 <= alike.length) return null;
    const tops = new Set(within.map((other) => other.getBoundingClientRect().top));
    if (tops.size < LEAST_LINES) return null;
    const [{ top, height }, { left, width }] = [own, block].map((item) => this.offsets.rectangle(spanOf(item)));
    return this.under(new DOMRect(left, top + height / 2, width, 1), this.#inside(spanOf(block)));
  }

  /** Where an element and its next siblings repeat together, as the rows of a table may, the whole run. */
  #run(block) {
    const holdsNoMore = (item) => this.weights.get(item.node) === this.weights.get(block.node);
    const { node } = this.#ancestors(block.node).findLast(holdsNoMore) ?? block;
    const siblings = [...(node.parentElement?.children ?? [])].filter((other) => this.weights.has(other));
    const run = runAround(siblings.map(shapeOf), siblings.indexOf(node));
    const [first, last] = run?.map((at) => this.offsets.items.get(siblings[at])) ?? [];
    return run && [first.start, last.end];
  }

  /** The whole elements that hold all that a rectangle touches. */
  under(area, leaves = this.leaves) {
    const touched = leaves.filter((leaf) => {
      const box = this.offsets.rectangle(spanOf(leaf));
      return (
        box &&
        box.left < area.right &&
        box.right > area.left &&
        box.top < area.bottom &&
        box.bottom > area.top
      );
    });
    return touched.length ? this.#whole(touched[0], touched.at(-1)) : null;
  }

  #whole(first, last) {
    const outermost = (leaf, fits) => this.#ancestors(leaf.node).findLast(fits) ?? leaf;
    const common = this.#ancestors(first.node).find(
      (item) => item.end >= last.end && item.node !== first.node,
    );
    const span = [
      outermost(first, (item) => item.end < last.end).start,
      outermost(last, (item) => item.start > first.start).end,
    ];
    return common && this.#inside(spanOf(common)).length === this.#inside(span).length
      ? spanOf(common)
      : span;
  }

  #inside([start, end]) {
    return this.leaves.filter((leaf) => leaf.start >= start && leaf.end <= end);
  }

  wider(span) {
    const held = this.#inside(span);
    const holds = (item) =>
      item.start <= span[0] && item.end >= span[1] && this.#inside(spanOf(item)).length > held.length;
    const found = held.length && this.#ancestors(held[0].node).find(holds);
    return found ? spanOf(found) : span;
  }

  /** The largest part of a block, towards the node `aim` if that is in it. */
  narrower(span, aim) {
    const held = this.#inside(span);
    const aimed = this.offsets.items.get(aim);
    const from = aimed && aimed.start >= span[0] && aimed.end <= span[1] ? aim : held[0]?.node;
    const part = (item) =>
      item.start >= span[0] && item.end <= span[1] && this.#inside(spanOf(item)).length < held.length;
    const found = from && this.#ancestors(from).findLast(part);
    return found ? spanOf(found) : span;
  }

  /** The first leaf after a block, or with a negative `step` the last one before it. */
  beside([start, end], step) {
    return step > 0
      ? this.leaves.find((leaf) => leaf.start >= end)
      : this.leaves.findLast((leaf) => leaf.end <= start);
  }

  /** A block and whatever stands next to it. */
  extended(span, step) {
    const [next, held] = [this.beside(span, step), this.#inside(span)];
    if (!next || !held.length) return span;
    return step > 0 ? this.#whole(held[0], next) : this.#whole(next, held.at(-1));
  }

  firstBelow(height) {
    return this.leaves.find((leaf) => this.offsets.rectangle(spanOf(leaf))?.top >= height);
  }

  text(span) {
    return this.#inside(span)
      .slice(0, 12)
      .map(({ node }) => node.data ?? node.alt)
      .join(" ")
      .slice(0, 160);
  }
}
