// What a reader needs in order to act on one mutant or one function.

function testsThatRan([tests, count], none) {
  if (!count) return element("p", {}, none);
  const items = tests.map((id) => element("li", {}, breakable(id)));
  const more = count > tests.length && element("li", { class: "faint" }, `and ${count - tests.length} more`);
  return [element("p", {}, `Run by ${counted(count, "test")}:`), element("ul", { class: "tests" }, items, more)];
}

function command(purpose, line) {
  const code = element("code", {}, line);
  const button = element("button", { type: "button", "aria-label": `Copy: ${purpose}` }, "Copy");
  button.onclick = async () => {
    getSelection().selectAllChildren(code);
    // A page that is not served securely has no clipboard, and the selection is then all that it can offer.
    const isCopied = await navigator.clipboard?.writeText(line).then(() => true, () => false);
    button.textContent = isCopied ? "Copied" : "Selected";
  };
  return element("div", { class: "command" }, element("span", {}, purpose), code, button);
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

/** It is filled when it is first opened. */
function card(id, kind, title, contents) {
  const details = element("details", { id, class: kind }, element("summary", { "data-stop": id }, tag(kind), title));
  details.fill = () => details.children.length > 1 || details.append(element("div", {}, contents()));
  details.addEventListener("toggle", details.fill);
  return details;
}

const mutantCard = (run, mutant) =>
  card(mutant.id, mutant.verdict, prose(mutant.change), () => [
    diff(mutant),
    element("p", {}, prose(mutant.why)),
    isMissed(mutant) && [
      mutant.nearest && element("p", {}, "The nearest test to extend: ", breakable(mutant.nearest)),
      mutant.verdict !== "not-covered" &&
        testsThatRan(mutant.ran?.[1] ? mutant.ran : (mutant.function?.ran ?? [[], 0]), "It runs outside any test."),
      commands(run, mutant.id),
    ],
  ]);

const functionCard = (run, it) =>
  card(it.id, it.class, ["function ", breakable(it.name)], () => [
    it.reason && element("p", {}, prose(it.reason)),
    it.byChecks && element("p", {}, "By the tests' own checks alone: ", tag(it.byChecks)),
    it.outputs && element("pre", {}, prose(it.outputs)),
    testsThatRan(it.ran, "No test runs it."),
    it.mutants.some(isMissed) && commands(run, it.id),
  ]);
