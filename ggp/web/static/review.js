// Shows where a player lost value, by the agent's opinion of each choice that it had.

import { el, own } from "./dom.js";
import { counted, horizon, plain, rolesInView } from "./terms.js";

const LEAST_LOSS = { exact: 0.5, estimated: 5 }; // goal points; an estimate wavers by a few
const MAX_LOSSES = 8;

/** @param {Scene} scene @param {string} role @param {Review} review @param {(step: number) => void} goTo */
function findings(scene, role, { found, choices, error }, goTo) {
  const losses = found
    .filter(
      ({ step, loss, exact }) => step <= horizon(scene) && Number(loss) >= LEAST_LOSS[exact ? "exact" : "estimated"],
    )
    .sort((a, b) => Number(b.loss) - Number(a.loss))
    .slice(0, MAX_LOSSES);
  const items = losses.map(({ step, loss, best, exact }) => {
    const played = plain(scene.match.frames[step].moves[role]);
    const cost = `${exact ? "" : "about "}${Number(loss).toFixed(exact ? 1 : 0)} points`;
    const text = `Step ${step}: ${played} lost ${cost}. Better was ${plain(best ?? "")}.`;
    return el("li", {}, el("button", { id: `loss ${role} ${step}`, onclick: () => goTo(step) }, text));
  });
  const unweighed = found.filter(({ loss }) => loss === null).length;
  const summary = [
    error && `The review stopped: ${error}.`,
    !error && found.length < choices && `Looked at ${found.length} of ${counted(choices, "choice")}…`,
    found.length === choices && items.length === 0 && "No choice so far was found to lose value.",
    unweighed > 0 && ` The agent put no value on ${unweighed} of them.`,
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
