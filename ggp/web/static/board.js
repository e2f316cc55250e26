// Draws a board. Each cell shows just the facts that the server has put on it.

import { el, own } from "./dom.js";
import { measure, neighbour, turned, turnOf } from "./geometry.js";
import { figure, isBlank, namedPaint, paintIn } from "./hints/words.js";
import { lessonsOf } from "./review.js";
import { paintOf, plainPaint, token } from "./sides.js";
import { byNumber, factsAt, parts, rolesInView } from "./terms.js";

const TILE = { fill: "#fffaf0", ink: "#15171c" };
/** @type {Record<string, Offset>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** What stays the same from one drawing to the next. `isByKeys` is whether the arrow keys move between cells. */
export const boardView = { isFlipped: false, cursor: -1, isByKeys: true };

/** @param {Mark} mark */
const wordsOf = (mark) => (mark.words.length > 0 ? mark.words : [parts(mark.fact)[0]]);

/** @param {Mark} mark */
const describe = (mark) => (mark.note || mark.side ? [parts(mark.fact)[0], ...mark.words] : wordsOf(mark)).join(" ");

/**
 * Whether it stands for an empty cell, or counts no pieces of a role.
 * @param {Mark} mark
 */
const isNothing = (mark) =>
  mark.owner === null
    ? isBlank(wordsOf(mark))
    : String(mark.words.filter((word) => word !== mark.owner)) === "0" && mark.words.length > 1;

/** @param {Match} match @param {Mark} mark */
function piece(match, mark) {
  const named = mark.words.map(paintIn).find(Boolean);
  // The owner shows in the piece's looks, but a name of one letter is worth its room.
  const words = mark.words.filter((word) => (word !== mark.owner || word.length === 1) && !namedPaint(word));
  const text = words.join(" ");
  const paint = named ?? (mark.owner !== null ? paintOf(match, mark.owner) : /\d/.test(text) ? TILE : plainPaint(text));
  const label = words.map((word) => figure(word, paint)).find(Boolean);
  return token(match, mark.owner, paint, label ?? (text.length === 1 ? text.toUpperCase() : text));
}

/**
 * The first piece fills the cell. Others, and notes, are written small along its foot.
 * @param {Match} match
 * @param {Cell} cell
 * @param {Mark[]} marks
 * @param {import("./geometry.js").Turn} turn
 */
function contents(match, cell, marks, turn) {
  if (cell.kind === "edge") {
    return marks.slice(0, 1).map(({ owner }) => {
      return el("span.stroke", { style: owner === null ? {} : { background: paintOf(match, owner).fill } });
    });
  }
  const standing = marks.filter((mark) => !mark.side);
  const pieces = standing.filter((mark) => !mark.note);
  const [first] = pieces.sort((a, b) => Number(!a.owner) - Number(!b.owner) || byNumber(b.fact, a.fact));
  const others = standing.filter((mark) => mark !== first);
  const walls = marks.flatMap(({ side }) => (side ? [turned(turn, side)] : []));
  return [
    first && piece(match, first),
    others.length > 0 && el("span.note", {}, others.map(describe).join(", ")),
    walls.map(([x, y]) => el(`span.wall.${x ? (x > 0 ? "right" : "left") : y > 0 ? "top" : "bottom"}`)),
  ];
}

/**
 * Cells and small boards that have no labels along the sides carry their name, since moves may name them.
 * @param {Panel} panel
 * @param {Cell} cell
 */
function blockName({ block: [width, height], columns }, { x, y, name, kind }) {
  if (kind === "spot" || kind === "pit") return el("span.place", { "data-name": name });
  const isCorner = width > 0 && !columns[0] && x % width === 0 && y % height === height - 1;
  return isCorner && el("span.corner", {}, name.split(" ")[0]);
}

/**
 * The marks on each cell.
 * @param {Scene} scene
 * @param {string[]} facts
 */
function byCell({ marks }, facts) {
  /** @type {Map<number, Mark[]>} */
  const cells = new Map();
  for (const mark of facts.map((fact) => marks.get(fact))) {
    if (mark) cells.set(mark.cell, [...(cells.get(mark.cell) ?? []), mark]);
  }
  return cells;
}

/**
 * A cell's marks, less those that only say that it is empty.
 * @param {Map<number, Mark[]>} cells
 * @param {number} number
 */
const visible = (cells, number) => (cells.get(number) ?? []).filter((mark) => !(mark.filler && isNothing(mark)));

