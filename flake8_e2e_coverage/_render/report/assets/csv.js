// Saving cases as CSV: the list command's columns, and then what only the page shows.

function csvCell(content) {
  // Keep a spreadsheet from running the cell as a formula.
  const text = String(content).replace(/^[=+\-@]/, "'$&");
  return /[",]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function saveCsv(name, cases) {
  const header = ["id", "status", "exact", ...DIMENSIONS.map(({ name }) => name), "classified", "path", "line"];
  const rows = cases.map(({ id, status, exact, claim, classified, file, line }) => {
    const values = DIMENSIONS.map((dimension) => valuesIn(claim, dimension).map(({ name }) => name).join());
    return [id, status, exact, ...values, classified, file.path, line];
  });
  const text = [header, ...rows].map((row) => `${row.map(csvCell).join()}\n`).join("");
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv;charset=utf-8" }));
  h("a", { href, download: `${name}.csv` }).click();
  // Some browsers read it only once the user has said where to save.
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
