// Keeps the elements marked data-live up to date, by fetching the page again.

const PAUSE_WHILE_CRAWLING = 1000;
const PAUSE = 3000;

async function refresh() {
  const response = await fetch(location.href);
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(part.id);
    if (next && !next.isEqualNode(part)) replace(part, next);
  }
}

function replace(part, next) {
  const stops = (root) => [...root.querySelectorAll("a, [tabindex]")];
  const focused = stops(part).indexOf(document.activeElement);
  const { scrollLeft = 0, scrollTop = 0 } = part.querySelector(".scrolls") ?? {};
  part.replaceWith(next);
  stops(next)[focused]?.focus({ preventScroll: true });
  next.querySelector(".scrolls")?.scrollTo(scrollLeft, scrollTop);
}

async function tick() {
  if (!document.hidden) {
    document.getElementById("stale").hidden = await refresh().then(
      () => true,
      () => false,
    );
  }
  setTimeout(tick, document.querySelector(".running") ? PAUSE_WHILE_CRAWLING : PAUSE);
}

setTimeout(tick, PAUSE_WHILE_CRAWLING);
