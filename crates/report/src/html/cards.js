// What a reader needs in order to act on one mutant or one function.

const NO_REASON = '--reason ""';

/** `ranges` are of places among the run's tests. A run that an earlier release stored has only the first few names. */
function testList(run, id, title, [first, count, ranges]) {
  const list = (ids) => element("ul", { class: "tests" }, ids.map((it) => element("li", {}, breakable(it))));
  const others = () => ranges.flatMap(([start, end]) => run.tests.slice(start, end)).map((it) => it.id).filter((it) => !first.includes(it));
  const rest = () => (ranges.length ? list(others()) : note("Run mutascope again to have their names."));
  return count > 0 && [element("p", {}, `${title} ${counted(count, "test")}:`), list(first), andMore(`tests-${id}`, count - first.length, rest)];
}

function command(purpose, line) {
  const code = element("code", {}, line);
  const button = element("button", { type: "button", "aria-label": `Copy: ${purpose}` }, "Copy");
  button.onclick = async () => {
    getSelection().selectAllChildren(code);
    // A page that is not served securely has no clipboard, and the selection is then all that it can offer.
    const isCopied = await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
    button.textContent = isCopied ? "Copied" : "Selected";
  };
  const row = element("div", { class: "command" }, element("span", {}, purpose), code, button);
  if (!line.endsWith(NO_REASON)) return row;
  const reason = element("input", { type: "text", placeholder: "Why does it not matter?", "aria-label": "The reason for accepting it" });
  reason.oninput = () => {
    const text = reason.value.trim();
    code.textContent = text ? `${line.slice(0, -'""'.length)}'${text.replaceAll("'", "'\\''")}'` : line;
    Object.assign(button, { disabled: !text, textContent: "Copy" });
  };
  button.disabled = true;
  row.append(reason);
  return row;
}

function commands(run, id) {
  if (run.isShard) return note("Merge the shards before you act on it.");
  return run.commands.map(([purpose, line]) => command(purpose, line.replace("ID", id)));
}

function diff({ edit, file: { lines } }) {
  if (!edit) return note("A macro or a template generates this code, so no edit of a file gives it.");
  const [first, from, last, to, text] = edit;
  const mutated = lines[first - 1].slice(0, from - 1) + text + lines[last - 1].slice(to - 1);
  const side = (kind, sign, texts) => element("pre", { class: kind }, texts.map((it) => sign + it).join("\n"));
  return [side("old", "- ", lines.slice(first - 1, last)), side("new", "+ ", mutated.split(/\r\n|\r|\n/))];
}

const card = (id, kind, title, contents) =>
  folded({ id, class: `card ${kind}` }, element("summary", { "data-stop": id }, tag(kind), title), contents);

const mutantCard = (run, mutant) =>
  card(mutant.id, mutant.verdict, [prose(mutant.change), mutant.isIncidental && [" ", tag("incidental")]], () => [
    diff(mutant),
    mutant.killers ? testList(run, mutant.id, "Killed by", mutant.killers) : element("p", {}, prose(mutant.why)),
    isMissed(mutant) && [
      mutant.nearest && element("p", {}, "The nearest test to extend: ", breakable(mutant.nearest)),
      mutant.ran && testList(run, mutant.id, "Run by", mutant.ran),
      commands(run, mutant.id),
    ],
  ]);

const functionCard = (run, it) =>
  card(it.id, it.class, ["function ", breakable(it.name)], () => [
    element("p", {}, prose(it.reason ?? MEANINGS[it.class])),
    it.byChecks && element("p", {}, "By the tests' own checks alone: ", tag(it.byChecks)),
    it.outputs && element("pre", {}, prose(it.outputs)),
    testList(run, it.id, "Run by", it.ran),
    it.mutants.some(isMissed) && commands(run, it.id),
  ]);
