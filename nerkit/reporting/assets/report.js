// Passages are drawn a page at a time, so that a large corpus opens at once.
const PAGE = 25;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
let choice;
let matching = [];
let drawn = 0;

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function wanted([kind, ...labels]) {
  const kindFits = !choice.kind || (choice.kind === "error" ? kind !== "correct" : kind === choice.kind);
  return kindFits && (choice.label === undefined || labels.includes(choice.label));
}

function matches({ id, text, views, differ }) {
  if (choice.systems.length > 1 && !differ) return false;
  if (choice.search && ![id, text].some((part) => part.toLowerCase().includes(choice.search))) return false;
  const everything = !choice.kind && choice.label === undefined;
  return everything || choice.systems.some((system) => views[system].marks.some(wanted));
}

// The passage's errors that the filters let through.
function errorsOf({ views }) {
  return choice.systems.flatMap((system) =>
    views[system].errors
      .filter((error) => wanted([error.kind, error.gold_label, error.predicted_label]))
      .map((error) => (views.length > 1 ? { system: "AB"[system], ...error } : error)),
  );
}

// Each item goes where its first error does. A missed entity has no score, and comes last in either order.
function inOrder(items, errorsOfItem) {
  if (!choice.order) return items;
  const sign = choice.order === "most" ? -1 : 1;
  const lowest = (key, { score }) => (score === null ? key : Math.min(key, sign * score));
  const keyed = items.map((item) => ({ item, key: errorsOfItem(item).reduce(lowest, Number.MAX_VALUE) }));
  return keyed.sort((one, other) => one.key - other.key).map(({ item }) => item);
}

function draw({ id, views }) {
  const kinds = new Set(choice.systems.flatMap((system) => views[system].marks.map(([kind]) => kind)));
  kinds.delete("correct");
  const article = element("article", "");
  article.append(element("div", "nk-id", [id, ...kinds].join(" · ")));
  for (const system of choice.systems) {
    const view = article.appendChild(element("div", "view"));
    view.innerHTML = views[system].html; // Escaped when the report was written.
    if (choice.systems.length > 1) view.prepend(element("span", `name s${system}`, "AB"[system]));
    for (const bar of view.querySelectorAll("[data-mark]")) {
      bar.classList.toggle("faded", !wanted(views[system].marks[bar.dataset.mark]));
    }
  }
  return article;
}

function drawMore() {
  const more = matching.slice(drawn, drawn + PAGE);
  byId("passages").append(...more.map(draw));
  drawn += more.length;
  byId("count").textContent = `${drawn.toLocaleString("en")} of ${matching.length.toLocaleString("en")} passages`;
  byId("more").hidden = drawn === matching.length;
}

function filter() {
  choice = {
    systems: byId("system").value === "both" ? [0, 1] : [Number(byId("system").value)],
    kind: byId("kind").value,
    order: byId("order").value,
    label: data.labels[byId("label").value],
    search: byId("search").value.trim().replace(/\s+/g, " ").toLowerCase(),
  };
  matching = inOrder(data.passages.filter(matches), errorsOf);
  byId("save-json").disabled = byId("save-csv").disabled = !matching.some((passage) => errorsOf(passage).length);
  drawn = 0;
  byId("passages").replaceChildren();
  drawMore();
}

// A report without scores, or with only one label, offers no choice of curves.
function showCurves() {
  const chosen = byId("curve-label")?.value ?? "";
  for (const view of document.querySelectorAll("[data-curve-label]")) view.hidden = view.dataset.curveLabel !== chosen;
}

byId("curve-label")?.addEventListener("input", showCurves);
byId("filters").addEventListener("input", () => {
  filter();
  byId("documents").scrollIntoView();
});
byId("more").addEventListener("click", drawMore);
offerDownloads("errors", () => inOrder(matching.flatMap(errorsOf), (error) => [error]));
for (const link of document.querySelectorAll("[data-kind]")) {
  link.addEventListener("click", () => {
    byId("system").value = link.dataset.system;
    byId("kind").value = link.dataset.kind;
    byId("label").value = byId("search").value = "";
    filter();
  });
}
// By then the browser has put back any earlier choices.
window.addEventListener("pageshow", filter);
window.addEventListener("pageshow", showCurves);
