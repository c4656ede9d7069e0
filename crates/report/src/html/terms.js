const TERMS = {
  "Mutants": {
    mutant: "A small deliberate bug: one edit to your source. Good tests fail when it is made.",
    operator: "The kind of edit. `boundary`, for example, turns `<` into `<=`.",
    score: "The killed mutants, as a share of those killed or missed.",
    missed: "Survived, not covered or flaky: it counts against the score.",
    gate: "The rule that decides whether the run passes, such as `--fail-on-survivors`.",
    incidental: "In code that no test need pin, such as wording and clean-up. It is listed last, and fails no gate.",
  },
  "Verdicts": {
    killed: "A test fails with this edit, as it should.",
    survived: "Tests run this code, and all of them pass with the edit.",
    "not-covered": "No test runs this code.",
    flaky: "The only tests that failed also fail by chance.",
    equivalent: "The edit changes nothing, so no test could notice it.",
    accepted: "Someone has recorded, with a reason, that it does not matter.",
    unviable: "The edit does not compile.",
    "not-built": "This build leaves the code out.",
    skipped: "It was not run. For a mutant, its card says why.",
    suspect: "No test that reaches it fails, and the time ran out before the whole suite ran with it.",
    unjudged: "This run did not get to it.",
  },
  "Functions": {
    "pseudo-tested": "Tests run it, but pass whatever replaces its whole body.",
    "partially-tested": "Tests notice some replacements of its body, but not all.",
    tested: "Tests notice each replacement of its body.",
    trivial: "Its body is empty, or only returns a literal.",
    unclassed: "No replacement of its body could be judged.",
    "by checks alone": "Its class if only failed assertions count, and not crashes.",
  },
  "Tests": {
    "kills-nothing": "It passes with every mutant.",
    weak: "None of its own assertions ever fails: it kills only when the code raises, crashes or hangs.",
    redundant: "Other tests kill all that it kills. It may still guard against a bug that no operator makes.",
    needed: "It is in a small set of tests that keeps every kill.",
    unrelated: "It runs none of the code that this run mutated, so nothing is known of its strength.",
    "no-kill-here": "It runs the code that this run mutated, and kills none of it. It may be a good test of other code.",
    unique: "The mutants that no other test kills.",
  },
};

const MEANINGS = Object.assign({}, ...Object.values(TERMS));

function termsView() {
  const entry = ([name, meaning]) => [element("dt", {}, tag(name)), element("dd", {}, prose(meaning))];
  return { elements: Object.entries(TERMS).map(([title, terms]) => [element("h2", {}, title), element("dl", {}, Object.entries(terms).map(entry))]) };
}
