// What a crawl would take from the page on show, and the file that would make it do so.

import { badge, byId, counted, element } from "./dom.js";

const remark = (text) => element("p", { className: "remark" }, text);

export function showRecords(page, { fields: names, embedded, offers }, on) {
  const isLink = (field) =>
    /^(https?:)?\//.test(page?.records[0]?.values.find((value) => value.field === field)?.texts[0] ?? "");
  // A reader of offers has all their fields, also those that the site does not show.
  const read = new Set(page?.records.flatMap((record) => [record.values, ...record.offers].flat()).map(({ field }) => field));
  const isShown = (field) => !read.size || read.has(field) || !offers.fields.includes(field);
  const fields = names.filter(isShown).sort((one, other) => isLink(one) - isLink(other));
  const box = byId("records");
  if (!fields.length)
    return box.replaceChildren(
      remark("Name a column, and the records that a crawl would extract appear here."),
    );
  if (!page) return box.replaceChildren(remark(`This rule reads ${fields.join(", ")}. Add a page to see its records.`));
  const linked = (spans, className, ...cells) =>
    element(
      "tr",
      {
        className,
        onpointerenter: () => on.point(spans),
        onpointerleave: () => on.point([]),
        onclick: () => on.reveal(spans),
      },
      ...cells,
    );
  const missed = ({ text, span }) =>
    linked(
      span ? [span] : [],
      "missed",
      element("th", { scope: "row" }, "!"),
      element("td", { colSpan: fields.length }, badge("bad", "Missed?"), " ", text),
    );
  const row = (record, number) =>
    linked(
      record.spans,
      record.exact ? "here" : "here near",
      element("th", { scope: "row", title: record.exact ? "" : "Matched approximately" }, `${number + 1}`),
      fields.map((field) =>
        valueCell(
          record.values.find((value) => value.field === field),
          field,
        ),
      ),
    );
  const offerRow = (record, values) =>
    linked(
      record.spans,
      "here offer",
      element("th", { scope: "row", title: "A further offer" }, "↳"),
      fields.map((field) =>
        offers.fields.includes(field)
          ? valueCell(values.find((value) => value.field === field), field)
          : element("td"),
      ),
    );
  const rows = (record, number) => [row(record, number), ...record.offers.map((each) => offerRow(record, each))];
  const head = element(
    "tr",
    {},
    element("th"),
    fields.map((field) => element("th", { scope: "col" }, field)),
  );
  const unusable = page.records.filter((record) => !record.usable).length;
  box.replaceChildren(
    element(
      "table",
      {},
      element("thead", {}, head),
      element("tbody", {}, page.misses.map(missed), page.records.flatMap(rows)),
    ),
    ...[
      !page.recordCount && "The rule finds no record on this page.",
      page.recordCount > page.records.length &&
        `And ${counted(page.recordCount - page.records.length, "more record")}.`,
      embedded.length && `Read from embedded data: ${embedded.join(", ")}.`,
      offers.fields.length && `Read for each offer: ${offers.fields.filter(isShown).join(", ")}.`,
      unusable && `A crawl would leave out ${unusable} of these, because nothing names or identifies them.`,
    ]
      .filter(Boolean)
      .map(remark),
  );
}

function valueCell(value, field) {
  if (!value) return element("td", { className: "missing" }, "missing");
  const flaw = !value.valid && badge("bad", `no ${field}`);
  const title = value.valid
    ? value.texts.join("\n")
    : `A crawl leaves this out: it cannot be read as ${field}.`;
  return element(
    "td",
    { className: "kept", title },
    flaw,
    value.texts.map((text) => element("bdi", {}, text)),
  );
}

export function showRule({ text, diff, repairWaits }) {
  const kinds = { "+": "ins", "-": "del" };
  const changes = diff.map((line) =>
    element(kinds[line[0]] ?? "span", { className: line[0] === "@" ? "muted" : "" }, line),
  );
  const title = repairWaits
    ? "The layout changed, and this repair is proposed. Crawls use it already."
    : "Changes to the saved file";
  byId("rule").replaceChildren(
    ...(diff.length
      ? [
          element("h2", {}, title),
          element("pre", { className: "diff" }, changes),
          element("h2", {}, "The whole file"),
        ]
      : []),
    text ? element("pre", {}, text) : remark("There is no rule yet."),
  );
}
