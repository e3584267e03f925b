// Between a snapshot's nodes and offsets in the page's own HTML, by the marks that snapshot.py writes.

export class Offsets {
  constructor(document) {
    this.document = document;
    /** Elements and texts, as {node, start, end}. An element also has the `tagEnd` of its start tag. */
    this.items = new Map();
    const walker = document.createTreeWalker(
      document.body,
      NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_COMMENT,
    );
    while (walker.nextNode()) this.#read(walker.currentNode);
    this.sorted = [...this.items.values()].sort((one, other) => one.start - other.start);
    for (const item of this.sorted.toReversed()) {
      const parent = this.items.get(this.parentOf(item.node));
      if (parent) parent.end = Math.max(parent.end, item.end);
    }
    /** What a reader sees: texts and images. */
    this.leaves = this.sorted.filter(({ node }) => node.localName === "img" || node.data?.trim());
  }

  #read(node) {
    const [first, last] = (node.data ?? node.getAttribute("data-at") ?? "").split(",");
    const [start, end] = [Number(first), Number(last)];
    if (last === undefined) return;
    if (node.nodeType === Node.ELEMENT_NODE) {
      this.items.set(node, { node, start, end, tagEnd: end });
    } else if (first.startsWith("/")) {
      const closed = this.items.get(node.parentElement.closest(first.slice(1)));
      if (closed) closed.end = end;
    } else if (node.nextSibling?.nodeType === Node.TEXT_NODE) {
      this.items.set(node.nextSibling, { node: node.nextSibling, start, end });
    }
  }

  /** The nearest ancestor that the page wrote. Browsers add some, such as tbody. */
  parentOf(node) {
    let parent = node.parentElement;
    while (parent && !this.items.has(parent)) parent = parent.parentElement;
    return parent;
  }

  /** The rectangle around all that a span shows, or null. */
  rectangle([start, end]) {
    const rectangles = [];
    for (let at = this.#before(start); at < this.sorted.length && this.sorted[at].start < end; at++) {
      const item = this.sorted[at];
      if (item.tagEnd === undefined) {
        if (item.end > start && item.node.data.trim()) rectangles.push(this.#textRectangle(item, start, end));
      } else if (item.start >= start ? item.end <= end || item.tagEnd >= end : item.tagEnd >= end) {
        rectangles.push(item.node.getBoundingClientRect());
      }
    }
    return union(rectangles.filter(({ width, height }) => width && height));
  }

  #before(offset) {
    let [low, high] = [0, this.sorted.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.sorted[middle].start <= offset) low = middle;
      else high = middle;
    }
    return low;
  }

  #textRectangle(item, start, end) {
    const range = this.document.createRange();
    range.selectNodeContents(item.node);
    // Python counts code points, and the DOM counts UTF-16 units.
    const points = [...item.node.data];
    const units = (offset) => points.slice(0, Math.max(0, offset - item.start)).join("").length;
    if (points.length === item.end - item.start) {
      range.setStart(item.node, units(start));
      range.setEnd(item.node, units(end));
    }
    return range.getBoundingClientRect();
  }
}

function union(rectangles) {
  if (!rectangles.length) return null;
  const edge = (side, pick) => rectangles.reduce((best, each) => pick(best, each[side]), rectangles[0][side]);
  const [left, top] = [edge("left", Math.min), edge("top", Math.min)];
  return new DOMRect(left, top, edge("right", Math.max) - left, edge("bottom", Math.max) - top);
}
