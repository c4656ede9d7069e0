const MISSED = ["survived", "not-covered", "flaky"];
const ROWS_AT_ONCE = 200;
const MUTANTS_ON_A_LINE = 100;
const LINES_IN_A_CHUNK = 100;

/** Children that are not nodes become text, never markup. */
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child != null) node.append(child);
  return node;
}

const tag = (name) => (name ? element("span", { class: `tag ${name}` }, name) : "");
const note = (text) => element("p", { class: "faint" }, text);
const address = (file, place = "") => `#file/${encodeURIComponent(file)}/${place}`;
const link = (text, file, place) => element("a", { href: address(file, place), "data-stop": "" }, text);

function score(mutants) {
  const killed = mutants.filter((mutant) => mutant.verdict === "killed").length;
  const missed = mutants.filter((mutant) => MISSED.includes(mutant.verdict)).length;
  const percent = killed + missed ? (100 * killed) / (killed + missed) : null;
  return { killed, missed, percent, text: percent === null ? "no score" : `${percent.toFixed(1)}%` };
}

/** Rows are made a page at a time, so a long list costs nothing until it is read. */
function table(headings, items, cells) {
  if (!items.length) return note("Nothing matches the filters.");
  const body = element("tbody", {});
  const more = element("button", { type: "button", "data-stop": "" });
  const extend = () => {
    const shown = body.children.length;
    for (const item of items.slice(shown, shown + ROWS_AT_ONCE)) {
      const row = element("tr", {}, cells(item).map((cell) => element("td", {}, cell)));
      if (!row.querySelector("a")) Object.assign(row, { tabIndex: -1 }).dataset.stop = "";
      body.append(row);
    }
    more.textContent = `Show more of ${items.length}`;
    if (body.children.length === items.length) more.remove();
    return body.children[shown];
  };
  more.onclick = () => {
    const first = extend();
    (first.querySelector("a") ?? first).focus();
  };
  const head = element("thead", {}, element("tr", {}, headings.map((text) => element("th", {}, text))));
  const whole = element("div", {}, element("table", {}, head, body), more);
  extend();
  return whole;
}

function mapView(run, filter) {
  const files = run.files
    .filter((file) => filter.hasText(file.name))
    .map((file) => ({ name: file.name, ...score(file.mutants.filter(filter.hasOperator)) }))
    .map((file) => ({ ...file, size: file.killed + file.missed }))
    .filter((file) => file.size);
  // The box is laid out as 250 by 100, about its shape on a screen.
  const tiles = treemap(files, 0, 0, 250, 100).map(({ item, x, y, width, height }) => {
    const style = `left:${x / 2.5}%;top:${y}%;width:${width / 2.5}%;height:${height}%;` +
      `background:hsl(${8 + 150 * (item.percent / 100) ** 3} 62% 68%)`;
    const title = `${item.name}: ${item.text}, ${item.missed} missed`;
    const attributes = { href: address(item.name), style, title, tabindex: -1, class: width < 9 || height < 6 ? "tiny" : "" };
    return element("a", attributes, item.name.split("/").slice(-2).join("/"), element("b", {}, item.text));
  });
  const worst = files.toSorted((a, b) => b.missed - a.missed);
  return [
    note("A file's area is its number of mutants; its colour is the share of them that the tests kill."),
    element("div", { class: "map" }, tiles),
    table(["File", "Score", "Killed", "Missed"], worst, (it) => [link(it.name, it.name), it.text, it.killed, it.missed]),
    ...run.notes.map(note),
  ];
}

function mutantsView(run, filter) {
  const mutants = run.files.flatMap((file) => file.mutants.filter(filter.hasMutant));
  const cells = (it) => [link(`${it.file}:${it.line}`, it.file, it.id), it.function, it.change, tag(it.verdict), it.why];
  return [table(["Place", "Function", "Change", "Verdict", "Why"], mutants, cells)];
}

