// Keeps the unsaved fields of each form[data-keep] in this browser, for one user and page, until the
// server says that they are saved or the user discards them. docs/architecture.md says how to opt in.

"use strict";
{
  const site = document.getElementById("fc-keeping");
  const PAGE = `flows-cms ${site.dataset.owner} ${location.pathname} `;
  const KEPT = "_kept";
  const TOKEN = "csrfmiddlewaretoken";
  const PAUSE = 250;
  const keepers = new Map();
  const tabs = new BroadcastChannel("flows-cms");
  let discarding = false;

  const newId = () => [...crypto.getRandomValues(new Uint32Array(3))].map((n) => n.toString(36)).join("");
  const idOf = (key) => key.split(" ").pop();
  const ticks = (control) => control.type === "checkbox" || control.type === "radio";

  // A browser may refuse its storage altogether. Writing then says so.
  function storedKeys(prefix) {
    try {
      return Object.keys(localStorage).filter((key) => key.startsWith(prefix));
    } catch {
      return [];
    }
  }
  const drop = (key) => storedKeys(key).forEach((found) => localStorage.removeItem(found));
  const copies = (prefix) => storedKeys(prefix)
    .map((key) => ({ key, ...JSON.parse(localStorage.getItem(key)) }))
    .sort((one, other) => other.at - one.at);

  function note(parent, name) {
    parent.querySelector(`[data-note=${name}]`)?.remove();
    parent.prepend(site.content.querySelector(`[data-note=${name}]`).cloneNode(true));
    return parent.firstElementChild;
  }

  function isTouched(control) {
    if (ticks(control)) return control.checked !== control.defaultChecked;
    if (control.tagName !== "SELECT") return control.value !== control.defaultValue.replace(/\r\n?/g, "\n");
    const options = [...control.options];
    if (control.multiple) return options.some((option) => option.selected !== option.defaultSelected);
    return control.selectedIndex > -1 && control.selectedIndex !== Math.max(0, options.findIndex((o) => o.defaultSelected));
  }

  function valuesOf(control) {
    if (control.tagName === "SELECT") return [...control.selectedOptions].map((option) => option.value);
    return ticks(control) && !control.checked ? [] : [control.value];
  }

  function fill(control, values) {
    if (ticks(control)) control.checked = values.includes(control.value);
    else if (control.multiple) for (const option of control.options) option.selected = values.includes(option.value);
    else control.value = values.shift() ?? "";
    for (const name of ["input", "change"]) control.dispatchEvent(new Event(name, { bubbles: true }));
  }

  /** The keys of the copies that other tabs are still writing to. */
  async function openElsewhere() {
    const keys = [];
    const listen = ({ data }) => keys.push(...(data.open ?? []));
    tabs.addEventListener("message", listen);
    tabs.postMessage({ asks: true });
    await new Promise((resolve) => setTimeout(resolve, PAUSE));
    tabs.removeEventListener("message", listen);
    return keys;
  }

  class Keeper {
    constructor(form) {
      this.form = form;
      this.prefix = `${PAGE}${encodeURIComponent(form.dataset.keep)} `;
      this.key = this.prefix + newId();
      this.redraws = "keepRedraw" in form.dataset;
      // Fields that count as typed although the page came with them, or has no place for them.
      this.carried = {};
    }

    get controls() {
      const others = `[type=file], [type=password], [type=submit], [name=${TOKEN}], .django-jsonform-container *`;
      return [...this.form.elements].filter((control) => control.matches(`:is(input, select, textarea)[name]:enabled:not(${others})`));
    }

    /** The values to keep by name, or null if nothing is unsaved. */
    fields() {
      const { controls } = this;
      const names = new Set([...controls.filter(isTouched).map(({ name }) => name), ...Object.keys(this.carried)]);
      if (!names.size && !("unsaved" in this.form.dataset)) return null;
      const needed = (control) => (this.redraws ? ticks(control) || !control.closest("[data-pristine]") : "keepBase" in control.dataset);
      const fields = Object.create(null);
      for (const control of controls.filter((one) => names.has(one.name) || needed(one))) {
        (fields[control.name] ??= []).push(...valuesOf(control));
      }
      return { ...this.carried, ...fields };
    }

    changed() {
      this.timer ??= setTimeout(() => this.write(), PAUSE);
      // What is typed after sending is not covered by the server's answer.
      if (this.sent) this.takeOver(this.key);
    }

    write() {
      this.timer = clearTimeout(this.timer);
      if (discarding) return;
      const fields = this.fields();
      try {
        if (fields) localStorage.setItem(this.key, JSON.stringify({ at: Date.now(), fields }));
        else drop(this.key);
        this.form.querySelector("[data-note=full]")?.remove();
      } catch {
        note(this.form, "full");
      }
    }

    takeOver(key) {
      drop(key);
      this.key = this.prefix + newId();
      this.sent = false;
      this.write();
    }

    forget() {
      this.timer = clearTimeout(this.timer);
      this.carried = {};
      drop(this.key);
    }

    async start() {
      const found = copies(this.prefix);
      const answered = found.find(({ key }) => idOf(key) === site.dataset.answered);
      if (answered) {
        // The server sent the form back, with what was typed and perhaps a newer base.
        if (!this.redraws) this.carried = answered.fields;
        this.key = answered.key;
        // So that Reload opens the page and restores the copy, and sends nothing again.
        history.replaceState(history.state, "");
        return this.write();
      }
      if (!found.length || "unsaved" in this.form.dataset) return;
      this.form.inert = true;
      const open = await openElsewhere();
      const copy = found.find(({ key }) => !open.includes(key));
      const placed = copy && (await (this.redraws ? this.redraw(copy.fields) : this.restore(copy.fields)));
      this.form.inert = false;
      if (!copy) return note(this.form, "elsewhere");
      if (placed || !this.redraws) this.takeOver(copy.key);
      if (placed && !this.fields()) return;
      const shown = note(this.form, placed ? "restored" : "unplaced");
      shown.querySelector("button").addEventListener("click", () => discard(copy.key, this));
      shown.scrollIntoView({ block: "nearest" });
    }

    restore(fields) {
      this.form.dispatchEvent(new CustomEvent("fc:restoring", { bubbles: true, detail: fields }));
      const { controls } = this;
      const left = structuredClone(fields);
      for (const control of controls) if (Object.hasOwn(left, control.name)) fill(control, left[control.name]);
      const names = new Set(controls.map(({ name }) => name));
      this.carried = Object.fromEntries(Object.entries(fields).filter(([name]) => !names.has(name)));
      return !Object.keys(this.carried).length;
    }

    /** Has the server draw the form as it was left, with the same rows, and saves nothing. */
    async redraw(fields) {
      const body = new FormData();
      for (const [name, values] of Object.entries(fields)) for (const value of values) body.append(name, value);
      body.set(TOKEN, this.form.elements[TOKEN].value);
      body.set("_redraw", "1");
      this.form.dispatchEvent(new FormDataEvent("formdata", { formData: body, bubbles: true }));
      const html = await fetch(location.href, { method: "POST", body }).then((answer) => answer.text()).catch(() => "");
      const drawn = new DOMParser().parseFromString(html, "text/html").getElementById(this.form.getAttribute("id"));
      if (!drawn) return false;
      this.form.replaceChildren(...drawn.childNodes);
      this.form.dataset.unsaved = "";
      this.form.dispatchEvent(new Event("formset:added", { bubbles: true }));
      return true;
    }
  }

  function discard(key, keeper) {
    drop(key);
    keeper?.forget();
    discarding = true;
    location.replace(location.pathname + location.search);
  }

  const flush = () => keepers.forEach((keeper) => keeper.timer && keeper.write());

  function keepAll() {
    flush();
    for (const form of keepers.keys()) if (!form.isConnected) keepers.delete(form);
    for (const form of document.querySelectorAll("form[data-keep]")) {
      if (!keepers.has(form)) keepers.set(form, new Keeper(form)).get(form).start();
    }
  }

  function dropSaved() {
    for (const [, name, id] of document.cookie.matchAll(/(flows_cms_saved_(\w+))=/g)) {
      storedKeys("flows-cms ").filter((key) => idOf(key) === id).forEach(drop);
      document.cookie = `${name}=; max-age=0; path=/`;
    }
  }

  /** On the page of something that has been deleted, there are no fields to go back to. */
  function showOrphans(parent) {
    for (const { key, fields } of copies(PAGE)) {
      const shown = note(parent.appendChild(document.createElement("div")), "orphaned");
      shown.querySelector("button").addEventListener("click", () => discard(key));
      for (const [name, [text]] of Object.entries(fields)) {
        if (!text || /^(shown|flow|subflow)$|-(id|position|\w+_FORMS)$/.test(name) || text === "on") continue;
        shown.append(Object.assign(document.createElement("p"), { className: "fc-text", dir: "auto", textContent: text }));
      }
    }
  }

  const keeperOf = ({ target }) => keepers.get(target.form ?? target.closest("form"));
  for (const name of ["input", "change"]) document.addEventListener(name, (event) => keeperOf(event)?.changed());
  document.addEventListener("submit", flush, true);
  document.addEventListener("formdata", (event) => {
    const keeper = event.isTrusted && keeperOf(event);
    if (!keeper) return;
    event.formData.set(KEPT, idOf(keeper.key));
    keeper.sent = true;
  }, true);
  document.addEventListener("fc:saved", (event) => keeperOf(event)?.forget(), true);
  document.addEventListener("fc:form-added", keepAll, true);
  document.addEventListener("fc:note", ({ target, detail }) => note(target, detail).focus(), true);
  document.addEventListener("visibilitychange", flush);
  window.addEventListener("pagehide", flush);
  tabs.addEventListener("message", ({ data }) => data.asks && tabs.postMessage({ open: [...keepers.values()].map(({ key }) => key) }));

  // The text would be kept, but whoever leaves may believe that it is saved.
  let leavingBy = null;
  window.addEventListener("submit", (event) => { leavingBy = event.defaultPrevented ? null : event.target; });
  window.addEventListener("beforeunload", (event) => {
    const asks = (keeper) => keeper.form !== leavingBy && keeper.form.matches("[data-saves], :has([data-note=full])") && keeper.fields();
    if (!discarding && [...keepers.values()].some(asks)) event.preventDefault();
    leavingBy = null;
  });

  dropSaved();
  document.querySelectorAll("[data-orphans]").forEach(showOrphans);
  // Once the page's other scripts are listening.
  document.addEventListener("DOMContentLoaded", keepAll);
}
