// The match page: holds what is shown, and draws the page from it.

import { boardView } from "./board.js";
import { drawCharts, drawThought } from "./charts.js";
import { announce, byId, el, fill, hideToken, own, post, reasonOf, show } from "./dom.js";
import { Feed } from "./feed.js";
import { keepingFocus, watchInput } from "./focus.js";
import { Picker } from "./picker.js";
import { readPlace, writePlace } from "./place.js";
import { drawLessons, drawReviews } from "./review.js";
import { drawSeries } from "./series.js";
import { drawState } from "./state.js";
import { holdHeights, readingPlace, scrollSteps } from "./steady.js";
import { drawPlayers, drawSteps, lapse, turnInWords } from "./story.js";
import { rolesInView } from "./terms.js";

const AUTOPLAY_MILLISECONDS = 700;
const PATIENCE_MILLISECONDS = 150;
/** @type {Match[] | null} */
const exported = JSON.parse(byId("data").textContent ?? "null");
const shown = {
  /** @type {News | null} */ news: null,
  /** @type {Map<string, Mark>} */ marks: new Map(),
  /** @type {Picker | null} */ picker: null,
  place: readPlace(),
  trouble: "",
  absence: "", // why there is no news
  isGoingOn: false, // to a match that may not have started yet
  autoplay: 0,
  isLeading: true, // the person has asked for a step, so the list of steps goes there
};
const feed = new Feed(
  () => ({ match: shown.place.match, view: shown.news?.match ? viewerOf(shown.news.match) : null }),
  receive,
);

/**
 * The points of view that there are; null is the whole state.
 * @param {Match} match
 * @returns {(string | null)[]}
 */
function viewsOf(match) {
  if (match.private) return match.private.length > 0 ? match.private : [null];
  if (!match.frames.at(-1)?.facts) return Object.keys(match.players);
  return match.hidden ? [null, ...match.roles.filter((role) => role !== match.chance)] : [null];
}

/** @param {Match} match */
function viewerOf(match) {
  const [views, { view }] = [viewsOf(match), shown.place];
  return view !== undefined && views.includes(view) ? view : views[0];
}

const lastStep = () => (shown.news?.match?.frames.length ?? 1) - 1;
const shownStep = () => Math.min(shown.place.step ?? (exported ? 0 : Number.POSITIVE_INFINITY), lastStep());

/** @param {News | string} news */
function receive(news) {
  shown.absence = typeof news === "string" ? news : "";
  if (typeof news !== "string") {
    const { match, question } = news;
    if (question?.number !== shown.picker?.number) {
      const made = match?.frames.flatMap((frame) => own(frame.moves, news.you ?? "") ?? []) ?? [];
      shown.picker = question && new Picker(question, made, sendMove, draw);
    }
    shown.news = news;
    shown.marks = new Map(match?.marks.map((mark) => [mark.fact, mark]));
    if ((shown.place.match ?? 0) > news.count || (!shown.isGoingOn && shown.place.match === news.count))
      shown.place.match = null;
    if (match) shown.place.match ??= news.number; // the page stays with this match until the person goes on
    const viewer = match && viewerOf(match);
    if (viewer && !exported && !own(match.frames[0].known, viewer)) feed.refresh();
  }
  draw();
}

/** Loads what the place asks for. */
function arrive() {
  if (exported) {
    const number = Math.min(shown.place.match ?? 0, exported.length - 1);
    const can = { next: false, stop: false, leave: false };
    const series = { count: exported.length, results: exported.map(({ end }) => end), awaited: false };
    receive({ version: "", edition: "", ...series, number, you: null, can, match: exported[number], question: null });
  } else {
    feed.refresh();
    draw();
  }
}

/** @param {Partial<import("./place.js").Place>} change */
function visit(change) {
  if (change.match !== undefined && change.match !== shown.place.match) setAutoplay(false);
  Object.assign(shown.place, change);
  shown.isLeading = true;
  arrive();
}

/** @param {number} step */
function goTo(step, byHand = true) {
  if (byHand || step >= lastStep()) setAutoplay(false);
  shown.isLeading ||= byHand;
  const isFollowing = step >= lastStep() && !exported && !shown.news?.match?.end;
  shown.place.step = isFollowing ? null : Math.max(0, Math.min(step, lastStep()));
  draw();
}

/** @param {boolean} isOn */
function setAutoplay(isOn) {
  clearInterval(shown.autoplay);
  shown.autoplay = isOn ? setInterval(() => goTo(shownStep() + 1, false), AUTOPLAY_MILLISECONDS) : 0;
}

