// Asks before unsaved text is left behind, and keeps large forms within Django's limits.

const form = document.querySelector("form[data-saves]");

function isUntouched(control) {
  if (control.type === "checkbox") return control.checked === control.defaultChecked;
  if (control.tagName === "SELECT") {
    return control.selectedIndex === Math.max(0, [...control.options].findIndex((o) => o.defaultSelected));
  }
  return control.value === control.defaultValue.replace(/\r\n?/g, "\n");
}

if (form) {
  const ours = "[name]:is(input, select, textarea):not(.django-jsonform-container *)";
  let submitted = false;

  window.addEventListener("beforeunload", (event) => {
    const unsaved = "unsaved" in form.dataset || ![...form.querySelectorAll(ours)].every(isUntouched);
    if (unsaved && !submitted) event.preventDefault();
  });
  window.addEventListener("pageshow", () => { submitted = false; });

  // A second click would be refused as stale, by the first one's save.
  form.addEventListener("submit", (event) => {
    if (submitted) event.preventDefault();
    submitted = true;
    setTimeout(() => { submitted = false; }, 5000);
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

  document.querySelector("[data-focus]")?.focus();
}

// Django limits the size of a request's fields, but not of its files.
for (const control of document.querySelectorAll("[data-large]")) {
  control.form.addEventListener("formdata", ({ formData }) => {
    if (control.value) formData.set(control.name, new Blob([control.value]));
  });
}
