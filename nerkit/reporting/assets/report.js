"use strict";
// Passages are drawn a page at a time, so that a large corpus opens at once.
const PAGE = 25;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
let matching = [];
let drawn = 0;

function wanted([kind, ...labels]) {
  const wantedKind = byId("kind").value;
  const wantedLabel = byId("label").value;
  const kindFits = !wantedKind || (wantedKind === "error" ? kind !== "correct" : kind === wantedKind);
  return kindFits && (!wantedLabel || labels.includes(data.labels[wantedLabel]));
}

function drawMore() {
  for (const passage of matching.slice(drawn, drawn + PAGE)) {
    const article = document.createElement("article");
    article.innerHTML = passage.html; // Escaped when the report was written.
    const name = document.createElement("div");
    name.className = "nk-id";
    const kinds = new Set(passage.marks.map(([kind]) => kind).filter((kind) => kind !== "correct"));
    name.textContent = [passage.id, ...kinds].join(" · ");
    article.prepend(name);
    for (const bar of article.querySelectorAll("[data-mark]")) {
      bar.classList.toggle("faded", !wanted(passage.marks[bar.dataset.mark]));
    }
    byId("passages").append(article);
    drawn += 1;
  }
  byId("count").textContent = `${drawn.toLocaleString("en")} of ${matching.length.toLocaleString("en")} passages`;
  byId("more").hidden = drawn === matching.length;
}

function filter() {
  const passages = data.passages[byId("system").value];
  const everything = !byId("kind").value && !byId("label").value;
  matching = everything ? passages : passages.filter((passage) => passage.marks.some(wanted));
  drawn = 0;
  byId("passages").replaceChildren();
  drawMore();
}

byId("filters").addEventListener("change", () => {
  filter();
  byId("documents").scrollIntoView();
});
byId("more").addEventListener("click", drawMore);
for (const link of document.querySelectorAll("[data-kind]")) {
  link.addEventListener("click", () => {
    byId("system").value = link.dataset.system;
    byId("kind").value = link.dataset.kind;
    byId("label").value = "";
    filter();
  });
}
filter();
