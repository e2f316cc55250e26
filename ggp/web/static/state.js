// Draws a state: a board or a table where there is one, and a list of all other facts.

import { drawBoard } from "./board.js";
import { el, own } from "./dom.js";
import { drawCards } from "./hints/cards.js";
import { drawPegs } from "./hints/pegs.js";
import { byNumber, counted, factsAt, parts } from "./terms.js";

const MAX_OPEN = 12; // facts of one name; more are folded away beside a board
/** @type {Set<string>} */
const unfolded = new Set();

/**
 * @param {string[]} facts
 * @param {string[]} before
 * @param {string[][]} either
 * @param {boolean} folds
 */
function drawFacts(facts, before, either, folds) {
  const earlier = new Set(before);
  /** @type {Map<string, Element[]>} */
  const families = new Map();
  /** @param {string} name @param {Element} item */
  const add = (name, item) => families.get(name)?.push(item) ?? families.set(name, [item]);
  for (const fact of [...facts].sort(byNumber)) {
    const [name, ...rest] = parts(fact);
    add(name, el(`code.fact.${earlier.has(fact) ? "" : "new"}`, { "data-fact": fact }, rest.join(" ") || "true"));
  }
  for (const [[name, ...one], other] of either.map((pair) => pair.map(parts))) {
    add(name, el("code.fact.either", {}, `${one.join(" ")} or ${other.at(-1)}`));
  }
  /** @param {string} name @param {Element[]} items */
  const folded = (name, items) => {
    const ontoggle = (/** @type {ToggleEvent} */ event) => unfolded[event.newState === "open" ? "add" : "delete"](name);
    const summary = el("summary", { id: `facts ${name}` }, counted(items.length, "fact"));
    return el("details", { ontoggle, open: unfolded.has(name) ? "" : undefined }, summary, el("div.row", {}, items));
  };
  const rows = [...families].map(([name, items]) => [
    el("dt", {}, name),
    el("dd", {}, folds && items.length > MAX_OPEN ? folded(name, items) : items),
  ]);
  return rows.length > 0 && el("dl.list", {}, rows);
}

/** @param {Known} known @param {string} viewer */
function certainty({ states }, viewer) {
  if (states === null) {
    return `Too many states fit what ${viewer} was told to list them. Shown is what could be proven.`;
  }
  return `Shown is what ${viewer} can be sure of. ${counted(states, "state")} ${states === 1 ? "fits" : "fit"}.`;
}

/**
 * @param {Scene} scene
 * @param {import("./picker.js").Picker | null} picker
 */
export function drawState(scene, picker) {
  const { match, step, viewer, marks } = scene;
  const facts = factsAt(scene);
  if (!facts) return el("p.soft", {}, viewer === null ? "The state is hidden until the match ends." : "Working out…");
  const known = viewer === null ? undefined : own(match.frames[step].known, viewer);
  const pegs = drawPegs(scene, picker?.legal ?? []);
  const board = !pegs && match.board && drawBoard(scene, match.board, picker);
  const others = board ? facts.filter((fact) => !marks.has(fact)) : facts;
  const before = factsAt(scene, Math.max(0, step - 1)) ?? [];
  const list = drawFacts(others, before, known?.either ?? [], Boolean(board || pegs));
  if (pegs) return [pegs, list && el("details", {}, el("summary", { id: "all facts" }, "Facts"), list)];
  const cards = drawCards(scene);
  const why = !board && !cards && el("p.soft.legend.reason", {}, `No board is drawn: ${match.no_board}.`);
  return [board, cards, list, why, known && viewer !== null && el("p.soft.legend", {}, certainty(known, viewer))];
}
