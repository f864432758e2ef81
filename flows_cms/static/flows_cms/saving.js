// Gets a form to the server once and whole: past a double click, a new login and Django's limits.

"use strict";
{
  const site = document.getElementById("fc-keeping").dataset;
  const TOKEN = "csrfmiddlewaretoken";
  const posts = (form) => form.getAttribute("method")?.toLowerCase() === "post";

  // Each login changes this cookie. Where a site hides it, the server is asked before every save.
  const csrfCookie = () => document.cookie.split("; ").find((cookie) => cookie.startsWith(`${site.csrfCookie}=`));
  let knownCookie = csrfCookie();
  let checked = false;

  /** Gives the page's forms a fresh token. Resolves to the name of a note if they cannot be sent. */
  async function obstacle() {
    const answer = await fetch(site.session, { redirect: "manual" }).catch(() => null);
    if (!answer) return "offline";
    if (answer.type === "opaqueredirect") return "login";
    if (!answer.ok) return null;
    const { owner, token } = await answer.json();
    if (owner !== site.owner) return "login";
    for (const input of document.getElementsByName(TOKEN)) input.value = token;
    knownCookie = csrfCookie();
    return null;
  }

  document.addEventListener("submit", async (event) => {
    const { target: form, submitter } = event;
    const isSafe = navigator.onLine && knownCookie && knownCookie === csrfCookie() && !form.querySelector("[data-note=full]");
    if (!posts(form) || checked || isSafe) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    const note = await obstacle();
    const place = form.checkVisibility() ? form : document.getElementById("content-main");
    for (const old of place.querySelectorAll("[data-note=offline], [data-note=login]")) old.remove();
    if (note) return place.dispatchEvent(new CustomEvent("fc:note", { detail: note }));
    checked = true;
    form.requestSubmit(submitter);
    checked = false;
  }, true);

  // A second click would be refused as out of date, because of what the first one did.
  let submitted = false;
  window.addEventListener("pageshow", () => { submitted = false; });
  document.addEventListener("submit", (event) => {
    if (event.defaultPrevented || !posts(event.target)) return;
    if (submitted) event.preventDefault();
    submitted = true;
    setTimeout(() => { submitted = false; }, 2000);
  });

  // A preview that no longer matches the fields above it cannot be confirmed.
  document.querySelector("[data-previews]")?.addEventListener("input", () => {
    for (const button of document.querySelectorAll(".fc-confirm [type=submit]")) button.disabled = true;
  });

  // Django limits the size and number of a request's fields, and the number of its files, but not a
  // file's size. So what would come near a limit is sent as one file.
  const nears = (amount, limit) => limit !== "" && amount > Number(limit) / 2;
  document.addEventListener("formdata", ({ target: form, formData }) => {
    for (const { name, value, files } of form.querySelectorAll("[data-large]")) {
      if (value && !files) formData.set(name, new Blob([value]));
      if (!files || !nears(files.length, site.maxFiles)) continue;
      formData.set(name, new Blob(files));
      formData.set(`${name}_list`, new Blob([JSON.stringify([...files].map((file) => [file.name, file.size]))]));
    }
    if (!("large" in form.dataset)) return;
    const fields = [...formData].filter(([name]) => name !== TOKEN && !name.startsWith("_"));
    const packed = new Blob([JSON.stringify(Object.fromEntries(fields))]);
    if (!nears(fields.length, site.maxFields) && !nears(packed.size, site.maxBytes)) return;
    for (const [name] of fields) formData.delete(name);
    formData.set("_fields", packed);
  }, true);
}
