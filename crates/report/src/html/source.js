const MUTANTS_ON_A_LINE = 50;
const LINES_IN_A_CHUNK = 100;

/** The mutants and functions whose ids start as the address's `at` does. */
function addressed(run) {
  const at = here().get("at")?.toLowerCase();
  return at ? run.ranked.concat(run.functions).filter((it) => it.id.startsWith(at)) : [];
}

/** One file, with a card under each function and each mutant. An id is enough to find the file. */
function fileView(run, filter) {
  const [target, ...others] = addressed(run);
  if (here().get("at") && !target) return lostView("such mutant or function");
  if (others.length) return lostView("single mutant or function whose id starts so; give more of the id");
  const [name, at] = [target ? (target.file.name ?? target.file) : here().get("file"), target?.id];
  const defined = run.functions.filter((it) => it.file === name);
  const file = run.files.find((it) => it.name === name);
  if (!file && !defined.length) return lostView("such file");
  if (!file) return { elements: [element("h2", {}, breakable(name), " has no mutants"), defined.map((it) => functionCard(run, it))] };
  // A search that has led to a function must not hide what the reader came for.
  const shown = file.mutants.filter((it) => filter.shows(it) || it.id === at || (it.functionId === at && isMissed(it)));
  const [mutants, functions] = [shown, defined].map((all) => Map.groupBy(all, (it) => it.line));
  const source = element("div", { class: "source" });
  file.lines.forEach((text, index) => {
    if (index % LINES_IN_A_CHUNK === 0) source.append(element("div", { class: "chunk" }));
    const [line, own] = [index + 1, mutants.get(index + 1) ?? []];
    const isFirst = (it, place) => place < MUTANTS_ON_A_LINE || it.id === at;
    const cards = (mutants) => mutants.map((it) => mutantCard(run, it));
    const rest = own.filter((it, place) => !isFirst(it, place));
    source.lastChild.append(
      element("div", { class: own.some(isMissed) ? "line missed" : "line", "data-line": line }, text),
      ...(functions.get(line) ?? []).map((it) => functionCard(run, it)),
      ...cards(own.filter(isFirst)),
      andMore(`line-${line}`, rest.length, () => cards(rest)) || "",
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
