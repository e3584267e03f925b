// The studio's first screen: it makes a draft and goes to it.

import { request } from "./api.js";
import { byId, tell } from "./dom.js";
import { onOpen, requestFor } from "./opening.js";

async function begin(origin, sources = [], go = (path) => location.assign(path)) {
  const { id } = await request("/studio/drafts", origin);
  for (const source of sources) await request(...requestFor(id, source));
  go(`/studio/drafts/${id}`);
}

const complain = (error) => tell(byId("problem"), error.message);

onOpen(byId("opener"), (sources) => begin({}, sources));

for (const button of document.querySelectorAll("[data-rule]")) {
  button.addEventListener("click", () => begin({ rule: button.dataset.rule }).catch(complain));
}

const site = new URLSearchParams(location.search).get("site");
if (site) begin({ site }, [], (path) => location.replace(path)).catch(complain);
