//! The shortcuts must give the verdicts of a new process and the whole suite.

use model::{Run, Verdict};

use crate::harness::{PADDING, Project};

const SOURCE: &str = r#"
import functools, inspect

def rewritten(function):
    text = "\n" * function.__code__.co_firstlineno + inspect.getsource(function).partition("\n")[2]
    code = compile(text, function.__code__.co_filename, "exec").co_consts[0]
    return type(function)(code, function.__globals__)

def numbers(step):
    yield step + step

STARTED = numbers(3)
RULES = {"low": lambda n: n < 3, "high": lambda n: n > 8}

class Base:
    def __init__(self):
        self.ready = True

class Child(Base):
    def __init__(self):
        super().__init__()

    def __hidden(self, n): return n * 1

    @functools.cache
    def size(self, n):
        return [self.__hidden(k) for k in range(n) if k >= 0]
"#;

const TESTS: &str = r#"
import unittest, pytest, shapes

def test_started_generator():
    assert next(shapes.STARTED) == 6

@pytest.mark.parametrize("rule, n", [("low", 2), ("high", 9)])
def test_rules(rule, n):
    assert shapes.RULES[rule](n)

class Sizes(unittest.TestCase):
    def test_size(self):
        with self.subTest():
            self.assertEqual(shapes.Child().size(2), [0, 1])

    def test_ready(self):
        if not hasattr(shapes.Child(), "ready"):
            self.skipTest("a skip is no failure")
"#;

fn verdicts(run: &Run) -> Vec<(usize, &str, Option<Verdict>)> {
    run.mutants.iter().map(|it| (it.line, &*it.description, it.verdict())).collect()
}

#[test]
#[ignore = "slow"]
fn verdicts_are_the_same_without_shortcuts_and_with_more_jobs() {
    let project = Project::with(&[("shapes.py", SOURCE), ("test_shapes.py", TESTS), PADDING]);
    let operators = "--operators=extreme,arithmetic,boundary,call";
    let quick = project.run(&[operators, "--jobs=1"]);
    assert_eq!(project.verdict(&quick, "shapes.py", 10, "yield step - step"), Verdict::Killed);
    assert_eq!(project.verdict(&quick, "shapes.py", 21, "pass"), Verdict::Survived);
    assert_eq!(verdicts(&quick), verdicts(&project.run(&[operators, "--jobs=4", "--no-shortcuts"])));
}

#[test]
fn a_function_that_a_decorator_compiled_again_gets_the_mutant() {
    let source = format!("{SOURCE}\n@rewritten\ndef double(n):\n    return n * 2\n");
    let tests = "import shapes\ndef test_double():\n    assert shapes.double(4) == 8\n";
    let project = Project::with(&[("shapes.py", &source), ("test_shapes.py", tests), PADDING]);
    assert_eq!(
        project.verdict(&project.run(&["--operators=arithmetic"]), "shapes.py", 31, "return n / 2"),
        Verdict::Killed
    );
}

#[test]
fn with_no_trace_a_function_is_pseudo_tested_only_if_a_kill_shows_that_it_runs() {
    let source = "def fee(n):\n    return n + 1\n\ndef rate(n):\n    return 6 // (n + 1)\n\ndef unused(n):\n    return n + 2\n";
    let tests = "import fees\nassert fees.fee.__code__.co_names == ()\ndef test_it():\n    fees.rate(1)\n";
    let project = Project::with(&[("fees.py", source), ("test_fees.py", tests)]);
    let run = project.run(&["--operators=extreme,arithmetic"]);
    let classes = Vec::from_iter(run.functions[1..].iter().map(|it| it.class));
    assert_eq!(classes, [Some(model::Class::PseudoTested), Some(model::Class::Unclassed)], "{:?}", run.notes);
}

#[test]
fn a_test_that_notices_probes_still_kills() {
    let tests = "import fees\ndef test_fee():\n    assert fees.fee.__code__.co_names == ()\n    assert fees.fee(2) == 3\n";
    let project =
        Project::with(&[("fees.py", "def fee(n):\n    return n + 1\n"), ("test_fees.py", tests), PADDING]);
    assert_eq!(
        project.verdict(&project.run(&["--operators=arithmetic"]), "fees.py", 2, "return n - 1"),
        Verdict::Killed
    );
}
