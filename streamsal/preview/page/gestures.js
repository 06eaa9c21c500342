// Clicks and drags on a picture, by mouse, pen or finger. Places are fractions of the picture.

const SLACK = 8; // Pixels. A press that moves less is a click.

export function area(kind, [left, top, right, bottom]) {
  const element = document.createElement("div");
  element.className = `area ${kind}`;
  element.textContent = kind;
  element.style.inset = [top, 1 - right, 1 - bottom, left].map((edge) => `${100 * edge}%`).join(" ");
  return element;
}

function ripple([x, y]) {
  const element = document.createElement("div");
  element.className = "ripple";
  Object.assign(element.style, { left: `${100 * x}%`, top: `${100 * y}%` });
  element.onanimationend = () => element.remove();
  return element;
}

export function onGestures(picture, tool, { click, drag }) {
  let press, sketch;

  function place({ clientX, clientY }) {
    const { left, top, width, height } = picture.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height].map((v) => Math.min(Math.max(v, 0), 1));
  }

  function edges(event) {
    const [[x0, y0], [x1, y1]] = [place(press), place(event)];
    return [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
  }

  function travel(event) {
    return [Math.abs(event.clientX - press.clientX), Math.abs(event.clientY - press.clientY)];
  }

  function finish() {
    sketch?.remove();
    press = sketch = null;
  }

  picture.onpointerdown = (event) => {
    finish(); // A second finger means a pinch.
    if (event.button !== 0 || !event.isPrimary) return;
    press = event;
    picture.setPointerCapture(event.pointerId);
  };
  picture.onpointermove = (event) => {
    if (!press || !tool() || Math.max(...travel(event)) < SLACK) return;
    sketch?.remove();
    picture.append((sketch = area(tool(), edges(event))));
  };
  picture.onpointerup = (event) => {
    if (press && Math.max(...travel(event)) < SLACK) {
      const at = place(press).map((v) => Math.min(v, 0.9999));
      picture.append(ripple(at));
      click(at);
    } else if (press && tool() && Math.min(...travel(event)) >= SLACK) {
      drag(tool(), edges(event));
    }
    finish();
  };
  picture.onpointercancel = finish;
}
