"use strict";
{
  const stages = document.querySelectorAll(".stage");
  const marks = document.querySelectorAll(".track li");
  const byId = (id) => document.getElementById(id);
  const last = stages.length - 1;
  let current = 0;
  let showingAll = false;

  const show = (index, all = false) => {
    current = index;
    showingAll = all;
    stages.forEach((stage, at) => stage.classList.toggle("away", !all && at !== index));
    marks.forEach((mark, at) => {
      mark.classList.toggle("reached", all || at <= index);
      mark.setAttribute("aria-current", !all && at === index ? "step" : "false");
    });
    // A truly disabled button would drop the keyboard's focus.
    byId("previous").setAttribute("aria-disabled", index === 0);
    byId("next").setAttribute("aria-disabled", index === last);
    byId("all").setAttribute("aria-pressed", all);
    byId("status").textContent = all
      ? "All steps"
      : `Step ${index + 1} of ${stages.length}: ${marks[index].textContent}`;
  };
  const move = (by) => stages[current + by] && show(current + by);

  byId("previous").addEventListener("click", () => move(-1));
  byId("next").addEventListener("click", () => move(1));
  byId("reset").addEventListener("click", () => show(0));
  byId("all").addEventListener("click", () => show(current, !showingAll));
  document.addEventListener("keydown", (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && !(event.altKey || event.ctrlKey || event.metaKey || event.shiftKey)) move(by);
  });
  show(0);
  document.querySelector("nav").hidden = false;
}
