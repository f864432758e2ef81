// Runs scenarios with a progress bar, and then shows how they stand.
"use strict";
{
  const STANDING = "fc-standing";

  async function run(button) {
    const fields = new FormData(button.form, button);
    const panel = button.closest("[data-runs]");
    const [bar, status] = [panel.querySelector("progress"), panel.querySelector("[role=status]")];
    const setBusy = (busy) => {
      bar.hidden = !busy;
      for (const each of panel.querySelectorAll("button")) each.disabled = busy;
    };
    setBusy(true);
    const { error } = await flowsCmsStream(panel, fields, ({ done, total, text }) => {
      if (!total) return;
      Object.assign(bar, { max: total, value: done });
      status.textContent = text;
    });
    const page = error ? null : await fetch(location.href).then((answer) => answer.text()).catch(() => null);
    const drawn = new DOMParser().parseFromString(page ?? "", "text/html");
    if (!drawn.getElementById(STANDING)) {
      setBusy(false);
      status.textContent = error ?? panel.dataset.broken;
      return;
    }
    // The rest of the page stays, with whatever has been typed into it.
    document.getElementById(STANDING).replaceWith(drawn.getElementById(STANDING));
    const [old, fresh] = [document, drawn].map((each) => each.getElementById("fc-override"));
    const valueOf = (part, name) => part?.querySelector(`[name=${name}]`)?.value;
    // Another token would confirm changes that this page has not shown.
    if (old && !valueOf(old, "override") && valueOf(old, "previewed") === valueOf(fresh, "previewed")) old.replaceWith(fresh);
  }

  document.addEventListener("submit", (event) => {
    if (!event.target.matches("#fc-run")) return;
    event.preventDefault();
    run(event.submitter);
  }, true);

  const waiting = document.querySelector("[data-runs][data-at-once] button");
  if (waiting) run(waiting);
}
