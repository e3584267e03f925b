// The studio: it joins the page, the spreadsheet and the controls to one draft.

import { showBar, showHeader, showNameTools, showSheetTools, showTabs } from "./controls.js";
import { setUpOpening, setUpRejecting, setUpSaving } from "./dialogs.js";
import { byId, tell } from "./dom.js";
import { showData } from "./embedded.js";
import { suggestedNames } from "./naming.js";
import { showPages } from "./pagelist.js";
import { PageView } from "./pageview.js";
import { Picker } from "./picker.js";
import { showRecords, showRule } from "./preview.js";
import { showRepair } from "./repair.js";
import { Session } from "./session.js";
import { hasNames, Spreadsheet } from "./sheet.js";

/** What is on show. `tab` is a sheet's number, "new" (a template to come), or a panel's id.
 * `at` is the place that was clicked, `enclosed` the block last enclosed, and `row` one to scroll to once its page has loaded. */
const shown = { page: null, sheet: 0, tab: 0, at: undefined, enclosed: null, row: null };

const session = new Session(changed);
const view = new PageView();
const act = (order) => {
  tell(byId("problem"));
  tell(byId("notice"));
  return session.send(order).catch((error) => {
    tell(byId("problem"), error.message);
    if (session.state) draw();
  });
};
const point = (spans) =>
  view.paint(
    "pointed",
    spans.map((span) => ({ span })),
  );
const reveal = (spans) => spans.length && view.reveal(spans[0]);
const spreadsheet = new Spreadsheet({ act, point, visit });
const picker = new Picker(view, { choose, hover, click, change: drawBar });

const currentPage = () => session.state.pages.find(({ id }) => id === shown.page);
const currentSheet = () => (shown.tab === "new" ? undefined : session.state.sheets[shown.sheet]);
const dataSheets = () => (currentPage() ?? session.state).data;
const nameData = (names) => act({ action: "name-data", page: shown.page, names });
/** Those whose suggested names are on offer. */
const sheetsToName = () => (shown.tab === "data" ? dataSheets() : shown.tab === shown.sheet ? session.state.sheets : []);

function changed(state, before) {
  const added = state.pages.find(({ id }) => !before?.pages.some((page) => page.id === id));
  if (added || !currentPage()) openPage(added ?? state.pages[0]);
  const counts = state.sheets.map(({ rowCount }) => rowCount);
  if (!before?.sheets.length || state.part !== before.part) shown.sheet = counts.indexOf(Math.max(...counts));
  else if (counts.length > before.sheets.length) shown.sheet = counts.length - 1;
  shown.sheet = Math.max(0, Math.min(shown.sheet, state.sheets.length - 1));
  if (typeof shown.tab === "number" || (shown.tab === "new" && !state.sheets.length)) shown.tab = shown.sheet;
  if (!before && state.repairWaits) shown.tab = "repair";
  if (shown.tab === "repair" && !state.repairWaits) shown.tab = shown.sheet;
  if (state.notice) tell(byId("notice"), state.notice);
  draw();
}

