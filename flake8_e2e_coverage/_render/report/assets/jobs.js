// The Jobs view: what the jobs command says, about the tests that the filters leave.

// A job with more commands has them folded.
const MOST_OPEN_COMMANDS = 3;
const UNCHECKED_TEXT = " No dead argument is known. A report on a run or on some paths does not look for them.";

function nearestNote([job, where, why]) {
  let reason = "No command's paths hold its file.";
  if (job) reason = ["Nearest: ", h("code", {}, wrappable(job)), ", at ", wrappable(`${where}, ${why}`)];
  return h("p.nearest", {}, reason);
}

function unrunRow({ each, id, nearest }) {
  const name = link("a", testAlone(each), { key: `unrun ${id}` }, wrappable(shortName({ id, file: each.file })));
  return [h("div.test", {}, h("b", {}, name), places(each), nearestNote(nearest))];
}

/** While a command cannot be read, a short list of cases in no job is no good news. */
function unsureText({ cases }) {
  const unsure = countUnsure(cases);
  const tests = link("a", testsOfKind("perhaps in no job"), { key: "unsure" }, counted(unsure, "case"));
  return unsure && h("p.summary", { id: "unsure" }, "It cannot be told whether a job runs ", tests, ".");
}

function unrunCard(selection) {
  const title = "Cases in no job";
  const all = selection.cases.flatMap((each) => each.unrun.map((unrun) => ({ each, ...unrun })));
  const unrun = [...groupBy(all, ({ id }) => id).values()].map(([first]) => first);
  if (!unrun.length) {
    return card("unrun", title, null, summary(`None was found${among(selection)}.`), unsureText(selection));
  }
  const lead = summary(
    `${counted(unrun.length, "case")} in no job${among(selection)}. `,
    "A case is a whole test, or one parameter if a job runs others. Skipped tests are not counted.",
  );
  const { items, controls } = pageOf("unrun", unrun, ROWS_A_PAGE, "cases");
  const rows = table("unrun", ["Case"], items.map(unrunRow), controls);
  return card("unrun", title, null, lead, unsureText(selection), rows);
}

function idleCard() {
  if (!IDLE_JOBS.length) return null;
  const jobs = counted(IDLE_JOBS.length, "job");
  const lead = summary(`${jobs} with none of the tests that were read, whatever the filters.`);
  const { items, controls } = pageOf("idle", IDLE_JOBS, ROWS_A_PAGE, "jobs");
  const list = h("ul.names", {}, items.map(({ name }) => h("li", {}, h("code", {}, wrappable(name)))));
  return card("idle", "Idle jobs", null, lead, controls(), list);
}

function commandItem(command) {
  const where = command.file ? place(command) : h("span.place", {}, "CI_JOBS");
  const doubt = command.doubt && h("p.reason", {}, `Cannot be read: ${command.doubt}`);
  return h("li", {}, h("code.command", {}, command.text), where, doubt);
}

function commandList({ value, commands }) {
  const items = () => commands.map(commandItem);
  if (commands.length <= MOST_OPEN_COMMANDS) return h("ul", {}, items());
  const unread = commands.filter((command) => command.doubt).length;
  const title = [counted(commands.length, "command"), unread && `, of which ${number(unread)} cannot be read`];
  return foldedList(`commands ${value.id}`, title, items);
}

function jobRow(job, cases) {
  const { value, triggers, deadArguments } = job;
  const sure = cases.filter((each) => each.claim.includes(value));
  const [tests, skipped] = [countTests(sure), countTests(sure.filter((each) => each.skipped))];
  const possible = countTests(cases.filter((each) => each.possibleJobs.includes(value)));
  const amount = [
    tests ? link("a", testsOf([value]), { key: `job ${value.id}` }, counted(tests, "test")) : "0 tests",
    skipped && `${number(skipped)} of them skipped`,
    possible && `and perhaps ${number(possible)}${tests ? " more" : ""}`,
  ];
  const head = h("p", {}, h("b", {}, wrappable(value.name)), " ", h("span.selected", {}, separated(amount, ", ")));
  const dead = deadArguments.map((message) => h("p.setback.failed", {}, `Dead argument: ${message}`));
  const events = triggers.length && h("p.triggers", {}, `On ${triggers.join(", ")}`);
  return [h("div.job", {}, head, events, dead, commandList(job))];
}

function matchesOwnText({ value, commands }) {
  const texts = [value.name, ...commands.flatMap(({ text, file }) => [text, file?.path])];
  return hasWords(texts.join(" "), searchWords());
}

/** The search finds a job by its own text, or by its tests. Those with a dead argument come first. */
function searchedJobs({ cases }) {
  const isFound = (job) => matchesOwnText(job) || cases.some((each) => each.claim.includes(job.value));
  const rank = (job) => (job.deadArguments.length ? 0 : 1);
  return JOBS.filter(isFound).sort((one, other) => rank(one) - rank(other));
}

function jobsCard(selection) {
  const jobs = searchedJobs(selection);
  if (!jobs.length) return card("jobs", "Jobs", null, notice("No job matches the search."));
  const troubled = jobs.filter((job) => job.deadArguments.length).length;
  const areFound = searchWords().length && jobs.every(matchesOwnText);
  const lead = summary(
    `${counted(jobs.length, "job")}, each with the tests that it selects${areFound ? "" : among(selection)}.`,
    troubled && ` First come those with an argument that reaches no test (${number(troubled)}).`,
    !JOBS.some((job) => job.deadArguments.length) && UNCHECKED_TEXT,
  );
  const { items, controls } = pageOf("jobs", jobs, ROWS_A_PAGE, "jobs");
  // Words that find a job itself are not about its tests.
  const { cases, unsearched } = selection;
  const rows = items.map((job) => jobRow(job, matchesOwnText(job) ? unsearched : cases));
  return card("jobs", "Jobs", null, lead, table("jobs", ["Job"], rows, controls));
}

function jobsView(selection) {
  const cards = [unrunCard(selection), JOB_REMARKS.map((kind) => remarksCard(kind, selection)), idleCard()];
  return h("div.halves", {}, h("div.stack", {}, cards), jobsCard(selection));
}
