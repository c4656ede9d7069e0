//! The prover, on chosen functions and against running random ones.

use crate::harness::Project;

const CLAMP: &str = "def f(items):\n    n = len(items) - 3\n    if n < 0:\n        n = 0\n    return n\n";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Answer {
    Proved,
    ProvedIfAnnotationsHold,
    Unproved,
}

/// For each pair of a module and its mutant.
fn answers(project: &Project, pairs: impl Iterator<Item = (String, String)>) -> Vec<Answer> {
    let questions = Vec::from_iter(pairs.map(|(old, new)| proof::questions(&old, &new)));
    project.write(
        "all.smt2",
        String::from_iter(questions.iter().flatten().map(|it| format!("{}(reset)\n", it.script))),
    );
    let said = project.shell("z3 all.smt2");
    let mut lines = said.lines();
    let mut answer = |question: &proof::Question| match lines.next() {
        Some("unsat") if question.needs_annotations => Answer::ProvedIfAnnotationsHold,
        Some("unsat") => Answer::Proved,
        Some("sat" | "unknown") => Answer::Unproved,
        other => panic!("Z3 says {other:?} to\n{}", question.script),
    };
    let all = questions.iter().map(|own| Vec::from_iter(own.iter().map(&mut answer)));
    all.map(|own| own.into_iter().find(|it| *it != Answer::Unproved).unwrap_or(Answer::Unproved)).collect()
}

#[track_caller]
fn assert_all(expected: Answer, cases: &[(&str, &str, &str)]) {
    assert!(cases.iter().all(|(source, old, _)| source.contains(old)));
    let pairs = cases.iter().map(|(source, old, new)| (source.to_string(), source.replacen(old, new, 1)));
    for (answer, case) in
        answers(&Project::with(&[]).needing(&["pytest", "z3-solver"]), pairs).into_iter().zip(cases)
    {
        assert_eq!(answer, expected, "{case:?}");
    }
}

#[test]
fn what_is_certain_is_proved() {
    assert_all(
        Answer::Proved,
        &[
            (CLAMP, "n < 0", "n <= 0"),
            (CLAMP, "n < 0", "n < 1"),
            ("def f(a):\n    spare = 1\n    spare = g(a)\n    return spare\n", "= 1", "= 2"),
            ("def f(a):\n    for i in range(9):\n        if i >= 0:\n            g(i)\n", "i >= 0", "True"),
            (
                "def f(a):\n n = len(a)\n if n == 0:\n  return\n elif n == 1:\n  g()\n elif n > 1:\n  h()\n",
                "> 1",
                ">= 1",
            ),
            ("def f(a):\n    n = len(a)\n    while n > 0:\n        n -= 1\n", "n > 0", "n >= 1"),
            ("def f(a):\n    if a:\n        return g(a)\n    return None\n", "return None", "pass"),
        ],
    );
}

#[test]
fn an_annotation_is_no_certainty() {
    let source = "def f(n: int):\n    if n < 0:\n        n = 0\n    return n\n";
    assert_all(Answer::ProvedIfAnnotationsHold, &[(source, "n < 0", "n <= 0")]);
    assert_all(Answer::Unproved, &[(&source.replace(": int", ""), "n < 0", "n <= 0")]);
}

#[test]
fn what_only_looks_harmless_is_not_proved() {
    assert_all(
        Answer::Unproved,
        &[
            (&format!("@numba.njit\n{CLAMP}"), "n < 0", "n <= 0"),
            (
                "class A:\n def f(s, a):\n  __n = len(a)\n  _A__n = -1\n  return __n >= 0\n",
                "__n >= 0",
                "True",
            ),
            (&format!("from lengths import len\n{CLAMP}"), "n < 0", "n <= 0"),
            (&format!("from lengths import *\n{CLAMP}"), "n < 0", "n <= 0"),
            ("def f(a):\n    spare = 1\n    return g(locals())\n", "= 1", "= 2"),
            ("def f(a):\n    n = 1\n    g(lambda: n)\n    n = 3\n", "= 1", "= 2"),
            (
                "def f(a):\n    try:\n        n = 1\n        n = g()\n    except E:\n        return n\n",
                "= 1",
                "= 2",
            ),
            (
                "def f(a):\n    if a:\n        n = 1\n    if n > 0 or True:\n        g()\n",
                "n > 0 or True",
                "True",
            ),
            ("def f(a):\n    return 1\n    yield\n", "    yield\n", "    pass\n"),
            (
                "def f(a):\n    n = 0\n    while n < 9:\n        if n > 0:\n            g()\n        n += 1\n",
                "n > 0",
                "False",
            ),
            ("def f(a):\n    return len(a) > -1\n", "len(a) > -1", "True"),
            ("def f(a):\n    top = 5\n    g(top > 0)\n    return a.query('x > @top')\n", "= 5", "= 6"),
            ("def f(a):\n    __tracebackhide__ = True\n    g(a)\n", "True", "False"),
            (
                "def f(a):\n    v = g(a)\n    h(v)\n    if len(a) > 0:\n        v = None\n    h(a)\n",
                "> 0",
                "> 1",
            ),
            ("def f(me):\n    if len(me) > 0:\n        me = 1\n    return super().g()\n", "> 0", ">= 0"),
            ("def f():\n    'Some words.'\n", "Some", "Other"),
            ("def f(a=1):\n    return a\n", "=1", "=2"),
            ("def f(a):\n    n = 1\n    g(n > 0)\n    return f'{n}'\n", "= 1", "= 2"),
            (&format!("def f():\n    return 0x{} > 1\n", "f".repeat(4000)), "> 1", "< 1"),
            (&format!("def f(a):\n    return 1{}\n", " + a".repeat(100)), "1", "2"),
        ],
    );
}

#[test]
fn no_mutant_that_behaves_differently_is_proved() {
    let project = Project::with(&[]).needing(&["pytest", "z3-solver"]);
    let said =
        project.shell(concat!("python '", env!("CARGO_MANIFEST_DIR"), "/../../tests/random_mutants.py'"));
    let cases: Vec<(String, String, bool)> = serde_json::from_str(&said).unwrap();
    let answers = answers(&project, cases.iter().map(|it| (it.0.clone(), it.1.clone())));
    for ((source, mutant, differs), answer) in cases.iter().zip(&answers) {
        assert!(!differs || *answer == Answer::Unproved, "{source}\n{mutant}");
    }
    assert!(answers.iter().filter(|it| **it == Answer::Proved).count() > 30);
    assert!(cases.iter().filter(|it| it.2).count() > 30);
}
