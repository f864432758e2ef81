// Starts django-jsonform on branch cases, metadata, extras and sample values.

"use strict";
{
  const { schemas } = JSON.parse(document.getElementById("fc-data").textContent);
  const words = document.getElementById("fc-words").dataset;
  const form = document.querySelector(".fc-editor");
  const editors = new Map();

  const rowsOf = (input) => JSON.parse(input.value);

  // django-jsonform does not tie its labels to its controls.
  function nameControls(container) {
    for (const row of container.querySelectorAll(".rjf-form-row")) {
      row.querySelector("input, select, textarea").ariaLabel = row.querySelector("label").textContent;
    }
  }

  function start(input) {
    if (editors.has(input) || input.closest("details:not([open])")) return;
    const container = input.previousElementSibling;
    container.id = `${input.id}_jsonform`;
    const editor = reactJsonForm.createForm({
      containerId: container.id,
      dataInputId: input.id,
      schema: schemas[input.dataset.rows],
      data: rowsOf(input),
      readonly: input.disabled,
    });
    editor.addEventListener("change", ({ prevData }) => {
      nameControls(container);
      if (prevData) input.dispatchEvent(new Event("change", { bubbles: true }));
    });
    editor.render();
    nameControls(container);
    editors.set(input, editor);
  }

  function startAll(root) {
    root.querySelectorAll("textarea[data-rows]").forEach(start);
  }

  function setRows(input, rows) {
    start(input);
    editors.get(input).update({ data: rows });
    input.value = JSON.stringify(rows);
    input.dispatchEvent(new Event("change", { bubbles: true }));
  }

  function missingValues(input) {
    const have = rowsOf(input).map((row) => row.value);
    return JSON.parse(input.dataset.values ?? "[]").filter((value) => !have.includes(value));
  }

  // The values that the tool's code can return, as cases that only need a target.
  function offerCases(input) {
    let button = input.parentElement.querySelector("[data-add-cases]");
    if (!button) {
      button = Object.assign(document.createElement("button"), { type: "button", className: "fc-link addlink" });
      button.dataset.addCases = "";
      button.addEventListener("click", () => {
        const kept = rowsOf(input).filter((row) => row.value || row.target);
        setRows(input, [...kept, ...missingValues(input).map((value) => ({ value, target: "" }))]);
      });
      input.after(button);
    }
    button.textContent = `${words.addCases}: ${missingValues(input).join(", ")}`;
    button.hidden = input.disabled || !missingValues(input).length;
  }

  document.addEventListener("fc:node-added", ({ detail: node, target }) => {
    const cases = structuredClone(schemas.cases);
    cases.items.keys.target.choices.push({ value: node.id, title: node.name });
    schemas.cases = cases;
    for (const [input, editor] of editors) {
      if (input.dataset.rows === "cases") editor.update({ schema: cases, data: rowsOf(input) });
    }
    if (target.dataset.rows === "cases") {
      const rows = rowsOf(target);
      const open = rows.find((row) => !row.target) ?? rows[rows.push({ value: "" }) - 1];
      open.target = node.id;
      setRows(target, rows);
    }
  });
  form.addEventListener("fc:values", ({ target }) => offerCases(target));
  form.addEventListener("toggle", ({ target }) => startAll(target), true);
  form.addEventListener("formset:added", ({ target }) => startAll(target));
  form.querySelectorAll("[data-rows=cases]").forEach(offerCases);
  startAll(form);
}
