"use strict";
// What a spreadsheet would run. It is the rule of nerkit's CSV writer, in data/io/cells.py.
const FORMULA = /^'*([\t\r\n]|[\s\x1c-\x1f\x85]*[=+\-@\uff1d\uff0b\uff0d\uff20])/;

function csvCell(value) {
  const text = typeof value === "string" ? value : value === null ? "" : JSON.stringify(value);
  const harmless = typeof value === "string" && FORMULA.test(text) ? `'${text}` : text;
  return `"${harmless.replaceAll('"', '""')}"`;
}

function csv(records) {
  const rows = [Object.keys(records[0]), ...records.map(Object.values)];
  // Without the byte order mark, Excel does not read the file as UTF-8.
  return "\ufeff" + rows.map((row) => row.map(csvCell).join(",") + "\r\n").join("");
}

function save(name, type, contents) {
  const href = URL.createObjectURL(new Blob([contents], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// The page has the two buttons, and disables them while there are no records.
function offerDownloads(name, records) {
  document.getElementById("save-json").addEventListener("click", () => {
    save(`${name}.json`, "application/json", JSON.stringify(records(), null, 2) + "\n");
  });
  document.getElementById("save-csv").addEventListener("click", () => {
    save(`${name}.csv`, "text/csv", csv(records()));
  });
}

