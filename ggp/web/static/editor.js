// The lobby's editor for rules: line numbers, files, and a draft that outlasts a reload.

import { byId, post } from "./dom.js";

const MAX_FILE = 1_200_000; // bytes; enough for the longest rules in UTF-16
export const rulesBox = /** @type {HTMLTextAreaElement} */ (byId("rules"));
export const nameBox = /** @type {HTMLInputElement} */ (byId("name"));

/** @typedef {{ rules?: string, name?: string, edited?: string | null, game?: string, room?: string }} Draft */

/** @returns {Draft} */
export function readDraft() {
  try {
    return JSON.parse(localStorage.getItem("draft") ?? "{}") ?? {};
  } catch {
    return {};
  }
}

/** @param {Draft} change */
export function writeDraft(change) {
  try {
    localStorage.setItem("draft", JSON.stringify({ ...readDraft(), ...change }));
  } catch {
    // A browser may refuse to store anything. Rules that were checked are on the server.
  }
}

export function numberLines() {
  const count = rulesBox.value.split("\n").length;
  if (byId("lines").dataset.count !== String(count)) {
    byId("lines").textContent = Array.from({ length: count }, (_, place) => place + 1).join("\n");
    byId("lines").dataset.count = String(count);
  }
  byId("lines").scrollTop = rulesBox.scrollTop;
}

/** @param {number} line @param {number} column */
export function showPlace(line, column) {
  const start = rulesBox.value.split("\n", line - 1).reduce((sum, { length }) => sum + length + 1, column - 1);
  rulesBox.focus();
  rulesBox.setSelectionRange(start, start + 1);
  const height = Number.parseFloat(getComputedStyle(rulesBox).lineHeight);
  rulesBox.scrollTop = (line - 0.5) * height - rulesBox.clientHeight / 2;
  rulesBox.scrollLeft = 0.4 * height * column - rulesBox.clientWidth / 2;
  rulesBox.scrollIntoView({ block: "nearest" });
}

/** @param {File} file @returns {Promise<string>} */
export async function textOf(file) {
  if (file.size > MAX_FILE) throw new Error(`${file.name} is too large to be rules`);
  const data = btoa(Array.from(new Uint8Array(await file.arrayBuffer()), (byte) => String.fromCharCode(byte)).join(""));
  return (await post("decode", { data })).json();
}

rulesBox.addEventListener("scroll", numberLines);
