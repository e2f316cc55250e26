// Games of cards and dice, as a table: what each player holds, the stakes and the pot.

import { el, own } from "../dom.js";
import { badge } from "../sides.js";
import { factsAt, parts } from "../terms.js";

const HOLDINGS = ["holds", "hand", "die"];
const RANKS = { jack: "J", queen: "Q", king: "K", ace: "A" };

/**
 * Two cards of one rank are told apart by a digit, which nobody needs to see.
 * @param {string} word
 */
const rankOf = (word) => word.replace(/(?<=[a-z])\d+$/i, "");

/** @param {string} word */
function card(word) {
  const rank = rankOf(word);
  const face = own(RANKS, rank.toLowerCase()) ?? rank.toUpperCase();
  const kind = /^\d$/.test(rank) ? "die" : "";
  return el(`span.playing-card.${kind}`, { role: "img", "aria-label": rank, title: rank }, face);
}

/**
 * Null for any other game.
 * @param {Scene} scene
 */
export function drawCards(scene) {
  const { match, step, viewer } = scene;
  const either = viewer === null ? [] : (own(match.frames[step].known, viewer)?.either ?? []);
  const alike = either.filter(([one, other]) => rankOf(one.slice(0, -1)) === rankOf(other.slice(0, -1)));
  const facts = [...(factsAt(scene) ?? []), ...alike.map(([one]) => one)].map(parts);
  /** @param {string[]} names @param {string} role */
  const valuesOf = (names, role) =>
    facts
      .filter((words) => words.length === 3 && names.includes(words[0].toLowerCase()) && words[1] === role)
      .map((words) => words[2])
      .filter((word) => /^\w{1,8}$/.test(word));
  const seats = match.roles
    .filter((role) => role !== match.chance)
    .map((role) => ({ role, held: valuesOf(HOLDINGS, role), stake: valuesOf(["stake"], role).map(Number)[0] }));
  const isDealt = seats.some(({ held }) => held.length > 0);
  const hasStakes = seats.every(({ stake }) => Number.isFinite(stake));
  if (!match.hidden || !(isDealt || hasStakes)) return null;
  const kind = facts.some(([name]) => name.toLowerCase() === "die") ? "die" : "";
  const back = () => el(`span.playing-card.back.${kind}`, { role: "img", "aria-label": "hidden" }, "?");
  const hands = seats.map(({ role, held, stake }) =>
    el(
      "div.hand",
      {},
      el("span.row", {}, badge(match, role), role),
      el("span.row", {}, held.length > 0 ? held.map(card) : isDealt && viewer !== null && back()),
      hasStakes && el("span.stake", {}, `stake ${stake}`),
    ),
  );
  const shared = facts.filter((words) => words.length === 2 && words[0].toLowerCase() === "table");
  const pot = seats.reduce((sum, { stake }) => sum + stake, 0);
  const middle = el(
    "div.hand",
    {},
    shared.length > 0 && [el("span", {}, "table"), shared.map(([, word]) => card(word))],
    hasStakes && el("strong.pot", {}, `pot ${pot}`),
  );
  return el("div.felt", {}, hands[0], middle, hands.slice(1));
}
