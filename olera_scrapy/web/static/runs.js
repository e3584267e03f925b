// Records that are several sibling elements, found by the period at which their shapes repeat.

const LONGEST_RUN = 6;

/** An element's tag, its number of cells, and the tag that it starts with. */
export function shapeOf(node) {
  const inner = (node.cells?.[0] ?? node).firstElementChild;
  return `${node.localName} ${node.cells?.length} ${inner?.localName}`;
}

/** The first and last index of the run that holds `at`, or null if the shapes do not take turns. */
export function runAround(shapes, at) {
  const places = shapes.flatMap((shape, index) => (shape === shapes[at] ? [index] : []));
  const gaps = places.slice(1).map((place, index) => place - places[index]);
  const period = gaps.toSorted((one, other) => one - other)[gaps.length >> 1];
  const regular = gaps.filter((gap) => gap === period).length >= 0.7 * gaps.length;
  if (gaps.length < 2 || period < 2 || period > LONGEST_RUN || !regular) return null;
  // What stands before the first one, as it does before the second, is the start of a record.
  let lead = 0;
  while (lead < period - 1 && shapes[places[0] - lead - 1] === shapes[places[1] - lead - 1]) lead++;
  const first = Math.max(0, at - lead);
  const next = places.find((place) => place > at) ?? Infinity;
  return [first, Math.max(at, Math.min(first + period, next - lead, shapes.length) - 1)];
}
