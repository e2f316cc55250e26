// Tells a match in words: who plays, whose turn it is, what each step brought, and who won.

import { el, own } from "./dom.js";
import { badge } from "./sides.js";
import { horizon, newsOf, plain, rolesInView } from "./terms.js";

const NEARBY_STEPS = 30; // listed on each side of the one shown, so that a long match is drawn as quickly as a short one

/** @param {Scene} scene */
const showsResult = (scene) => horizon(scene) === scene.match.frames.length - 1;

/** @param {string[]} names */
const listed = (names) => new Intl.ListFormat("en").format(names);

/** @param {Scene} scene */
export function drawPlayers(scene) {
  const { match, you } = scene;
  return match.roles.map((role) => {
    const goal = role !== match.chance && showsResult(scene) ? own(match.end?.goals, role) : undefined;
    const spec = role === you ? "you" : own(match.players, role);
    const who = spec === "auto" ? "agent" : role === match.chance && spec === "random" ? "chance" : spec;
    const result = goal !== undefined && el("strong.goal", { title: "goal" }, goal);
    return el("span.player", {}, badge(match, role), role, who && el("span.soft", {}, who), result);
  });
}

/** @param {Scene} scene @param {boolean} isAsked */
export function turnInWords(scene, isAsked) {
  const { match, step, you, viewer } = scene;
  const isLast = step === match.frames.length - 1;
  if (isLast && match.end) {
    const { verdict, reason } = match.end;
    return (
      verdict?.replace(`${you} wins.`, (words) => (words === verdict ? `You win, as ${you}.` : words)) ??
      `The match ended: ${reason}.`
    );
  }
  if (isLast && isAsked) return `Your move, as ${you}.`;
  const choosers = match.frames[step].choosers.filter((role) => rolesInView(scene).includes(role));
  if (isLast && step === 0 && you !== null && choosers.includes(you)) return "The players are getting ready.";
  if (choosers.length > 0) return `${listed(choosers)} to move.`;
  return viewer !== null || match.private ? "Waiting for the others." : "All moves are forced.";
}

/**
 * What became of the person's last turn, if it was not what they chose.
 * @param {Scene} scene
 */
export function lapse({ match, you }) {
  if (you === null) return "";
  const turn = match.frames.findLast((_, step) => match.frames[step - 1]?.choosers.includes(you));
  const fault = turn?.faults.find(({ role }) => role === you);
  return fault ? `Your time ran out in step ${fault.step}, so ${plain(fault.substitute)} was played for you.` : "";
}

/** @param {Scene} scene @param {number} step */
function stepInWords(scene, step) {
  const { match } = scene;
  const [before, frame] = [match.frames[step - 1], match.frames[step]];
  const roles = rolesInView(scene).filter((role) => own(frame.moves, role) !== undefined);
  const told = roles.map((role) => ({
    role,
    chose: before.choosers.includes(role) || (before.facts === null && !match.private),
    seen: match.hidden && role !== match.chance ? newsOf(frame, role) : [],
  }));
  const notable = told.filter(({ chose, seen }) => chose || seen.length > 0);
  const lines = (notable.length > 0 ? notable : told).map(({ role, chose, seen }) =>
    el(
      "span.said",
      {},
      badge(match, role),
      el("span.soft", {}, role),
      (chose || seen.length === 0) && el(chose ? "code" : "code.soft", {}, plain(frame.moves[role])),
      seen.length > 0 && el("span.seen", {}, el("span.soft", {}, "sees "), el("code", {}, seen.map(plain).join(", "))),
    ),
  );
  const faults = frame.faults.filter(({ role }) => roles.includes(role));
  if (lines.length === 0) return el("span.soft", {}, "hidden until the match ends");
  return [lines, faults.map(({ role, detail }) => el("span.fault", {}, `Fault by ${role}: ${detail}`))];
}

/** @param {Scene} scene @param {(step: number) => void} goTo @param {number} middle  The step that is being read. */
export function drawSteps(scene, goTo, middle = scene.step) {
  const first = Math.max(1, Math.min(middle, horizon(scene)) - NEARBY_STEPS);
  const last = Math.min(horizon(scene), middle + NEARBY_STEPS);
  if (last === 0) return el("p.soft", {}, "No move has been made.");
  const items = Array.from({ length: last - first + 1 }, (_, place) => {
    const step = first + place;
    // The arrow keys do what a click does, so the steps need no place in the order of tabs.
    const button = {
      tabindex: -1,
      "data-step": step,
      onclick: () => goTo(step),
      "aria-current": step === scene.step ? "step" : undefined,
    };
    const words = el("span.sayings", {}, stepInWords(scene, step));
    return el("li", {}, el("button", button, el("span.soft.number", {}, step), words));
  });
  return el("ol", {}, items);
}
