// The page's embedded data: a line for each value that its objects have, to tick and name.

import { byId, counted, element } from "./dom.js";
import { fillNameControls, grounds, nameControls } from "./naming.js";

/** Lines outlive a redraw, or an answer from the server would take the focus and what is being typed. */
let [columns, layout] = [new Map(), ""];

export function showData(sheets, rename) {
  const box = byId("data");
  columns = new Map(sheets.flatMap((sheet) => sheet.columns.map((column) => [column.id, column])));
  const now = JSON.stringify([...columns.values()].map(({ id, samples }) => [id, samples]));
  if (now !== layout) box.replaceChildren(...sheets.map((sheet) => table(sheet, rename)));
  layout = now;
  [...columns.values()].forEach((column, at) => {
    const cell = box.querySelectorAll("tbody th")[at];
    fillNameControls(cell, column, column.path);
    cell.querySelector("small").textContent = column.suggestion && !column.name ? grounds(column) : "";
  });
}

function table({ path, count, columns: own }, rename) {
  const line = ({ id, path, samples }) => {
    const controls = nameControls(
      () => columns.get(id),
      (name) => rename({ [id]: name }),
      () => path.replace(/\W+/g, "_").slice(-60),
    );
    return element(
      "tr",
      {},
      element("th", { scope: "row" }, element("div", {}, controls, element("small"))),
      element("td", { title: path }, element("code", {}, path)),
      samples.map((text) => element("td", { className: "kept", title: text }, element("bdi", {}, text))),
    );
  };
  return element(
    "table",
    {},
    element("caption", {}, `${counted(count, "object")} at `, element("code", {}, path)),
    element("tbody", {}, own.map(line)),
  );
}
