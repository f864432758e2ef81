// Counts the ticked hits of a replacement, and ticks or unticks a whole page of them.

"use strict";
{
  const tally = document.querySelector("[data-tally]");

  if (tally) {
    const form = tally.closest("form");
    const boxes = [...form.querySelectorAll(".fc-hit input")];
    const count = () => {
      tally.querySelector("output").value = Number(form.dataset.tickedElsewhere) + boxes.filter((box) => box.checked).length;
    };
    form.addEventListener("change", count);
    window.addEventListener("pageshow", count);
    for (const button of tally.querySelectorAll("[data-ticks]")) {
      button.addEventListener("click", () => {
        for (const box of boxes) box.checked = button.dataset.ticks === "all";
        count();
      });
    }
    tally.hidden = false;
  }
}
