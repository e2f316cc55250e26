// Keeps the keyboard's place while the page is drawn anew, so that a whole match can be played without a mouse.

import { boardView } from "./board.js";
import { byId } from "./dom.js";

// Where the focus goes when what had it is gone, the first that is there.
const NEXT_STOPS = ["#question select, #question > .row > button.move", "button.cell[tabindex='0']", "#next", "#turn"];
let lastControl = "";

/** @param {() => void} draw */
export function keepingFocus(draw) {
  const before = document.activeElement;
  const isWaiting = before === byId("turn");
  if (before && before !== document.body && !isWaiting) lastControl = before.id;
  draw();
  if (!before || (before.isConnected && !isWaiting)) return;
  const stops = NEXT_STOPS.map((selector) => document.querySelector(selector));
  // After asking for a review, a second Enter must not start the next match.
  const same = document.getElementById(lastControl) ?? (lastControl.startsWith("review ") ? byId("review") : null);
  const target = [same, ...stops].find((stop) => stop?.matches(":not(div)"));
  /** @type {HTMLElement} */ (target).focus({ preventScroll: true });
}

export function watchInput() {
  // After a click on the board, the arrow keys should go on stepping through the match.
  document.addEventListener("pointerdown", () => Object.assign(boardView, { isByKeys: false }));
  document.addEventListener(
    "keydown",
    (event) => {
      if (["Tab", "Enter", " "].includes(event.key)) boardView.isByKeys = true;
      if (event.key === "Enter" && event.repeat) event.preventDefault(); // a key that is held down makes one move
    },
    true,
  );
}
