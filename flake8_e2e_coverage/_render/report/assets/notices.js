// Warnings that the page may not be showing what the reader thinks it is.

const warning = (...children) => h("p.notice.warning", { role: "alert" }, children);

function mixedCommitsWarning() {
  if (!DATA.mixedCommits.length) return null;
  const commits = separated(DATA.mixedCommits.map(commitCode), ", ");
  const risk = "A test that has since been changed or deleted still counts.";
  return warning("This report merges snapshots of different commits: ", commits, `. ${risk}`);
}

/** The texts that a setting can have, or null if any will do. */
function choicesFor(key) {
  if (key === "view") return [...VIEWS.keys()];
  if (key === "only") return [...KINDS.keys()];
  if (key === "test") return DATA.tests;
  if (key === "values") return ["written"];
  if (key === "rows" || key === "columns") return namesOf(DIMENSIONS);
  if (key === "dims") return ["", ...namesOf(DIMENSIONS)];
  const [, name] = key.match(/^(?:dim|with)\.(.*)/) ?? [];
  if (name === undefined) return null;
  return namesOf(dimensionNamed(name)?.values ?? []);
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
    h("code", {}, `${key.replace(/^(dim|with)\./, "")}=${text}`),
    ", which this report does not have, so that part is ignored. ",
    meant && button("button.plain", { [key]: [...removed[key], meant] }, { key: `use ${key}` }, `Use ${meant}`),
    button("button.plain", removed, { key: `dismiss ${key}` }, "Dismiss"),
  );
}

function warnings() {
  return [mixedCommitsWarning(), [...state].map(([key, text]) => unknownSettingWarning(key, text))];
}
