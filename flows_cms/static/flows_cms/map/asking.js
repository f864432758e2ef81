// Talks to the server for the map's other scripts, which find these functions as `root.design`.
// Also keeps the drawing up to date, and the steps that Undo takes back.

"use strict";
{
  const root = document.querySelector(".fc-design");
  const site = document.getElementById("fc-keeping").dataset;
  const words = root.dataset;
  const { view } = root.querySelector(".fc-map");
  const status = root.querySelector(".fc-outcome [role=status]");
  const alert = root.querySelector(".fc-outcome [role=alert]");
  const undo = root.querySelector("[data-undo]");
  const steps = [];
  const attempts = new WeakMap();
  let centre = words.chosen;
  let drawings = 0;
  let busy = false;

  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const failure = (message) => ({ errors: [[message, ""]] });
  const loggedOut = () => ({ ...failure(words.loggedOut), logIn: true });

  /** Never rejects. Whatever went wrong is in the answer's `errors`. */
  async function request(url, options) {
    try {
      const response = await fetch(url, { redirect: "manual", ...options });
      if (response.type === "opaqueredirect") return loggedOut();
      if (response.headers.get("Content-Type")?.includes("json")) return await response.json();
      return failure(response.status < 500 ? words.refused : words.broken);
    } catch {
      return failure(words.offline);
    }
  }

  const get = (url, query) => request(`${url}?${new URLSearchParams(query)}`);

  async function post(url, body) {
    // A login in another tab changes the token, and may be someone else's.
    const session = await request(site.session);
    if (session.errors) return session;
    if (session.owner !== site.owner) return loggedOut();
    body.set("csrfmiddlewaretoken", session.token);
    return request(url, { method: "POST", body });
  }

  /** Shows why not, in the form that was sent or else on the map. */
  function explain({ errors, overlap, logIn }, form) {
    const box = form?.querySelector(".fc-errors") ?? alert;
    box.replaceChildren(...errors.map(([textContent]) => make("p", { textContent })));
    if (overlap) box.insertAdjacentHTML("beforeend", overlap);
    if (logIn) box.append(make("a", { href: words.loginUrl, target: "_blank", textContent: words.logIn }));
    for (const control of form?.elements ?? []) {
      control.ariaInvalid = errors.some(([, name]) => name && name === control.name) || null;
    }
    status.textContent = "";
    box.hidden = false;
    if (form) (form.querySelector("[aria-invalid=true]") ?? box).focus();
    if (form) box.scrollIntoView({ block: "nearest" });
  }

  /** Draws the draft as it is now, around the node called `around`, and resolves to its name. */
  async function redraw(around = centre) {
    const turn = ++drawings;
    const answer = await get(words.drawingUrl, { node: around });
    if (turn !== drawings) return null;
    if (answer.errors) return explain(answer);
    const focused = document.activeElement.closest(".fc-canvas .node")?.dataset.node;
    centre = answer.found ?? centre;
    if (answer.found || around === centre) view.replace(answer.canvas, centre);
    root.querySelector("[data-problems]").innerHTML = answer.problems;
    root.dispatchEvent(new Event("fc:drawn"));
    if (focused !== undefined) view.focus(focused);
    return answer.found;
  }

  /** Sends a form, or some fields, and shows the outcome. Resolves to the answer if it was done. */
  async function change(url, what, submitter) {
    const form = what instanceof HTMLFormElement ? what : null;
    if (busy) return explain(failure(words.busy), form);
    const body = new FormData(form ?? undefined, submitter);
    if (!form) for (const [name, value] of Object.entries(what)) body.set(name, value);
    if (!attempts.has(what)) attempts.set(what, crypto.getRandomValues(new Uint32Array(4)).join("-"));
    body.set("attempt", attempts.get(what));

    // What is typed now would not be covered by the answer.
    const texts = [...(form?.querySelectorAll("textarea, [type=text]") ?? [])];
    for (const text of texts) text.readOnly = true;
    root.ariaBusy = busy = true;
    alert.hidden = true;
    const answer = await post(url, body);
    root.ariaBusy = busy = false;
    if (answer.errors) {
      for (const text of texts) text.readOnly = false;
      explain(answer, form);
      // The likeliest reason is a colleague's change.
      if (answer.judged) await refresh();
      return null;
    }
    if (answer.step && steps.at(-1) !== answer.step) steps.push(answer.step);
    if (answer.undone) steps.pop();
    undo.ariaDisabled = !steps.length;
    form?.dispatchEvent(new Event("fc:saved", { bubbles: true }));
    status.textContent = "";
    await refresh();
    // The change stands even if the map could not be drawn again, whose summary is then out of date.
    const summary = alert.hidden ? root.querySelector("[data-summary]").cloneNode(true).childNodes : [];
    status.replaceChildren(answer.done, " ", ...summary);
    return answer;
  }

  async function refresh() {
    await redraw();
    await root.design.refreshPanel();
  }

  const takeBack = () => steps.length && change(words.undoUrl, { step: steps.at(-1) });
  undo?.addEventListener("click", takeBack);
  root.addEventListener("keydown", (event) => {
    const pressed = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key === "z";
    if (pressed && !event.target.closest("input, textarea, dialog")) takeBack();
  });

  root.design = {
    view, get, change, explain, failure, redraw, refresh,
    centreOn(name) { centre = name; },
    clear() { alert.hidden = true; },
  };
}