/**
 * Posts to the server, and says so if that fails.
 * @param {string} address
 * @param {object} body
 * @param {string} failure
 */
async function act(address, body, failure) {
  shown.trouble = "";
  return post(address, body).catch((error) => {
    shown.trouble = `${failure}: ${reasonOf(error)}.`;
    draw();
    return null;
  });
}

/** @param {string} move */
async function sendMove(move) {
  const { picker } = shown;
  if (!picker) return;
  Object.assign(picker, { isSent: true, picked: [] });
  // The step usually arrives at once, and drawing twice would only hold it up.
  setTimeout(() => shown.picker === picker && draw(), PATIENCE_MILLISECONDS);
  if (await act("move", { question: picker.number, move }, "The move was not taken")) return;
  picker.isSent = false;
  draw();
}

/** @param {Picker} picker */
async function askForHint(picker) {
  if (picker.hint) return;
  picker.hint = "asked";
  draw();
  picker.hint = (await (await act("hint", { question: picker.number }, "There is no hint"))?.json()) ?? null;
  draw();
}

/** @param {News} news */
async function goOn({ number, count }) {
  if (number < count - 1 || (await act("next", { match: number }, "No match was started"))) {
    shown.isGoingOn = true;
    visit({ match: number + 1, step: null });
  }
}

/** @param {Picker} picker @param {boolean} hasBoard */
function drawQuestion(picker, hasBoard) {
  const { hint } = picker;
  const label = hint === "asked" ? "Thinking…" : "Hint";
  const ask = el("button", { id: "hint", onclick: () => askForHint(picker), "aria-disabled": Boolean(hint) }, label);
  const cancel = el("button", { id: "cancel", onclick: () => picker.pick([]) }, "Cancel");
  const canHint = shown.news?.you !== shown.news?.match?.chance;
  return [
    el("div.row.aside", {}, canHint && ask, picker.picked.length > 0 && cancel, el("span", { id: "clock" })),
    picker.draw(hasBoard),
    hint && hint !== "asked" && el("div", { id: "advice" }, drawThought("The agent would play", hint, hint.move)),
  ];
}

/** @param {News} news @param {Match} match */
function drawActions(news, match) {
  const { number, count, can } = news;
  const isAwaited = (shown.place.match ?? 0) > number;
  const label = isAwaited ? "Starting…" : can.leave && number === count - 1 ? "Play again" : "Next match";
  const stop = () =>
    confirm("Stop this match for good?") && act("stop", { match: number }, "The match was not stopped");
  /** @param {string} kind @param {string} text */
  const download = (kind, text) =>
    el("a.button", { id: kind, href: `match-${number + 1}.${kind}`, download: "" }, text);
  return [
    match.end &&
      (number < count - 1 || can.next || isAwaited) &&
      el("button.primary", { id: "next", onclick: () => goOn(news) }, label),
    !match.end && can.stop && el("button", { id: "stop", onclick: stop }, "Stop the match"),
    match.end && !exported && [download("html", "Save page"), download("jsonl", "Save record")],
  ];
}

/** @param {News} news @param {Scene} scene */
function drawHeader(news, scene) {
  const { match } = scene;
  document.title = `${news.awaited ? "Your move · " : ""}${match.game} · ggp-agent`;
  fill(byId("title"), match.game);
  show("about", match.about);
  if (match.rules) announce("rules", match.rules);
  const status = match.end ? "finished" : exported ? "the record stops before the end" : "live";
  fill(byId("status"), shown.absence && !match.end ? "not connected" : status);
  fill(byId("players"), drawPlayers(scene));
  const menu = /** @type {HTMLSelectElement} */ (byId("matches"));
  if (menu.length !== news.count) {
    fill(
      menu,
      Array.from({ length: news.count }, (_, value) => el("option", { value }, `match ${value + 1}`)),
    );
  }
  Object.assign(menu, { hidden: news.count < 2, value: news.number });
}

/** @param {Scene} scene */
function drawViews({ match, viewer }) {
  const views = (match.hidden && match.private?.length !== 0 ? viewsOf(match) : []).map((view, place) =>
    el(
      "button",
      { id: `view ${place}`, "aria-pressed": view === viewer, onclick: () => visit({ view }) },
      view === null ? "Whole state" : `What ${view} knows`,
    ),
  );
  const flip = () => {
    boardView.isFlipped = !boardView.isFlipped;
    draw();
  };
  return [views, match.board && el("button.aside", { id: "flip", onclick: flip }, "Flip board")];
}