function openPage(page) {
  if (page?.trial && shown.tab !== "repair") shown.tab = "records";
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
function choose(at) {
  shown.at = at;
  if (hasNames(currentSheet())) byId("add").focus({ preventScroll: true });
  else enclose(replaced());
}

/** One click may have made several templates. Until a column is named, the next replaces them all. */
function replaced() {
  const { sheets } = session.state;
  if (!currentSheet()) return [];
  return sheets.some(hasNames) ? currentSheet().templates : sheets.flatMap(({ templates }) => templates);
}

async function enclose(templates) {
  const span = picker.span;
  const state = await act({ action: "enclose", page: shown.page, start: span[0], end: span[1], at: shown.at, templates });
  if (!state) return;
  const newest = Math.max(...state.sheets.flatMap((sheet) => sheet.templates));
  shown.tab = shown.sheet = state.sheets.findIndex((sheet) => sheet.templates.includes(newest));
  // The record may have turned out wider or narrower than the block that was guessed.
  const own = currentSheet()?.rows.find(
    ({ page, spans: [[start, end]] }) => page === shown.page && start <= shown.at && shown.at < end,
  );
  if (own && !currentSheet().single && picker.span === span) picker.select(own.spans[0]);
  shown.enclosed = picker.span;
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
  if (shown.tab === "data" && !dataSheets().length) shown.tab = shown.sheet;
  const path = page ? `/studio/drafts/${session.id}/pages/${page.id}?look=${byId("look").value}` : null;
  view.show(path, state.part === "detail");
  showPages(state, page, {
    open(chosen) {
      openPage(chosen);
      draw();
    },
    close: ({ id }) => act({ action: "close-page", page: id }),
  });
  const { encodings, nameField } = state;
  const [all, hasPages] = [byId("all-columns").checked, state.pages.some(({ trial }) => !trial)];
  spreadsheet.show(sheet, { page: shown.page, encodings, nameField, all, hasPages });
  showData(dataSheets(), nameData);
  showRepair(state);
  showRecords(page, state, { point, reveal });
  showRule(state);
  drawMarks(page);
  drawBar();
  showHeader(state);
  showTabs(state, page, shown.tab, openTab);
  showNameTools(state, sheetsToName());
  showSheetTools(sheet);
}

function drawMarks(page) {
  const records = (page?.found ?? []).flatMap(({ spans, exact }) =>
    spans.map((span) => ({ span, kind: exact ? "" : "near" })),
  );
  const misses = (page?.misses ?? [])
    .filter(({ span }) => span)
    .map(({ span }) => ({ span, kind: "missed", label: "Missed?" }));
  view.paint("records", [...records, ...misses]);
  // Texts lie in links and pieces in texts, and a pointer means the innermost.
  const size = ({ span, column }) => (column.attribute ? Infinity : span[1] - span[0]);
  const cells = spreadsheet.marks().sort((one, other) => size(one) - size(other) || 0);
  view.paint(
    "cells",
    cells.map((mark) => ({ ...mark, kind: mark.column.name ? "kept" : "" })),
  );
  point([]);
}

function drawBar() {
  if (!session.state) return;
  const hadFocus = byId("deciding").contains(document.activeElement);
  showBar(session.state, { page: currentPage(), sheet: currentSheet(), chosen: picker.span, tab: shown.tab });
  if (hadFocus && byId("deciding").hidden) view.glass.focus({ preventScroll: true });
}

function openTab(key) {
  shown.tab = key;
  if (typeof key === "number") shown.sheet = key;
  picker.select(null);
  draw();
}

function resize(step) {
  picker.resize(step);
  shown.at = undefined;
  if (!hasNames(currentSheet())) choose();
}

function actAfresh(order) {
  picker.select(null);
  act(order);
}

const clicks = {
  undo: () => actAfresh({ action: "undo" }),
  redo: () => actAfresh({ action: "redo" }),
  find: () => act({ action: "find" }).then(() => reveal(currentPage()?.found[0]?.spans ?? [])),
  "learn-page": () => act({ action: "learn-page", page: shown.page }),
  wider: () => resize(1),
  narrower: () => resize(-1),
  replace: () => enclose(currentSheet().templates),
  add: () => enclose([]),
  remove: () => actAfresh({ action: "remove", templates: currentSheet().templates }),
  "use-names": () => {
    const names = suggestedNames(sheetsToName());
    return shown.tab === "data" ? nameData(names) : act({ action: "name", names });
  },
  offers: async () => {
    if (await act({ action: session.state.offers.fields.length ? "undo-offers" : "offers" })) openTab("records");
  },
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
byId("threshold").onchange = ({ target }) =>
  act({ action: "threshold", templates: currentSheet().templates, percent: target.valueAsNumber });

addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || document.querySelector("dialog[open]")) return;
  const typing = event.target.matches(".name") && event.target.value !== event.target.defaultValue;
  const id = { s: "save", z: !typing && (event.shiftKey ? "redo" : "undo") }[event.key.toLowerCase()];
  if (!id) return;
  event.preventDefault();
  byId(id).focus();
  byId(id).click();
});

const explain = (event) => {
  const button = event.target.closest("[aria-disabled=true]");
  if (!button) return;
  event.stopPropagation();
  tell(byId("notice"), button.title);
};
addEventListener("click", explain, { capture: true });

setUpRejecting(act);
setUpOpening(session);
setUpSaving(session);
act({ action: "view" });
