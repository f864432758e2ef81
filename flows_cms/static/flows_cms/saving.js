// Guards what people type: against leaving, double clicks, logins and Django's size limits.

"use strict";
{
  const form = document.querySelector("form[data-saves]");
  const SENT = "flows-cms-sent";
  const arrived = document.querySelector(".messagelist .success, form[data-unsaved]");

  function isUntouched(control) {
    if (control.type === "checkbox") return control.checked === control.defaultChecked;
    if (control.tagName === "SELECT") {
      return control.selectedIndex === Math.max(0, [...control.options].findIndex((o) => o.defaultSelected));
    }
    return control.value === control.defaultValue.replace(/\r\n?/g, "\n");
  }

  // A second click would be refused as out of date, because of what the first one did.
  let submitted = false;
  window.addEventListener("pageshow", () => { submitted = false; });
  document.addEventListener("submit", (event) => {
    if (event.defaultPrevented || event.target.method !== "post") return;
    if (submitted) event.preventDefault();
    // Only the page's own form saves what was typed, so leaving by another still asks.
    submitted = !form || event.target === form;
    setTimeout(() => { submitted = false; }, 5000);
  });

  if (form) {
    const ours = "[name]:is(input, select, textarea):not(.django-jsonform-container *)";

    window.addEventListener("beforeunload", (event) => {
      const unsaved = "unsaved" in form.dataset || ![...form.querySelectorAll(ours)].every(isUntouched);
      if (unsaved && !submitted) event.preventDefault();
    });

    // The server takes a field that is not sent to be unchanged.
    form.addEventListener("formdata", ({ formData }) => {
      for (const control of form.querySelectorAll(".django-jsonform-container [name]")) {
        formData.delete(control.name);
      }
      for (const control of form.querySelectorAll(".fc-row [data-pristine] [name]:not(.django-jsonform-container *)")) {
        if (isUntouched(control)) formData.delete(control.name);
      }
    });

    // A save that is turned away before it reaches the page, as by a login, would lose its text.
    const areas = () => [...form.querySelectorAll("textarea[dir]")];
    form.addEventListener("submit", () => {
      const typed = areas().filter((area) => "unsaved" in form.dataset || !isUntouched(area));
      sessionStorage.setItem(SENT, JSON.stringify({ page: location.pathname, texts: typed.map((area) => area.value) }));
    });
    const sent = JSON.parse(sessionStorage.getItem(SENT));
    if (sent?.page === location.pathname && !arrived) {
      const note = form.querySelector("[data-rescued]");
      for (const text of sent.texts.filter((text) => text && !areas().some((area) => area.value === text))) {
        note.append(Object.assign(document.createElement("p"), { className: "fc-text", dir: "auto", textContent: text }));
        note.hidden = false;
      }
    }

    document.querySelector("[data-focus]")?.focus();
  }
  if (arrived) sessionStorage.removeItem(SENT);

  window.addEventListener("beforeunload", (event) => {
    if (document.querySelector(".fc-confirm textarea")?.value && !submitted) event.preventDefault();
  });

  // A preview that no longer matches the fields above it cannot be confirmed.
  document.querySelector("[data-previews]")?.addEventListener("input", () => {
    for (const button of document.querySelectorAll(".fc-confirm [type=submit]")) button.disabled = true;
  });

  // Django limits the size of a request's fields, but not of its files.
  for (const control of document.querySelectorAll("[data-large]")) {
    control.form.addEventListener("formdata", ({ formData }) => {
      if (control.value) formData.set(control.name, new Blob([control.value]));
    });
  }
}