function functionsView(run, filter) {
  const order = ["pseudo-tested", "partially-tested", "not-covered", "tested"];
  const rank = (it) => (order.indexOf(it.class) + order.length + 1) % (order.length + 1);
  const functions = run.functions.filter((it) => filter.hasText(it.file, it.name, it.class)).sort((a, b) => rank(a) - rank(b));
  const hasChecks = functions.some((it) => it.byChecks || it.outputs);
  const headings = ["Function", "File", "Class", "Tests", ...(hasChecks ? ["By checks alone", "Returned values"] : [])];
  const cells = (it) => [link(it.name, it.file, it.line), it.file, tag(it.class), it.tests, tag(it.byChecks), element("pre", {}, it.outputs)];
  return [table(headings, functions, (it) => cells(it).slice(0, headings.length))];
}

function testsView({ strength, tests }, filter) {
  if (!strength) {
    const cells = (it) => [it.id, tag(it.status), `${(1000 * it.seconds).toFixed(1)} ms`];
    const shown = tests.filter((it) => filter.hasText(it.id, it.status));
    return [note("Run with --matrix to see how strong each test is."), table(["Test", "Status", "Time"], shown, cells)];
  }
  const lists = { weak: strength.weak, redundant: strength.redundant, needed: strength.minimal_set };
  const sets = Object.entries(lists).map(([name, ids]) => [name, new Set(ids)]);
  const marks = (it) => (it.status === "passed" ? sets.filter(([, ids]) => ids.has(it.id)).map(([name]) => name) : [it.status]);
  const shown = strength.tests.filter((it) => filter.hasText(it.id, ...marks(it)));
  shown.sort((a, b) => a.kills_by_checks - b.kills_by_checks);
  const cells = (it) => [it.id, marks(it).map(tag), it.kills, it.unique_kills, it.missed];
  return [
    note("Weak: none of its own checks ever fails. Needed: in a small set that keeps every kill."),
    table(["Test", "Strength", "Kills", "Unique kills", "Ran and missed"], shown, cells),
  ];
}

function mutantDetails(mutant, lines) {
  const summary = element("summary", { "data-stop": "" }, tag(mutant.verdict), mutant.change);
  const details = element("details", { id: mutant.id, class: mutant.verdict }, summary);
  const fill = () => {
    const [first, from, last, to] = mutant.span;
    const mutated = lines[first - 1].slice(0, from - 1) + mutant.text + lines[last - 1].slice(to - 1);
    const diff = (kind, sign, texts) => element("pre", { class: kind }, texts.map((text) => sign + text).join("\n"));
    details.append(
      diff("old", "- ", lines.slice(first - 1, last)),
      diff("new", "+ ", mutated.split(/\r\n|\r|\n/)),
      element("p", {}, mutant.why),
      mutant.nearest ? element("p", {}, `The nearest test to extend: ${mutant.nearest}`) : "",
      note(`mutascope show ${mutant.id}`),
    );
  };
  details.addEventListener("toggle", fill, { once: true });
  return details;
}

function fileView(run, filter, name, place) {
  const file = run.files.find((it) => it.name === name);
  if (!file) return [note("This file has no mutants.")];
  const lines = file.text.split(/\r\n|\r|\n/);
  const mutants = Map.groupBy(file.mutants.filter((it) => filter.hasMutant(it) || it.id === place), (it) => it.line);
  const functions = Map.groupBy(run.functions.filter((it) => it.file === name), (it) => it.line);
  const source = element("div", { class: "source" });
  lines.forEach((text, index) => {
    if (index % LINES_IN_A_CHUNK === 0) source.append(element("div", { class: "chunk" }));
    const [line, own, defined] = [index + 1, mutants.get(index + 1) ?? [], functions.get(index + 1) ?? []];
    const kind = own.some((it) => MISSED.includes(it.verdict)) ? "line missed" : "line";
    source.lastChild.append(element("div", { class: kind, id: line, "data-line": line }, text, defined.map((it) => tag(it.class))));
    for (const { outputs } of defined.filter((it) => it.outputs)) {
      const summary = element("summary", { "data-stop": "" }, "Returned values");
      source.lastChild.append(element("details", {}, summary, element("pre", {}, outputs)));
    }
    const shown = own.filter((it, index) => index < MUTANTS_ON_A_LINE || it.id === place);
    for (const mutant of shown) source.lastChild.append(mutantDetails(mutant, lines));
    if (shown.length < own.length) source.lastChild.append(note(`… of ${own.length}; the list of mutants has all.`));
  });
  const { text, killed, missed } = score(file.mutants);
  return [element("h2", {}, `${name}: ${text}, ${killed} killed and ${missed} missed`), source];
}
