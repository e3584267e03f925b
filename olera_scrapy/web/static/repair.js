// A repair that waits: which fields it loses, and records from before and after it.

import { badge, byId, element } from "./dom.js";
import { percent } from "./naming.js";

const CHANGES = { lost: ["bad", "Lost"], fewer: ["warn", "In fewer"], new: ["info", "New"], kept: ["good", "Kept"] };

export const isReview = (state) => state.repairWaits && !state.hasChanges;

export const lostFields = ({ repair }) =>
  repair.flatMap(({ fields }) => fields.filter(({ change }) => change === "lost").map(({ name }) => name));

export function showRepair({ repair }) {
  byId("repair").replaceChildren(...repair.flatMap(compared));
}

function compared({ part, fields, hasPages, before, after }) {
  const lost = lostFields({ repair: [{ fields }] });
  const had = fields.filter(({ change }) => change !== "new").length;
  const verdict = lost.length ? `loses ${lost.length} of ${had} fields: ${lost.join(", ")}` : "loses no field";
  const heading = ({ name, change }) => element("th", { scope: "col" }, name, " ", badge(...CHANGES[change]));
  const records = (title, key, found, otherwise) =>
    element(
      "tbody",
      {},
      element(
        "tr",
        { className: "summary" },
        element("th", { scope: "rowgroup" }, title),
        fields.map((field) => element("td", {}, `in ${percent(field[key])}`)),
      ),
      found.map((record) => element("tr", {}, element("th"), fields.map(({ name }) => cell(record[name])))),
      !found.length && element("tr", {}, element("th"), element("td", { colSpan: fields.length }, otherwise)),
    );
  const unread = hasPages
    ? "The repair finds no record on the open pages."
    : "No page is open. Add one with “Try on a page” to see its records.";
  return [
    element(
      "h2",
      { className: lost.length ? "bad" : "" },
      `On ${part === "detail" ? "detail" : "result"} pages, the repair ${verdict}.`,
    ),
    element(
      "table",
      {},
      element("thead", {}, element("tr", {}, element("th"), fields.map(heading))),
      records("Before", "before", before, "No record of the rule before is at hand."),
      records("After", "after", after, unread),
    ),
  ];
}

const cell = (texts) =>
  texts
    ? element("td", { className: "kept", title: texts.join("\n") }, texts.map((text) => element("bdi", {}, text)))
    : element("td", { className: "missing" }, "missing");
