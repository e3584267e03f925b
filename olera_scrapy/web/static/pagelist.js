// The open pages, each with what the rule finds on it.

import { badge, byId, counted, element, refill } from "./dom.js";

export function showPages({ pages, sheets, embedded }, current, on) {
  // The answers to a POST form all have one address, so their first records must tell them apart.
  const shared = new Set(pages.map(({ label }) => label)).size < pages.length;
  const entry = (page) => {
    const near = page.found.filter(({ exact }) => !exact).length;
    const count = page.found.length || page.recordCount;
    const badges = [
      sheets.length + embedded.length > 0 && badge(!count ? "bad" : page.misses.length ? "warn" : "good", counted(count, "record")),
      near > 0 && badge("warn", `${near} near`),
      page.misses.length > 0 && badge("bad", `${page.misses.length} missed?`),
    ];
    const text = (shared && page.firstName) || page.label.replace(/^https?:\/\/[^/]+(?=\/.)/, "");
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
