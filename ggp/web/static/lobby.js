// The lobby: picks a game, seats and a strength, and lists past matches.

import { announce, byId, el, fill, hideToken, own, post, reasonOf, show } from "./dom.js";
import { badge } from "./sides.js";
import { counted } from "./terms.js";

const PASTED = "";
const SEAT_NAMES = { human: "a person", auto: "the agent", random: "random moves" };
const form = /** @type {HTMLFormElement} */ (byId("setup"));
const rulesBox = /** @type {HTMLTextAreaElement} */ (byId("rules"));
const lobby = {
  /** @type {Contents["games"]} */ games: [],
  /** @type {Outline | null} */ outline: null,
  listed: "",
};

/** @param {string} name */
const field = (name) => String(new FormData(form).get(name) ?? "");
const chosenGame = () => (field("game") === PASTED ? { rules: rulesBox.value } : { game: field("game") });

/**
 * Says why the work failed, if it does.
 * @param {() => Promise<unknown>} work
 */
async function trying(work) {
  announce("trouble", "");
  await work().catch((error) => announce("trouble", `That did not work: ${reasonOf(error)}.`));
}

/** @param {Outline | null} outline */
function drawSeats(outline) {
  lobby.outline = outline;
  const first = outline?.roles.find((role) => role !== outline.chance);
  const seats = outline?.roles.map((role, place) => {
    const usual = role === outline.chance ? "random" : role === first ? "human" : "auto";
    const kinds = Object.entries(SEAT_NAMES).filter(([kind]) => kind !== "auto" || role !== outline.chance);
    const options = kinds.map(([value, text]) =>
      el("option", { value, selected: value === usual ? "" : undefined }, text),
    );
    const label = el("label", { for: `seat ${place}` }, badge(outline, role), role);
    return [label, el("select", { id: `seat ${place}`, name: `seat ${place}` }, options)];
  });
  fill(byId("seats"), seats ?? el("p.soft", {}, "Check the rules to see their roles."));
  byId("start").hidden = outline === null;
}

function pickGame() {
  const game = lobby.games.find(({ name }) => name === field("game"));
  byId("pasting").hidden = Boolean(game);
  fill(byId("findings"));
  drawSeats(game ?? null);
}

/** @param {Checked["findings"][number]} finding */
function drawFinding({ line, column, severity, message, text }) {
  const onclick = () => {
    const start = rulesBox.value.split("\n", line - 1).reduce((sum, { length }) => sum + length + 1, column - 1);
    rulesBox.focus();
    rulesBox.setSelectionRange(start, start + 1);
  };
  const place = el("button", { type: "button", onclick }, `line ${line}`);
  const kind = el(severity === "error" ? "strong.fault" : "strong", {}, ` ${severity}: `);
  return el("li", {}, place, kind, message, text && el("code.quoted", {}, text));
}

async function checkRules() {
  const { value } = rulesBox;
  fill(byId("findings"), el("p", {}, "Checking…"));
  try {
    /** @type {Checked} */
    const { game, findings, count } = await (await post("check", { rules: value })).json();
    if (value !== rulesBox.value || field("game") !== PASTED) return fill(byId("findings"));
    const verdict = `${game ? "The rules can be played" : "The rules cannot be played"}: ${counted(count, "finding")}.`;
    fill(byId("findings"), el("p", {}, verdict), count > 0 && el("ul", {}, findings.map(drawFinding)));
    drawSeats(game);
  } catch (error) {
    fill(byId("findings"));
    throw error;
  }
}

async function startMatch() {
  const roles = lobby.outline?.roles;
  if (!roles || byId("start").ariaDisabled === "true") return;
  const seats = Object.fromEntries(roles.map((role, place) => [role, field(`seat ${place}`)]));
  byId("start").ariaDisabled = "true";
  try {
    /** @type {{ address: string, seats: [string, string][] }} */
    const room = await (await post("start", { ...chosenGame(), seats, strength: field("strength") })).json();
    if (room.seats.length === 0) return location.assign(room.address);
    const links = room.seats.map(([role, href]) => el("a.button", { href, target: "_blank" }, `Play as ${role}`));
    const advice = "Each person opens a page of their own. These links are shown only now.";
    show("links", el("p", {}, advice), el("div.row", {}, links, el("a.button", { href: room.address }, "Watch")));
    await loadContents();
  } finally {
    byId("start").ariaDisabled = "false";
  }
}

/** @param {Contents["rooms"][number]} room */
function drawRoom({ name, running, in_use, matches }) {
  const [first] = matches;
  const isElsewhere = in_use && !running;
  const title = first?.game ?? (in_use ? "starting" : "a damaged record");
  const players = Object.entries(first?.players ?? {}).map(
    ([role, spec]) => `${role}: ${own(SEAT_NAMES, spec) ?? spec}`,
  );
  const when = first && new Date(first.time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const results = matches.map(({ result }, place) =>
    isElsewhere
      ? el("span.soft", {}, result ?? "being played in another lobby")
      : el("a", { href: `room/${name}/#match=${place + 1}` }, result ?? "Go to the match"),
  );
  const act = (/** @type {string} */ address) => trying(() => post(address, { room: name }).then(loadContents));
  const remove = () => confirm(`Delete the record of ${title}?`) && act("delete");
  const [label, onclick] = running ? ["Stop", () => act("stop")] : ["Delete", remove];
  return el(
    "li",
    {},
    el(
      "div",
      {},
      el("strong", {}, title),
      " ",
      el("span.soft", {}, when),
      el("div.soft", {}, players.join(", ")),
      el("div.row", {}, results),
    ),
    !isElsewhere && el("button", { onclick, "aria-label": `${label} ${title} of ${when}` }, label),
  );
}

async function loadContents() {
  /** @type {Contents} */
  const contents = await (await fetch("lobby")).json();
  const { rooms } = contents;
  // Drawing the same list anew would swallow the click that brought the window forward.
  if (lobby.listed === JSON.stringify(rooms)) return contents;
  lobby.listed = JSON.stringify(rooms);
  if (byId("past").contains(document.activeElement)) byId("matches").focus({ preventScroll: true });
  fill(byId("past"), rooms.length > 0 ? el("ul", {}, rooms.map(drawRoom)) : el("p.soft", {}, "There are none yet."));
  return contents;
}

/** @param {string} name @param {string} value @param {boolean} isChosen @param {Content[]} label */
const choice = (name, value, isChosen, ...label) =>
  el(
    "label.choice",
    {},
    el("input", { type: "radio", name, value, checked: isChosen ? "" : undefined }),
    el("span", {}, label),
  );

async function openLobby() {
  const { games, strengths } = await loadContents();
  lobby.games = games;
  const offers = [
    ...games.map(({ name, description }) => [name, name, description.replace(/^[^:]*: /, "")]),
    [PASTED, "Your own rules", "paste a game in GDL or GDL-II."],
  ];
  const cards = offers.map(([value, name, text], place) =>
    choice("game", value, place === 0, el("strong", {}, name), el("span.soft", {}, text)),
  );
  fill(byId("games"), cards);
  fill(
    byId("strengths"),
    strengths.map((name, place) => choice("strength", name, place === 1, name)),
  );
  pickGame();
}

byId("games").addEventListener("change", pickGame);
byId("check").addEventListener("click", () => trying(checkRules));
rulesBox.addEventListener("input", () => drawSeats(null));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  trying(startMatch);
});
window.addEventListener("focus", () => trying(loadContents));
hideToken();
trying(openLobby);
