// Drawing hints. The files in this folder are the only part of the page that knows any game's words.

import { own } from "../dom.js";

/** @typedef {{ fill: string, ink: string }} Paint  The ink has a contrast of 4.5 or more on the fill. */

/** @type {Record<string, Paint>} */
export const PAINTS = {
  blue: { fill: "#1f5fd0", ink: "#ffffff" },
  orange: { fill: "#f59a32", ink: "#15171c" },
  green: { fill: "#1d7a40", ink: "#ffffff" },
  purple: { fill: "#7a3fc4", ink: "#ffffff" },
  red: { fill: "#c92a26", ink: "#ffffff" },
  cyan: { fill: "#4cc7e3", ink: "#15171c" },
  yellow: { fill: "#f7cf2e", ink: "#15171c" },
  pink: { fill: "#f5a3cd", ink: "#15171c" },
  teal: { fill: "#0f7777", ink: "#ffffff" },
  magenta: { fill: "#b3259a", ink: "#ffffff" },
  black: { fill: "#23262d", ink: "#ffffff" },
  white: { fill: "#fdfdfd", ink: "#15171c" },
};
const BLANKS = new Set(["b", "blank", "empty", "none", "gap"]);
// Each as a solid figure and as an outline. The mark after the pawn asks for the plain form, and not an emoji.
const CHESSMEN = {
  king: ["♚", "♔"],
  queen: ["♛", "♕"],
  rook: ["♜", "♖"],
  bishop: ["♝", "♗"],
  knight: ["♞", "♘"],
  pawn: ["♟\ufe0e", "♙"],
};
const CHESS_LETTERS = { k: "king", q: "queen", r: "rook", b: "bishop", n: "knight", p: "pawn" };
/** @type {Record<string, Offset>} */
const COMPASS = {
  north: [0, 1],
  up: [0, 1],
  south: [0, -1],
  down: [0, -1],
  east: [1, 0],
  right: [1, 0],
  west: [-1, 0],
  left: [-1, 0],
};

/**
 * The way that a word points, also one such as "moveRight" or "go_north".
 * @param {string} word
 */
export function bearing(word) {
  const name = word
    .toLowerCase()
    .replace(/^(move?|go|step|next|shift|cell|adjacent|adj|to)[-_]?|[-_]?(wards?|cell|move)$/g, "");
  return own(COMPASS, name);
}

/** @param {string} word */
export const namedPaint = (word) => own(PAINTS, word.toLowerCase());

/**
 * The paint of a colour that a word is or begins with, as in "redHead".
 * @param {string} word
 */
export const paintIn = (word) => Object.entries(PAINTS).find(([name]) => word.toLowerCase().startsWith(name))?.[1];

/** @param {string[]} words */
export const isBlank = (words) => words.length === 1 && BLANKS.has(words[0].toLowerCase());

/**
 * The figure for a word such as "rook" or "wr", if it has one. Dark ink draws an outline, so that it looks light.
 * @param {string} word
 * @param {Paint} paint
 */
export function figure(word, { ink }) {
  const lower = word.toLowerCase();
  const name = /^[wb][kqrbnp]$/.test(lower) ? (own(CHESS_LETTERS, lower[1]) ?? "") : lower;
  return own(CHESSMEN, name)?.[ink === PAINTS.black.ink ? 0 : 1];
}
