// The handle between the page and the spreadsheet.

import { byId } from "./dom.js";

const [splitter, studio] = [byId("splitter"), byId("studio")];

function split(percent) {
  splitter.ariaValueNow = Math.round(Math.max(15, Math.min(percent, 85)));
  studio.style.setProperty("--split", `${splitter.ariaValueNow}%`);
}

splitter.onpointerdown = (event) => {
  event.preventDefault();
  splitter.setPointerCapture(event.pointerId);
};
splitter.onpointermove = ({ pointerId, clientY }) => {
  const { top, height } = studio.getBoundingClientRect();
  if (splitter.hasPointerCapture(pointerId)) split((100 * (clientY - top)) / height);
};
splitter.onkeydown = ({ key }) =>
  split(Number(splitter.ariaValueNow) + ({ ArrowDown: 5, ArrowUp: -5 }[key] ?? 0));
