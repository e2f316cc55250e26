// Facts, moves and percepts, which arrive as KIF text.

import { own } from "./dom.js";

/**
 * "(mark 1 (at 2))" gives ["mark", "1", "(at 2)"].
 * @param {string} term
 */
export function parts(term) {
  if (!term.startsWith("(")) return [term];
  const found = [""];
  let depth = 0;
  for (const letter of term.slice(1, -1)) {
    depth += Number(letter === "(") - Number(letter === ")");
    if (letter === " " && depth === 0) found.push("");
    else found[found.length - 1] += letter;
  }
  return found;
}

export const byNumber = new Intl.Collator("en", { numeric: true }).compare;

/** @param {string} term */
export const plain = (term) => parts(term).join(" ");

/**
 * A role's percepts, less those that only echo its own move.
 * @param {Frame} frame
 * @param {string} role
 */
export const newsOf = (frame, role) =>
  (own(frame.percepts, role) ?? []).filter((seen) => !seen.endsWith(`${role} ${own(frame.moves, role)})`));

/**
 * The facts that the viewer has before them at a step; null if none can be told.
 * @param {Scene} scene
 */
export function factsAt({ match, viewer, step }, at = step) {
  const frame = match.frames[at];
  return (viewer === null ? frame?.facts : own(frame?.known, viewer)?.facts) ?? null;
}

/**
 * The roles whose moves the viewer may see.
 * @param {Scene} scene
 */
export const rolesInView = ({ match, viewer }) => (viewer === null ? match.roles : [viewer]);

/**
 * The last step that the viewer may know of. A role does not know what is yet to come.
 * @param {Scene} scene
 */
export const horizon = ({ match, viewer, step }) => (viewer === null ? match.frames.length - 1 : step);

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
