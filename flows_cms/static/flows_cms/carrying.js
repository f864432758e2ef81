// Takes what was typed in a confirmation along to its other pages and labels.

"use strict";
{
  const confirmation = document.getElementById("fc-confirm");

  function carry(event, url) {
    const typed = [...confirmation.querySelectorAll("textarea, [type=text]")].some((field) => field.value);
    if (!typed || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const look = { name: "look", value: "1", formAction: url, formNoValidate: true, hidden: true };
    const button = confirmation.appendChild(Object.assign(document.createElement("button"), look));
    confirmation.requestSubmit(button);
    button.remove();
  }

  for (const link of document.querySelectorAll("a[data-carries]")) {
    link.addEventListener("click", (event) => carry(event, link.href));
  }
  for (const form of document.querySelectorAll("form[data-carries]")) {
    form.addEventListener("submit", (event) => carry(event, `?${new URLSearchParams(new FormData(form))}`));
  }
}
