// Turns the words selected in a prompt into a value, and puts its name in their place.

"use strict";
{
  const dialog = document.getElementById("fc-make-value");
  const request = dialog.querySelector("form");
  const alert = dialog.querySelector("[role=alert]");
  const button = Object.assign(document.createElement("button"), { type: "button", className: "fc-tag fc-value fc-make-value" });
  button.textContent = dialog.querySelector("h2").textContent;
  let area = null;
  let range = null;

  /** The selection without the space that a double click takes along. */
  function selected({ value, selectionStart, selectionEnd }) {
    const text = value.slice(selectionStart, selectionEnd);
    const start = selectionStart + text.length - text.trimStart().length;
    return text.trim() ? [start, start + text.trim().length] : null;
  }

  function offer() {
    const focused = document.activeElement;
    if (focused === button || dialog.open) return;
    range = focused.matches(".fc-prompt > textarea:is([data-prompt], [data-served])") && selected(focused);
    if (!range) return button.remove();
    area = focused;
    if (button.parentNode !== area.parentNode) area.parentNode.append(button);
  }

  async function make(event) {
    event.preventDefault();
    const body = new FormData(request);
    body.set("text", area.value.slice(...range));
    body.set("csrfmiddlewaretoken", area.form.elements.csrfmiddlewaretoken.value);
    const answer = await fetch(request.action, { method: "POST", body })
      .then((response) => response.json())
      .catch(() => ({ error: request.dataset.offline }));
    alert.textContent = answer.error ?? "";
    alert.hidden = !answer.error;
    if (answer.error) return;
    const words = range;
    dialog.close();
    area.dispatchEvent(new CustomEvent("fc:value-made", { bubbles: true, detail: answer }));
    area.focus();
    area.setSelectionRange(...words);
    document.execCommand("insertText", false, `{{ ${answer.name} }}`);
  }

  for (const name of ["selectionchange", "select", "focusin", "input"]) document.addEventListener(name, offer);
  button.addEventListener("mousedown", (event) => event.preventDefault());
  button.addEventListener("click", () => {
    request.reset();
    alert.hidden = true;
    dialog.querySelector(".fc-text").textContent = area.value.slice(...range);
    dialog.showModal();
  });
  request.addEventListener("submit", make);
  dialog.querySelector("[data-cancel]").addEventListener("click", () => dialog.close());
}
