// The studio's bars: which controls they offer in each state, and what they say.

import { badge, byId, counted, element, refill } from "./dom.js";
import { hasNames, isMinor, suggestedNames } from "./sheet.js";

const isReview = (state) => state.repairWaits && !state.hasChanges;

export function showHeader(state) {
  let [kind, text] = state.hasFile && !state.hasChanges ? ["good", "Saved"] : ["", "Not saved"];
  if (isReview(state)) [kind, text] = ["warn", "Repair waiting"];
  byId("rule-name").textContent = state.hasFile ? state.name : "New rule";
  Object.assign(byId("rule-state"), { className: `badge ${kind}`, textContent: text });
  byId("save").textContent = isReview(state) ? "Accept the repair" : "Save rule";
  byId("save").disabled = !state.text;
  byId("undo").disabled = !state.canUndo;
  byId("redo").disabled = !state.canRedo;
  for (const button of byId("parts").children) button.ariaPressed = button.dataset.part === state.part;
  byId("field-names").replaceChildren(...state.domainFields.map((value) => element("option", { value })));
}

function hint(state, { page, sheet, chosen, tab }) {
  const detail = state.part === "detail";
  if (!page && detail)
    return "If each record has a page of its own with more fields, add one of those pages.";
  if (!page) return "Add a page of search results.";
  if (!sheet && state.embedded.length && tab !== "new")
    return `${counted(page.recordCount, "record")} in the embedded data. Drag around one to read its text too.`;
  if (!sheet && detail) return "Drag around a block that holds fields.";
  if (!sheet) return `Click a record${tab === "new" ? " of the other kind" : ""}, or drag around it.`;
  if (chosen && hasNames(sheet)) return "Is this a further block, or a better example?";
  const found = `${counted(page.found.length, "record")} on this page`;
  if (isReview(state)) return `${found}, with the proposed repair.`;
  if (page.trial) return `${found}, which the rule has not learned from.`;
  if (sheet.single && !detail && page.found.length)
    return "Taken as the page's only record. If it is one of a list, drag around one record.";
  return hasNames(sheet) ? `${found}.` : `${found}. Now name the columns that you want.`;
}

export function showBar(state, shown) {
  const { page, sheet, chosen } = shown;
  byId("hint").textContent = hint(state, shown);
  byId("find").hidden = !page || page.trial || state.sheets.length + state.embedded.length > 0;
  byId("learn-page").hidden = !page?.trial || Boolean(chosen);
  byId("resizing").hidden = !chosen;
  byId("deciding").hidden = !chosen || !hasNames(sheet);
  byId("stage").hidden = byId("look").hidden = !page;
}

export function showTabs({ sheets, part, diff }, page, current, open) {
  const tab = (key, text, note) =>
    element("button", { ariaPressed: key === current, onclick: () => open(key) }, text, note && " ", note);
  const title = (at) => (sheets.length > 1 ? `Template ${at + 1}` : "Spreadsheet");
  const tabs = sheets.map((sheet, at) => tab(at, title(at), badge("", `${sheet.rowCount}`)));
  refill(byId("tabs"), [
    ...tabs,
    tabs.length ? tab("new", part === "detail" ? "+ Block" : "+ Template") : tab(0, "Spreadsheet"),
    tab("records", "Records", page?.misses.length > 0 && badge("bad", `${page.misses.length} missed?`)),
    tab("rule", "Rule file", diff.length > 0 && badge("warn", "diff")),
  ]);
  for (const name of ["records", "rule"]) byId(name).hidden = current !== name;
  byId("sheet").hidden = ["records", "rule"].includes(current);
}

export function showSheetTools(sheet) {
  byId("sheet-tools").hidden = !sheet || byId("sheet").hidden;
  if (!sheet) return;
  const suggested = Object.keys(suggestedNames(sheet)).length;
  const minor = sheet.columns.filter(isMinor).length;
  byId("use-names").hidden = !suggested;
  byId("use-names").textContent = `Use ${counted(suggested, "suggested name")}`;
  byId("all-columns").parentElement.hidden = !minor;
  byId("all-columns-label").textContent = `Labels and links (${minor})`;
  byId("threshold").value = sheet.percent;
  byId("percent").value = `${sheet.percent}%`;
}
