// Makes a node from a list of targets, without leaving the page.

"use strict";
{
  const dialog = document.getElementById("fc-new-node");
  const form = document.querySelector(".fc-editor");
  const words = document.getElementById("fc-words").dataset;
  let asker = null;

  function addButtons(root) {
    for (const list of root.querySelectorAll("[data-targets], [data-rows=cases]")) {
      const button = Object.assign(document.createElement("button"), { type: "button", className: "fc-link addlink" });
      button.textContent = words.newNode;
      button.addEventListener("click", () => {
        asker = list;
        dialog.showModal();
      });
      list.after(button);
    }
  }

  function offer(node) {
    const roots = [form, ...[...form.querySelectorAll("template")].map((template) => template.content)];
    for (const select of roots.flatMap((root) => [...root.querySelectorAll("[data-targets]")])) {
      select.add(new Option(node.name, node.id));
    }
    asker.dispatchEvent(new CustomEvent("fc:node-added", { bubbles: true, detail: node }));
    if (asker.matches("select")) {
      asker.value = node.id;
      asker.dispatchEvent(new Event("change", { bubbles: true }));
    }
  }

  async function create(event) {
    event.preventDefault();
    const request = event.target;
    const answer = await fetch(request.action, { method: "POST", body: new FormData(request) })
      .then((response) => response.json())
      .catch(() => ({ error: request.dataset.offline }));
    const alert = dialog.querySelector("[role=alert]");
    alert.textContent = answer.error ?? "";
    alert.hidden = !answer.error;
    if (answer.error) return;
    request.reset();
    dialog.close();
    offer(answer);
  }

  if (dialog) {
    dialog.querySelector("form").addEventListener("submit", create);
    dialog.querySelector("[data-cancel]").addEventListener("click", () => dialog.close());
    form.addEventListener("formset:added", ({ target }) => addButtons(target));
    addButtons(form);
  }
}
