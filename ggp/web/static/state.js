// Draws a state: a board where the facts form a grid, and a list for the rest.

const fact = (text, kind = "") => el(`code.fact.${kind}`, {}, text);
const entry = (term, ...details) => [el("dt", {}, term), el("dd", {}, details)];
// A percept that only echoes the role's own move is no news.
const news = (frame, role) => (own(frame.percepts, role) ?? []).filter((seen) => !seen.endsWith(`${role} ${own(frame.moves, role)})`));

function drawBoard(match, cells, before, picker) {
  const { columns, rows } = match.grid;
  const index = (list) => new Map(list.map(([x, y, text]) => [`${x} ${y}`, text]));
  const [now, earlier] = [index(cells), index(before ?? cells)];
  const square = (x, y) => {
    const text = now.get(`${x} ${y}`);
    const label = `${columns[x]} ${rows[y]}${text ? `: ${text}` : ""}`;
    const action = picker?.actionAt(columns[x], rows[y]);
    const kinds = [text !== earlier.get(`${x} ${y}`) && "changed", picker?.isPicked(columns[x], rows[y]) && "picked"];
    const attributes = { title: label, "aria-label": label, ...(action ? { onclick: action } : { role: "img" }) };
    return el([action ? "button" : "div", "square", ...kinds.filter(Boolean)].join("."), attributes, drawPiece(match, text));
  };
  const style = {
    "grid-template-columns": `22px repeat(${columns.length}, minmax(0, 1fr))`,
    "max-width": `calc(22px + ${columns.length} * min(110px, clamp(280px, 100vh - 220px, 470px) / ${rows.length}))`,
  };
  return el(
    "div.board",
    { style },
    rows.map((row, y) => [el("span.axis", {}, row), columns.map((_, x) => square(x, y))]).reverse(),
    el("span"),
    columns.map((column) => el("span.axis", {}, column)),
  );
}

function drawFacts(facts, before = facts) {
  const [now, earlier] = [new Set(facts), new Set(before)];
  const families = new Map();
  for (const text of [...new Set([...facts, ...before])].sort((a, b) => a.localeCompare(b, "en", { numeric: true }))) {
    const [name, ...rest] = parts(text);
    if (!families.has(name)) families.set(name, []);
    families.get(name).push(fact(rest.join(" ") || "true", !now.has(text) ? "gone" : earlier.has(text) ? "" : "new"));
  }
  return el("dl.list", {}, [...families].map(([name, items]) => entry(name, items)));
}

// Squares that a role's percepts have named so far, with the percept's name on each.
function perceivedCells(match, step, viewer) {
  const seen = match.frames.slice(0, step + 1).flatMap((frame) => own(frame.percepts, viewer) ?? []).map(parts);
  const cells = seen.filter((words) => words.length === 3).map(([name, x, y]) => [match.grid.columns.indexOf(x), match.grid.rows.indexOf(y), name]);
  return cells.filter(([x, y]) => x >= 0 && y >= 0);
}

function drawHistory(match, step, viewer) {
  if (step === 0) return el("p.soft", {}, "Nothing has been seen yet.");
  const told = (frame, kind) => [
    el("code", {}, own(frame.moves, viewer) ?? "?"),
    news(frame, viewer).length > 0 && el("span.soft", {}, "sees"),
    news(frame, viewer).map((seen) => fact(seen, kind)),
  ];
  return el("dl.list", {}, match.frames.slice(1, step + 1).map((frame, place) => entry(`step ${place + 1}`, told(frame, place + 1 === step ? "new" : ""))));
}

// `viewer` is a role, or null for the whole state.
function drawState(match, step, viewer, picker) {
  const [frame, before] = [match.frames[step], match.frames[step - 1]];
  if (viewer === null && !frame.facts) return el("p.soft", {}, "The state is hidden until the match ends.");
  const pegs = drawPegs(match, step, viewer, picker?.legal ?? []);
  if (pegs) return pegs;
  if (viewer === null) return [match.grid && drawBoard(match, frame.cells, before?.cells, picker), drawFacts(frame.facts, before?.facts)];
  const cells = match.grid ? perceivedCells(match, step, viewer) : [];
  const board = match.grid && (cells.length > 0 || picker) && drawBoard(match, cells, perceivedCells(match, step - 1, viewer), picker);
  return [board, drawHistory(match, step, viewer)];
}
