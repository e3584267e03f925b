// The tick and the box that name a column, of the page's text or of its embedded data.

import { element } from "./dom.js";

export const percent = (share) => `${Math.round(share * 100)}%`;

/** Where a suggestion is from: a model, which says how sure it is, or a label on the page. */
export const grounds = ({ confidence }) => (confidence ? `${percent(Math.min(confidence, 0.99))} sure` : "by its label");

export function suggestedNames(sheets) {
  const open = sheets.flatMap(({ columns }) => columns).filter(({ suggestion, name }) => suggestion && !name);
  return Object.fromEntries(open.map(({ id, suggestion }) => [id, suggestion]));
}

/** `column()` is the column as it is now, and `fallback()` its name if none is suggested. */
export function nameControls(column, rename, fallback) {
  const tick = element("input", { type: "checkbox" });
  const name = element("input", { className: "name", maxLength: 60, autocomplete: "off", spellcheck: false });
  name.setAttribute("list", "field-names");
  tick.onchange = () => rename(tick.checked ? column().suggestion || fallback() : "");
  name.onchange = () => column() && rename(name.value.trim());
  return [tick, name];
}

export function fillNameControls(cell, column, title) {
  const [tick, name] = cell.querySelectorAll("input");
  const typing = name === document.activeElement && name.value !== name.defaultValue;
  cell.className = column.name ? "kept" : column.suggestion ? "suggested" : "";
  Object.assign(tick, { checked: Boolean(column.name), ariaLabel: `Keep ${title}` });
  Object.assign(name, {
    defaultValue: column.name,
    placeholder: column.suggestion || "name",
    ariaLabel: `Name of ${title}`,
  });
  if (!typing) name.value = column.name;
}
