// Text areas that grow, mark their placeholders, complete keys and preview sample values.
// The text area stays a real one, so undo, spellcheck and right-to-left text are the browser's.

"use strict";
{
  const data = JSON.parse(document.getElementById("fc-data").textContent);
  const words = document.getElementById("fc-words").dataset;
  const form = document.querySelector(".fc-editor");
  const samples = new Map(Object.entries(data.samples));
  const keys = [...new Set([...data.keys, ...samples.keys()])].sort();

  const PLACEHOLDER = /(\\?)\{\{\s*([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)\s*\}\}/g;
  const BEING_TYPED = /(?<!\\)\{\{(\s*)([\w.]*)$/;

  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const isKnown = (key) => keys.some((known) => `${key}.`.startsWith(`${known}.`) || known.startsWith(`${key}.`));

  /** The text in pieces, with each placeholder replaced by what `show` makes of it. */
  function pieces(text, show) {
    const found = [];
    let end = 0;
    for (const match of text.matchAll(PLACEHOLDER)) {
      found.push(text.slice(end, match.index), show(match[0], match[1] ? null : match[2]));
      end = match.index + match[0].length;
    }
    return [...found, text.slice(end)];
  }

  function marked(text, key) {
    return key ? make("mark", { textContent: text, className: isKnown(key) ? "" : "fc-warning" }) : text;
  }

  function filled(text, key) {
    if (!key) return text.slice(1);
    return make("mark", samples.has(key) ? { textContent: samples.get(key) } : { textContent: text, title: words.noSample });
  }

  function complete(area, backdrop) {
    const list = make("ul", { id: `${area.id}-keys`, className: "fc-suggestions", role: "listbox", ariaLabel: words.placeholders, hidden: true });
    area.after(list);
    area.setAttribute("aria-autocomplete", "list");
    area.setAttribute("aria-controls", list.id);
    const typed = () => area.value.slice(0, area.selectionStart).match(BEING_TYPED);
    const selected = () => list.querySelector("[aria-selected=true]");

    function select(option) {
      for (const other of list.children) other.ariaSelected = String(other === option);
      list.hidden = !option;
      if (option) area.setAttribute("aria-activedescendant", option.id);
      else area.removeAttribute("aria-activedescendant");
    }

    function placeAtCaret() {
      const copy = backdrop.cloneNode();
      const caret = make("span", { textContent: "\u200b" });
      copy.append(area.value.slice(0, area.selectionStart), caret);
      backdrop.after(copy);
      list.style.top = `${caret.offsetTop + caret.offsetHeight + 4}px`;
      list.style.left = `${Math.max(0, Math.min(caret.offsetLeft, area.offsetWidth - 200))}px`;
      copy.remove();
    }

    function accept(option) {
      const [, space, start] = typed() ?? [];
      if (start === undefined) return select(null);
      const rest = area.value.slice(area.selectionStart).match(/^[\w.]*\s*\}\}/)?.[0] ?? "";
      area.setSelectionRange(area.selectionStart - start.length - space.length, area.selectionStart + rest.length);
      // The only way to change a text area that its undo history records.
      document.execCommand("insertText", false, ` ${option.textContent} }}`);
    }

    area.addEventListener("input", () => {
      const start = typed()?.[2];
      const matches = start === undefined ? [] : keys.filter((key) => key.toLowerCase().includes(start.toLowerCase()));
      list.replaceChildren(...matches.slice(0, 8).map((key, index) => make("li", { id: `${list.id}-${index}`, role: "option", textContent: key })));
      select(list.firstElementChild);
      if (matches.length) placeAtCaret();
    });
    area.addEventListener("keydown", (event) => {
      if (list.hidden || event.isComposing) return;
      if (event.key === "ArrowDown") select(selected().nextElementSibling ?? list.firstElementChild);
      else if (event.key === "ArrowUp") select(selected().previousElementSibling ?? list.lastElementChild);
      else if (event.key === "Enter" || event.key === "Tab") accept(selected());
      else if (event.key === "Escape") select(null);
      else return;
      event.preventDefault();
    });
    area.addEventListener("blur", () => select(null));
    list.addEventListener("mousedown", (event) => {
      event.preventDefault();
      if (event.target !== list) accept(event.target);
    });
  }

  function enhance(area) {
    const fills = "prompt" in area.dataset;
    const wrapper = make("div", { className: "fc-prompt" });
    const backdrop = make("div", { className: "fc-backdrop", ariaHidden: "true", dir: "auto" });
    const preview = make("div", { className: "fc-preview fc-text", dir: "auto", hidden: true });
    preview.dataset.title = words.preview;
    area.before(wrapper, preview);
    wrapper.append(backdrop, area);

    function update() {
      const text = area.value;
      backdrop.replaceChildren(...(fills ? pieces(text, marked) : [text]), "\n");
      preview.hidden = !fills || !text.match(PLACEHOLDER);
      if (!preview.hidden) preview.replaceChildren(...pieces(text.trimEnd(), filled));
    }
    area.addEventListener("input", update);
    window.addEventListener("pageshow", update);
    update();
    if (fills) complete(area, backdrop);
  }

  const enhanceAll = (root) => root.querySelectorAll(".fc-field > textarea[dir]").forEach(enhance);
  form.addEventListener("formset:added", ({ target }) => enhanceAll(target));
  enhanceAll(form);
}
