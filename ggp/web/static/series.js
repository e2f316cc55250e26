// The results of all matches of a series, with each player's total.

import { el, own } from "./dom.js";

/** @param {News} news @param {Match} match @param {(number: number) => void} open */
export function drawSeries({ results, number }, { roles, chance }, open) {
  if (results.length < 2) return null;
  const players = roles.filter((role) => role !== chance);
  const rows = results.map((end, place) => {
    const button = { id: `match ${place}`, onclick: () => open(place), "aria-current": place === number || undefined };
    const goals = players.map((role) => el("td", {}, own(end?.goals, role) ?? "–"));
    const result = el("td", {}, end ? (end.verdict ?? end.reason) : "not over");
    return el("tr", {}, el("th", { scope: "row" }, el("button", button, place + 1)), goals, result);
  });
  const heads = ["match", ...players, "result"].map((text) => el("th", { scope: "col" }, text));
  const totals = players.map((role) => results.reduce((sum, end) => sum + (own(end?.goals, role) ?? 0), 0));
  const sums = totals.map((total) => el("td", {}, total.toLocaleString("en")));
  const last = el("tr", {}, el("th", { scope: "row" }, "total"), sums, el("td"));
  const table = el("table", {}, el("thead", {}, el("tr", {}, heads)), el("tbody", {}, rows), el("tfoot", {}, last));
  return [el("h2", {}, "The series"), table];
}
