// The lobby: picks a game, seats and a strength, and lists past matches.

import { announce, byId, el, fill, hideToken, own, post, reasonOf, show } from "./dom.js";
import { nameBox, numberLines, readDraft, rulesBox, showPlace, textOf, writeDraft } from "./editor.js";
import { badge } from "./sides.js";
import { counted } from "./terms.js";

const PASTED = "";
const OWN = "/"; // starts the value of a kept game, and the name of no other
const SEAT_NAMES = { human: "a person", auto: "the agent", random: "random moves" };
const form = /** @type {HTMLFormElement} */ (byId("setup"));
const lobby = {
  /** @type {Contents["games"]} */ games: [],
  /** @type {Outline | null} */ outline: null,
  /** @type {string[]} */ own: [],
  /** @type {string | null} The kept rules that the editor holds a version of. */ edited: null,
  listed: "",
};

/** @param {string} name */
const field = (name) => String(new FormData(form).get(name) ?? "");
const bundled = () => lobby.games.find(({ name }) => name === field("game"));
const ownRules = () => ({ rules: rulesBox.value, name: nameBox.value, edited: lobby.edited });
const chosenGame = () => (bundled() ? { game: field("game") } : ownRules());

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
  const chance = `${outline?.chance} is chance. To set the secret, deal or roll yourself, seat a person there.`;
  fill(
    byId("seats"),
    seats ?? el("p.soft", {}, "Check the rules to see their roles."),
    outline?.chance && el("p.soft", {}, chance),
  );
  for (const name of ["start", "report"]) byId(name).hidden = outline === null;
}

/** Findings are of the text that was checked, so they go when that changes. */
function onChange() {
  byId("pasting").hidden = Boolean(bundled());
  byId("remove").hidden = !field("game").startsWith(OWN);
  fill(byId("findings"));
  drawSeats(bundled() ?? null);
  numberLines();
  writeDraft({ ...ownRules(), game: field("game") });
}

/** @param {string} rules @param {string} name @param {string | null} edited */
function edit(rules, name, edited) {
  [rulesBox.value, nameBox.value, lobby.edited] = [rules, name, edited];
  drawGames(edited === null ? PASTED : OWN + edited);
  onChange();
}

/** Keeps what was typed, before other rules take its place. */
async function keepTyped() {
  const { edited } = lobby;
  const kept =
    edited !== null && lobby.own.includes(edited) ? await (await post("rules", { name: edited })).json() : "";
  if (!rulesBox.value.trim() || rulesBox.value === kept) return;
  await post("check", { ...ownRules(), edited: null });
  await loadContents();
}

async function pickGame() {
  const value = field("game");
  const name = value.startsWith(OWN) ? value.slice(OWN.length) : null;
  if (bundled() || name === lobby.edited) onChange();
  else {
    await keepTyped();
    edit(name === null ? "" : await (await post("rules", { name })).json(), name ?? "", name);
  }
  if (name !== null) await checkRules();
}

/** @param {File | undefined} file */
async function openFile(file) {
  if (!file) return;
  const rules = await textOf(file);
  await keepTyped();
  edit(rules, file.name.replace(/\.\w+$/, ""), null);
  await checkRules();
}

async function removeRules() {
  if (!confirm(`Remove the rules of ${lobby.edited}? Its matches stay.`)) return;
  await post("remove", { name: lobby.edited });
  await loadContents();
  edit("", "", null);
}

/** @param {Checked["findings"][number]} finding */
function drawFinding({ line, column, severity, message, text }) {
  const onclick = () => showPlace(line, column);
  const place = el("button", { type: "button", onclick }, `line ${line}`);
  const kind = el(severity === "error" ? "strong.fault" : "strong", {}, ` ${severity}: `);
  return el("li", {}, place, kind, message, text && el("code.quoted", {}, text));
}

async function checkRules() {
  const { value } = rulesBox;
  fill(byId("findings"), el("p", {}, "Checking…"));
  try {
    /** @type {Checked} */
    const { game, findings, count, name } = await (await post("check", ownRules())).json();
    await loadContents();
    if (value !== rulesBox.value || bundled()) return fill(byId("findings"));
    if (name !== lobby.edited || name !== nameBox.value) edit(value, name, name);
    const verdict = `${game ? "The rules can be played" : "The rules cannot be played"}: ${counted(count, "finding")}.`;
    fill(
      byId("findings"),
      el("p", {}, verdict, el("span.soft", {}, ` They are kept as ${name}.`)),
      count > 0 && el("ul", {}, findings.map(drawFinding)),
    );
    drawSeats(game);
  } catch (error) {
    fill(byId("findings"));
    throw error;
  }
}

