// What can be done with one column: drill down, roll up, repeat, and their reverses.

import { byId, element } from "./dom.js";

const MEANINGS = {
  "block-tag": "block tags",
  "text-tag": "all tags",
  paragraph: "line breaks",
  sentence: "sentences",
  label: "labels  : | ·",
  phrase: "phrases  , ; : ( )",
  word: "words",
};
const MOST_ROLLED = 6;
const menu = byId("menu");

menu.addEventListener("keydown", (event) => {
  const items = [...menu.querySelectorAll("button")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Tab") menu.hidePopover();
  if (!step) return;
  event.preventDefault();
  items.at((items.indexOf(document.activeElement) + step) % items.length).focus();
});

/** `columns` are those on show, so that a roll-up can end at any of the next ones. */
export function openMenu(button, column, { columns, siblings, encodings, sample, act }) {
  const item = (text, order) => {
    const onclick = () => {
      menu.hidePopover();
      act({ slot: column.id, ...order });
    };
    return element("button", { role: "menuitem", onclick }, text);
  };
  const group = (title, items) =>
    items.length ? [element("p", { className: "muted" }, title), ...items] : [];
  const joins = (other) =>
    !other.attribute && other.parent === column.parent && other.template === column.template;
  const following = joins(column) ? columns.slice(columns.indexOf(column) + 1).filter(joins) : [];
  const rollUp = (last) =>
    item(`Through “${last.name || sample(last)}”`, { action: "roll-up", last: last.id });
  const reverses = [
    column.parent && item("Undo the drill-down", { action: "undo-drill", slot: column.parent }),
    column.repeats && item("It has one value", { action: "undo-repeat" }),
    column.rolled && item("Undo the roll-up", { action: "undo-roll-up" }),
  ];
  // The last piece may be one that is not on show, or that only some records have.
  const last = column.parent && siblings.findLast(joins);
  const toEnd = last && following.length ? [item("Through the end of the text", { action: "roll-up", last: last.id })] : [];
  menu.replaceChildren(
    ...group("Drill down", [
      ...(column.holds.length
        ? [item(`For ${column.holds.join(", ")}`, { action: "drill-down", fields: column.holds })]
        : []),
      item("Where it cuts best", { action: "drill-down" }),
      ...encodings.map((encoding) =>
        item(`By ${MEANINGS[encoding] ?? encoding}`, { action: "drill-down", encoding }),
      ),
    ]),
    ...group("Roll up", [...following.slice(0, MOST_ROLLED).map(rollUp), ...toEnd]),
    ...group("Several values", column.repeats ? [] : [item("It repeats", { action: "repeat" })]),
    ...group("Go back", reverses.filter(Boolean)),
  );
  button.focus();
  menu.showPopover();
  const { left, bottom } = button.getBoundingClientRect();
  menu.style.left = `${Math.max(8, Math.min(left, innerWidth - menu.offsetWidth - 8))}px`;
  menu.style.top = `${Math.max(8, Math.min(bottom + 4, innerHeight - menu.offsetHeight - 8))}px`;
  menu.querySelector("button").focus();
}
