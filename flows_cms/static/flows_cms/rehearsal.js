// Gives each step of a rehearsal an entry in the browser's history. The server keeps nothing, so an
// entry holds the fields that were sent, and Back, Forward and Reload send them again.

"use strict";
{
  const TOKEN = "csrfmiddlewaretoken";
  const current = () => document.querySelector("form[data-rehearsal]");
  let pending = null;
  let bypass = false;

  // Resolves to false if the answer is no rehearsal, as after the login expired.
  async function show(fields) {
    pending?.abort();
    const request = (pending = new AbortController());
    const body = new URLSearchParams([...fields, [TOKEN, current().elements[TOKEN].value]]);
    try {
      const response = await fetch(location.href, { method: "POST", body, redirect: "manual", signal: request.signal });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const form = page.querySelector("form[data-rehearsal]");
      if (!form) return false;
      const focused = document.activeElement.matches("input[type=text]") && document.activeElement.name;
      const wasOpen = current().querySelector("details")?.open;
      current().replaceWith(form);
      form.querySelector("details")?.toggleAttribute("open", Boolean(wasOpen));
      (form.elements[focused] ?? form.querySelector("#now")).focus();
      return true;
    } catch {
      return request.signal.aborted ? null : false;
    } finally {
      if (pending === request) pending = null;
    }
  }

  // Capturing, so that the page's guard against double submissions sees that this one is handled.
  document.addEventListener("submit", async (event) => {
    const { target: form, submitter } = event;
    if (form !== current() || bypass || submitter?.name === "save") return;
    event.preventDefault();
    const fields = [...new FormData(form, submitter)].filter(([name]) => name !== TOKEN);
    const shown = await show(fields);
    if (shown) history.pushState(fields, "");
    if (shown === false) {
      // An ordinary request lets the browser or the server say what is wrong.
      bypass = true;
      form.requestSubmit(submitter);
      bypass = false;
    }
  }, true);

  // Following a link to the page's own address would keep the entry, and so its steps.
  document.addEventListener("click", async (event) => {
    if (!event.target.closest("a[data-start-again]")) return;
    event.preventDefault();
    history.pushState([], "");
    if ((await show([])) === false) location.reload();
  });

  window.addEventListener("popstate", async ({ state }) => {
    // A link within the page makes an entry too, which is no step.
    if (!state && location.hash) return;
    if ((await show(state ?? [])) === false) location.reload();
  });

  if (history.state?.length) show(history.state);
}