async function makeReport() {
  if (byId("report").ariaDisabled === "true") return;
  byId("report").ariaDisabled = "true";
  const waiting = "Playing the game to see what it is like. That takes about half a minute.";
  show("reported", el("p", {}, waiting), el("progress", { "aria-label": "the report" }));
  try {
    const { address, name } = await (await post("report", chosenGame())).json();
    const open = el("a.button", { href: address, target: "_blank" }, `Open the report on ${name}`);
    show("reported", el("div.row", {}, open, el("a.button", { href: address, download: `${name}.html` }, "Save it")));
  } catch (error) {
    byId("reported").hidden = true;
    throw error;
  } finally {
    byId("report").ariaDisabled = "false";
  }
}

/** @param {Seating} seating */
function drawLinks({ room, address, seats }) {
  const links = seats.map(([role, href]) => el("a.button", { href, target: "_blank" }, `Play as ${role}`));
  const advice = "Each person opens a page of their own.";
  show("links", el("p", {}, advice), el("div.row", {}, links, el("a.button", { href: address }, "Watch")));
  byId("links").scrollIntoView({ block: "nearest" });
  writeDraft({ room });
}

/** @param {string} room */
const showLinks = async (room) => drawLinks(await (await post("seats", { room })).json());

async function startMatch() {
  const roles = lobby.outline?.roles;
  if (!roles || byId("start").ariaDisabled === "true") return;
  const seats = Object.fromEntries(roles.map((role, place) => [role, field(`seat ${place}`)]));
  byId("start").ariaDisabled = "true";
  try {
    /** @type {Seating} */
    const room = await (await post("start", { ...chosenGame(), seats, strength: field("strength") })).json();
    if (room.seats.length === 0) return location.assign(room.address);
    drawLinks(room);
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
      : el(
          "a",
          { href: `room/${name}/#match=${place + 1}` },
          result ?? (running ? "Go to the match" : "Go on with the match"),
        ),
  );
  const act = (/** @type {string} */ address) => trying(() => post(address, { room: name }).then(loadContents));
  const remove = () => confirm(`Delete the record of ${title}?`) && act("delete");
  const stop = () => confirm(`Stop this match of ${title} for good?`) && act("stop");
  const isShared = Object.values(first?.players ?? {}).filter((spec) => spec === "human").length > 1;
  /** @param {string} label @param {() => unknown} onclick */
  const button = (label, onclick) => el("button", { onclick, "aria-label": `${label} ${title} of ${when}` }, label);
  const buttons = [
    isShared && button("Seat links", () => trying(() => showLinks(name).then(loadContents))),
    running ? button("Stop", stop) : button("Delete", remove),
  ];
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
    !isElsewhere && el("div.row", {}, buttons),
  );
}

async function loadContents() {
  /** @type {Contents} */
  const contents = await (await fetch("lobby")).json();
  const { rooms } = contents;
  lobby.own = contents.own;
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

/** @param {string} chosen */
function drawGames(chosen) {
  const offers = [
    ...lobby.games.map(({ name, description }) => [name, name, description.replace(/^[^:]*: /, "")]),
    ...lobby.own.map((name) => [OWN + name, name, "your game."]),
    [PASTED, "Your own rules", "paste a game in GDL or GDL-II, or drop a file."],
  ];
  const checked = offers.some(([value]) => value === chosen) ? chosen : PASTED;
  const hadFocus = byId("games").contains(document.activeElement);
  const cards = offers.map(([value, name, text]) =>
    choice("game", value, value === checked, el("strong", {}, name), el("span.soft", {}, text)),
  );
  fill(byId("games"), cards);
  if (hadFocus) /** @type {HTMLElement} */ (byId("games").querySelector(":checked")).focus();
}

async function openLobby() {
  const [{ games, strengths, rooms }, draft] = [await loadContents(), readDraft()];
  lobby.games = games;
  lobby.edited = lobby.own.find((name) => name === draft.edited) ?? null;
  [rulesBox.value, nameBox.value] = [draft.rules ?? "", draft.name ?? ""];
  drawGames(draft.game ?? games[0].name);
  fill(
    byId("strengths"),
    strengths.map((name, place) => choice("strength", name, place === 1, name)),
  );
  onChange();
  if (draft.room && rooms.some(({ name, running }) => name === draft.room && running)) await showLinks(draft.room);
}

byId("games").addEventListener("change", () => trying(pickGame));
byId("check").addEventListener("click", () => trying(checkRules));
byId("report").addEventListener("click", () => trying(makeReport));
byId("remove").addEventListener("click", () => trying(removeRules));
byId("file").addEventListener("change", (event) => {
  const input = /** @type {HTMLInputElement} */ (event.target);
  trying(() => openFile(input.files?.[0])).then(() => Object.assign(input, { value: "" }));
});
document.addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", (event) => {
  const file = event.dataTransfer?.files[0];
  if (file) event.preventDefault();
  trying(() => openFile(file));
});
rulesBox.addEventListener("input", onChange);
nameBox.addEventListener("input", () => writeDraft(ownRules()));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  trying(startMatch);
});
for (const kind of ["focus", "pageshow"]) window.addEventListener(kind, () => trying(loadContents));
hideToken();
trying(openLobby);
