// Text areas that grow, mark their placeholders, complete keys and values, and preview them.
// The text area stays a real one, so undo, spellcheck and right-to-left text are the browser's.

"use strict";
{
  const data = JSON.parse(document.getElementById("fc-data").textContent);
  const words = document.getElementById("fc-words").dataset;
  const form = document.querySelector(".fc-editor");
  const samples = new Map(Object.entries(data.samples));
  const values = new Map(Object.entries(data.values));
  const keys = [...new Set([...data.keys, ...samples.keys()])].sort();
  // A whole mapping would be read out with its braces, so its parts are offered first.
  const mappings = new Set(keys.map((key) => key.split(".")).flatMap((names) => names.map((_, end) => names.slice(0, end).join("."))));

  const IN_SIGHT = 8;
  const LONG = 10000;
  const MAX_MARKED = 200000;
  const MAX_LINES = 5000;

  const PLACEHOLDER = /(\\?)\{\{\s*([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)\s*\}\}/g;
  const BEING_TYPED = /(?<!\\)\{\{(\s*)([\w.]*)$/;

  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const isKnown = (key) => keys.some((known) => `${key}.`.startsWith(`${known}.`) || known.startsWith(`${key}.`));

  /** The text in pieces, with each placeholder replaced by what `show` makes of it. */
  function pieces(text, show) {
    const found = new DocumentFragment();
    let end = 0;
    for (const match of text.matchAll(PLACEHOLDER)) {
      found.append(text.slice(end, match.index), show(match[0], match[1] ? null : match[2]));
      end = match.index + match[0].length;
    }
    found.append(text.slice(end));
    return found;
  }

  /** `atCallTime` is whether Pipecat fills this text. The CMS fills values in any. */
  function marked(text, key, atCallTime) {
    if (values.has(key)) return make("mark", { textContent: text, className: "fc-value" });
    return key && atCallTime ? make("mark", { textContent: text, className: isKnown(key) ? "" : "fc-warning" }) : text;
  }

  function filled(text, key, atCallTime) {
    if (values.has(key)) {
      const mark = make("mark", { className: "fc-value", title: key });
      // The server has filled the values inside it.
      mark.append(pieces(values.get(key), (inner, name) => (values.has(name) ? inner : filled(inner, name, atCallTime))));
      return mark;
    }
    if (!atCallTime) return text;
    if (!key) return text.slice(1);
    return make("mark", samples.has(key) ? { textContent: samples.get(key) } : { textContent: text, title: words.noSample });
  }

  /** Pipecat fills the text of only one kind of action. */
  function isFilled(area) {
    const kind = area.closest(".fc-row")?.querySelector(".field-kind select")?.value;
    return "prompt" in area.dataset && (!kind || kind === "tts_say");
  }

  const isServed = (area) => "prompt" in area.dataset || "served" in area.dataset;

  function matching(start, area) {
    const wanted = start.toLowerCase();
    const rank = (key) => 2 * mappings.has(key) + !key.toLowerCase().startsWith(wanted);
    const names = new Set([...values.keys(), ...(isFilled(area) ? keys : [])]);
    return [...names].filter((key) => key.toLowerCase().includes(wanted)).sort((one, other) => rank(one) - rank(other));
  }

  function complete(area, backdrop) {
    const list = make("ul", { id: `${area.id}-keys`, className: "fc-suggestions", role: "listbox", ariaLabel: words.placeholders, hidden: true });
    area.after(list);
    area.setAttribute("aria-autocomplete", "list");
    area.setAttribute("aria-controls", list.id);
    const typed = () => area.value.substring(area.selectionStart - 500, area.selectionStart).match(BEING_TYPED);
    const selected = () => list.querySelector("[aria-selected=true]");

    function select(option) {
      for (const other of list.children) other.ariaSelected = String(other === option);
      list.hidden = !option;
      if (option) area.setAttribute("aria-activedescendant", option.id);
      else area.removeAttribute("aria-activedescendant");
      if (option) list.scrollTop = option.offsetTop - (list.clientHeight - option.offsetHeight) / 2;
    }

    function caretBox() {
      const before = area.value.slice(0, area.selectionStart).split("\n");
      const line = backdrop.children[before.length - 1];
      if (!line) return area.getBoundingClientRect();
      const caret = make("span", { textContent: "\u200b" });
      const copy = make("div");
      copy.append(before.at(-1), caret);
      line.before(copy);
      const at = caret.getBoundingClientRect();
      copy.remove();
      return at;
    }

    function placeAtCaret() {
      const at = caretBox();
      const frame = area.getBoundingClientRect();
      const floor = Math.min(innerHeight, form.querySelector(".submit-row")?.getBoundingClientRect().top ?? innerHeight);
      const fitsBelow = at.bottom + 4 + list.offsetHeight < floor || at.top < list.offsetHeight;
      list.style.top = `${(fitsBelow ? at.bottom + 4 : at.top - 4 - list.offsetHeight) - frame.top}px`;
      list.style.left = "0";
      list.style.left = `${Math.max(0, Math.min(at.left - frame.left, frame.width - list.offsetWidth))}px`;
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
      const matches = start === undefined ? [] : matching(start, area);
      list.replaceChildren(...matches.map((key, index) => make("li", { id: `${list.id}-${index}`, role: "option", textContent: key })));
      for (const option of list.children) if (values.has(option.textContent)) option.dataset.kind = words.value;
      list.dataset.more = matches.length > IN_SIGHT ? `${matches.length} ${words.count}` : "";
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

  /** Draws again only the lines that differ, so that a key costs little in a long prompt. */
  function redraw(backdrop, before, lines, show) {
    const most = Math.min(before.length, lines.length);
    let [start, end] = [0, 0];
    while (start < most && before[start] === lines[start]) start++;
    while (start + end < most && before.at(-1 - end) === lines.at(-1 - end)) end++;
    for (const old of [...backdrop.children].slice(start, before.length - end)) old.remove();
    const added = new DocumentFragment();
    for (const line of lines.slice(start, lines.length - end)) added.appendChild(make("div")).append(show(line), "\n");
    backdrop.insertBefore(added, backdrop.children[start] ?? null);
  }

  /** The whole text or, of a long one, the stretch around the cursor. */
  function nearCaret({ value, selectionStart }) {
    if (value.length <= LONG) return value;
    let [start, end] = [Math.max(0, selectionStart - 400), Math.min(value.length, selectionStart + 800)];
    for (const { index, 0: { length } } of value.matchAll(PLACEHOLDER)) {
      if (index < start && start < index + length) start = index;
      if (index < end && end < index + length) end = index + length;
    }
    return `${start ? "… " : ""}${value.slice(start, end)}${end < value.length ? " …" : ""}`;
  }

  function enhance(area) {
    const wrapper = make("div", { className: "fc-prompt" });
    const backdrop = make("div", { className: "fc-backdrop", ariaHidden: "true", dir: "auto" });
    const preview = make("div", { className: "fc-preview fc-text", dir: "auto", hidden: true });
    preview.dataset.title = words.preview;
    area.before(wrapper, preview);
    wrapper.append(backdrop, area);
    const shown = (text, how) => pieces(text, (found, key) => how(found, key, isFilled(area)));
    let lines = [];

    function showPreview() {
      const fills = ([, escape, key]) => isFilled(area) || (!escape && values.has(key));
      preview.hidden = !isServed(area) || ![...area.value.matchAll(PLACEHOLDER)].some(fills);
      if (!preview.hidden) preview.replaceChildren(shown(nearCaret(area).trimEnd(), filled));
    }

    function update() {
      const before = lines;
      lines = area.value.split("\n");
      // Laying out a copy of a huge text or paragraph is slow, so those get an ordinary text area.
      const isHuge = lines.length > MAX_LINES || area.value.length > MAX_MARKED || lines.some((line) => line.length > LONG);
      if (wrapper.classList.toggle("fc-plain", isHuge)) lines = [];
      redraw(backdrop, before, lines, isServed(area) ? (line) => shown(line, marked) : String);
      showPreview();
    }

    area.addEventListener("input", update);
    area.addEventListener("click", showPreview);
    area.closest(".fc-row")?.querySelector(".field-kind select")?.addEventListener("change", () => {
      lines = [];
      backdrop.replaceChildren();
      update();
    });
    window.addEventListener("pageshow", update);
    update();
    if (isServed(area)) complete(area, backdrop);
  }

  const enhanceAll = (root) => root.querySelectorAll(".fc-field > textarea[dir]").forEach(enhance);
  form.addEventListener("formset:added", ({ target }) => enhanceAll(target));
  form.addEventListener("fc:value-made", ({ detail }) => values.set(detail.name, detail.text));
  enhanceAll(form);
}
