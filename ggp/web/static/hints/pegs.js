// Mastermind, as pegs and feedback.

import { el, own } from "../dom.js";
import { factsAt, parts } from "../terms.js";
import { namedPaint, PAINTS } from "./words.js";

const PLACES = ["1", "2", "3", "4"];

/** @param {string} word */
const isPeg = (word) => Boolean(namedPaint(word)) || /^\d$/.test(word);

/** @param {string} move @param {string[]} names */
function isCode(move, names) {
  const [name, ...pegs] = parts(move);
  return names.includes(name.toLowerCase()) && pegs.length === PLACES.length && pegs.every(isPeg);
}

/** @param {string} move */
const isGuess = (move) => isCode(move, ["guess", "guesscolors"]);

/**
 * A place of the secret and its peg, if the term is such as (set 2 red).
 * @param {string} term
 */
function placedPeg(term) {
  const [name, place, word, ...rest] = parts(term);
  const fits = ["set", "secret"].includes(name.toLowerCase()) && PLACES.includes(place) && word && isPeg(word);
  return fits && rest.length === 0 ? { place, word } : null;
}

/** @param {string} word */
function peg(word) {
  const paint = namedPaint(word) ?? Object.values(PAINTS)[Number(word) - 1];
  const style = paint ? { background: paint.fill, color: paint.ink } : {};
  const label = word === "?" ? "unknown" : word;
  return el("span.peg", { style, title: word, role: "img", "aria-label": label }, word[0].toUpperCase());
}

/**
 * The pegs of a move that is being put together, if it is a code.
 * @param {string} move
 */
export const pegPreview = (move) =>
  (isGuess(move) || isCode(move, ["set"])) && el("div.row", {}, parts(move).slice(1).map(peg));

/** @param {string[]} percepts */
function pins(percepts) {
  const score = percepts.map(parts).find(([name]) => name.toLowerCase() === "score");
  const [placed, present] = [Number(score?.[1]), Number(score?.[2])];
  const kinds = PLACES.map((place, count) => {
    if (score) return count < placed ? "placed" : count < placed + present ? "present" : "";
    return percepts.some((seen) => placedPeg(seen)?.place === place) ? "placed" : "";
  });
  const label = kinds.map((kind) => kind || "nothing").join(", ");
  return el(
    "span.pins",
    { role: "img", "aria-label": label },
    kinds.map((kind) => el(`span.pin.${kind}`)),
  );
}

/**
 * Null for any other game.
 * @param {Scene} scene
 * @param {string[]} legal
 */
export function drawPegs(scene, legal) {
  const { match, step, viewer } = scene;
  const player = match.roles.find((role) => role !== match.chance);
  if (match.roles.length !== 2 || !match.chance || player === undefined) return null;
  const moves = [...match.frames.flatMap((frame) => Object.values(frame.moves)), ...legal.slice(0, 1)];
  if (!moves.some((move) => isGuess(move) || isCode(move, ["set"]))) return null;
  const frames = match.frames.slice(0, step + 1).filter((frame) => isGuess(own(frame.moves, player) ?? ""));
  const rows = frames.map((frame, number) =>
    el(
      `div.peg-row.${frame === match.frames[step] ? "latest" : ""}`,
      {},
      el("span.soft", {}, number + 1),
      parts(frame.moves[player]).slice(1).map(peg),
      pins(own(frame.percepts, player) ?? []),
    ),
  );
  const known = (factsAt(scene) ?? []).map(placedPeg);
  const secret = PLACES.map((place) => peg(known.find((found) => found?.place === place)?.word ?? "?"));
  const isScored = frames.some((frame) => own(frame.percepts, player)?.some((seen) => /^\(score /i.test(seen)));
  const legend = [
    rows.length > 0 &&
      (isScored
        ? "A black pin: a digit in its place. A white pin: present elsewhere. "
        : "A black pin: that place is right. "),
    viewer !== null && "The secret shows the places that follow from what was seen.",
  ];
  return [
    el("div.pegs", {}, el("div.peg-row.secret", {}, el("span.soft", {}, "secret"), secret), rows),
    el("p.soft.legend", {}, legend),
  ];
}
