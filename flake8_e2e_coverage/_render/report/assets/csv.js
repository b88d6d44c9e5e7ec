// Saving cases as CSV: the list command's columns, and then what only the page shows.

const FIRST_COLUMNS = ["id", "status", "exact"];
const LAST_COLUMNS = ["classified", "path", "line", "failed", "inferred", "defaults", "reason"];

function csvCell(content) {
  // Keep a spreadsheet from running the cell as a formula.
  const text = String(content).replace(/^[=+\-@]/, "'$&");
  if (/[",]/.test(text)) return `"${text.replaceAll('"', '""')}"`;
  return text;
}

/** No two columns may have one name, so a dimension called `status` becomes `dim.status`. */
function columnName(dimension) {
  if ([...FIRST_COLUMNS, ...LAST_COLUMNS].includes(dimension.name)) return `dim.${dimension.name}`;
  return dimension.name;
}

function csvRow({ id, status, exact, claim, classified, file, line, failed, inferred, defaults, reason }) {
  const values = DIMENSIONS.map((dimension) => namesOf(valuesIn(claim, dimension)));
  const last = [classified, file.path, line, failed, namesOf(inferred), namesOf(defaults), reason];
  return [id, status, exact, ...values, ...last];
}

function saveCsv(name, cases) {
  const header = [...FIRST_COLUMNS, ...DIMENSIONS.map(columnName), ...LAST_COLUMNS];
  const text = [header, ...cases.map(csvRow)].map((row) => `${row.map(csvCell).join()}\n`).join("");
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv;charset=utf-8" }));
  h("a", { href, download: `${name}.csv` }).click();
  // Some browsers read it only once the user has said where to save.
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
