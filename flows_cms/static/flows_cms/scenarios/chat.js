// Streams the LLM's words, and redraws the chat in place. The history entry keeps the chat, so that
// it survives a reload and a look at another page.
"use strict";
{
  const current = () => document.getElementById("fc-chat");
  let pending = new AbortController();

  function fieldsOf(button) {
    const fields = new URLSearchParams(new FormData(current(), button));
    // Logging in again changes the token.
    const cookie = document.getElementById("fc-keeping")?.dataset.csrfCookie;
    const token = document.cookie.split("; ").find((each) => each.startsWith(`${cookie}=`));
    if (token) fields.set("csrfmiddlewaretoken", token.split("=")[1]);
    return fields;
  }

  function trouble(text) {
    Object.assign(current().querySelector("[data-trouble]"), { textContent: text, hidden: !text });
  }

  function restart() {
    pending.abort();
    return (pending = new AbortController()).signal;
  }

  async function show(fields) {
    const signal = restart();
    const answer = await fetch(location.href, { method: "POST", body: fields, redirect: "manual", signal }).then((each) => each.text()).catch(() => "");
    if (signal.aborted) return;
    const page = new DOMParser().parseFromString(answer, "text/html");
    const form = page.getElementById("fc-chat");
    if (!form) return trouble(current().dataset.broken);
    const typedAhead = fields.has("say") ? "" : current().elements.line?.value;
    if (typedAhead && form.elements.line) form.elements.line.value = typedAhead;
    current().replaceWith(form);
    history.replaceState({ chat: form.elements.chat.value }, "");
    document.getElementById("fc-route").replaceWith(page.getElementById("fc-route"));
    const canvas = page.querySelector(".fc-canvas");
    if (canvas) document.querySelector(".fc-map")?.view.replace(canvas.innerHTML, []);
    settle();
  }

  function settle() {
    const form = current();
    (form.elements.line ?? form.querySelector("#now :is(input, button)"))?.focus();
    if (form.querySelector("[data-words]")) ask();
  }

  async function ask() {
    const [form, signal] = [current(), restart()];
    const words = form.querySelector("[data-words]");
    words.textContent = "";
    form.elements.ask.parentElement.hidden = true;
    const { error } = await flowsCmsStream(form, fieldsOf(), (update) => words.append(update.words ?? ""), signal);
    if (signal.aborted) return;
    if (!error) return show(fieldsOf());
    words.textContent = "";
    form.elements.ask.parentElement.hidden = false;
    trouble(error);
  }

  // Capturing, so that the page's guard against double submissions sees that this one is handled.
  document.addEventListener("submit", (event) => {
    const { target, submitter } = event;
    if (target !== current() || submitter?.name === "save") return;
    event.preventDefault();
    if (submitter?.name !== "ask" || !target.querySelector("[data-words]")) return show(fieldsOf(submitter));
    trouble("");
    ask();
  }, true);

  // Enter presses the button that belongs to the field, and not the form's first.
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || !event.target.matches("#fc-chat input")) return;
    event.preventDefault();
    event.target.closest(".fc-bar, .fc-body").querySelector("button").click();
  });

  document.addEventListener("click", ({ target }) => {
    if (target.closest("a[data-start-again]")) history.replaceState(null, "");
  });

  document.addEventListener("DOMContentLoaded", () => {
    if (!history.state?.chat) return settle();
    const fields = fieldsOf();
    fields.set("chat", history.state.chat);
    show(fields);
  });
}
