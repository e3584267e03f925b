// The studio: it joins the page, the spreadsheet and the controls to one draft.

import { setUpOpening, setUpSaving } from "./dialogs.js";
import { byId, counted, element, refill, tell } from "./dom.js";
import { showPages } from "./pagelist.js";
import { PageView } from "./pageview.js";
import { Picker } from "./picker.js";
import { showRecords, showRule } from "./preview.js";
import { Session } from "./session.js";
import { isMinor, Spreadsheet } from "./sheet.js";

/** What is on show. `tab` is a sheet's number, "new" (a template to come), "records" or "rule". */
const shown = { page: null, sheet: 0, tab: 0, enclosed: null, row: null };

const session = new Session(changed);
const view = new PageView();
const act = (order) => {
  tell(byId("problem"));
  return session.send(order).catch((error) => {
    tell(byId("problem"), error.message);
    if (session.state) draw();
  });
};
const point = (spans) => view.paint("pointed", spans.map((span) => ({ span })));
const reveal = (spans) => spans.length && view.reveal(spans[0]);
const spreadsheet = new Spreadsheet({ act, point, visit });
const picker = new Picker(view, { choose, hover, click, change: drawBar });

const currentPage = () => session.state.pages.find(({ id }) => id === shown.page);
const currentSheet = () => (shown.tab === "new" ? undefined : session.state.sheets[shown.sheet]);
const hasNames = (sheet) => sheet?.columns.some(({ name }) => name);

function changed(state, before) {
  const added = state.pages.find(({ id }) => !before?.pages.some((page) => page.id === id));
  if (added || !currentPage()) openPage(added ?? state.pages[0]);
  if (state.sheets.length > (before?.sheets.length ?? Infinity) && state.part === before.part) shown.sheet = state.sheets.length - 1;
  shown.sheet = Math.max(0, Math.min(shown.sheet, state.sheets.length - 1));
  if (typeof shown.tab === "number") shown.tab = shown.sheet;
  if (!before && state.repairWaits) shown.tab = "rule";
  draw();
}

function openPage(page) {
  if (page?.trial) shown.tab = "records";
  if (page?.id === shown.page) return;
  shown.page = page?.id;
  picker.select(null);
}

function visit(row) {
  if (row.page === shown.page) return reveal(row.spans);
  openPage(session.state.pages.find(({ id }) => id === row.page));
  shown.row = row;
  draw();
}

/** A block is enclosed at once, unless that would throw away names. */
function choose() {
  if (hasNames(currentSheet())) byId("add").focus({ preventScroll: true });
  else enclose(currentSheet()?.templates ?? []);
}

async function enclose(templates) {
  const span = picker.span;
  const state = await act({ action: "enclose", page: shown.page, start: span[0], end: span[1], templates });
  if (!state) return;
  const newest = Math.max(...state.sheets.flatMap((sheet) => sheet.templates));
  shown.tab = shown.sheet = state.sheets.findIndex((sheet) => sheet.templates.includes(newest));
  shown.enclosed = span;
  draw();
}

function hover(at) {
  const mark = at && shown.tab === shown.sheet && view.markAt("cells", at);
  spreadsheet.light(mark);
  point(mark ? [mark.span] : []);
  return mark;
}

function click(at) {
  const mark = shown.tab === shown.sheet && view.markAt("cells", at);
  if (mark) spreadsheet.edit(mark);
  return mark;
}

function draw() {
  const { state } = session;
  const [page, sheet] = [currentPage(), currentSheet()];
  if (picker.span && picker.span === shown.enclosed && hasNames(sheet)) picker.select(null);
  view.show(page ? `/studio/drafts/${session.id}/pages/${page.id}?look=${byId("look").value}` : null);
  showPages(state, page, {
    open(chosen) {
      openPage(chosen);
      draw();
    },
    close: ({ id }) => act({ action: "close-page", page: id }),
  });
  spreadsheet.show(sheet, { page: shown.page, encodings: state.encodings, all: byId("all-columns").checked });
  showRecords(page, state.fields, { point, reveal });
  showRule(state);
  drawMarks(page);
  drawHeader(state);
  drawBar();
  drawTabs(state, page);
  drawSheetTools(sheet);
}

function drawMarks(page) {
  const records = (page?.found ?? []).flatMap(({ spans, exact }) => spans.map((span) => ({ span, kind: exact ? "" : "near" })));
  const misses = (page?.misses ?? []).filter(({ span }) => span).map(({ span }) => ({ span, kind: "missed", label: "Missed?" }));
  view.paint("records", [...records, ...misses]);
  // Texts lie in links and pieces in texts, and a pointer means the innermost.
  const size = ({ span, column }) => (column.attribute ? Infinity : span[1] - span[0]);
  const cells = spreadsheet.marks().sort((one, other) => size(one) - size(other) || 0);
  view.paint("cells", cells.map((mark) => ({ ...mark, kind: mark.column.name ? "kept" : "" })));
  point([]);
}

function drawHeader(state) {
  const accepting = state.repairWaits && !state.hasChanges;
  const [kind, text] = accepting ? ["warn", "Repair waiting"] : state.hasFile && !state.hasChanges ? ["good", "Saved"] : ["", "Not saved"];
  byId("rule-name").textContent = state.hasFile ? state.name : "New rule";
  Object.assign(byId("rule-state"), { className: `badge ${kind}`, textContent: text });
  Object.assign(byId("save"), { disabled: !state.text, textContent: accepting ? "Accept the repair" : "Save rule" });
  byId("undo").disabled = !state.canUndo;
  byId("redo").disabled = !state.canRedo;
  for (const button of byId("parts").children) button.ariaPressed = button.dataset.part === state.part;
  byId("field-names").replaceChildren(...state.domainFields.map((value) => element("option", { value })));
}

