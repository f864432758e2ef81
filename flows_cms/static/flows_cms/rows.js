// The lists of messages, functions and actions: adding, moving, and showing what a row's kind uses.

"use strict";
{
  const data = JSON.parse(document.getElementById("fc-data").textContent);
  const words = document.getElementById("fc-words").dataset;
  const form = document.querySelector(".fc-editor");

  const control = (row, name) => row.querySelector(`.field-${name} [name$="-${name}"]`);
  const chosen = (select) => select.selectedOptions[0]?.textContent ?? "";
  const handler = (name) => (Object.hasOwn(data.handlers, name) ? data.handlers[name] : null);

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function describeHandler(select) {
    select.parentElement.querySelector(".fc-about")?.remove();
    const found = handler(select.value);
    if (!found?.description && !found?.parameters.length) return;
    const parameters = found.parameters.map((p) => {
      const facts = [p.type, !p.required && words.optional].filter(Boolean).join(", ");
      const rest = `${facts && ` (${facts})`} ${p.description}`;
      return element("div", { className: "fc-quiet" }, element("code", {}, p.name), rest);
    });
    select.after(element("div", { className: "fc-about" }, found.description, ...parameters));
  }

  function suggest(input, values) {
    const id = `${input.id}-suggestions`;
    document.getElementById(id)?.remove();
    input.setAttribute("list", id);
    input.after(element("datalist", { id }, ...values.map((value) => new Option(value))));
  }

  function refreshFunction(row, kind) {
    const [tool, target, field] = ["tool", "target", "branch_field"].map((name) => control(row, name));
    const results = handler(tool.value)?.results ?? {};
    describeHandler(tool);
    suggest(field, Object.keys(results));
    const cases = control(row, "cases");
    cases.dataset.values = JSON.stringify((Object.hasOwn(results, field.value) && results[field.value]) || []);
    cases.dispatchEvent(new Event("fc:values", { bubbles: true }));

    const label = target.labels[0];
    label.dataset.plain ??= label.textContent;
    label.textContent = kind === "branch" ? words.otherwise : label.dataset.plain;

    const name = (id) => target.querySelector(`option[value="${CSS.escape(id)}"]`)?.textContent;
    const ids = kind === "branch" ? JSON.parse(cases.value).map((one) => one.target) : [];
    const targets = [...new Set([...ids, target.value].filter(Boolean).map(name))].join(", ");
    const when = kind === "move" ? control(row, "description").value : handler(tool.value)?.description;
    return [control(row, kind === "move" ? "name" : "tool").value, [targets && `→ ${targets}`, when]];
  }

  function refreshAction(row, kind) {
    describeHandler(control(row, "handler"));
    suggest(control(row, "type"), data.actionTypes);
    const speaks = kind === "tts_say" || kind === "end_conversation";
    const title = (kind === "custom" && control(row, "type").value) || chosen(control(row, "kind"));
    return [title, [control(row, speaks ? "text" : "handler").value]];
  }

  function refresh(row) {
    const kind = control(row, "kind")?.value;
    if (!kind) return;
    for (const field of row.querySelectorAll("[data-kinds]")) {
      // What was typed stays in sight, since a save will not drop it.
      const unused = !field.dataset.kinds.split(" ").includes(kind);
      const input = field.querySelector(":is(input, textarea)[name]:not(.django-jsonform-container *)");
      const typed = input && !["", "[]"].includes(input.value) && (input.value !== input.defaultValue || !("pristine" in field.dataset));
      field.hidden = unused && !typed;
      if (unused && typed) field.dataset.unused = words.unused;
      else delete field.dataset.unused;
    }
    const [title, details] = (control(row, "tool") ? refreshFunction : refreshAction)(row, kind);
    row.querySelector("summary strong").textContent = title || "…";
    row.querySelector("summary span").textContent = details.filter(Boolean).join(" · ");
  }

  const refreshAll = () => form.querySelectorAll(".fc-row").forEach(refresh);

  function renumber(list) {
    [...list.children].forEach((row, index) => {
      row.querySelector("[name$=-position]").value = index;
    });
  }

  function add(rows) {
    const total = rows.querySelector("[name$=-TOTAL_FORMS]");
    const row = rows.querySelector("template").content.firstElementChild.cloneNode(true);
    for (const part of row.querySelectorAll("*")) {
      for (const name of ["name", "id", "for", "aria-describedby"]) {
        const value = part.getAttribute(name);
        if (value) part.setAttribute(name, value.replace("__prefix__", total.value));
      }
    }
    total.value = Number(total.value) + 1;
    rows.querySelector(".fc-list").append(row);
    row.dispatchEvent(new Event("formset:added", { bubbles: true }));
    row.querySelector(".fc-field :is(select, textarea)").focus();
  }

  function move(button) {
    const row = button.closest(".fc-row");
    // Moving the neighbour keeps the focus on the button.
    if (button.dataset.move === "up" && row.previousElementSibling) row.after(row.previousElementSibling);
    else if (button.dataset.move === "down" && row.nextElementSibling) row.before(row.nextElementSibling);
    else return;
    renumber(row.parentElement);
    form.dataset.unsaved = "";
    form.dispatchEvent(new Event("change", { bubbles: true }));
  }

  /** Opens what holds a row, a field or a control, and puts the cursor in it. */
  function reveal(id) {
    const found = document.getElementById(id);
    if (!found || !form.contains(found)) return;
    const target = found.closest(".fc-field, .fc-row") ?? found;
    if (target.matches(".fc-row")) target.querySelector("details")?.toggleAttribute("open", true);
    for (let up = target; up; up = up.parentElement.closest("details")) up.open = true;
    // A table is drawn only once it is open.
    target.dispatchEvent(new Event("toggle"));
    target.scrollIntoView({ block: "center" });
    const controls = [...target.querySelectorAll("textarea, select, input, .rjf-add-button")];
    controls.find((one) => one.checkVisibility() && !one.closest(".fc-controls"))?.focus({ preventScroll: true });
  }
  const revealTarget = () => reveal(location.hash.slice(1));

  form.addEventListener("click", (event) => {
    if (event.target.matches("[data-add]")) {
      event.preventDefault();
      add(event.target.closest(".fc-rows"));
    } else if (event.target.matches("[data-move]")) {
      move(event.target);
    } else if (event.target.matches(".errornote a")) {
      event.preventDefault();
      reveal(event.target.hash.slice(1));
    }
  });
  form.addEventListener("change", ({ target }) => {
    const row = target.closest(".fc-row");
    if (row) refresh(row);
    if (target.name === "runs" && !target.value) form.querySelector("[data-prompting]").hidden = false;
  });
  window.addEventListener("hashchange", revealTarget);
  window.addEventListener("load", revealTarget);
  form.addEventListener("formset:added", ({ target }) => (target === form ? refreshAll() : refresh(target)));
  refreshAll();
}
