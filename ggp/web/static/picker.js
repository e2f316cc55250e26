// Lets a person pick a move: by cells of the board, by its button, or an argument at a time.

import { el } from "./dom.js";
import { pegPreview } from "./hints/pegs.js";
import { byNumber, parts, plain } from "./terms.js";

const MAX_BUTTONS = 24;

/**
 * The second half of a double click may arrive when the next move is already being asked for.
 * @param {MouseEvent} event
 */
const isRepeat = (event) => event.detail > 1;

/** @param {string[]} words */
const kindOf = (words) => `${words[0]} ${words.length}`;

export class Picker {
  /**
   * @param {Question} question
   * @param {string[]} made  The person's earlier moves.
   * @param {(move: string) => void} send
   * @param {() => void} redraw
   */
  constructor(question, made, send, redraw) {
    this.number = question.number;
    this.legal = question.legal;
    this.deadline = question.seconds === null ? null : Date.now() + 1000 * question.seconds;
    this.options = question.legal.map((move, place) => ({ move, clicks: question.clicks[place] }));
    this.send = send;
    this.redraw = redraw;
    /** @type {number[]} The cells clicked so far. */
    this.picked = [];
    /** @type {Map<string, string[]>} For each kind of move, the arguments selected; at first, those last played. */
    this.chosen = new Map(made.map(parts).map((words) => [kindOf(words), words.slice(1)]));
    /** @type {Thought | "asked" | null} */
    this.hint = null;
    this.isSent = false;
    this.isListOpen = false;
  }

  /** The moves that begin with these clicks. */
  through(cells = this.picked) {
    return this.options.filter(({ clicks }) => cells.every((cell, place) => clicks[place]?.includes(cell)));
  }

  /** The cells that can be clicked now, and for each whether the move under way goes on there. */
  targets() {
    /** @type {Map<number, boolean>} */
    const cells = new Map();
    if (this.isSent) return cells;
    for (const { clicks } of this.options) for (const cell of clicks[0] ?? []) cells.set(cell, false);
    for (const { clicks } of this.through()) {
      for (const [place, cell] of (clicks[this.picked.length] ?? []).entries()) cells.set(cell, place === 0);
    }
    return cells;
  }

  /** @param {(cell: number) => boolean} isOccupied */
  startsOnPieces(isOccupied) {
    return this.options.some(({ clicks }) => clicks.length > 1 && isOccupied(clicks[0][0]));
  }

  hintedCells() {
    const { hint } = this;
    const option = this.options.find(({ move }) => typeof hint === "object" && move === hint?.move);
    return option?.clicks.map(([cell]) => cell) ?? [];
  }

  /** @param {number} cell @param {MouseEvent} event */
  click(cell, event) {
    if (isRepeat(event) || this.isSent) return;
    const goesOn = this.through([...this.picked, cell]).length > 0;
    const isNew = !this.picked.includes(cell) && this.through([cell]).length > 0;
    const cells = goesOn ? [...this.picked, cell] : isNew ? [cell] : [];
    const [first, ...others] = this.through(cells);
    if (cells.length > 0 && others.length === 0 && first.clicks.length === cells.length) this.send(first.move);
    else this.pick(cells);
  }

  /** @param {number[]} cells */
  pick(cells) {
    this.picked = cells;
    this.redraw();
  }

  /** @param {string} move @param {string} id @param {Content} label */
  button(move, id, label, kind = "move") {
    const onclick = (/** @type {MouseEvent} */ event) => isRepeat(event) || this.isSent || this.send(move);
    return el(`button.${kind}`, { id, onclick, "aria-disabled": this.isSent }, label);
  }

  /**
   * One menu for each argument, offering only what the earlier ones leave legal.
   * @param {string} kind
   * @param {string[]} moves
   */
  composer(kind, moves) {
    const chosen = this.chosen.get(kind) ?? [];
    this.chosen.set(kind, chosen);
    let left = moves.map((move) => ({ move, words: parts(move) }));
    const [name, ...places] = left[0].words;
    const menus = places.map((_, place) => {
      const values = [...new Set(left.map(({ words }) => words[place + 1]))];
      if (!values.includes(chosen[place])) chosen[place] = values[0];
      left = left.filter(({ words }) => words[place + 1] === chosen[place]);
      const onchange = (/** @type {Event} */ event) => {
        chosen[place] = /** @type {HTMLSelectElement} */ (event.target).value;
        this.redraw();
      };
      const items = values.map((value) =>
        el("option", { value, selected: value === chosen[place] ? "" : undefined }, value),
      );
      const label = `${name}, argument ${place + 1}`;
      return el("select", { id: `argument ${kind} ${place}`, "aria-label": label, onchange }, items);
    });
    const [{ move }] = left;
    const play = this.button(move, `play ${kind}`, "Play", "primary");
    return [pegPreview(move), el("div.row", {}, el("code", {}, name), menus, play)];
  }

  /** @param {string[]} moves */
  controls(moves) {
    /** @type {Map<string, string[]>} */
    const kinds = new Map();
    for (const move of [...moves].sort(byNumber)) {
      const kind = kindOf(parts(move));
      kinds.get(kind)?.push(move) ?? kinds.set(kind, [move]);
    }
    const isMany = (/** @type {string[]} */ own) => own.length > MAX_BUTTONS && own[0].startsWith("(");
    const few = [...kinds.values()].filter((own) => !isMany(own)).flat();
    return [
      [...kinds].filter(([, own]) => isMany(own)).map(([kind, own]) => this.composer(kind, own)),
      few.length > 0 &&
        el(
          "div.row",
          {},
          few.map((move) => this.button(move, `move ${move}`, plain(move))),
        ),
    ];
  }

  /** Moves that can be made on the board are folded away, until clicks leave a choice between some. */
  draw(hasBoard = true) {
    const fitting = this.through();
    const isClickable = (/** @type {{ clicks: number[][] }} */ { clicks }) =>
      hasBoard && clicks.length > this.picked.length;
    const [clickable, others] = [true, false].map((wanted) =>
      fitting.filter((option) => isClickable(option) === wanted).map(({ move }) => move),
    );
    const ontoggle = (/** @type {ToggleEvent} */ event) => {
      this.isListOpen = event.newState === "open";
    };
    const summary = el("summary", { id: "move list" }, "Click the board, or pick from a list");
    return [
      this.controls(others),
      clickable.length > 0 &&
        el("details", { ontoggle, open: this.isListOpen ? "" : undefined }, summary, this.controls(clickable)),
    ];
  }
}
