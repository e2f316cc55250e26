// What the agents thought: their top moves, and plots over the match.

function drawThought(role, thought, played) {
  const notes = [
    thought.method,
    thought.guarantee === "bounded" ? `within ${Number(thought.error_bound).toPrecision(2)} goal points` : thought.guarantee,
    thought.playouts > 0 && `${thought.playouts.toLocaleString("en")} playouts`,
    thought.possibilities > 0 && `${thought.possibilities.toLocaleString("en")} possible ${thought.possibilities === 1 ? "state" : "states"}`,
  ];
  const options = thought.top?.length ? thought.top : [{ move: played, value: thought.value }];
  const bar = ({ move, value }) =>
    el(`div.option.${move === played ? "played" : ""}`, { style: { "--share": `${value ?? 0}%` } }, el("code", {}, move), value?.toFixed(1));
  return [el("h2", {}, `Top moves of ${role}, by expected goal`), options.map(bar), el("p.soft.legend", {}, notes.filter(Boolean).join(" · "))];
}

// A thought belongs to the state before its step. `ticks` pair a height from 0 to 1 with its label.
function drawPlot(match, roles, step, goTo, { title, field, height, ticks, final }) {
  const lines = roles.map((role) => {
    const points = match.frames.map((frame, place) => [place - 1, own(frame.thoughts, role)?.[field]]).filter(([, value]) => typeof value === "number");
    const last = points.length > 0 ? final?.(role) : undefined;
    return [role, last === undefined ? points : [...points, [match.frames.length - 1, last]]];
  });
  if (lines.every(([, points]) => points.length === 0)) return null;
  const [left, width, steps] = [42, 300, Math.max(1, match.frames.length - 1)];
  const x = (place) => left + (width * place) / steps;
  const y = (share) => 90 - 82 * share;
  const onclick = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    goTo(Math.round(((((event.clientX - box.left) / box.width) * 350 - left) / width) * steps));
  };
  const curve = ([role, points]) => {
    const color = namedColor(role) === NAMED_COLORS.white ? "#a9b0bd" : roleColor(match, role);
    const places = points.map(([place, value]) => [x(place), y(height(value))]);
    return [el("polyline", { points: places.join(" "), stroke: color }), steps <= 45 && places.map(([cx, cy]) => el("circle", { cx, cy, r: 2.5, fill: color }))];
  };
  const plot = el(
    "svg",
    { viewBox: "0 0 350 108", role: "img", "aria-label": title, onclick },
    ticks.map(([share, label]) => [
      el("line", { x1: left, x2: left + width, y1: y(share), y2: y(share) }),
      el("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, label),
    ]),
    el("text", { x: left, y: 105 }, "step 0"),
    el("text", { x: left + width, y: 105, "text-anchor": "end" }, steps),
    el("line.now", { x1: x(step), x2: x(step), y1: y(1), y2: y(0) }),
    lines.map(curve),
  );
  return el("div", {}, el("h2", {}, title), plot);
}

function drawCharts(match, roles, step, goTo) {
  const counts = match.frames.flatMap((frame) => roles.map((role) => own(frame.thoughts, role)?.possibilities ?? 1));
  const most = counts.reduce((a, b) => Math.max(a, b), 2);
  const short = (count) => count.toLocaleString("en", { notation: "compact" });
  const value = {
    title: "Expected goal", field: "value", height: (goal) => Math.min(goal, 100) / 100,
    ticks: [[0, "0"], [0.5, "50"], [1, "100"]], final: (role) => own(match.end?.goals, role),
  };
  const possibilities = {
    title: "Remaining possibilities (log scale)", field: "possibilities",
    height: (count) => Math.log(Math.max(count, 1)) / Math.log(most), ticks: [[0, "1"], [1, short(most)]],
  };
  return [value, possibilities].map((kind) => drawPlot(match, roles, step, goTo, kind)).filter(Boolean);
}
