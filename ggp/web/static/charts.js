// What the agents thought: their top moves, and plots over the match.

import { el, own } from "./dom.js";
import { badge, paintOf, placeOf } from "./sides.js";
import { counted, horizon, plain, rolesInView } from "./terms.js";

const [PLOT_LEFT, PLOT_WIDTH] = [42, 300];
const DASHES = ["none", "6 3", "2 3", "8 3 2 3"];
/** @type {[number, string][]} */
const GOAL_TICKS = [
  [0, "0"],
  [0.5, "50"],
  [1, "100"],
];

/** @param {Valued} valued */
function promise({ guarantee, error_bound }) {
  return guarantee === "bounded" ? `within ${Number(error_bound).toPrecision(2)} goal points` : guarantee;
}

/** @param {Content} title @param {Thought} thought @param {string | undefined} played */
export function drawThought(title, thought, played) {
  const notes = [
    thought.method,
    thought.playouts && counted(thought.playouts, "playout"),
    thought.possibilities && counted(thought.possibilities, "possible state"),
  ];
  const options = thought.top?.length ? thought.top : [{ ...thought, move: played ?? "" }];
  const bars = options.map((option) => {
    const { move, value } = option;
    // The thought's own guarantee is for its move alone.
    const words = promise(move === thought.move && thought.guarantee ? thought : option);
    return el(
      `div.option.${move === played ? "played" : ""}`,
      { style: { "--share": `${value ?? 0}%` } },
      el("code", {}, plain(move)),
      el("span", {}, value?.toFixed(1), " ", el("small", {}, words)),
    );
  });
  return [el("h2", {}, title), bars, el("p.soft.legend", {}, notes.filter(Boolean).join(" · "))];
}

/**
 * A thought stands at the step that it led to, as it does beside the board.
 * @param {Scene} scene
 * @param {(step: number) => void} goTo
 * @param {string} title
 * @param {(role: string, step: number) => number | null | undefined} valueAt
 * @param {(value: number) => number} height  From 0 to 1.
 * @param {[number, string][]} ticks  Heights with their labels.
 */
function drawPlot(scene, goTo, title, valueAt, height, ticks) {
  const { match, step } = scene;
  const frames = match.frames.slice(0, horizon(scene) + 1);
  const steps = Math.max(1, frames.length - 1);
  const x = (/** @type {number} */ place) => PLOT_LEFT + (PLOT_WIDTH * place) / steps;
  const y = (/** @type {number} */ share) => 90 - 82 * share;
  const lines = rolesInView(scene).flatMap((role) => {
    const points = frames.flatMap((_, place) => {
      const value = valueAt(role, place);
      return typeof value === "number" ? [{ place, cx: x(place), cy: y(height(value)) }] : [];
    });
    return points.length > 0 ? [{ role, points }] : [];
  });
  if (lines.length === 0) return null;
  const onclick = (/** @type {MouseEvent} */ event) => {
    const box = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
    goTo(Math.round(((((event.clientX - box.left) / box.width) * 350 - PLOT_LEFT) / PLOT_WIDTH) * steps));
  };
  const curves = lines.map(({ role, points }) => {
    const { fill } = paintOf(match, role);
    const line = {
      points: points.map(({ cx, cy }) => `${cx},${cy}`).join(" "),
      "stroke-dasharray": DASHES[Math.max(0, placeOf(match, role)) % DASHES.length],
    };
    const dots = points.filter(({ place }) => steps <= 45 || place === step);
    return [
      el("polyline.halo", line),
      el("polyline", { ...line, stroke: fill }),
      dots.map(({ place, cx, cy }) => el("circle", { cx, cy, r: place === step ? 4 : 2.5, fill, "data-step": place })),
    ];
  });
  const plot = el(
    "svg.plot",
    { viewBox: "0 0 350 108", role: "img", "aria-label": title, onclick },
    ticks.map(([share, label]) => [
      el("line", { x1: x(0), x2: x(steps), y1: y(share), y2: y(share) }),
      el("text", { x: x(0) - 6, y: y(share) + 4, "text-anchor": "end" }, label),
    ]),
    el("text", { x: x(0), y: 105 }, "step 0"),
    el("text", { x: x(steps), y: 105, "text-anchor": "end" }, steps),
    el("line.now", { x1: x(step), x2: x(step), y1: y(1), y2: y(0) }),
    curves,
  );
  const key = lines.map(({ role }) => el("span.row", {}, badge(match, role), role));
  return el("div", {}, el("h2", {}, title), plot, el("div.row.soft", {}, key));
}

/** @param {Scene} scene @param {(step: number) => void} goTo */
export function drawCharts(scene, goTo) {
  const most = scene.match.frames
    .slice(0, horizon(scene) + 1)
    .flatMap((frame) => rolesInView(scene).map((role) => own(frame.thoughts, role)?.possibilities ?? 1))
    .reduce((a, b) => Math.max(a, b), 2);
  const logarithmic = (/** @type {number} */ count) => Math.log(Math.max(count, 1)) / Math.log(most);
  const { frames, reviews, end } = scene.match;
  /** @param {"value" | "possibilities"} field @returns {(role: string, step: number) => number | null | undefined} */
  const thought = (field) => (role, step) => own(frames[step].thoughts, role)?.[field];
  /** @param {string} role @param {number} step */
  const reviewed = (role, step) => {
    const review = own(reviews, role);
    if (review && step === frames.length - 1) return own(end?.goals, role);
    return review?.found.find((found) => found.step === step + 1)?.value;
  };
  const share = (/** @type {number} */ goal) => Math.max(0, Math.min(goal, 100)) / 100;
  return [
    drawPlot(scene, goTo, "Expected goal, by the review", reviewed, share, GOAL_TICKS),
    drawPlot(scene, goTo, "Expected goal", thought("value"), share, GOAL_TICKS),
    drawPlot(scene, goTo, "Remaining possibilities (log scale)", thought("possibilities"), logarithmic, [
      [0, "1"],
      [1, most.toLocaleString("en", { notation: "compact" })],
    ]),
  ];
}
