// The dialogs that open more pages, save the rule and reject a repair.

import { byId, tell } from "./dom.js";
import { onOpen } from "./opening.js";
import { isReview, lostFields } from "./repair.js";

const CLASH = 409;

for (const button of document.querySelectorAll("[data-close]"))
  button.onclick = () => button.closest("dialog").close();

export function setUpOpening(session) {
  const dialog = byId("opening");
  let use;
  onOpen(byId("opener"), async (sources) => {
    for (const source of sources) await session.send({ ...source, use });
    dialog.close();
  });
  for (const button of document.querySelectorAll("[data-use]")) {
    button.onclick = () => {
      use = button.dataset.use;
      byId("opening-title").textContent =
        use === "trial" ? "Try the rule on other pages" : "Add training pages";
      dialog.showModal();
      byId("urls").focus();
    };
  }
}

export function setUpSaving(session) {
  const [dialog, done] = [byId("saving"), byId("saved")];
  const form = dialog.querySelector("form");
  const [problem, { rule, start, overwrite, confirm }] = [form.querySelector("[role=alert]"), form.elements];

  const save = async (replacing) => {
    try {
      const { saved, command } = await session.send({
        action: "save",
        name: rule.value,
        start: start.value,
        overwrite: replacing,
      });
      done.querySelector("p").textContent =
        `Saved as ${saved}. ${start.value ? "To crawl with it:" : "Give it a start address before you crawl:"}`;
      done.querySelector("pre").textContent = command;
      [form.hidden, done.hidden] = [true, false];
      dialog.querySelector("[data-close]").focus();
    } catch (error) {
      tell(problem, error.message);
      overwrite.hidden = error.status !== CLASH;
    }
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    save(event.submitter === overwrite);
  };
  rule.oninput = () => (overwrite.hidden = true);

  byId("save").onclick = () => {
    const { state } = session;
    [rule.value, start.value] = [state.name, state.start];
    [form.hidden, done.hidden, overwrite.hidden] = [false, true, true];
    const [lost, accepts] = [lostFields(state), isReview(state)];
    byId("saving-title").textContent = accepts ? "Accept the repair" : "Save the rule";
    confirm.textContent = accepts ? "Accept" : "Save";
    const loss = lost.length ? [`With this repair, crawls no longer read ${lost.join(", ")}.`] : [];
    tell(byId("save-warning"), [...loss, ...state.warnings].join("\n"));
    tell(problem);
    dialog.showModal();
    if (accepts && !lost.length) save(false);
  };
}

export function setUpRejecting(act) {
  byId("reject").onclick = () => byId("rejecting").showModal();
  byId("really-reject").onclick = () => {
    byId("rejecting").close();
    act({ action: "reject" });
  };
}
