// The dialog that adds a link, or changes or removes some.

"use strict";
{
  const root = document.querySelector(".fc-design");
  const { design, dataset: words } = root;
  const { view } = design;
  const dialog = root.querySelector("dialog");

  const form = () => dialog.querySelector("form");
  const suggest = (input, values) => input.list.replaceChildren(...values.map((value) => new Option(value, value)));

  /** Shows the fields that the choices so far need. A default gives way to whatever is typed. */
  function adapt() {
    const { target, node_name: nodeName, kind, name, tool, field, links } = form().elements;
    form().querySelector("[data-new-node]").hidden = Boolean(target.value);
    for (const part of form().querySelectorAll("[data-kinds]")) part.hidden = !part.dataset.kinds.split(" ").includes(kind.value);
    const { results = {}, field: branchesOn } = JSON.parse(form().dataset.tools)[tool.value] ?? {};
    if (!links.value) {
      const to = (target.value || nodeName.value).replace(/[^\w-]+/g, "_").replace(/^_|_$/g, "");
      name.defaultValue = to && `go_to_${to}`.slice(0, 64);
      field.defaultValue = branchesOn || (Object.keys(results)[0] ?? "");
    }
    suggest(field, Object.keys(results));
    suggest(form().elements.case, Object.hasOwn(results, field.value) ? results[field.value] : []);
  }

  /** `query` has a `source` or some `links`, and may have a `target`, which is empty for a new node. */
  design.openDialog = async (query) => {
    design.clear();
    const answer = await design.get(words.linkUrl, query);
    if (dialog.open) return;
    if (answer.errors) {
      design.explain(answer);
      return answer.judged && design.refresh();
    }
    dialog.innerHTML = answer.html;
    adapt();
    dialog.showModal();
    if ("target" in query) form().querySelector(":is(textarea, [type=text]):not([hidden] *)")?.focus();
    form().dispatchEvent(new Event("fc:form-added", { bubbles: true }));
  };

  dialog.addEventListener("input", adapt);
  dialog.addEventListener("click", ({ target }) => {
    if (target.matches("[data-cancel]")) form().dispatchEvent(new Event("fc:saved", { bubbles: true }));
  });
  dialog.addEventListener("fc:saved", () => dialog.close());
  dialog.addEventListener("close", () => {
    if (dialog.open || !form()) return;
    const source = form().elements.source.value;
    dialog.replaceChildren();
    dialog.dispatchEvent(new Event("fc:form-added", { bubbles: true }));
    if (document.activeElement.matches("body, .link")) view.focus(source);
  });
  dialog.addEventListener("submit", async (event) => {
    event.preventDefault();
    design.centreOn(event.target.elements.source.value);
    const answer = await design.change(words.linkUrl, event.target, event.submitter);
    if (answer?.added) design.choose(answer.added);
  });

  root.addEventListener("click", ({ target }) => {
    if (target.matches("[data-connect]")) return design.openDialog({ source: design.chosen() });
    const link = target.closest("[data-link]");
    const links = link ? [link] : [...(target.closest(".arrow")?.querySelectorAll("[data-link]") ?? [])];
    if (!links.length) return;
    if (links.some((each) => each.matches(".runs"))) design.choose(links[0].dataset.source);
    else design.openDialog({ links: links.map((each) => each.dataset.link).join(" ") });
  });
}
