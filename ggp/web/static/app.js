// Holds what is shown, draws the page from it, and talks to the server if there is one.

const exported = JSON.parse(byId("data").textContent);
const shown = {
  match: null, number: 0, count: 0, you: null, picker: null, note: "",
  step: 0, isFollowing: exported === null,
  viewer: undefined, // a role, or null for the whole state; undefined until the person picks one
  wanted: "", // the match picked from the menu; empty for the latest
};
let polling = null;

function viewers(match) {
  if (match.private) return match.private.length > 0 ? match.private : [null];
  if (!match.frames.every((frame) => frame.facts)) return Object.keys(match.players);
  return match.hidden ? [null, ...match.roles.filter((role) => role !== match.chance || role === shown.you)] : [null];
}

function goTo(step) {
  const last = (shown.match?.frames.length ?? 1) - 1;
  shown.step = Math.max(0, Math.min(step, last));
  shown.isFollowing = shown.step === last;
  draw();
}

function drawHeader(match) {
  document.title = `${match.game} · ggp-agent`;
  fill(byId("title"), match.game);
  const status = match.end ? match.end.reason : exported ? "the record stops before the end" : "live";
  fill(byId("status"), shown.note || String(status));
  const chip = (role) => {
    const goal = role === match.chance ? undefined : own(match.end?.goals, role);
    const spec = role === shown.you ? "you" : own(match.players, role);
    const who = spec === "auto" ? "agent" : role === match.chance && spec === "random" ? "chance" : spec;
    const dot = el("span.dot", { style: { background: roleColor(match, role) } });
    return el("span.player", {}, dot, role, who && el("span.soft", {}, who), goal !== undefined && el("strong.goal", { title: "goal" }, goal));
  };
  fill(byId("players"), match.roles.map(chip));
  const menu = byId("matches");
  menu.hidden = shown.count < 2;
  if (menu.length !== shown.count) fill(menu, Array.from({ length: shown.count }, (_, value) => el("option", { value }, `match ${value + 1}`)));
  menu.value = shown.number;
}

function drawStep(match, frame, roles) {
  if (shown.step === 0) return [el("h2", {}, "Start"), el("p.soft", {}, "No move has been made. Step through with the arrow keys or the bar below.")];
  const told = (role) => {
    const percepts = match.hidden && role !== match.chance ? news(frame, role) : [];
    const move = el(frame.forced.includes(role) ? "code.soft" : "code", {}, own(frame.moves, role));
    return [entry(role, move), percepts.length > 0 && entry("", el("span.soft", {}, "sees"), percepts.map((seen) => fact(seen)))];
  };
  const faults = frame.faults.filter((fault) => roles.includes(fault.role));
  return [
    el("h2", {}, `Step ${shown.step}`),
    el("dl.list", {}, roles.filter((role) => own(frame.moves, role)).map(told)),
    faults.map((fault) => el("p.fault", {}, `Fault by ${fault.role}: ${fault.detail}`)),
  ];
}

function drawCard(id, content) {
  fill(byId(id), content);
  byId(id).hidden = !byId(id).hasChildNodes();
}

function draw() {
  const { match } = shown;
  if (!match) return;
  const focused = document.activeElement?.id;
  const last = match.frames.length - 1;
  const step = (shown.step = shown.isFollowing ? last : Math.min(shown.step, last));
  const frame = match.frames[step];
  const choices = viewers(match);
  const viewer = choices.includes(shown.viewer) ? shown.viewer : choices[0];
  const roles = viewer === null ? match.roles : [viewer];
  const picker = step === last ? shown.picker : null;
  const switcher = (role, place) => {
    const onclick = () => {
      shown.viewer = role;
      draw();
    };
    return el("button", { id: `view ${place}`, "aria-pressed": role === viewer, onclick }, role === null ? "Whole state" : `What ${role} sees`);
  };
  drawHeader(match);
  fill(byId("views"), match.hidden && choices.map(switcher));
  fill(byId("state"), drawState(match, step, viewer, picker));
  drawCard("question", picker ? picker.draw(shown.you) : shown.picker && el("button.primary", { onclick: () => goTo(last) }, "It is your move"));
  drawCard("step", drawStep(match, frame, roles));
  const thinkers = roles.filter((role) => own(frame.thoughts, role) && own(frame.thoughts, role).method !== "only move");
  drawCard("thoughts", thinkers.map((role) => drawThought(role, own(frame.thoughts, role), own(frame.moves, role))));
  drawCard("charts", drawCharts(match, roles, step, goTo));
  Object.assign(byId("slider"), { max: last, value: step });
  fill(byId("position"), `${step} / ${last}`);
  byId("first").disabled = byId("back").disabled = step === 0;
  byId("last").disabled = byId("forward").disabled = step === last;
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

async function sendMove(move) {
  const body = JSON.stringify({ question: shown.picker.number, move });
  const reply = await fetch("move", { method: "POST", headers: { "Content-Type": "application/json" }, body }).catch(() => null);
  shown.note = reply?.ok ? "" : `the move was not taken: ${reply ? await reply.text() : "the server is gone"}`;
  draw();
}

async function follow() {
  for (let version = ""; ; ) {
    polling = new AbortController();
    try {
      const reply = await fetch(`data?version=${version}&match=${shown.wanted}`, { signal: polling.signal });
      const { question, ...news } = await reply.json();
      if (news.version === version) continue;
      version = news.version;
      if (question?.number !== shown.picker?.number) shown.picker = question && new Picker(question, sendMove, draw);
      Object.assign(shown, news, { note: "" });
    } catch (error) {
      version = "";
      if (error.name === "AbortError") continue;
      shown.note = shown.match?.end ? "" : "the server is gone";
      await new Promise((resume) => setTimeout(resume, 2000));
    }
    draw();
  }
}

function openMatch(number) {
  if (exported) {
    Object.assign(shown, { match: exported[number], number, count: exported.length, step: 0, isFollowing: false });
    draw();
  } else {
    shown.wanted = number === shown.count - 1 ? "" : number;
    polling.abort();
  }
}

const targets = { first: () => 0, back: () => shown.step - 1, forward: () => shown.step + 1, last: () => Infinity };
const keys = { Home: "first", ArrowLeft: "back", ArrowRight: "forward", End: "last" };
Object.entries(targets).forEach(([id, target]) => byId(id).addEventListener("click", () => goTo(target())));
byId("slider").addEventListener("input", (event) => goTo(Number(event.target.value)));
byId("matches").addEventListener("change", (event) => openMatch(Number(event.target.value)));
document.addEventListener("keydown", (event) => {
  if (!own(keys, event.key) || event.altKey || event.ctrlKey || event.metaKey || event.target.matches("select")) return;
  event.preventDefault();
  goTo(targets[keys[event.key]]());
});
setInterval(() => {
  const deadline = shown.picker?.deadline;
  if (deadline && byId("clock")) fill(byId("clock"), `: ${Math.max(0, Math.ceil((deadline - Date.now()) / 1000))} s left`);
}, 250);
if (exported) openMatch(0);
else follow();