/** @param {KeyboardEvent} event */
function moveCursor(event) {
  const direction = own(ARROWS, event.key);
  if (!direction || !boardView.isByKeys || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  event.stopPropagation();
  const from = /** @type {HTMLElement} */ (event.target);
  const cells = [.../** @type {Element} */ (event.currentTarget).querySelectorAll("button")];
  const to = /** @type {HTMLElement | undefined} */ (neighbour(from, cells, direction));
  if (!to) return;
  [from.tabIndex, to.tabIndex, boardView.cursor] = [-1, 0, Number(to.dataset.cell)];
  to.focus();
}

/**
 * Cells are buttons for as long as the person has a seat, so that the focus outlasts a move.
 * @param {Scene} scene
 * @param {Board} board
 * @param {import("./picker.js").Picker | null} picker
 */
export function drawBoard(scene, board, picker) {
  const { match, step, viewer, you } = scene;
  const frame = match.frames[step];
  const now = byCell(scene, factsAt(scene) ?? []);
  const before = byCell(scene, factsAt(scene, Math.max(0, step - 1)) ?? []);
  const named = rolesInView(scene).flatMap((role) => own(frame.paths, role) ?? []);
  const unsure = new Set(viewer === null ? [] : own(frame.known, viewer)?.unsure);
  const targets = picker?.targets() ?? new Map();
  const [played, better] = [0, 1].map((place) => lessonsOf(scene).flatMap(({ cells }) => cells[place]));
  const [hinted, picked] = [picker?.hintedCells() ?? better, picker?.picked ?? []];
  const isPlaying = you !== null && !match.end;
  const cursor = boardView.cursor >= 0 ? boardView.cursor : ([...targets.keys()][0] ?? -1);
  const turn = turnOf(board, boardView.isFlipped);
  // Dots on nearly every free cell would say nothing.
  const marksTargets =
    picked.length > 0 ||
    (!picker?.startsOnPieces((cell) => visible(now, cell).length > 0) && 3 * targets.size < board.cells.length);
  let needsTabStop = !board.cells[cursor];

  /** @param {number} number @param {import("./geometry.js").Box} box @param {Record<string, string>} style */
  const drawCell = (number, box, style) => {
    const [cell, marks] = [board.cells[number], visible(now, number)];
    const text = marks.map(describe).join(", ");
    const hasChanged = text !== visible(before, number).map(describe).join(", ");
    const states = {
      last: played.length === 0 && (named.length > 0 ? named.includes(number) : hasChanged),
      played: played.includes(number),
      picked: picked.includes(number),
      target: marksTargets && targets.get(number) === true,
      hinted: hinted.includes(number),
      unsure: unsure.has(number) && marks.every(({ note }) => note),
    };
    const isUsed = cell.used || marks.length > 0 || targets.has(number);
    const shape = { wide: box.width > box.height, tall: box.width < box.height };
    const looks = { ...states, ...shape, dark: (cell.x + cell.y) % 2 === 0, unused: !isUsed };
    const classes = Object.entries(looks).flatMap(([name, holds]) => (holds ? [name] : []));
    const label = `${cell.name}${text ? `: ${text}` : ""}`;
    const remarks = [
      states.last && "last move",
      states.played && "the move made",
      states.hinted && "the agent's move",
      states.target && "you can move here",
      states.unsure && "not known",
    ];
    const attributes = {
      id: `cell-${number}`,
      style,
      title: [label, ...remarks].filter(Boolean).join(" · "),
      "aria-label": label,
      "data-cell": number,
      "data-facts": JSON.stringify((now.get(number) ?? []).map((mark) => mark.fact)),
    };
    const inside = [contents(match, cell, marks, turn), blockName(board.panels[cell.panel], cell)];
    if (!isPlaying || !isUsed || cell.kind === "point") {
      return el(["div", "cell", cell.kind, ...classes].join("."), { ...attributes, role: "img" }, inside);
    }
    const tabindex = number === cursor || needsTabStop ? 0 : -1;
    needsTabStop = false;
    const onclick = (/** @type {MouseEvent} */ event) => {
      boardView.cursor = number;
      picker?.click(number, event);
    };
    const control = { tabindex, onclick, "aria-disabled": !targets.has(number) && !states.picked };
    const pressed = states.picked ? { "aria-pressed": true } : {};
    return el(["button", "cell", cell.kind, ...classes].join("."), { ...attributes, ...control, ...pressed }, inside);
  };

  const panels = board.panels.map((panel, place) => {
    const numbers = board.cells.flatMap((cell, number) => (cell.panel === place ? [number] : []));
    const cells = numbers.map((number) => board.cells[number]);
    const { boxes, labels, rims, lines, width, height, styleOf } = measure(panel, cells, turn);
    const kind = panel.shear ? "hexagons" : cells.some((cell) => cell.kind === "edge") ? "edges" : "squares";
    return el(
      "figure",
      { style: { "--columns": width, "--rows": height } },
      panel.title && el("figcaption", {}, panel.title.replace(/^\d+$/, "board $&")),
      el(
        `div.panel.${kind}`,
        {},
        lines.length > 0 &&
          el(
            "svg.joins",
            { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" },
            lines.map((line) => el("line", line)),
          ),
        rims.map(({ role, box }) =>
          el("span.rim", { style: styleOf(box), title: `a side of ${role}` }, token(match, role, paintOf(match, role))),
        ),
        labels.map(({ text, box }) => el("span.axis", { style: styleOf(box), "aria-hidden": "true" }, text)),
        numbers.map((number, index) => drawCell(number, boxes[index], styleOf(boxes[index]))),
      ),
    );
  });
  const group = { role: "group", "aria-label": "Board", onkeydown: moveCursor };
  return el(`div.board.${panels.length > 1 ? "several" : ""}`, group, panels);
}
