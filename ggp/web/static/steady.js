// Keeps what a person is looking at in its place while the page is drawn anew.

import { byId } from "./dom.js";

const PARTS = ["heading", "state", "question"];
let layout = "";

/**
 * Parts may grow from step to step but never shrink, until the match or the window changes.
 * @param {number} match
 */
export function holdHeights(match) {
  const parts = PARTS.map(byId);
  if (layout !== `${match} ${innerWidth}`) for (const part of parts) part.style.minHeight = "";
  layout = `${match} ${innerWidth}`;
  const heights = parts.map((part) => (part.querySelector("#advice, details[open]") ? 0 : part.offsetHeight));
  for (const [place, part] of parts.entries()) if (heights[place]) part.style.minHeight = `${heights[place]}px`;
}

/**
 * The step at the top of the list, if the person has scrolled away from the current one.
 * @returns {{ step: number, offset: number } | null}
 */
export function readingPlace() {
  const list = byId("step");
  const items = /** @type {HTMLElement[]} */ ([...list.querySelectorAll("button")]);
  const first = items.find((item) => item.offsetTop + item.offsetHeight > list.scrollTop);
  const isMoved = Math.abs(list.scrollTop - Number(list.dataset.top)) > 2;
  const isAtEnd = list.scrollTop + list.clientHeight >= list.scrollHeight - 2 && items.at(-1)?.ariaCurrent;
  if (!first || !isMoved || isAtEnd) return null;
  return { step: Number(first.dataset.step), offset: first.offsetTop - list.scrollTop };
}

/** @param {ReturnType<typeof readingPlace>} reading */
export function scrollSteps(reading) {
  const list = byId("step");
  const wanted = reading ? `[data-step="${reading.step}"]` : "[aria-current]";
  const item = /** @type {HTMLElement | null} */ (list.querySelector(wanted));
  const room = reading?.offset ?? Math.max(0, 0.7 * list.clientHeight - (item?.offsetHeight ?? 0));
  list.scrollTop = (item?.offsetTop ?? 0) - room;
  list.dataset.top = String(reading ? -9 : list.scrollTop);
}
