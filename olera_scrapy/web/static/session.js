// The draft as the server last described it. Actions go one at a time, in the order in which they were asked.

import { request } from "./api.js";
import { byId, tell } from "./dom.js";
import { requestFor } from "./opening.js";

const STALE = 412;
const WORK = { view: "Reading the pages", enclose: "Learning from this record", find: "Looking for records", save: "Saving" };

export class Session {
  id = byId("studio").dataset.draft;
  state = null;
  #queue = Promise.resolve();
  #waiting = 0;

  /** `changed(state, before)` is called after each action. */
  constructor(changed) {
    this.changed = changed;
  }

  send(order) {
    this.#waiting += 1;
    byId("studio").ariaBusy = "true";
    const done = this.#queue
      .then(() => this.#carryOut(order))
      .finally(() => {
        if (--this.#waiting > 0) return;
        byId("studio").ariaBusy = "false";
        tell(byId("working"));
      });
    this.#queue = done.catch(() => {});
    return done;
  }

  async #carryOut(order) {
    const before = this.state;
    tell(byId("working"), `${WORK[order.action] ?? "Working"}… Large pages can take half a minute.`);
    try {
      this.state = await request(
        ...requestFor(this.id, { part: before?.part, version: before?.version, ...order }),
      );
    } catch (error) {
      if (error.status === STALE) await this.#carryOut({ action: "view" });
      throw error;
    }
    this.changed(this.state, before);
    return this.state;
  }
}
