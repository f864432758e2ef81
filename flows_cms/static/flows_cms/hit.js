// Selects the hit that a link from Find names, and brings it into view.

"use strict";
{
  const query = new URLSearchParams(location.search);
  const LAYOUT = ["boxSizing", "width", "padding", "border", "font", "letterSpacing", "direction", "unicodeBidi", "whiteSpace", "overflowWrap"];

  /** The text may have been edited since, so this is the nearest place that still has the words. */
  function placeIn(text, found, at) {
    const places = [text.lastIndexOf(found, at), text.indexOf(found, at)].filter((place) => place >= 0);
    return places.sort((one, other) => Math.abs(one - at) - Math.abs(other - at))[0];
  }

  /** How far down a text area a character is. Only a copy of the text can be measured. */
  function depthOf(area, index) {
    const copy = document.createElement("div");
    const style = getComputedStyle(area);
    for (const name of LAYOUT) copy.style[name] = style[name];
    copy.style.position = "absolute";
    const rest = Object.assign(document.createElement("span"), { textContent: area.value.slice(index, index + 200) });
    copy.append(area.value.slice(0, index), rest);
    document.body.append(copy);
    const depth = rest.offsetTop;
    copy.remove();
    return depth;
  }

  function select() {
    const field = document.getElementById(location.hash.slice(1))?.querySelector("textarea, input");
    const start = field && placeIn(field.value, query.get("found"), Number(query.get("at")));
    if (!Number.isInteger(start)) return;
    field.focus({ preventScroll: true });
    field.setSelectionRange(start, start + Number(query.get("length")));
    const depth = depthOf(field, start);
    field.scrollTop = depth - field.clientHeight / 2;
    window.scrollBy(0, field.getBoundingClientRect().top + depth - field.scrollTop - window.innerHeight / 2);
  }

  // After the editor has sized its fields, and the browser has jumped to the fragment.
  window.addEventListener("load", () => requestAnimationFrame(select));
}
