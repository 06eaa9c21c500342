// One source's card: its picture, its figures, its outputs and its zones.
import { area, onGestures } from "./gestures.js";

const SHORTEST_GAP_MS = 28; // Between requests: a little under a frame at 30 a second.
const RATE_SECONDS = 3;

function made(template) {
  return document.getElementById(template).content.firstElementChild.cloneNode(true);
}

function setState(element, state) {
  element.textContent = element.dataset.state = state;
}

function scaled(value, unit) {
  const step = Math.min(Math.floor(Math.log10(Math.max(value, 1)) / 3), 4);
  return `${Number((value / 1000 ** step).toPrecision(3))} ${["", "k", "M", "G", "T"][step]}${unit}`;
}

function outputRow({ name, state, bytes, bitrate, latency_ms, dropped, error }) {
  const row = made("output");
  row.querySelector(".name").textContent = name;
  setState(row.querySelector(".state"), state);
  const facts = [bytes && scaled(bytes, "B"), bitrate && scaled(bitrate, "bit/s")];
  facts.push(state === "writing" && latency_ms && `${Math.round(latency_ms)} ms`);
  facts.push(dropped && `${dropped} dropped`, error);
  row.querySelector("small").textContent = facts.filter(Boolean).join(" · ");
  return row;
}

export class Source {
  constructor(id, page) {
    Object.assign(this, { id, page, card: made("source"), counts: [], ages: [], askedAt: 0 });
    this.card.classList.add("blank");
    document.querySelector("main").append(this.card);
    onGestures(this.part(".picture"), page.tool, {
      click: (at) => this.serial >= 0 && this.send({ do: "follow", picture: this.serial, at }),
      drag: (kind, edges) => {
        const box = edges.map((edge) => `${Number((100 * edge).toFixed(1))}%`).join(",");
        this.send({ do: "add", kind, box });
      },
    });
    for (const button of this.card.querySelectorAll(".copy button")) {
      button.onclick = () => this.copy(this.status[button.value]);
    }
    // A card that is scrolled out of sight asks for no pictures.
    this.observer = new IntersectionObserver((entries) => {
      this.inSight = entries.at(-1).isIntersecting;
      this.ask();
    });
    this.observer.observe(this.card);
  }

  part(selector) {
    return this.card.querySelector(selector);
  }

  send(message) {
    this.page.send({ ...message, source: this.id });
  }

  remove() {
    this.observer.disconnect();
    this.card.remove();
  }

  ask() {
    clearTimeout(this.timer);
    if (!this.inSight) return;
    this.askedAt = performance.now();
    const width = Math.round(this.part(".picture").clientWidth * Math.min(devicePixelRatio, 2));
    this.send({ do: "show", views: this.page.views(), width });
  }

  async show(jpeg, serial, age) {
    const arrived = performance.now();
    try {
      const image = await createImageBitmap(jpeg);
      const canvas = this.part("canvas");
      if (canvas.width !== image.width || canvas.height !== image.height) {
        Object.assign(canvas, { width: image.width, height: image.height });
        this.part(".picture").style.setProperty("--aspect", image.width / image.height);
      }
      canvas.getContext("2d").drawImage(image, 0, 0);
      image.close();
      this.serial = serial;
      this.card.classList.remove("blank");
      if (!Number.isNaN(age)) this.ages.push(age + performance.now() - arrived);
    } finally {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.ask(), this.askedAt + SHORTEST_GAP_MS - performance.now());
    }
  }

  update(status, clock) {
    const { name, state, error, following, frames = 0, dropped = 0, outputs = [] } = status;
    const running = state === "live" || state === "playing";
    const rate = this.rate(frames, clock);
    this.part("h2").textContent = this.part("canvas").ariaLabel = name;
    setState(this.part(".title .state"), state === "live" && rate === 0 ? "no signal" : state);
    this.part(".following").textContent = following ? `following #${following}` : "";
    this.part(".error").textContent = error;
    this.part(".rate").textContent = running && rate !== null ? `${rate.toFixed(rate < 10 ? 1 : 0)} fps` : "–";
    const ages = this.ages.splice(0).sort((a, b) => a - b);
    this.latency = running && rate !== 0 ? (ages[ages.length >> 1] ?? this.latency) : null;
    this.part(".latency").textContent = this.latency ? `${Math.round(this.latency)} ms` : "–";
    this.part(".dropped").textContent = dropped;
    this.part(".outputs ul").replaceChildren(...outputs.map(outputRow));
    // Rebuilt only on a change, or a button could vanish between a press and its release.
    if (JSON.stringify(status.zones) !== JSON.stringify(this.status?.zones)) this.showZones(status.zones);
    this.status = status;
  }

  // Frames a second of late, or null until that is known.
  rate(frames, clock) {
    this.counts = this.counts.filter(([at, count]) => clock - at <= RATE_SECONDS && count <= frames);
    this.counts.push([clock, frames]);
    const [since, before] = this.counts[0];
    return clock - since > 0.9 ? (frames - before) / (clock - since) : null;
  }

  showZones(zones) {
    for (const old of this.card.querySelectorAll(".area.kept")) old.remove();
    const rows = zones.map(({ kind, box, edges }) => {
      const [shape, row] = [area(kind, edges), made("zone")];
      shape.classList.add("kept");
      this.part(".picture").append(shape);
      row.className = row.querySelector("b").textContent = kind;
      row.querySelector("code").textContent = box;
      const button = row.querySelector("button");
      button.title = button.ariaLabel = "Remove this zone";
      button.onclick = () => this.send({ do: "remove", kind, box });
      return row;
    });
    this.part(".zones ul").replaceChildren(...rows);
    this.part("pre").hidden = true;
  }

  // The newer clipboard interface is missing from pages that come over plain HTTP from another host.
  copy(text) {
    const shown = this.part("pre");
    shown.textContent = text;
    shown.hidden = false;
    getSelection().selectAllChildren(shown);
    if (document.execCommand("copy")) this.page.tell("Copied.");
  }
}
