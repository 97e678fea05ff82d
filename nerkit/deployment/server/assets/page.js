"use strict";
const PAUSE = 250; // Milliseconds without typing before the text is sent.
const byId = (id) => document.getElementById(id);
let threshold = null; // The server's own, which the slider can only round, until the slider is moved.
let timer;
let asking = new AbortController();

// What the table's last columns say of an entity's meta. Each is shown only if some entity has its key.
const DETAILS = [
  {
    heading: "concept",
    key: "concepts",
    inWords({ concepts, concept_name: name, concept_score: score }) {
      const [id] = [concepts].flat();
      if (id === undefined) return "no concept";
      return (name ? `${name} (${id})` : id) + (typeof score === "number" ? ` ${score.toFixed(2)}` : "");
    },
  },
  {
    heading: "attributes",
    key: "attributes",
    inWords({ attributes }) {
      const present = Object.entries(attributes).filter(([, value]) => value !== false && value !== null);
      return present.map(([name, value]) => (value === true ? name : `${name}=${value}`)).join(", ");
    },
  },
  { heading: "status", key: "status", inWords: ({ status }) => String(status) },
];

function show(record, picture) {
  byId("picture").innerHTML = picture; // Escaped by the server.
  const rows = byId("entities").tBodies[0];
  rows.replaceChildren();
  const details = DETAILS.filter(({ key }) => record.entities.some(({ meta }) => meta?.[key]));
  for (const detail of DETAILS) byId(`${detail.heading}-column`).hidden = !details.includes(detail);
  for (const { label, text, fragments, score, meta } of record.entities) {
    const row = rows.insertRow();
    const characters = fragments.map((fragment) => fragment.join("–")).join(", ");
    for (const value of [label, text, characters, score.toFixed(2)]) row.insertCell().textContent = value;
    for (const { key, inWords } of details) row.insertCell().textContent = meta?.[key] ? inWords(meta) : "";
  }
  const count = record.entities.length;
  byId("entities").hidden = !count;
  byId("json").textContent = JSON.stringify(record);
  finish(`${count} ${count === 1 ? "entity" : "entities"}`, "");
}

function finish(status, error) {
  byId("status").textContent = status;
  byId("error").textContent = error;
  byId("error").hidden = !error;
  byId("result").hidden = !status;
  byId("result").classList.remove("stale");
}

async function ask(signal) {
  if (!byId("text").value.trim()) return finish("", "");
  const headers = { "Content-Type": "application/json" };
  if (byId("key").value) headers.Authorization = `Bearer ${byId("key").value}`;
  const body = JSON.stringify({ documents: [byId("text").value], threshold });
  byId("status").textContent = "reading…";
  try {
    // Relative, so that the page works under a proxy's prefix.
    const response = await fetch("./", { method: "POST", headers, body, signal });
    const answer = await response.json();
    if (response.ok) show(answer.documents[0], answer.pictures[0]);
    else finish("", response.status === 401 ? "Enter the server's API key above." : answer.detail);
  } catch (error) {
    if (!signal.aborted) finish("", `The server did not answer (${error.message}). Is it still running?`);
  }
}

function changed() {
  // An answer to an older text must never replace the answer to a newer one.
  asking.abort();
  asking = new AbortController();
  clearTimeout(timer);
  byId("result").classList.add("stale");
  timer = setTimeout(ask, PAUSE, asking.signal);
}

byId("threshold").addEventListener("input", ({ target }) => {
  threshold = target.valueAsNumber;
  byId("cut").textContent = threshold.toFixed(2);
});
document.addEventListener("input", changed);
window.addEventListener("pageshow", changed); // The browser may have put an earlier text back.
