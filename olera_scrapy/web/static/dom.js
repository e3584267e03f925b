// Making elements. Strings become text nodes, so nothing from a page is ever parsed as HTML here.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

export const badge = (kind, text) => element("span", { className: `badge ${kind}` }, text);

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** Replace an element's children, and keep the focus on the control that stands in the same place. */
export function refill(parent, children) {
  const controls = () => [...parent.querySelectorAll("button, input")];
  const focused = controls().indexOf(document.activeElement);
  parent.replaceChildren(...children);
  if (focused >= 0) (controls()[focused] ?? controls().at(-1))?.focus({ preventScroll: true });
}

/** With a `reason`, a button does nothing but give it. It can still be reached by the keyboard. */
export function disable(button, reason) {
  button.ariaDisabled = reason ? "true" : null;
  button.title = reason || "";
}

/** Show a message in an alert box, or hide the box if there is none. */
export function tell(box, message = "") {
  box.textContent = message;
  box.hidden = !message;
}
