// The chosen node's words and links, beside the map.

"use strict";
{
  const root = document.querySelector(".fc-design");
  const { design, dataset: words } = root;
  const { view } = design;
  const panel = root.querySelector("[data-panel]");
  let chosen = null;
  let asked = 0;

  const form = () => panel.querySelector("form");
  const isTyped = (area) => area.value !== area.defaultValue.replace(/\r\n?/g, "\n");
  const isSaved = () => "saved" in form().dataset;
  const isUnsaved = () => Boolean(form()) && !isSaved() && ("unsaved" in form().dataset || [...form().querySelectorAll("textarea")].some(isTyped));

  /** Words that were out of sight could be taken for saved. */
  function mayLeave() {
    if (isUnsaved()) design.explain(design.failure(words.saveFirst), form());
    return !isUnsaved();
  }

  function mark() {
    for (const node of view.all(".node")) node.classList.toggle("chosen", node.dataset.node === chosen);
    for (const body of view.all(":not(.exit) > g.body")) Object.assign(body, { tabIndex: 0, role: "button" });
    if (!("designs" in words)) return;
    // The Tab key visits the nodes. Their links are reached through the panel.
    for (const link of view.all(".link")) Object.assign(link, { tabIndex: -1, role: "button" });
  }

  function show(name, html) {
    const fresh = document.createRange().createContextualFragment(html);
    const focused = panel.contains(document.activeElement) && document.activeElement;
    if (name === chosen && form() && !isSaved() && (isUnsaved() || form().contains(focused || null))) {
      for (const part of ["[data-before]", "[data-after]"]) panel.querySelector(part).replaceWith(fresh.querySelector(part));
    } else {
      panel.replaceChildren(fresh);
      form()?.dispatchEvent(new Event("formset:added", { bubbles: true }));
    }
    chosen = name;
    root.classList.toggle("fc-open", name !== null);
    const url = new URL(location);
    if (name) url.searchParams.set("node", name);
    else url.searchParams.delete("node");
    history.replaceState(null, "", url);
    (form() ?? panel).dispatchEvent(new Event("fc:form-added", { bubbles: true }));
    mark();
    if (focused && !focused.isConnected) (document.getElementById(focused.id) ?? panel.querySelector("#fc-panel-title"))?.focus();
  }

  async function choose(name, { focus = true } = {}) {
    if (name !== chosen && !mayLeave()) return;
    const turn = ++asked;
    design.clear();
    const answer = await design.get(words.panelUrl, { node: name });
    if (turn !== asked || (name !== chosen && !mayLeave())) return;
    if (answer.errors) {
      design.explain(answer);
      return answer.judged && design.redraw();
    }
    show(name, answer.html);
    if (focus) panel.querySelector("#fc-panel-title").focus();
    design.centreOn(name);
    if (name && (!view.node(name) || (view.isPartial() && !view.node(name).matches(".centre")))) await design.redraw();
    if (view.node(name)) view.reveal(view.node(name));
  }

  function close() {
    if (chosen === null || !mayLeave()) return;
    const name = chosen;
    show(null, "");
    view.focus(name);
  }

  design.choose = (name) => !isUnsaved() && choose(name, { focus: false });
  design.chosen = () => chosen;
  design.refreshPanel = async () => {
    if (chosen === null) return;
    const turn = ++asked;
    const answer = await design.get(words.panelUrl, { node: chosen, id: form()?.dataset.nodeId ?? "" });
    if (turn !== asked || chosen === null) return;
    if (answer.html) {
      chosen = answer.node;
      show(chosen, answer.html);
    } else if (!isUnsaved() && (answer.judged || (form() && isSaved()))) {
      show(null, "");
    }
  };

  view.centreOn = async (text) => {
    const found = await design.redraw(text);
    if (found) choose(found);
    else if (found === null) design.explain(design.failure(words.notFound));
  };

  view.canvas.addEventListener("click", (event) => {
    const link = event.target.closest(".link, .arrow");
    if (event.ctrlKey || event.metaKey || event.shiftKey || (link && "designs" in words)) return;
    const name = link ? (link.querySelector(".link") ?? link).dataset.source : event.target.closest(".node:not(.exit)")?.dataset.node;
    if (name === undefined) return;
    event.preventDefault();
    choose(name);
  });
  view.canvas.addEventListener("keydown", (event) => {
    if (!["Enter", " "].includes(event.key) || !event.target.matches(".body, .link")) return;
    event.preventDefault();
    event.target.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
  });

  panel.addEventListener("click", ({ target }) => {
    if (target.matches("[data-close]")) close();
    if (target.matches("[data-choose]")) choose(target.dataset.choose);
    if (target.matches("[data-revert]")) {
      form().dispatchEvent(new Event("fc:saved", { bubbles: true }));
      design.refreshPanel();
    }
  });
  panel.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !event.defaultPrevented) close();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
  });
  panel.addEventListener("submit", (event) => {
    event.preventDefault();
    design.change(words.panelUrl, event.target, event.submitter);
  });
  panel.addEventListener("fc:saved", ({ target }) => {
    target.dataset.saved = "";
    for (const area of target.querySelectorAll("textarea")) area.readOnly = true;
  });
  root.addEventListener("fc:drawn", mark);

  mark();
  if (words.chosen) choose(words.chosen, { focus: false });
}
