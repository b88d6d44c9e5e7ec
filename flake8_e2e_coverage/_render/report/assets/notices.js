// Warnings that the page may not be showing what the reader thinks it is.

// A longer list of files is folded, or it would push the figures off the screen.
const MOST_UNREAD = 3;

const warning = (...children) => h("div.notice.warning", { role: "alert" }, children);

function mixedCommitsWarning() {
  if (!DATA.mixedCommits.length) return null;
  const commits = separated(DATA.mixedCommits.map(commitCode), ", ");
  const risk = "A test that has since been changed or deleted still counts.";
  return warning("This report merges snapshots of different commits: ", commits, `. ${risk}`);
}

/** A file that pytest could not import, or that cannot be parsed, has tests that only another snapshot can show. */
function unreadFilesWarning(hasTests) {
  const isWanted = (file) => DATA.filesWithTests.some((number) => FILES[number] === file) === hasTests;
  const findings = FINDINGS.filter(({ code, file }) => code === "E999" && isWanted(file));
  if (!findings.length) return null;
  const files = counted(new Set(findings.map(({ file }) => file)).size, "file");
  const items = () => findings.map((finding) => h("li", {}, place(finding), finding.message));
  const isLong = findings.length > MOST_UNREAD;
  const list = isLong ? foldedList(`unread ${hasTests}`, "The errors", items) : h("ul", {}, items());
  if (hasTests) return warning(`${files} could not be imported in one run. Another snapshot has the tests.`, list);
  return warning(`${files} could not be imported or parsed, so tests are missing and some gaps may be false.`, list);
}

const firstOfEach = (options) => options.map(([name]) => name);

/** The texts that a setting can have, or null if any will do. There are none if it is no setting. */
function choicesFor(key) {
  const [, name] = key.match(/^(?:dim|with)\.(.*)/) ?? [];
  if (name !== undefined) return namesOf(dimensionNamed(name)?.values ?? []);
  if (key === "view") return [...VIEWS.keys()];
  if (key === "theme") return firstOfEach(THEMES);
  if (key === "only") return [...KINDS.keys()];
  if (key === "test") return DATA.tests;
  if (key === "values") return ["written"];
  if (key === "rows") return namesOf(DIMENSIONS);
  if (key === "columns") return namesOf(DIMENSIONS.filter((each) => each.paired || each.name !== state.get("rows")));
  if (key === "order") return firstOfEach(BAR_ORDERS);
  if (key === "dims") return ["", ...namesOf(DIMENSIONS)];
  if (key === "cells") return firstOfEach(SHOWN_CELLS);
  if (key === "sort") return [...SORTS.keys()];
  return SETTINGS.includes(key) || key.startsWith("page.") ? null : [];
}

/** A link may be mistyped, or made for an older report. */
function unknownSettingWarning(key, text) {
  const choices = choicesFor(key);
  if (!choices || choices.includes(text)) return null;
  const loosely = (name) => name.toLowerCase().replace(/[-_ ]/g, "");
  const meant = choices.find((choice) => loosely(choice) === loosely(text));
  const removed = removing(key, text);
  return warning(
    "The link asks for ",
    h("code", {}, key.replace(/^(dim|with)\./, ""), text && `=${text}`),
    ", which this report does not understand, so that part is ignored. ",
    meant && button("button.plain", { [key]: [...removed[key], meant] }, { key: `use ${key}` }, `Use ${meant}`),
    button("button.plain", removed, { key: `dismiss ${key}` }, "Dismiss"),
  );
}

function warnings() {
  const unknown = [...state].map(([key, text]) => unknownSettingWarning(key, text));
  return [unreadFilesWarning(false), unreadFilesWarning(true), mixedCommitsWarning(), unknown];
}
