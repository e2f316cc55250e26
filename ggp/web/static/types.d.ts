// What the server sends. The scripts are checked against it; the browser never sees this file.

type Offset = [number, number];
type ByRole<Value> = Record<string, Value>;
type Content = Node | string | number | false | null | undefined | Content[];

interface Panel {
  title: string;
  columns: string[];
  rows: string[];
  shear: number;
  block: Offset;
  lines: [number, number, number, number][];
  /** The role that joins left to right, and the one that joins bottom to top. */
  sides: string[];
}

interface Cell {
  panel: number;
  x: number;
  y: number;
  name: string;
  kind: "square" | "edge" | "point" | "spot" | "pit";
  used: boolean;
}

interface Board {
  panels: Panel[];
  cells: Cell[];
  directions: [string, Offset][];
}

interface Mark {
  fact: string;
  cell: number;
  words: string[];
  note: boolean;
  filler: boolean;
  owner: string | null;
  side: Offset | null;
}

interface Valued {
  move: string;
  value: number | null;
  guarantee: string | null;
  error_bound: number | null;
}

interface Thought extends Valued {
  top: Valued[];
  method: string | null;
  playouts: number | null;
  possibilities: number | null;
}

interface Fault {
  step: number;
  role: string;
  kind: string;
  detail: string;
  substitute: string;
}

interface Known {
  facts: string[];
  either: string[][];
  unsure: number[];
  states: number | null;
}

/** A state, and the step that led to it. */
interface Frame {
  moves: ByRole<string>;
  percepts: ByRole<string[]>;
  thoughts: ByRole<Thought>;
  faults: Fault[];
  facts: string[] | null;
  choosers: string[];
  paths: ByRole<number[]>;
  known: ByRole<Known>;
}

interface Finding {
  step: number;
  /** The expected goal before the move. */
  value: number | null;
  loss: number | null;
  error: number | null;
  /** `cells` are those of the move made, and those of the better one. */
  blame: { better: string; fatal: boolean; cells: number[][] } | null;
}

interface Review {
  choices: number;
  found: Finding[];
  error: string | null;
}

interface Match {
  game: string;
  about: string;
  roles: string[];
  chance: string | null;
  players: ByRole<string>;
  hidden: boolean;
  private: string[] | null;
  board: Board | null;
  no_board: string | null;
  /** Only in an exported page. */
  rules?: string;
  marks: Mark[];
  first: number;
  frames: Frame[];
  end: { goals: ByRole<number> | null; reason: string | null; verdict: string | null } | null;
  reviews: ByRole<Review>;
}

interface Question {
  number: number;
  legal: string[];
  clicks: number[][][];
  seconds: number | null;
}

interface News {
  version: string;
  edition: string;
  count: number;
  number: number;
  you: string | null;
  results: Match["end"][];
  /** The seat has a move to make, perhaps in a later match. */
  awaited: boolean;
  can: { next: boolean; stop: boolean; leave: boolean };
  match: Match | null;
  question: Question | null;
}

/** One step of a match as someone looks at it. `viewer` is a role, or null for the whole state. */
interface Scene {
  match: Match;
  marks: Map<string, Mark>;
  step: number;
  viewer: string | null;
  you: string | null;
}

interface Outline {
  roles: string[];
  chance: string | null;
}

interface Contents {
  games: (Outline & { name: string; description: string })[];
  own: string[];
  strengths: string[];
  rooms: {
    name: string;
    running: boolean;
    /** By this lobby or by another. */
    in_use: boolean;
    matches: { game: string; time: string; players: ByRole<string>; result: string | null }[];
  }[];
}

interface Seating {
  room: string;
  address: string;
  seats: [string, string][];
}

interface Checked {
  name: string;
  game: Outline | null;
  findings: { line: number; column: number; severity: string; message: string; text: string }[];
  count: number;
}
