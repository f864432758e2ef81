// Pan, zoom and find on the map.

"use strict";
{
  const map = document.querySelector(".fc-map");
  const canvas = map.querySelector(".fc-canvas");
  const svg = canvas.querySelector("svg");
  const search = map.querySelector("input[type=search]");
  const view = svg.viewBox.baseVal;
  const whole = { width: view.width, height: view.height };

  const LARGEST_FIT = 1.25;
  const SMALLEST_READABLE = 0.7;
  const TOP_MARGIN = 20;

  const scale = () => svg.getScreenCTM().a;

  function fit(smallest = 0) {
    const { clientWidth: width, clientHeight: height } = canvas;
    const fitting = Math.min(width / whole.width, height / whole.height, LARGEST_FIT);
    const wanted = Math.max(fitting, smallest);
    view.width = width / wanted;
    view.height = height / wanted;
    view.x = (whole.width - view.width) / 2;
    view.y = Math.max(-TOP_MARGIN, Math.min(0, (whole.height - view.height) / 2));
  }

  function zoom(factor, x = view.x + view.width / 2, y = view.y + view.height / 2) {
    const next = scale() / factor;
    if (next < 0.05 || next > 6) return;
    view.x = x - (x - view.x) * factor;
    view.y = y - (y - view.y) * factor;
    view.width *= factor;
    view.height *= factor;
  }

  function pan(right, down) {
    const by = scale();
    view.x -= right / by;
    view.y -= down / by;
  }

  function reveal(node) {
    const frame = canvas.getBoundingClientRect();
    const box = node.getBoundingClientRect();
    const across = box.left < frame.left || box.right > frame.right;
    const along = box.top < frame.top || box.bottom > frame.bottom;
    pan(
      across ? (frame.left + frame.right - box.left - box.right) / 2 : 0,
      along ? (frame.top + frame.bottom - box.top - box.bottom) / 2 : 0,
    );
  }

  function find() {
    const wanted = search.value.trim().toLowerCase();
    for (const node of svg.querySelectorAll(".step")) {
      const name = node.querySelector("text").textContent.toLowerCase();
      node.classList.toggle("found", Boolean(wanted) && (name.includes(wanted) || wanted.endsWith(`.${name}`)));
    }
    const found = svg.querySelector(".found");
    if (found) reveal(found);
  }

  map.addEventListener("click", ({ target }) => {
    if (target.dataset.zoom === "fit") fit();
    else if (target.dataset.zoom) zoom(Number(target.dataset.zoom));
  });

  // A plain wheel scrolls the page. A pinch arrives as a wheel with the control key.
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey && !map.closest(".fc-tall")) return;
    event.preventDefault();
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    zoom(Math.exp(event.deltaY / 500), at.x, at.y);
  }, { passive: false });

  let pressed = null;
  canvas.addEventListener("dragstart", (event) => event.preventDefault());
  canvas.addEventListener("pointerdown", (event) => { pressed = event; });
  canvas.addEventListener("pointermove", (event) => {
    if (!pressed || !event.buttons) return;
    const [right, down] = [event.clientX - pressed.clientX, event.clientY - pressed.clientY];
    if (!canvas.hasPointerCapture(event.pointerId) && Math.hypot(right, down) < 4) return;
    // Capturing also keeps the end of a drag from counting as a click on a node.
    canvas.setPointerCapture(event.pointerId);
    pan(right, down);
    pressed = event;
  });

  canvas.addEventListener("keydown", (event) => {
    const act = {
      ArrowLeft: () => pan(60, 0),
      ArrowRight: () => pan(-60, 0),
      ArrowUp: () => pan(0, 60),
      ArrowDown: () => pan(0, -60),
      "+": () => zoom(0.8),
      "=": () => zoom(0.8),
      "-": () => zoom(1.25),
    }[event.key];
    if (act && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      act();
    }
  });
  svg.addEventListener("focusin", ({ target }) => target.matches(":focus-visible") && reveal(target));
  search.addEventListener("input", find);

  fit(SMALLEST_READABLE);
  const first = svg.querySelector(".centre") ?? svg.querySelector(".start");
  if (first) reveal(first);
  find();
}
