// Filters the index. The choices live in the address, so that a view can be shared.
"use strict";
const form = document.querySelector("#filters");
const fields = [...form.elements].filter((field) => field.name);
const rows = [...document.querySelectorAll(".cases tbody tr")];
const texts = rows.map((row) => `${row.textContent} ${row.dataset.text}`.toLowerCase());

function filter() {
  const words = form.elements.q.value.toLowerCase().split(/\s+/);
  const chosen = fields.filter((field) => field.value);
  const facets = chosen.filter((field) => field.name !== "q");
  let count = 0;
  rows.forEach((row, index) => {
    row.hidden = !(
      facets.every((field) => row.dataset[field.name] === field.value) &&
      words.every((word) => texts[index].includes(word))
    );
    count += !row.hidden;
  });
  document.querySelector("#count").textContent = chosen.length
    ? `${count.toLocaleString("en")} of ${rows.length.toLocaleString("en")} shown`
    : "";
  document.querySelector("#nothing").hidden = count > 0;
  return new URLSearchParams(chosen.map((field) => [field.name, field.value]));
}

function restore() {
  const saved = new URLSearchParams(location.hash.slice(1));
  for (const field of fields) field.value = saved.get(field.name) ?? "";
  filter();
}

form.addEventListener("input", () => history.replaceState(null, "", `#${filter()}`));
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", restore);
form.hidden = false;
restore();
