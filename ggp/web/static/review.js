// Shows where a player lost value, by the agent's opinion of each choice that it had.

import { el, own } from "./dom.js";
import { counted, horizon, plain, rolesInView } from "./terms.js";

const MAX_LOSSES = 8;
const VAGUE = 25; // goal points of error; with more, a choice counts as not valued

/** @param {Finding} found */
function cost({ loss, error }) {
  const [points, doubt] = [Number(loss), Number(error)];
  if (doubt === 0) return `${points.toFixed(1)} points`;
  // The error is rounded up by as much as the loss may be rounded.
  if (doubt < 1) return `${points.toFixed(1)} points (± ${(Math.ceil(10 * doubt + 0.5) / 10).toFixed(1)})`;
  return `about ${points.toFixed(0)} points (± ${Math.ceil(doubt + 0.5)})`;
}

/** @param {Scene} scene @param {string} role @param {Finding} found */
function lossInWords({ match }, role, found) {
  const { step, blame } = found;
  const lost = `${plain(match.frames[step].moves[role])} lost ${cost(found)}`;
  return `Step ${step}: ${lost}. Better was ${plain(blame?.better ?? "")}.${blame?.fatal ? " This is a proven loss." : ""}`;
}

/**
 * The losses of the moves that are made in the position that is shown.
 * @param {Scene} scene
 */
export const lessonsOf = (scene) =>
  rolesInView(scene).flatMap((role) => {
    const found = own(scene.match.reviews, role)?.found.find(({ step }) => step === scene.step + 1);
    return found?.blame ? [{ cells: found.blame.cells, text: lossInWords(scene, role, found) }] : [];
  });

/** @param {Scene} scene */
export function drawLessons(scene) {
  const key = [el("span.key.played"), "the move made", el("span.key.hinted"), "the better one"];
  return lessonsOf(scene).map(({ cells, text }) =>
    el("div.lesson", {}, el("p", {}, text), cells.flat().length > 0 && el("p.row.soft", {}, key)),
  );
}

/** @param {Scene} scene @param {string} role @param {Review} review @param {(step: number) => void} goTo */
function findings(scene, role, { found, choices, error }, goTo) {
  const losses = found
    .filter(({ step, blame }) => blame && step <= horizon(scene) + 1)
    .sort((a, b) => Number(b.blame?.fatal) - Number(a.blame?.fatal) || Number(b.loss) - Number(a.loss));
  const items = losses.slice(0, MAX_LOSSES).map((loss) => {
    const button = { id: `loss ${role} ${loss.step}`, onclick: () => goTo(loss.step - 1) };
    return el("li", {}, el("button", button, lossInWords(scene, role, loss)));
  });
  const unweighed = found.filter(({ loss, error, blame }) => !blame && (loss === null || Number(error) > VAGUE)).length;
  const summary = [
    error && `The review stopped: ${error}.`,
    !error && found.length < choices && `Looked at ${found.length} of ${counted(choices, "choice")}…`,
    found.length === choices && items.length === 0 && "No choice so far was found to lose value.",
    losses.length > MAX_LOSSES && ` ${losses.length - MAX_LOSSES} more lost less.`,
    unweighed > 0 && ` The agent could not value ${counted(unweighed, "choice")}.`,
  ];
  return [el("h2", {}, `Where ${role} lost value`), items.length > 0 && el("ul", {}, items), el("p.soft", {}, summary)];
}

/**
 * @param {Scene} scene
 * @param {((role: string) => void) | null} ask  Null where there is no server.
 * @param {(step: number) => void} goTo
 */
export function drawReviews(scene, ask, goTo) {
  const { match, you } = scene;
  if (!match.end || match.frames.some((frame) => !frame.facts)) return null;
  const roles = rolesInView(scene).filter((role) => role !== match.chance);
  const open = roles.filter((role) => !own(match.reviews, role) || own(match.reviews, role)?.error);
  const buttons = open.map((role) =>
    el(
      "button",
      { id: `review ${role}`, onclick: () => ask?.(role) },
      role === you ? "Review my play" : `Review ${role}`,
    ),
  );
  return [
    roles.map((role) => {
      const review = own(match.reviews, role);
      return review && findings(scene, role, review, goTo);
    }),
    ask && buttons.length > 0 && el("div.row", {}, buttons),
  ];
}