/** @param {number} step */
function drawFooter(step) {
  Object.assign(byId("slider"), { max: lastStep(), value: step });
  fill(byId("position"), `${step} / ${lastStep()}`);
  for (const id of ["first", "back"]) byId(id).ariaDisabled = String(step === 0);
  for (const id of ["forward", "last"]) byId(id).ariaDisabled = String(step === lastStep());
  byId("autoplay").ariaPressed = String(shown.autoplay !== 0);
}

function drawClock() {
  const left = shown.picker?.deadline && Math.max(0, Math.ceil((shown.picker.deadline - Date.now()) / 1000));
  if (typeof left === "number" && byId("clock")) fill(byId("clock"), `${left} s left`);
}

function draw() {
  const { news, marks } = shown;
  const match = news?.match;
  byId("lobby").hidden = !(news ? news.can.leave : shown.absence && location.pathname.startsWith("/room/"));
  document.body.classList.toggle("empty", !match);
  if (!match) return announce("turn", shown.absence || "The match is about to start.");
  const step = shownStep();
  const scene = { match, marks, step, viewer: viewerOf(match), you: news.you };
  const frame = match.frames[step];
  const picker = step === lastStep() ? shown.picker : null;
  const thinkers = rolesInView(scene).filter(
    (role) =>
      (own(frame.thoughts, role)?.method ?? "only move") !== "only move" || own(frame.thoughts, role)?.top?.length,
  );
  const review = (/** @type {string} */ role) => act("review", { match: news.number, role }, "There is no review");
  const back = el("button.primary", { id: "return", onclick: () => goTo(lastStep()) }, "It is your move");
  const idle = news.you !== null && !match.end && el("p.soft", {}, "It is not your move.");
  const reading = shown.isLeading ? null : readingPlace();
  keepingFocus(() => {
    drawHeader(news, scene);
    announce("turn", (!match.end && shown.absence) || turnInWords(scene, picker !== null));
    announce("trouble", shown.trouble || (match.end && shown.absence) || lapse(scene));
    announce("summons", news.awaited && !news.question ? `Match ${news.count} has begun, and awaits your move.` : "");
    show("views", drawViews(scene));
    fill(byId("state"), drawState(scene, picker));
    show(
      "question",
      picker ? drawQuestion(picker, byId("state").querySelector(".board") !== null) : shown.picker ? back : idle,
    );
    show("lessons", drawLessons(scene));
    show(
      "series",
      drawSeries(news, match, (number) => visit({ match: number, step: null })),
    );
    show("actions", drawActions(news, match));
    show("review", drawReviews(scene, exported ? null : review, goTo));
    fill(byId("step"), drawSteps(scene, goTo, reading?.step));
    show(
      "thoughts",
      thinkers.map((role) =>
        drawThought(`Top moves of ${role}, by expected goal`, frame.thoughts[role], own(frame.moves, role)),
      ),
    );
    show("charts", drawCharts(scene, goTo));
    drawFooter(step);
    drawClock();
  });
  holdHeights(news.number);
  scrollSteps(reading);
  shown.isLeading = false;
  writePlace(shown.place);
}

/** @type {Record<string, () => number>} */
const STEP_TARGETS = { first: () => 0, back: () => shownStep() - 1, forward: () => shownStep() + 1, last: lastStep };
const STEP_KEYS = { Home: "first", ArrowLeft: "back", ArrowRight: "forward", End: "last" };
/** @param {Event} event */
const numberIn = (event) => Number(/** @type {HTMLInputElement} */ (event.target).value);

for (const [id, target] of Object.entries(STEP_TARGETS)) byId(id).addEventListener("click", () => goTo(target()));
byId("slider").addEventListener("input", (event) => goTo(numberIn(event)));
byId("matches").addEventListener("change", (event) => visit({ match: numberIn(event), step: null }));
byId("sheet").addEventListener("toggle", async () => {
  if (!exported) announce("rules", await fetch("rules").then((reply) => reply.text(), reasonOf));
});
byId("autoplay").addEventListener("click", () => {
  const isStarting = shown.autoplay === 0;
  if (isStarting && shownStep() === lastStep()) shown.place.step = 0;
  setAutoplay(isStarting);
  draw();
});
document.addEventListener("keydown", (event) => {
  const target = own(STEP_KEYS, event.key);
  if (event.key === "Escape") shown.picker?.pick([]);
  // A menu keeps the keys for up and down, which are enough to work it.
  if (!target || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  goTo(STEP_TARGETS[target]());
});
window.addEventListener("hashchange", () => visit(readPlace()));
watchInput();
setInterval(drawClock, 250);
hideToken();
if (exported) arrive();
else feed.follow();
