// Drawing hints: the only part of the page that knows any game's words.

const NAMED_COLORS = {
  red: "#dc3f3a", blue: "#2f6fe4", green: "#2f9e57", pink: "#f08cc0", yellow: "#f2bf24", orange: "#ef8a24",
  purple: "#8a52d4", teal: "#199c9c", cyan: "#29b6d6", magenta: "#cf3bb0", black: "#23262d", white: "#fafafa",
};
const PALETTE = ["blue", "orange", "green", "purple", "red", "teal"].map((name) => NAMED_COLORS[name]);
const BLANKS = new Set(["b", "blank", "empty", "none"]);

const namedColor = (word) => own(NAMED_COLORS, word.toLowerCase());
const inkOn = (color) => ([NAMED_COLORS.white, NAMED_COLORS.yellow, NAMED_COLORS.pink].includes(color) ? "#1c2230" : "#fff");
const roleColor = (match, role) =>
  role === match.chance ? "#8b93a3" : (namedColor(role) ?? PALETTE[match.roles.indexOf(role) % PALETTE.length]);

function isCode(move, names) {
  const [name, ...pegs] = parts(move ?? "");
  return names.includes(name.toLowerCase()) && pegs.length === 4 && pegs.every((peg) => namedColor(peg) || /^\d$/.test(peg));
}
const isGuess = (move) => isCode(move, ["guess", "guesscolors"]);
const isSecret = (move) => isCode(move, ["set"]);

function peg(word) {
  const color = namedColor(word) ?? PALETTE[(Number(word) + 5) % PALETTE.length];
  const style = color ? { background: color, color: inkOn(color) } : {};
  return el("span.peg", { style, title: word, role: "img", "aria-label": word }, namedColor(word) ? "" : word);
}

function pins(percepts) {
  const seen = percepts.map(parts);
  const score = seen.find(([name]) => name.toLowerCase() === "score");
  const kinds = [1, 2, 3, 4].map((place) => {
    if (score) return place <= Number(score[1]) ? "placed" : place <= Number(score[1]) + Number(score[2]) ? "present" : "";
    return seen.some(([name, where]) => name.toLowerCase() === "set" && where === String(place)) ? "placed" : "";
  });
  const label = kinds.map((kind) => kind || "nothing").join(", ");
  return el("span.pins", { role: "img", "aria-label": label }, kinds.map((kind) => el(`span.pin.${kind}`)));
}

// The moves of a frame that a viewer knows: its own, and those that percepts of the form (does role move) tell.
function knownMoves(frame, viewer) {
  if (viewer === null) return Object.entries(frame.moves);
  const told = (own(frame.percepts, viewer) ?? []).map(parts).filter((seen) => seen.length === 3 && seen[0].toLowerCase() === "does");
  return [[viewer, own(frame.moves, viewer)], ...told.map((seen) => seen.slice(1))];
}

// Mastermind as pegs and feedback, or null for any other game.
function drawPegs(match, step, viewer, legal) {
  const isPegGame = [...match.frames.flatMap((frame) => Object.values(frame.moves)), ...legal.slice(0, 1)].some((move) => isGuess(move) || isSecret(move));
  if (!isPegGame || match.roles.length !== 2 || !match.chance) return null;
  const frames = match.frames.slice(0, step + 1);
  const secret = frames.flatMap((frame) => knownMoves(frame, viewer)).find(([, move]) => isSecret(move));
  const rows = [];
  for (const frame of frames) {
    const [role, guess] = knownMoves(frame, viewer).find(([, move]) => isGuess(move)) ?? [];
    if (!guess) continue;
    const percepts = viewer === null || viewer === role ? own(frame.percepts, role) : undefined;
    const kind = frame === frames.at(-1) ? "latest" : "";
    rows.push(el(`div.peg-row.${kind}`, {}, el("span.soft", {}, rows.length + 1), parts(guess).slice(1).map(peg), percepts && pins(percepts)));
  }
  const hidden = (secret ? parts(secret[1]).slice(1) : ["?", "?", "?", "?"]).map(peg);
  const isScored = frames.some((frame) => Object.values(frame.percepts).flat().some((seen) => /^\(score /i.test(seen)));
  const legend = isScored ? "A black pin: a digit in its place. A white pin: present elsewhere." : "A black pin: that place is right.";
  return [
    el("div.pegs", {}, el("div.peg-row.secret", {}, el("span.soft", {}, "secret"), hidden), rows),
    rows.length > 0 && el("p.soft.legend", {}, legend),
  ];
}

function drawPiece(match, text) {
  if (!text || BLANKS.has(text.toLowerCase())) return null;
  const words = text.split(/[ ,]+/);
  const owner = words.find((word) => namedColor(word) || match.roles.includes(word));
  const role = match.roles.find((name) => text.length === 1 && name.toLowerCase().startsWith(text.toLowerCase()));
  if (role) return el("span.piece", { style: { color: roleColor(match, role) } }, text.toUpperCase());
  const label = words.filter((word) => word !== owner).join(" ");
  const kind = label.length > 2 ? "wordy" : "";
  if (!owner) return el(`span.piece.${kind}`, {}, text);
  const color = namedColor(owner) ?? roleColor(match, owner);
  return el(`span.piece.disc.${kind}`, { style: { background: color, color: inkOn(color) } }, label);
}