function hint(page, sheet) {
  const detail = session.state.part === "detail";
  if (!page) return detail ? "If each record has a page of its own with more fields, add one of those pages." : "Add a page of search results.";
  if (session.state.repairWaits && !session.state.hasChanges) return `With the proposed repair: ${counted(page.found.length, "record")} on this page.`;
  if (!sheet) return detail ? "Drag around a block that holds fields." : `Click ${shown.tab === "new" ? "a record of the other kind" : "a record"}, or drag around it.`;
  if (picker.span && hasNames(sheet)) return "Is this block a second kind of record, or a better example?";
  if (page.trial) return `${counted(page.found.length, "record")} here. The rule has not learned from this page.`;
  if (sheet.single && !detail && page.found.length) return "Taken as this page's only record. If the page is a list, enclose wider or narrower.";
  return `${counted(page.found.length, "record")} on this page. ${hasNames(sheet) ? "" : "Now name the columns that you want."}`;
}

function drawBar() {
  if (!session.state) return;
  const [page, sheet] = [currentPage(), currentSheet()];
  const hadFocus = byId("deciding").contains(document.activeElement);
  byId("hint").textContent = hint(page, sheet);
  byId("find").hidden = !page || page.trial || session.state.sheets.length > 0;
  byId("learn-page").hidden = !page?.trial || Boolean(picker.span);
  byId("resizing").hidden = !picker.span;
  byId("deciding").hidden = !picker.span || !hasNames(sheet);
  byId("stage").hidden = byId("look").hidden = !page;
  if (hadFocus && byId("deciding").hidden) view.glass.focus({ preventScroll: true });
}

function drawTabs(state, page) {
  const tab = (key, text, badge) => {
    const onclick = () => {
      shown.tab = key;
      if (typeof key === "number") shown.sheet = key;
      picker.select(null);
      draw();
    };
    return element("button", { ariaPressed: key === shown.tab, onclick }, text, badge && " ", badge);
  };
  const badge = (text, kind = "") => element("span", { className: `badge ${kind}` }, text);
  const several = state.sheets.length > 1;
  const sheets = state.sheets.map((sheet, at) => tab(at, several ? `Template ${at + 1}` : "Spreadsheet", badge(`${sheet.rowCount}`)));
  refill(byId("tabs"), [
    ...(sheets.length ? [...sheets, tab("new", state.part === "detail" ? "+ Block" : "+ Template")] : [tab(0, "Spreadsheet")]),
    tab("records", "Records", page?.misses.length > 0 && badge(`${page.misses.length} missed?`, "bad")),
    tab("rule", "Rule file", state.diff.length > 0 && badge("diff", "warn")),
  ]);
  for (const name of ["records", "rule"]) byId(name).hidden = shown.tab !== name;
  byId("sheet").hidden = ["records", "rule"].includes(shown.tab);
}

function drawSheetTools(sheet) {
  byId("sheet-tools").hidden = !sheet || byId("sheet").hidden;
  if (!sheet) return;
  const [suggested, minor] = [Object.keys(suggestedNames()).length, sheet.columns.filter(isMinor).length];
  Object.assign(byId("use-names"), { hidden: !suggested, textContent: `Use ${counted(suggested, "suggested name")}` });
  byId("all-columns").parentElement.hidden = !minor;
  byId("all-columns-label").textContent = `Labels and links (${minor})`;
  byId("threshold").value = sheet.percent;
  byId("percent").value = `${sheet.percent}%`;
}

function suggestedNames() {
  const open = currentSheet().columns.filter((column) => column.suggestion && !column.name);
  return Object.fromEntries(open.map(({ id, suggestion }) => [id, suggestion]));
}

function resize(step) {
  picker.resize(step);
  if (!hasNames(currentSheet())) choose();
}

function actAfresh(order) {
  picker.select(null);
  act(order);
}

const clicks = {
  undo: () => actAfresh({ action: "undo" }),
  redo: () => actAfresh({ action: "redo" }),
  find: () => act({ action: "find" }),
  "learn-page": () => act({ action: "learn-page", page: shown.page }),
  wider: () => resize(1),
  narrower: () => resize(-1),
  replace: () => enclose(currentSheet().templates),
  add: () => enclose([]),
  remove: () => actAfresh({ action: "remove", templates: currentSheet().templates }),
  "use-names": () => act({ action: "name", names: suggestedNames() }),
};
for (const [id, onclick] of Object.entries(clicks)) byId(id).onclick = onclick;
for (const button of byId("parts").children) {
  button.onclick = () => {
    shown.tab = shown.sheet = 0;
    act({ action: "view", part: button.dataset.part });
  };
}
view.glass.addEventListener("ready", () => {
  reveal((shown.row ?? currentPage().found[0])?.spans ?? []);
  shown.row = null;
});
byId("look").onchange = byId("all-columns").onchange = draw;
byId("threshold").oninput = ({ target }) => (byId("percent").value = `${target.value}%`);
byId("threshold").onchange = ({ target }) => act({ action: "threshold", templates: currentSheet().templates, percent: target.valueAsNumber });

addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || document.querySelector("dialog[open]")) return;
  const typing = event.target.matches(".name") && event.target.value !== event.target.defaultValue;
  const id = { s: "save", z: !typing && (event.shiftKey ? "redo" : "undo") }[event.key.toLowerCase()];
  if (!id) return;
  event.preventDefault();
  byId(id).focus();
  byId(id).click();
});

setUpOpening(session);
setUpSaving(session);
act({ action: "view" });
