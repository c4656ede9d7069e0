// Each view gives its elements, and how many things it shows of how many.

const CLASS_ORDER = ["pseudo-tested", "partially-tested", "not-covered", "tested", "accepted", "unclassed", "trivial", "not-built"];

const inFile = (file, at) => ({ view: "file", file, ...(at && { at }) });

/** Filters choose the files. A file's score is always that of all its mutants. */
function filesView(run, filter) {
  const isNamed = (file) => !filter.operator && !here().has("verdicts") && filter.hasText(file.name);
  const described = run.files.map((file) => {
    const [score, matching] = [tally(file.mutants), file.mutants.filter(filter.shows)];
    return { name: file.name, ...score, size: score.killed + score.missed + score.unjudged, matching };
  });
  const files = described.filter((it) => it.matching.length || (it.size && isNamed(it)));
  const largestFirst = files.filter((it) => it.size).sort((a, b) => b.size - a.size);
  // The box is laid out as 250 by 100, about its shape on a screen.
  const tiles = treemap(largestFirst, 0, 0, 250, 100).map(({ item, x, y, width, height }) => {
    const colour = item.percent === null ? "#c3c9d1" : `hsl(${8 + 150 * (item.percent / 100) ** 3} 62% 72%)`;
    const style = `left:${x / 2.5}%;top:${y}%;--width:${width / 2.5}%;--height:${height}%;flex-grow:${item.size};background:${colour}`;
    const title = `${item.name}: ${item.text}, ${item.missed} missed`;
    const label = element("span", {}, breakable(item.name.split("/").at(-1)), element("b", {}, item.text));
    return element("a", { href: address(inFile(item.name)), style, title, tabindex: -1 }, label);
  });
  const columns = [
    textColumn("File", (it) => it.name, (it) => link(breakable(it.name), inFile(it.name), it.name)),
    numberColumn("Score", (it) => it.percent, (it) => it.text),
    numberColumn("Killed", (it) => it.killed),
    numberColumn("Missed", (it) => it.missed),
    ...(files.some((it) => it.unjudged) ? [numberColumn("Not judged", (it) => it.unjudged)] : []),
    ...(filter.isSet ? [numberColumn("Matching", (it) => it.matching.length)] : []),
  ];
  const legend = element("span", { class: "wide" }, "A file's area is its number of mutants. ");
  return {
    shown: files.reduce((sum, it) => sum + it.matching.filter(isMissed).length, 0),
    of: [run.total.missed, "missed mutant"],
    elements: [
      files.length > 0 && [
        note(legend, element("span", { class: "narrow" }, "The files with the most mutants. "), "Colour shows the share that the tests kill."),
        element("div", { class: "map", "aria-hidden": true }, tiles),
        table(columns, files.toSorted((a, b) => b.missed - a.missed)),
      ],
      run.notes.map((it) => note(it)),
    ],
  };
}

function mutantsView(run, filter) {
  const shown = run.ranked.filter(filter.shows);
  const groups = Array.from(Map.groupBy(shown, (it) => it.rank?.[0] ?? it).values());
  const lead = (key) => (group) => key(group[0]);
  const place = ([it]) => link(breakable(`${it.file.name}:${it.line}`), inFile(it.file.name, it.id), it.id);
  const item = (it) => element("li", {}, link([`line ${it.line}: `, prose(it.change)], inFile(it.file.name, it.id), it.id));
  const others = ([first, ...rest]) => andMore(`group-${first.id}`, rest.length, () => element("ul", {}, rest.map(item)));
  const columns = [
    textColumn("Place", lead((it) => `${it.file.name}:${String(it.line).padStart(9)}`), place),
    textColumn("Function", lead((it) => it.function?.name)),
    textColumn("Change", lead((it) => it.change), (group) => [prose(group[0].change), others(group)]),
    textColumn("Verdict", lead((it) => it.verdict), lead((it) => tag(it.verdict))),
    textColumn("Why", lead((it) => it.why), lead((it) => prose(it.why))),
  ];
  const heading = `${counted(shown.length, "mutant")} in ${counted(groups.length, "group")}, most important first.`;
  return {
    shown: shown.filter(isMissed).length,
    of: [run.total.missed, "missed mutant"],
    elements: [note(`${heading} One test is likely to kill a whole group.`), groups.length > 0 && table(columns, groups)],
  };
}

function functionsView(run, filter) {
  const rank = (it) => CLASS_ORDER.indexOf(it.class);
  const shown = run.functions.filter((it) => filter.hasText(it.file, it.name, it.id, it.class, it.byChecks, it.outputs));
  const columns = [
    textColumn("Function", (it) => it.name, (it) => link(breakable(it.name), inFile(it.file, it.id), it.id)),
    textColumn("File", (it) => it.file),
    textColumn("Class", rank, (it) => tag(it.class)),
    ...(shown.some((it) => it.byChecks) ? [textColumn("By checks alone", (it) => it.byChecks, (it) => tag(it.byChecks))] : []),
    numberColumn("Missed", (it) => tally(it.mutants).missed),
    numberColumn("Tests", (it) => it.ran[1]),
  ];
  shown.sort((a, b) => rank(a) - rank(b));
  return { shown: shown.length, of: [run.functions.length, "function"], elements: [shown.length > 0 && table(columns, shown)] };
}

function testsView({ strength, tests, part }, filter) {
  // A run of some files can't show that a test is of no use.
  const lists = strength?.is_partial
    ? { unrelated: "unrelated", "no-kill-here": "kill_nothing", needed: "minimal_set" }
    : { "kills-nothing": "kill_nothing", weak: "weak", redundant: "redundant", needed: "minimal_set" };
  const sets = Object.entries(lists).map(([name, key]) => [name, new Set(strength?.[key])]);
  const marks = (it) => (strength && it.status === "passed" ? sets.filter(([, ids]) => ids.has(it.id)).map(([name]) => name) : [it.status]);
  const shown = (strength?.tests ?? tests).filter((it) => filter.hasText(it.id, marks(it)));
  const columns = [
    textColumn("Test", (it) => it.id),
    textColumn(strength ? "Strength" : "Status", (it) => marks(it)[0], (it) => marks(it).map((name) => [tag(name), " "])),
  ];
  let advice = !part && "`mutascope run --matrix` shows how strong each test is, and which kill nothing.";
  if (strength) {
    const isUnrelated = (it) => marks(it).includes("unrelated");
    shown.sort((a, b) => isUnrelated(a) - isUnrelated(b) || a.kills_by_checks - b.kills_by_checks || a.kills - b.kills);
    columns.push(numberColumn("Kills", (it) => it.kills), numberColumn("Unique", (it) => it.unique_kills), numberColumn("Missed", (it) => it.missed));
    advice = strength.is_partial
      ? "This run mutated only part of the project. A test that kills nothing here may guard the rest, so delete none because of this table."
      : "Weak: none of its own checks ever fails. Needed: in a small set that keeps every kill.";
  } else {
    columns.push(numberColumn("Time", (it) => it.seconds, (it) => `${(1000 * it.seconds).toFixed(1)} ms`));
  }
  return { shown: shown.length, of: [tests.length, "test"], elements: [advice && note(advice), shown.length > 0 && table(columns, shown)] };
}

function lostView(what) {
  return { elements: [element("h2", {}, `This report has no ${what}`), element("p", {}, element("a", { href: "#view=files", "data-stop": "back" }, "Go to its files"))] };
}
