// Where the cells and labels of a board lie on the screen.

import { bearing } from "./hints/words.js";

/** @typedef {[number, number, number, number]} Turn  A matrix, row by row. */
/** @typedef {{ x: number, y: number, width: number, height: number }} Box  By its middle, with y upwards. */

const ROW_OF_HEXAGONS = Math.sqrt(3) / 2;
const BLOCK_GAP = 0.14;
const EDGE = 0.34;
const LABEL = 0.55;
const RIM = 0.4;
/** @type {Turn[]} */
const TURNS = [1, -1].flatMap((right) =>
  [1, -1].flatMap((up) => [/** @type {Turn} */ ([right, 0, 0, up]), /** @type {Turn} */ ([0, right, up, 0])]),
);

/** @param {Turn} turn @param {Offset} offset @returns {Offset} */
export const turned = ([a, b, c, d], [x, y]) => [a * x + b * y, c * x + d * y];

/**
 * Turns a board so that a move or a relation which says "north" goes up. Flipped, it is seen from the other side.
 * @param {Board} board
 * @param {boolean} isFlipped
 * @returns {Turn}
 */
export function turnOf(board, isFlipped) {
  /** @param {Turn} turn */
  const agreement = (turn) =>
    board.directions.filter(
      ([word, offset]) => String(turned(turn, offset).map((step) => step + 0)) === String(bearing(word)),
    ).length;
  // Hexagons are drawn with a point upwards, so they are only mirrored.
  const turns = TURNS.filter(([across]) => across || !board.panels.some((panel) => panel.shear));
  const [a, b, c, d] = turns.reduce((best, turn) => (agreement(turn) > agreement(best) ? turn : best));
  return isFlipped ? [-a, -b, -c, -d] : [a, b, c, d];
}

/**
 * The boxes of a panel's cells and labels, in units of one cell.
 * @param {Panel} panel
 * @param {Cell[]} cells
 * @param {Turn} turn
 */
export function measure(panel, cells, turn) {
  /** @param {number} place @param {number} block */
  const spread = (place, block) => place + (block ? BLOCK_GAP * Math.floor(Math.max(place, 0) / block) : 0);
  /** @param {number} column @param {number} row @param {Offset} size @returns {Box} */
  const box = (column, row, size) => {
    const across = spread(column, panel.block[0]) + panel.shear * row;
    const [x, y] = turned(turn, [across, spread(row, panel.block[1]) * (panel.shear ? ROW_OF_HEXAGONS : 1)]);
    const [width, height] = turned(turn, size).map(Math.abs);
    return { x, y, width, height };
  };
  const hasEdges = cells.some((cell) => cell.kind === "edge");
  /** @param {Cell} cell @returns {Offset} */
  const sizeOf = ({ kind, x }) => {
    if (kind === "point") return [EDGE, EDGE];
    if (kind === "edge") return x % 1 ? [1 - EDGE, EDGE] : [EDGE, 1 - EDGE];
    return hasEdges ? [1 - EDGE, 1 - EDGE] : [1, panel.shear ? 1 / ROW_OF_HEXAGONS : 1];
  };
  const outside = -(hasEdges ? EDGE + LABEL : 1 + LABEL) / 2 - (panel.shear ? 0.15 : 0) - (panel.sides[0] ? RIM : 0);
  const labels = [
    ...panel.columns.map((text, x) => ({ text, box: box(x, outside, [0.9, LABEL]) })),
    ...panel.rows.map((text, y) => ({ text, box: box(outside, y, [LABEL, 0.8]) })),
  ].filter(({ text }) => text);
  const boxes = cells.map((cell) => box(cell.x, cell.y, sizeOf(cell)));
  const ends = (/** @type {string[]} */ line) => [-0.5 - RIM / 1.5, line.length - 0.5 + RIM / 1.5];
  const rims = panel.sides.flatMap((role, axis) =>
    ends(axis ? panel.rows : panel.columns).flatMap((end) =>
      (axis ? panel.columns : panel.rows).map((_, place) => ({
        role,
        box: axis ? box(place, end, [RIM, RIM]) : box(end, place, [RIM, RIM]),
      })),
    ),
  );
  const all = [...boxes, ...[...labels, ...rims].map((label) => label.box)];
  const left = Math.min(...all.map(({ x, width }) => x - width / 2));
  const top = Math.max(...all.map(({ y, height }) => y + height / 2));
  const width = Math.max(...all.map(({ x, width }) => x + width / 2)) - left;
  const height = top - Math.min(...all.map(({ y, height }) => y - height / 2));
  /** @param {Box} box */
  const styleOf = (box) => ({
    left: `${(100 * (box.x - box.width / 2 - left)) / width}%`,
    top: `${(100 * (top - box.y - box.height / 2)) / height}%`,
    width: `${(100 * box.width) / width}%`,
    height: `${(100 * box.height) / height}%`,
  });
  const lines = panel.lines.map(([x, y, toX, toY]) => {
    const [from, to] = [box(x, y, [0, 0]), box(toX, toY, [0, 0])];
    return { x1: from.x - left, y1: top - from.y, x2: to.x - left, y2: top - to.y };
  });
  return { boxes, labels, rims, lines, width, height, styleOf };
}

/**
 * The element whose middle lies nearest to that of another, in a direction on the screen.
 * @param {Element} from
 * @param {Element[]} others
 * @param {Offset} direction
 */
export function neighbour(from, others, [right, down]) {
  /** @param {Element} element */
  const middle = (element) => {
    const { left, top, width, height } = element.getBoundingClientRect();
    return [left + width / 2, top + height / 2];
  };
  const [fromX, fromY] = middle(from);
  const ahead = others.flatMap((element) => {
    const [x, y] = middle(element);
    const along = (x - fromX) * right + (y - fromY) * down;
    const aside = Math.abs((x - fromX) * down + (y - fromY) * right);
    return along > 1 ? [{ element, cost: along + 1.01 * aside }] : [];
  });
  return ahead.sort((a, b) => a.cost - b.cost)[0]?.element;
}
