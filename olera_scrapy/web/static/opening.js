// The form that opens pages: by address, from files, or from a site's recent results.

import { tell } from "./dom.js";

const LARGEST_FILE = 16 * 2 ** 20;

/** `open` gets the sources, each as `{action, ...}` with a `file` if it is an upload. */
export function onOpen(form, open) {
  const problem = form.querySelector("[role=alert]");
  const run = async (sources) => {
    if (form.ariaBusy) return;
    tell(problem);
    form.ariaBusy = "true";
    try {
      const large = sources.find(({ file }) => file?.size > LARGEST_FILE);
      if (large) throw new Error(`${large.file.name} is larger than 16 MiB. Use a page with fewer records.`);
      await open(sources);
      form.elements.urls.value = "";
    } catch (error) {
      tell(problem, error.message);
    }
    form.ariaBusy = null;
    form.elements.files.value = "";
  };
  const upload = (files) => run([...files].map((file) => ({ action: "file", file, name: file.name })));

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    run([{ action: "fetch", urls: form.elements.urls.value.trim().split(/\s+/) }]);
  });
  form.elements.files.addEventListener("change", ({ target }) => target.files.length && upload(target.files));
  form.addEventListener("dragover", (event) => event.preventDefault());
  form.addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    upload(event.dataTransfer.files);
  });
  for (const button of form.querySelectorAll("[data-samples]")) {
    button.addEventListener("click", () => run([{ action: "samples", site: button.dataset.samples }]));
  }
}

/** The path and the body of the request that carries out an action on a draft. */
export function requestFor(draft, { action, file, ...given }) {
  const path = `/studio/drafts/${draft}/${action}`;
  return file ? [`${path}?${new URLSearchParams(given)}`, file] : [path, given];
}
