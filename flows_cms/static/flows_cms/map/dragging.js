// Dragging from a node to connect it, and dragging an arrow's head or a caption to lead it elsewhere.

"use strict";
{
  const DRAG_STARTS = 8;
  const EDGE = 28;
  const EDGE_SPEED = 9;

  const root = document.querySelector(".fc-design");
  const { design, dataset: words } = root;
  const { view } = design;
  const { canvas } = view;
  let drag = null;

  /** The node and, unless a new link is being drawn, the links that a press takes hold of. */
  function held({ target }) {
    const handle = target.closest(".link, .head");
    const links = handle?.matches(".head") ? [...handle.parentNode.querySelectorAll(".link")] : handle ? [handle] : [];
    const source = links.length ? links[0].dataset.source : target.closest(".node:not(.exit)")?.dataset.node;
    return source === undefined || links.some((link) => link.matches(".runs")) ? null : { source, links };
  }

  function follow() {
    const from = view.node(drag.source)?.querySelector(".body").getBoundingClientRect();
    if (!from) return stop();
    const [start, end] = [view.point(from.x + from.width / 2, from.y + from.height / 2), view.point(drag.x, drag.y)];
    drag.line.setAttribute("d", `M${start.x},${start.y}L${end.x},${end.y}`);
    const under = document.elementFromPoint(drag.x, drag.y);
    drag.inside = canvas.contains(under);
    drag.over = drag.inside ? under.closest(".node")?.dataset.node : undefined;
    drag.hasLeft ||= drag.over !== drag.source;
    for (const node of view.all(".node")) node.classList.toggle("aimed", drag.hasLeft && node.dataset.node === drag.over);
  }

  // Near an edge the map moves, so that a node out of sight can be reached.
  function creep() {
    if (!drag?.line) return;
    const { left, right, top, bottom } = canvas.getBoundingClientRect();
    const push = (at, low, high) => EDGE_SPEED * ((at < low + EDGE) - (at > high - EDGE));
    const by = [push(drag.x, left, right), push(drag.y, top, bottom)];
    if (drag.inside && by.some(Boolean)) {
      view.pan(...by);
      follow();
    }
    requestAnimationFrame(creep);
  }

  function stop() {
    drag?.line?.remove();
    for (const node of view.all(".aimed")) node.classList.remove("aimed");
    drag = null;
  }

  function drop({ source, links, over }) {
    // Nothing leads to "From any node", whose name is empty.
    if (over === "") return;
    const target = over ?? "";
    const fingerprints = links.map((link) => link.dataset.link).join(" ");
    design.centreOn(source);
    if (!links.length) design.openDialog({ source, target });
    else if (!target) design.openDialog({ links: fingerprints, target });
    else if (target !== links[0].dataset.target) design.change(words.linkUrl, { source, links: fingerprints, target });
  }

  view.takes = (event) => Boolean(held(event));
  canvas.addEventListener("pointerdown", (event) => {
    // A second finger makes it a pinch.
    stop();
    const taken = event.isPrimary && event.button === 0 && held(event);
    if (taken) drag = { ...taken, x: event.clientX, y: event.clientY };
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!event.buttons) stop();
    if (!drag || (!drag.line && Math.hypot(event.clientX - drag.x, event.clientY - drag.y) < DRAG_STARTS)) return;
    Object.assign(drag, { x: event.clientX, y: event.clientY });
    if (!drag.line) {
      const svg = canvas.querySelector("svg");
      drag.line = svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
      drag.line.classList.add("dragged");
      canvas.setPointerCapture(event.pointerId);
      requestAnimationFrame(creep);
    }
    follow();
  });
  canvas.addEventListener("pointerup", () => {
    const ended = drag;
    stop();
    if (ended?.line && ended.inside && ended.hasLeft) drop(ended);
    // A hand that slipped on a node meant to click it.
    else if (ended?.line && !ended.hasLeft) design.choose(ended.source);
  });
  canvas.addEventListener("pointercancel", stop);
  document.addEventListener("keydown", ({ key }) => key === "Escape" && stop());
}
