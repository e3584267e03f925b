// The open pages, each with what the rule finds on it.

import { badge, byId, counted, element, refill } from "./dom.js";

const FITS = 16;

/** The addresses without their host and, if they are long, without the parts that all begin with. */
function shortLabels(pages) {
  const labels = pages.map(({ label }) => label.replace(/^https?:\/\/[^/]+(?=\/.)/, ""));
  const parts = labels.map((label) => label.split(/(?=[/?&])/));
  const same = parts[0]?.findIndex((part, at) => parts.some((own) => own[at] !== part || at === own.length - 1));
  if (labels.length < 2 || !same || labels.every(({ length }) => length <= FITS)) return labels;
  return parts.map((own) => `…${own.slice(same).join("")}`);
}

export function showPages({ pages, sheets, embedded }, current, on) {
  // The answers to a POST form all have one address, so their first records must tell them apart.
  const shared = new Set(pages.map(({ label }) => label)).size < pages.length;
  const labels = shortLabels(pages);
  const entry = (page) => {
    const near = page.found.filter(({ exact }) => !exact).length;
    const count = page.found.length || page.recordCount;
    const badges = [
      sheets.length + embedded.length > 0 && badge(!count ? "bad" : page.misses.length ? "warn" : "good", counted(count, "record")),
      near > 0 && badge("warn", `${near} near`),
      page.misses.length > 0 && badge("bad", `${page.misses.length} missed?`),
    ];
    const text = (shared && page.firstName) || labels[pages.indexOf(page)];
    const label = element("span", { className: "label" }, text);
    return element(
      "li",
      { ariaCurrent: page === current ? "true" : null },
      element(
        "button",
        { className: "open", title: page.label, onclick: () => on.open(page) },
        label,
        badges,
      ),
      element(
        "button",
        { className: "close", ariaLabel: `Close ${page.label}`, onclick: () => on.close(page) },
        "×",
      ),
    );
  };
  refill(byId("training"), pages.filter((page) => !page.trial).map(entry));
  refill(byId("trials"), pages.filter((page) => page.trial).map(entry));
}
