// Where to look for a gap's test: unclassified tests whose code shows its values, or whose id mentions one.

// The keys of the lists that the reader has opened, which stay open when the page is drawn again.
const openLists = new Set();

/** A list that is made only when it is opened, since it may be long. */
function foldedList(key, title, makeItems) {
  const list = h("ul");
  const open = openLists.has(key);
  if (open) fill(list, makeItems());
  const click = () => {
    if (openLists.delete(key)) return;
    openLists.add(key);
    fill(list, makeItems());
  };
  return h("details", { open }, h("summary", { key, click }, title), list);
}

/** The clue that shows a value in a case's code, and where it holds. */
function evidenceLine({ value, clue, file, line }, each) {
  let where = place({ file, line });
  if (file === each.file) where = place({ file, line }, `line ${line}`);
  return h("p.evidence", {}, `${cellText([value])}: `, h("code", {}, clue), " at ", where);
}

/** One item for each test, with the evidence that it has for the cell. */
function testItems(cases, cell, key) {
  return [...groupBy(cases, (each) => each.test).values()].map(([each]) => {
    let name = wrappable(DATA.tests[each.test]);
    if (TESTS.has(each.test)) name = link("a", testAlone(each), { key: `${key} ${each.test}` }, name);
    const evidence = each.evidence.filter(({ value }) => cell.includes(value));
    return h("li", {}, name, evidence.map((one) => evidenceLine(one, each)));
  });
}

function leadList(cell, selection) {
  const leads = selection.leadsFor(cell);
  if (!leads.length) return null;
  const key = `leads ${cellKey(cell)}`;
  return foldedList(key, counted(countTests(leads), "lead"), () => testItems(leads, cell, key));
}

function mentionList(value, selection) {
  const cases = selection.mentionsOf(value);
  if (!cases.length) return null;
  const key = `mentions ${value.id}`;
  const title = `Mentioned by ${counted(countTests(cases), "unclassified test")}`;
  return foldedList(key, title, () => testItems(cases, [], key));
}

function acceptedNote(cell) {
  const gap = acceptedGapOf(cell);
  return gap && h("p.accepted", {}, `Accepted: ${gap.reason}`);
}

/** What an uncovered cell opens, beside the tests that claim it in vain. */
function leadsCard(selection) {
  const cell = cellOf(...selection.asked);
  const leads = selection.leadsFor([]);
  if (!cell.length || !leads.length || selection.cases.some((each) => each.covers)) return null;
  const meaning = "A lead is an unclassified test whose code shows these values. It counts once it is labelled.";
  const { items, controls } = pageOf("leads", [...groupBy(leads, (each) => each.test).values()], ROWS_A_PAGE, "leads");
  const list = h("ul.leads", {}, testItems(items.flat(), cell, "lead"));
  return card("leads", counted(countTests(leads), "lead"), null, summary(meaning), controls(), list);
}
