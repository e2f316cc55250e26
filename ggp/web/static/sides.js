// Gives each role a colour and a shape of its own, so that neither alone has to tell them apart.

import { el } from "./dom.js";
import { namedPaint, PAINTS } from "./hints/words.js";

// Outlines in a box of 100 by 100: a disc, a square, a hexagon, a diamond, a shield and a house.
const OUTLINES = [
  "M50 8a42 42 0 1 0 .01 0z",
  "M22 11h56q11 0 11 11v56q0 11-11 11H22q-11 0-11-11V22q0-11 11-11z",
  "M28 11h44l22 39-22 39H28L6 50z",
  "M50 3l47 47-47 47L3 50z",
  "M12 10h76v46L50 94 12 56z",
  "M50 6l40 34v50H10V40z",
];
const NEUTRAL = { fill: "#5b6270", ink: "#ffffff" };
// Middle tones, so that none is taken for black or white.
const MUTED = [
  { fill: "#b08d57", ink: "#15171c" },
  { fill: "#8fae84", ink: "#15171c" },
  { fill: "#a79ac4", ink: "#15171c" },
  { fill: "#8fa9b8", ink: "#15171c" },
  { fill: "#c4958f", ink: "#15171c" },
];
const BLOCK = "M4 4h92v92H4z";
const LABEL_ROOM = [70, 70, 66, 56, 66, 70]; // the width within each outline
const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
ruler.font = "600 100px system-ui, sans-serif";

/**
 * For a thing that is nobody's. It goes by the word, so that different things seldom look alike.
 * @param {string} word
 */
export const plainPaint = (word) =>
  MUTED[[...word].reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % MUTED.length];

/** @param {Outline} game @param {string} role */
export function paintOf({ roles, chance }, role) {
  if (role === chance) return NEUTRAL;
  const free = Object.values(PAINTS).filter((paint) => !roles.some((other) => namedPaint(other) === paint));
  const unnamed = roles.filter((other) => other !== chance && !namedPaint(other));
  return namedPaint(role) ?? free[unnamed.indexOf(role) % free.length] ?? NEUTRAL;
}

/** @param {Outline} game @param {string} role */
export const placeOf = ({ roles, chance }, role) => roles.filter((other) => other !== chance).indexOf(role);

/**
 * A piece in a role's shape, or with null a plain block.
 * @param {Outline} game
 * @param {string | null} role
 * @param {import("./hints/words.js").Paint} paint
 * @param {string} label
 */
export function token(game, role, paint, label = "") {
  const place = role === null ? -1 : placeOf(game, role);
  const outline = place < 0 ? BLOCK : OUTLINES[place % OUTLINES.length];
  const room = place < 0 ? 80 : LABEL_ROOM[place % OUTLINES.length];
  const size = /^[♔-♟]/.test(label) ? 72 : label && Math.min(54, (100 * room) / ruler.measureText(label).width);
  return el(
    "svg.token",
    { viewBox: "0 0 100 100", "aria-hidden": "true", "data-side": place },
    el("path", { d: outline, fill: paint.fill }),
    label && el("text", { x: 50, y: 50, fill: paint.ink, "font-size": size }, label),
  );
}

/** @param {Outline} game @param {string} role */
export const badge = (game, role) => el("span.badge", {}, token(game, role, paintOf(game, role)));
