// The connection and the switches. Whatever the server sends is shown as text, never as markup.
import { Source } from "./source.js";

const GOING_AWAY = 1001;
const HEADER_BYTES = 12;
const RETRY_MS = 2000;
const SILENCE_MS = 5000; // The server speaks twice a second.
const NO_ANSWER = "streamsal does not answer.";
const KEYS = { b: "box", m: "mask", h: "heat", g: "gaze", f: "faces", t: "text", r: "regions", o: "roi" };

const [banner, toast] = ["banner", "toast"].map((id) => document.getElementById(id));
const switches = [...document.querySelectorAll("#views input")];
const sources = new Map();
let socket, retry, toastTimer;
let viewsKnown = false;
let ended = false;

const page = {
  views: () => switches.filter((input) => input.checked).map((input) => input.value),
  tool: () => document.querySelector("#tools :checked").value,
  send(message) {
    if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
  },
  tell(text) {
    toast.textContent = text;
    toast.hidden = false;
    clearTimeout(toastTimer);
    toastTimer = setTimeout(() => (toast.hidden = true), 3000);
  },
};

function announce(text) {
  banner.textContent = text;
  document.body.classList.toggle("offline", Boolean(text));
}

function update({ sources: described, clock, refusal }) {
  announce(described.length ? "" : "Waiting for a source…");
  if (refusal) page.tell(`Refused: ${refusal}.`);
  if (!viewsKnown && described.length) {
    for (const input of switches) input.checked = described[0].views.includes(input.value);
    viewsKnown = true;
  }
  for (const [id, source] of sources) {
    if (!described.some((each) => each.id === id)) {
      source.remove();
      sources.delete(id);
    }
  }
  // Sources open in any order, but a camera should be found in the same place in every run.
  const failed = (status) => status.state === "failed";
  described.sort((a, b) => failed(a) - failed(b) || a.name.localeCompare(b.name, "en", { numeric: true }));
  for (const [place, status] of described.entries()) {
    if (!sources.has(status.id)) sources.set(status.id, new Source(status.id, page));
    sources.get(status.id).update(status, clock);
    sources.get(status.id).card.style.order = place;
  }
}

// A lost network closes no socket, and an old picture must not pass for a live one.
function expectNews() {
  clearTimeout(retry);
  retry = setTimeout(() => {
    announce(`${NO_ANSWER} Trying again…`);
    connect();
  }, SILENCE_MS);
}

function receive({ data }) {
  expectNews();
  if (typeof data === "string") return update(JSON.parse(data));
  const header = new DataView(data);
  const jpeg = new Blob([data.slice(HEADER_BYTES)], { type: "image/jpeg" });
  sources.get(header.getUint32(0, true))?.show(jpeg, header.getUint32(4, true), header.getFloat32(8, true));
}

function askAll() {
  for (const source of sources.values()) source.ask();
}

// A page that is out of sight hangs up, so that it costs nothing and frees its place.
function connect() {
  clearTimeout(retry);
  if (socket) {
    socket.onclose = socket.onmessage = null;
    socket.close();
  }
  if (document.hidden || ended) return;
  socket = new WebSocket(new URL("socket", location.href).href.replace(/^http/, "ws"));
  socket.binaryType = "arraybuffer";
  socket.onopen = () => {
    expectNews();
    askAll();
  };
  socket.onmessage = receive;
  socket.onclose = ({ code, reason }) => {
    ended = code === GOING_AWAY;
    announce(ended ? "The run has ended." : `${reason || NO_ANSWER} Trying again…`);
    clearTimeout(retry);
    retry = setTimeout(connect, RETRY_MS);
  };
}

// On a touch screen a drag scrolls the page, until a kind of zone is chosen.
const tools = document.getElementById("tools");
tools.onchange = () => document.body.classList.toggle("drawing", Boolean(page.tool()));
tools.querySelector(matchMedia("(pointer: coarse)").matches ? "input" : ".ignore input").checked = true;
tools.onchange();

document.getElementById("views").onchange = askAll;
document.onkeydown = ({ key, ctrlKey, metaKey, altKey }) => {
  if (!ctrlKey && !metaKey && !altKey) switches.find((input) => input.value === KEYS[key])?.click();
};
document.onvisibilitychange = connect;
connect();
