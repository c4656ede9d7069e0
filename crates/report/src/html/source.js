const MUTANTS_ON_A_LINE = 50;
const LINES_IN_A_CHUNK = 100;

/** One file, with a card under each function and each mutant. */
function fileView(run, filter) {
  const [name, at] = [here().get("file"), here().get("at")];
  const defined = run.functions.filter((it) => it.file === name);
  const file = run.files.find((it) => it.name === name);
  if (!file && !defined.length) return lostView("such file");
  if (!file) return { elements: [element("h2", {}, breakable(name), " has no mutants"), defined.map((it) => functionCard(run, it))] };
  if (at && !defined.concat(file.mutants).some((it) => it.id === at)) return lostView("such mutant or function");
  // A search that has led to a function must not hide what the reader came for.
  const shown = file.mutants.filter((it) => filter.shows(it) || it.id === at || (it.functionId === at && isMissed(it)));
  const [mutants, functions] = [shown, defined].map((all) => Map.groupBy(all, (it) => it.line));
  const source = element("div", { class: "source" });
  file.lines.forEach((text, index) => {
    if (index % LINES_IN_A_CHUNK === 0) source.append(element("div", { class: "chunk" }));
    const [line, own] = [index + 1, mutants.get(index + 1) ?? []];
    const cards = own.filter((it, place) => place < MUTANTS_ON_A_LINE || it.id === at).map((it) => mutantCard(run, it));
    source.lastChild.append(
      element("div", { class: own.some(isMissed) ? "line missed" : "line", "data-line": line }, text),
      ...(functions.get(line) ?? []).map((it) => functionCard(run, it)),
      ...cards,
      cards.length < own.length ? note(`… of ${own.length} on this line; search to see others.`) : "",
    );
  });
  const { text, killed, missed, unjudged } = tally(file.mutants);
  const counts = `${killed} killed, ${missed} missed${unjudged ? `, ${unjudged} not judged` : ""}`;
  return {
    shown: shown.filter(isMissed).length,
    of: [missed, "missed mutant"],
    scope: file.mutants,
    elements: [element("h2", {}, breakable(name), `: ${text}`), note(counts), source],
  };
}
