// Lets a person pick a move: by its button, by squares on the board, or an argument at a time.

const MAX_BUTTONS = 24;

class Picker {
  constructor(question, send, redraw) {
    this.number = question.number;
    this.legal = question.legal;
    this.deadline = question.seconds === null ? null : Date.now() + 1000 * question.seconds;
    this.send = send;
    this.redraw = redraw;
    this.squares = []; // the coordinates clicked so far
    this.chosen = new Map(); // for each kind of move, the arguments selected
    this.words = new Map(this.legal.map((move) => [move, move.split(/[() ]+/).filter(Boolean).slice(1)]));
  }

  through(squares) {
    // Coordinates come first, or after one other argument such as a piece's name.
    const hasRun = (words) => [0, words.length % 2].some((start) => squares.every((word, place) => words[start + place] === word));
    return this.legal.filter((move) => squares.length === 0 || hasRun(this.words.get(move)));
  }

  isPicked(column, row) {
    return this.squares.some((word, place) => place % 2 === 0 && word === column && this.squares[place + 1] === row);
  }

  actionAt(column, row) {
    for (const squares of [[...this.squares, column, row], [column, row]]) {
      const moves = this.through(squares);
      if (moves.length === 0) continue;
      const isWhole = moves.length === 1 && this.words.get(moves[0]).length < squares.length + 2;
      return () => (isWhole ? this.send(moves[0]) : this.narrow(squares));
    }
    const drops = this.legal.filter((move) => this.words.get(move).join(" ") === column);
    return drops.length === 1 ? () => this.send(drops[0]) : null;
  }

  narrow(squares) {
    this.squares = squares;
    this.redraw();
  }

  // One menu for each argument, offering only what the earlier ones leave legal.
  composer(kind, moves) {
    const chosen = this.chosen.get(kind) ?? [];
    this.chosen.set(kind, chosen);
    let left = moves.map((move) => [move, parts(move)]);
    const [name, ...places] = left[0][1];
    const menus = places.map((_, place) => {
      const options = [...new Set(left.map(([, words]) => words[place + 1]))];
      if (!options.includes(chosen[place])) chosen[place] = options[0];
      left = left.filter(([, words]) => words[place + 1] === chosen[place]);
      const onchange = (event) => {
        chosen[place] = event.target.value;
        this.redraw();
      };
      const items = options.map((value) => el("option", { value, ...(value === chosen[place] && { selected: "" }) }, value));
      return el("select", { id: `argument ${kind} ${place}`, "aria-label": `${name}, argument ${place + 1}`, onchange }, items);
    });
    const [move] = left[0];
    const preview = (isGuess(move) || isSecret(move)) && el("div.row", {}, chosen.map(peg));
    return [preview, el("div.row", {}, el("code", {}, name), menus, el("button.primary", { onclick: () => this.send(move) }, "Play"))];
  }

  draw(role) {
    const kinds = new Map();
    for (const move of this.through(this.squares)) {
      const kind = `${parts(move)[0]} ${parts(move).length}`;
      if (!kinds.has(kind)) kinds.set(kind, []);
      kinds.get(kind).push(move);
    }
    const button = (move) => el("button.move", { onclick: () => this.send(move) }, el("code", {}, move));
    const few = [...kinds.values()].filter((moves) => moves.length <= MAX_BUTTONS).flat();
    return [
      el("h2", {}, `Your move as ${role}`, el("span", { id: "clock" })),
      [...kinds].filter(([, moves]) => moves.length > MAX_BUTTONS).map(([kind, moves]) => this.composer(kind, moves)),
      few.length > 0 && el("div.row", {}, few.map(button)),
      this.squares.length > 0 && el("button", { onclick: () => this.narrow([]) }, "Show all moves"),
    ];
  }
}
