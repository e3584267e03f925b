// The studio's bars: which controls they offer in each state, and what they say.

import { badge, byId, counted, disable, element, refill } from "./dom.js";
import { suggestedNames } from "./naming.js";
import { isReview, lostFields } from "./repair.js";
import { hasNames, isMinor } from "./sheet.js";

const PANELS = ["repair", "data", "records", "rule"];

export function showHeader(state) {
  let [kind, text] = state.hasFile && !state.hasChanges ? ["good", "Saved"] : ["", "Not saved"];
  if (isReview(state)) [kind, text] = ["warn", "Repair waiting"];
  byId("rule-name").textContent = state.hasFile ? state.name : "New rule";
  Object.assign(byId("rule-state"), { className: `badge ${kind}`, textContent: text });
  byId("save").textContent = isReview(state) ? "Accept the repair" : "Save rule";
  byId("reject").hidden = !state.repairWaits;
  disable(byId("save"), state.whyNotSaved);
  disable(byId("undo"), !state.canUndo && "There is no step to undo.");
  disable(byId("redo"), !state.canRedo && "There is no undone step to redo.");
  for (const button of byId("parts").children) button.ariaPressed = button.dataset.part === state.part;
  byId("field-names").replaceChildren(...state.domainFields.map((value) => element("option", { value })));
}

function hint(state, { page, sheet, chosen, tab }) {
  const detail = state.part === "detail";
  if (!page && state.fields.length) return "Add one of the site's pages to see what this rule reads.";
  if (!page && detail)
    return "If each record has a page of its own with more fields, add one of those pages.";
  if (!page) return "Add a page of search results.";
  if (!sheet && state.embedded.length && tab !== "new")
    return `${counted(page.recordCount, "record")} in the embedded data. Drag around one to read its text too.`;
  if (!sheet && tab === "data") return "Tick and name the values that you want from the embedded data.";
  if (!sheet && detail) return "Drag around a block that holds fields.";
  if (!sheet) return `Click a record${tab === "new" ? " of the other kind" : ""}, or drag around it.`;
  if (chosen && hasNames(sheet)) return "Is this a further block, or a better example?";
  const missed = page.misses.length ? `, and ${page.misses.length} more may be missed` : "";
  const found = `${counted(page.found.length, "record")} on this page${missed}`;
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

export function showTabs(state, page, current, open) {
  const { sheets, part, diff } = state;
  const [lost, data] = [lostFields(state).length, (page ?? state).data];
  const tab = (key, text, note) =>
    element("button", { ariaPressed: key === current, onclick: () => open(key) }, text, note && " ", note);
  const title = (at) => (sheets.length > 1 ? `Template ${at + 1}` : "Spreadsheet");
  const tabs = sheets.map((sheet, at) => tab(at, title(at), badge("", `${sheet.rowCount}`)));
  refill(byId("tabs"), [
    ...(state.repairWaits ? [tab("repair", "Repair", lost > 0 && badge("bad", `${lost} lost`))] : []),
    ...tabs,
    tabs.length ? tab("new", part === "detail" ? "+ Block" : "+ Template") : tab(0, "Spreadsheet"),
    ...(data.length ? [tab("data", "Embedded data")] : []),
    tab("records", "Records", page?.misses.length > 0 && badge("bad", `${page.misses.length} missed?`)),
    tab("rule", "Rule file", diff.length > 0 && badge("warn", "diff")),
  ]);
  for (const name of PANELS) byId(name).hidden = current !== name;
  byId("sheet").hidden = PANELS.includes(current);
}

export function showNameTools({ offers }, sheets) {
  const suggested = Object.keys(suggestedNames(sheets)).length;
  byId("use-names").hidden = !suggested;
  byId("use-names").textContent = `Use ${counted(suggested, "suggested name")}`;
  byId("offers").hidden = !offers.count && !offers.fields.length;
  byId("offers").textContent = offers.fields.length ? "Read one offer each" : `Read all ${offers.count} offers`;
  byId("offers").classList.toggle("primary", !offers.fields.length);
}

export function showSheetTools(sheet) {
  byId("sheet-tools").hidden = !sheet || byId("sheet").hidden;
  if (!sheet) return;
  const minor = sheet.columns.filter(isMinor).length;
  byId("all-columns").parentElement.hidden = !minor;
  byId("all-columns-label").textContent = `Labels and links (${minor})`;
  byId("threshold").value = sheet.percent;
  byId("percent").value = `${sheet.percent}%`;
}
