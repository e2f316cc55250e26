// A player for Stanford's Gamemaster. It passes the manager's messages to our server, and the replies back.
// Only events drive it, since browsers slow the timers of tabs in the background.

/** @typedef {{ status: number, to?: string, reply?: string, error?: string }} Answer The status is 0 if none came. */
/** @typedef {{ text: string, came: number }} Heard */

const MAX_SHOWN = 300; // characters of a message
const MAX_TRANSCRIPT = 50_000;
const part = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {{ server: string, secret?: string, name?: string }} */
const setup = JSON.parse(part("data").textContent ?? "");
// Tools for Gamemaster's players set the identifier as a global.
const globals = Object.assign(window, { player: setup.name ?? "" });
const link = {
  tab: Math.random().toString(36).slice(2, 8),
  /** @type {Heard[]} The messages of this match, for a server that has missed some. */ heard: [],
  sent: 0,
  /** @type {Window | null} */ relay: null,
};

/** @param {string} line */
function note(line) {
  const box = /** @type {HTMLTextAreaElement} */ (part("transcript"));
  box.value = `${box.value.slice(-MAX_TRANSCRIPT)}${line.slice(0, MAX_SHOWN)}${line.length > MAX_SHOWN ? "..." : ""}\n`;
  box.scrollTop = box.scrollHeight;
}

/** @param {string} text */
function setStatus(text) {
  part("status").textContent = text;
}

/** A body of plain text needs no preflight. @param {string} body @returns {Promise<Answer>} */
async function callServer(body) {
  try {
    const response = await fetch(`${setup.server}/bridge`, { method: "POST", body });
    return { ...(await response.json()), status: response.status };
  } catch {
    return { status: 0 };
  }
}

/** @param {Heard[]} heard @returns {Promise<Answer>} */
function deliver(heard) {
  const messages = heard.map(({ text, came }) => ({ text, age: (performance.now() - came) / 1000 }));
  const body = JSON.stringify({ secret: setup.secret, tab: link.tab, messages });
  const { relay } = link;
  if (!relay || relay.closed) return callServer(body);
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => resolve(data);
    relay.postMessage(body, setup.server, [port2]);
  });
}

/** @param {Answer} answer @param {string} success */
function showAnswer({ status, error }, success) {
  const advice =
    `The server at ${setup.server} cannot be reached. Run "ggp serve --bridge FILE" on this computer, with the ` +
    "file of this page and the same port, and allow access to this device if the browser asks. " +
    "If the server is running, the browser is blocking the call: connect through a window.";
  const text = status === 0 ? advice : error === undefined ? success : `Refused: ${error}`;
  setStatus(text);
  if (status !== 200) note(text);
  part("relay").hidden = status !== 0;
}

/** @param {string} text */
async function passOn(text) {
  const kind = /^[^,]*,[^,]*,[^,]*,\s*(\w+)/.exec(text)?.[1];
  if (kind === "start") Object.assign(link, { heard: [], sent: 0 });
  const [{ heard, sent }, latest] = [link, { text, came: performance.now() }];
  const isOfMatch = kind === "start" || (heard.length > 0 && ["play", "stop", "abort"].includes(kind ?? ""));
  if (isOfMatch) link.sent = heard.push(latest);
  note(text);
  setStatus(kind === "start" ? "Reading the rules, and learning the game." : "Thinking.");
  let answer = await deliver(isOfMatch ? heard.slice(sent) : [latest]);
  if (answer.status === 404 && isOfMatch && heard.at(-1) === latest) answer = await deliver(heard); // it was restarted
  if (isOfMatch && heard === link.heard) {
    if (answer.status === 0) link.sent = Math.min(link.sent, sent);
    else if (kind === "stop" || kind === "abort") Object.assign(link, { heard: [], sent: 0 });
    else if (answer.status === 400) {
      heard.splice(heard.indexOf(latest), kind === "start" ? heard.length : 1);
      link.sent = heard.length;
    }
  }
  if (answer.to && answer.reply) {
    // Writing the same text again would wake no other tab.
    localStorage.setItem(answer.to, answer.reply + (localStorage.getItem(answer.to) === answer.reply ? " " : ""));
    note(answer.reply);
  }
  showAnswer(answer, kind === "stop" || kind === "abort" ? "The match is over." : "Waiting for the manager.");
}

async function greet() {
  showAnswer(await deliver([]), "Connected to the server. Waiting for the manager.");
}

function rename() {
  globals.player = prompt("The identifier, in small letters:", globals.player)?.trim() || globals.player;
  part("player").textContent = globals.player;
}

function bePlayer() {
  part("player").textContent = globals.player;
  part("rename").addEventListener("click", rename);
  part("relay").addEventListener("click", () =>
    window.open(`${setup.server}/bridge`, "_blank", "width=480,height=240"),
  );
  window.addEventListener("message", ({ origin, source }) => {
    if (origin !== setup.server) return;
    link.relay = /** @type {Window} */ (source);
    greet();
  });
  window.addEventListener("storage", ({ key, newValue }) => key === globals.player && newValue && passOn(newValue));
  navigator.locks?.request(link.tab, () => new Promise(() => {})); // a tab that holds a lock is not put to sleep
  greet(); // so that a browser asks for its permission before any clock runs
}

/** A page on the web may be barred from calling loopback, but it may open a window there. That holds no secret. */
function beRelay() {
  setup.server = location.origin;
  part("seat").hidden = true;
  setStatus("This window carries messages between the player's page and the server. Leave it open.");
  window.addEventListener("message", async ({ data, ports }) => ports[0]?.postMessage(await callServer(String(data))));
  window.opener?.postMessage("ready", "*");
}

if (setup.secret) bePlayer();
else beRelay();
