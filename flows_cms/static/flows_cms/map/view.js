// Pan, zoom and find on each map of the page. Other scripts reach a map's view as `map.view`.
"use strict";

for (const map of document.querySelectorAll(".fc-map")) {
  map.view ??= (() => {
    const LARGEST_FIT = 1.25;
    const READABLE = 0.8;
    const SMALL_FLOW = 25;
    const DRAG_STARTS = 5;

    const canvas = map.querySelector(".fc-canvas");
    const search = map.querySelector("input[type=search]");
    const pointers = new Map();
    let svg, whole;
    // The point of the drawing that is in the middle of the canvas, and the scale.
    const at = { x: 0, y: 0, scale: 1 };
    let untouched = true;

    const all = (selector) => [...svg.querySelectorAll(selector)];
    const node = (name) => all(".node").find((each) => each.dataset.node === name);
    const isPartial = () => Boolean(canvas.querySelector(".fc-partial"));
    const focus = (name) => (node(name)?.querySelector(".body") ?? canvas).focus({ preventScroll: true });
    const middle = ({ left, right, top, bottom }) => ({ x: (left + right) / 2, y: (top + bottom) / 2 });
    const fitting = () => Math.min(canvas.clientWidth / whole.width, canvas.clientHeight / whole.height, LARGEST_FIT);
    const point = (x, y) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM().inverse());

    function adopt() {
      svg = canvas.querySelector("svg");
      const { x, y, width, height } = svg.viewBox.baseVal;
      whole = { x, y, width, height };
    }

    function show() {
      if (!canvas.clientWidth) return;
      const [width, height] = [canvas.clientWidth / at.scale, canvas.clientHeight / at.scale];
      svg.setAttribute("viewBox", [at.x - width / 2, at.y - height / 2, width, height].join(" "));
    }

    function fit() {
      Object.assign(at, { x: whole.x + whole.width / 2, y: whole.y + whole.height / 2, scale: fitting() });
      show();
    }

    function open() {
      fit();
      if (all(".step").length <= SMALL_FLOW || at.scale >= READABLE) return;
      at.scale = READABLE;
      show();
      centre(svg.querySelector(".centre") ?? svg.querySelector(".step"));
      at.y = Math.max(at.y, whole.y + canvas.clientHeight / at.scale / 2);
      show();
    }

    function pan(right, down) {
      at.x -= right / at.scale;
      at.y -= down / at.scale;
      show();
    }

    function zoom(factor, around = at) {
      const scale = Math.min(6, Math.max(Math.min(fitting(), 0.2), at.scale / factor));
      const kept = at.scale / scale;
      Object.assign(at, { x: around.x - (around.x - at.x) * kept, y: around.y - (around.y - at.y) * kept, scale });
      show();
    }

    function centre(element) {
      const [to, from] = [canvas, element].map((each) => middle(each.getBoundingClientRect()));
      pan(to.x - from.x, to.y - from.y);
    }

    function reveal(element) {
      const [frame, box] = [canvas, element].map((each) => each.getBoundingClientRect());
      const inward = (before, after) => (before > 0 ? before + 30 : after < 0 ? after - 30 : 0);
      pan(inward(frame.left - box.left, frame.right - box.right), inward(frame.top - box.top, frame.bottom - box.bottom));
    }

    // Shows another drawing, with the `kept` node where it was or, if that is out of sight, the nearest.
    function replace(html, kept) {
      const frame = middle(canvas.getBoundingClientRect());
      const places = new Map(all(".node").map((each) => [each.dataset.node, middle(each.querySelector(".body").getBoundingClientRect())]));
      const distance = (name) => Math.hypot(places.get(name).x - frame.x, places.get(name).y - frame.y);
      const nearest = [...places.keys()].sort((one, other) => distance(one) - distance(other));
      const inSight = places.has(kept) && distance(kept) < Math.hypot(canvas.clientWidth, canvas.clientHeight) / 2;
      canvas.innerHTML = html;
      adopt();
      show();
      untouched = false;
      const anchor = (inSight ? [kept, ...nearest] : nearest).find(node);
      if (anchor === undefined) return open();
      const now = middle(node(anchor).querySelector(".body").getBoundingClientRect());
      pan(places.get(anchor).x - now.x, places.get(anchor).y - now.y);
    }

    function find() {
      const wanted = search.value.trim().toLowerCase();
      const found = all(".step").filter((each) => each.classList.toggle("found", Boolean(wanted) && each.dataset.node.toLowerCase().includes(wanted)));
      const [best] = found.sort((one, other) => one.dataset.node.length - other.dataset.node.length);
      if (best && at.scale < READABLE && all(".step").length > SMALL_FLOW) zoom(at.scale / READABLE);
      if (best) reveal(best);
      return best;
    }

    // Stubs have no line to follow, so pointing at either end lights up the other.
    function relate({ target }) {
      const link = target.closest(".link")?.dataset;
      const name = link ? undefined : target.closest(".node")?.dataset.node;
      for (const each of all(".link")) each.classList.toggle("related", each.dataset === link || each.dataset.target === name);
      for (const each of all(".node")) each.classList.toggle("related", each.dataset.node === link?.target);
    }

    function move(event) {
      const last = pointers.get(event.pointerId);
      if (!last || !event.buttons) return pointers.delete(event.pointerId);
      const now = { x: event.clientX, y: event.clientY };
      const [other] = [...pointers.values()].filter((each) => each !== last);
      const apart = (one, two) => Math.hypot(one.x - two.x, one.y - two.y);
      if (!other && (last.taken || (!canvas.hasPointerCapture(event.pointerId) && apart(now, last) < DRAG_STARTS))) return;
      // Capturing also keeps the end of a drag from counting as a click on a node.
      canvas.setPointerCapture(event.pointerId);
      pan((now.x - last.x) / pointers.size, (now.y - last.y) / pointers.size);
      if (other && apart(now, other) && apart(last, other)) {
        zoom(apart(last, other) / apart(now, other), point((now.x + other.x) / 2, (now.y + other.y) / 2));
      }
      pointers.set(event.pointerId, now);
    }

    map.addEventListener("click", ({ target }) => {
      if (target.dataset.zoom === "fit") fit();
      else if (target.dataset.zoom) zoom(Number(target.dataset.zoom));
    });
    for (const type of ["pointerdown", "keydown", "wheel"]) {
      map.addEventListener(type, () => { untouched = false; }, { passive: true });
    }

    // A plain wheel scrolls the page. A pinch on a trackpad arrives as a wheel with the control key.
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey && !map.closest(".fc-tall")) return;
      event.preventDefault();
      const steps = Math.max(-30, Math.min(30, event.deltaY * (event.ctrlKey ? 1 : 0.2)));
      zoom(Math.exp(steps / 100), point(event.clientX, event.clientY));
    }, { passive: false });

    canvas.addEventListener("dragstart", (event) => event.preventDefault());
    canvas.addEventListener("pointerdown", (event) => {
      if (event.isPrimary) pointers.clear();
      if (event.button === 0) pointers.set(event.pointerId, { x: event.clientX, y: event.clientY, taken: map.view.takes(event) });
    });
    canvas.addEventListener("pointermove", move);
    for (const type of ["pointerup", "pointercancel"]) canvas.addEventListener(type, (event) => pointers.delete(event.pointerId));
    for (const type of ["pointerover", "pointerleave", "focusin"]) canvas.addEventListener(type, relate);
    canvas.addEventListener("focusin", ({ target }) => target !== canvas && target.matches(":focus-visible") && reveal(target));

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

    search.addEventListener("input", find);
    search.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !search.value.trim()) return;
      event.preventDefault();
      if (isPartial() && map.dataset.page) map.view.centreOn(search.value.trim());
      else find()?.querySelector(".body").focus();
    });

    function centreOn(name) {
      const url = new URL(map.dataset.page, location);
      url.searchParams.set("node", name);
      location.assign(url);
    }

    adopt();
    open();
    new ResizeObserver(() => (untouched ? open() : show())).observe(canvas);
    // A script that edits the map replaces `centreOn`, and `takes` to keep a drag from panning.
    return { canvas, all, node, isPartial, focus, point, pan, reveal, replace, centreOn, takes: () => false };
  })();
}
