// The spreadsheet: a row for each record, and a column for each slot.

import { byId, counted, element } from "./dom.js";
import { openMenu } from "./menu.js";
import { fillNameControls, grounds, nameControls } from "./naming.js";

/** Labels, punctuation and most attributes are rarely wanted. */
export const isMinor = (column) =>
  !(column.name || column.suggestion || column.holds.length) && (column.constant || column.attribute !== "");

export const hasNames = (sheet) => sheet?.columns.some(({ name }) => name);

/** Texts first: addresses are long, and would push what a reader knows out of sight. */
function arranged(columns, nameField) {
  const isLate = (column) => Boolean(column.attribute) && (column.name || column.suggestion) !== nameField;
  return columns.toSorted((one, other) => isLate(one) - isLate(other));
}

export class Spreadsheet {
  #box = byId("sheet");
  #headers = new Map();
  #lit = [];
  #layout = "";
  columns = [];

  /** `on.act(order)` changes the draft. `on.point(spans)` and `on.visit(row, spans)` show cells on the page. */
  constructor(on) {
    this.on = on;
    [this.head, this.body] = ["thead tr", "tbody"].map((css) => this.#box.querySelector(css));
    this.#box.addEventListener("pointerover", ({ target }) => on.point(this.#spansAt(target)));
    this.#box.addEventListener("focusin", ({ target }) => on.point(this.#spansAt(target)));
    this.#box.addEventListener("pointerleave", () => on.point([]));
    this.body.addEventListener("click", ({ target }) => this.#visit(target.closest("td")));
    this.body.addEventListener("keydown", (event) => this.#key(event));
  }

  show(sheet, { page, encodings, nameField, all, hasPages }) {
    Object.assign(this, { sheet, page, encodings, hasPages, rows: sheet?.rows ?? [] });
    // While only names change, every column keeps its place and its width.
    const own = sheet?.columns ?? [];
    const layout = JSON.stringify([all, own.map(({ id }) => id), this.rows.map(({ cells }) => cells)]);
    const widths = [...this.head.cells].map((cell) => layout === this.#layout && cell.getBoundingClientRect().width);
    this.columns =
      layout === this.#layout
        ? this.columns.map(({ id }) => own.find((column) => column.id === id))
        : arranged(own, nameField).filter((column) => all || !isMinor(column));
    this.#layout = layout;
    this.#showHeaders();
    [...this.head.cells].forEach(({ style }, at) => (style.minWidth = widths[at] ? `${widths[at]}px` : ""));
    const focused = this.body.contains(document.activeElement) && document.activeElement;
    const [row, cell] = focused ? [focused.parentElement.sectionRowIndex, focused.cellIndex] : [0, 1];
    this.body.replaceChildren(...this.rows.map((each, number) => this.#row(each, number)));
    const stop = this.body.rows[row]?.cells[cell];
    if (stop) stop.tabIndex = 0;
    if (focused) stop?.focus();
    this.#box.querySelector("table").hidden = !sheet;
    this.#box.querySelector(".remark").textContent = this.#remark();
  }

  #remark() {
    if (!this.sheet)
      return "Enclose a record, and its spreadsheet appears here: a row for each record, a column for each slot.";
    if (!this.hasPages) return "No training page is open. Add one of the site's pages to see what this rule reads.";
    if (!this.rows.length)
      return "This template finds nothing on the training pages. Add a page of the kind that it was made for.";
    const unshown = this.sheet.rowCount - this.rows.length;
    return unshown ? `And ${counted(unshown, "more row")}.` : "";
  }

  /** Headers outlive a redraw, or an answer from the server would take the focus and what is being typed. */
  #showHeaders() {
    const hadFocus =
      this.head.contains(document.activeElement) && document.activeElement.closest("th").cellIndex;
    const corner =
      this.head.cells[0] ??
      element("th", { scope: "col" }, element("span", { className: "unseen" }, "Record"));
    this.#headers = new Map(this.columns.map(({ id }) => [id, this.#headers.get(id) ?? this.#header(id)]));
    const wanted = [corner, ...this.#headers.values()];
    for (const cell of [...this.head.cells]) if (!wanted.includes(cell)) cell.remove();
    wanted.forEach(
      (cell, at) => this.head.cells[at] === cell || this.head.insertBefore(cell, this.head.cells[at] ?? null),
    );
    this.columns.forEach((column, at) => this.#fillHeader(wanted[at + 1], column, at + 1));
    if (hadFocus && !this.head.contains(document.activeElement))
      wanted[hadFocus]?.querySelector(".name").focus();
  }

  #header(id) {
    const column = () => this.columns.find((each) => each.id === id);
    const rename = (name) => this.on.act({ action: "name", names: { [id]: name } });
    const controls = nameControls(column, rename, () => `column_${more.closest("th").cellIndex}`);
    const more = element(
      "button",
      { className: "more", ariaHasPopup: "menu", title: "Drill down, roll up or repeat" },
      "⋯",
    );
    const advice = element("button", { className: "advice" });
    more.onclick = () =>
      openMenu(more, column(), { ...this, siblings: this.sheet.columns, sample: (each) => this.#sample(each), act: this.on.act });
    advice.onclick = () =>
      column().meant
        ? rename(column().meant)
        : this.on.act({ action: "drill-down", slot: id, fields: column().holds });
    return element("th", { scope: "col" }, element("div", {}, controls, more), element("small"), advice);
  }

  #fillHeader(header, column, number) {
    const [more, advice] = header.querySelectorAll("button");
    fillNameControls(header, column, `column ${number}`);
    more.ariaLabel = `Drill down or roll up column ${number}`;
    advice.hidden = !(column.name ? column.meant : column.holds.length);
    advice.textContent = column.name ? `Name it ${column.meant}` : `Drill down for ${column.holds.join(", ")}`;
    const notes = [
      !column.name && column.suggestion && grounds(column),
      column.attribute && `@${column.attribute}`,
      column.repeats && "repeats",
      column.parent && "drilled",
      column.rolled && "rolled up",
    ];
    const small = header.querySelector("small");
    small.title = small.textContent = notes.filter(Boolean).join(" · ");
    small.hidden = !advice.hidden;
  }

  #sample(column) {
    return this.rows.find((row) => row.cells[column.id])?.cells[column.id][0].text.slice(0, 24) ?? "";
  }

  #row(row, number) {
    const cell = (column) => {
      const texts = (row.cells[column.id] ?? []).map(({ text }) => text);
      const className = column.name ? "kept" : "";
      return element(
        "td",
        { className, tabIndex: -1, title: texts.join("\n") },
        texts.map((text) => element("bdi", {}, text)),
      );
    };
    const title = `${Math.round(row.similarity * 100)}% similar${row.exact ? "" : ", matched approximately"}`;
    const startsPage = number > 0 && row.page !== this.rows[number - 1].page;
    const className = [row.page === this.page && "here", startsPage && "first", !row.exact && "near"]
      .filter(Boolean)
      .join(" ");
    return element(
      "tr",
      { className },
      element("th", { scope: "row", title }, `${number + 1}`),
      this.columns.map(cell),
    );
  }

  #spansAt(target) {
    const cell = target.closest("th, td");
    if (!cell) return [];
    const inHead = cell.parentElement === this.head;
    const rows = inHead ? this.rows : [this.rows[cell.parentElement.sectionRowIndex]];
    const column = this.columns[cell.cellIndex - 1];
    const spans = (row) => (column ? (row.cells[column.id] ?? []).map(({ span }) => span) : row.spans);
    return rows.filter((row) => row.page === this.page).flatMap(spans);
  }

  #visit(cell) {
    if (!cell) return;
    for (const stop of this.body.querySelectorAll("[tabindex='0']")) stop.tabIndex = -1;
    cell.tabIndex = 0;
    cell.focus();
    this.on.visit(this.rows[cell.parentElement.sectionRowIndex]);
  }

  #key(event) {
    const [down, right] =
      { ArrowDown: [1, 0], ArrowUp: [-1, 0], ArrowRight: [0, 1], ArrowLeft: [0, -1] }[event.key] ?? [];
    if (down === undefined) return;
    event.preventDefault();
    const { parentElement, cellIndex } = event.target;
    this.#visit(this.body.rows[parentElement.sectionRowIndex + down]?.cells[Math.max(1, cellIndex + right)]);
  }

  /** The cells of the page on show, each with its span and its place in the table. */
  marks() {
    return this.rows.flatMap((row, down) =>
      row.page !== this.page
        ? []
        : this.columns.flatMap((column, across) =>
            (row.cells[column.id] ?? []).map(({ span }) => ({ span, column, down, across: across + 1 })),
          ),
    );
  }

  /** Light up the cell of a mark, or none. */
  light(mark) {
    for (const cell of this.#lit) cell.classList.remove("lit");
    this.#lit = mark ? [this.body.rows[mark.down].cells[mark.across], this.head.cells[mark.across]] : [];
    for (const cell of this.#lit) cell.classList.add("lit");
    this.#lit[0]?.scrollIntoView({ block: "nearest", inline: "nearest", container: "nearest" });
  }

  edit(mark) {
    this.head.cells[mark.across].querySelector(".name").focus();
  }
}
