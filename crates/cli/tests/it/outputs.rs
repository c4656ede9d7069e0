use model::{Class, Run, ValueStatus};

use crate::harness::Project;

fn statuses<'r>(run: &'r Run, function: &str) -> Vec<(&'r str, ValueStatus)> {
    let outputs = run.functions.iter().find(|it| it.name == function).unwrap().outputs.as_ref().unwrap();
    outputs.values.iter().map(|it| (&*it.value, it.status.unwrap())).collect()
}

#[test]
fn a_value_that_no_test_sees_survives_a_full_extreme_score_and_is_explained() {
    let source = "def grade(n):\n    if n < 0:\n        return 'a'\n    return 'b' if n < 10 else 'c'\n";
    let tests = "from marks import grade\ndef test_it():\n    assert (grade(-1), grade(1)) == ('a', 'b')\n";
    let project = Project::with(&[("marks.py", source), ("test_marks.py", tests)]);
    project.mutascope(&["run", "--operators", "extreme"]).expect(0, "100.0%");
    project.mutascope(&["run", "--operators", "output"]).expect(0, "No test makes it return `'c'`");
    let run = project.run(&["--operators", "output"]);
    assert_eq!(
        statuses(&run, "grade"),
        [("'a'", ValueStatus::Checked), ("'b'", ValueStatus::Checked), ("'c'", ValueStatus::Unresolved)]
    );
    project
        .mutascope(&["show", &run.functions[0].id])
        .expect(0, "always returned as another, a test would fail")
        .expect(0, "Not certified");
}

const KINDS: &str = "\
import sys, time
from typing import Literal, Optional
from lights import Light

LOG = []

def light(n) -> Optional[Light]:
    if n:
        return Light.RED if n > 0 else Light.GREEN

def side(n) -> Literal['l', 'r', 'x']:
    return 'l' if n else 'r'

def factorial(n):
    return 1 if n < 2 else again(n - 1) * n

def again(n):
    return factorial(n)

def store(type, repr):
    LOG.append(sys._getframe(1).f_code.co_name)
    return [type, {repr}]

def index(n):
    assert n > 0
    return n + 1

def now():
    return time.time()
";

const TESTS: &str = "\
from kinds import *

def test_light():
    assert light(1) != Light.GREEN
    assert light(0) is None

def test_side():
    assert side(1) == 'l'
    side(0)

def test_only_the_outermost_result_changes():
    assert factorial(4) in (24, 0)

def test_effects_stay():
    store(1, 'a')
    assert LOG.pop() == 'test_effects_stay'

def test_crash():
    index(index(1))

def test_now():
    assert now() > 0
";

#[test]
fn every_kind_of_output_mutant_is_an_edit_that_gives_its_verdict() {
    use ValueStatus::*;
    let lights = "import enum\nclass Light(enum.Enum):\n    RED = 1\n    GREEN = 2\n";
    let project = Project::with(&[("kinds.py", KINDS), ("lights.py", lights), ("test_kinds.py", TESTS)]);
    let run = project.run(&["--operators", "output"]);
    assert_eq!(
        statuses(&run, "light"),
        [("Light.GREEN", Unresolved), ("Light.RED", PartlyChecked), ("None", Checked)]
    );
    assert_eq!(statuses(&run, "side"), [("'l'", Checked), ("'r'", Unchecked), ("'x'", Impossible)]);
    assert_eq!(statuses(&run, "factorial"), [("24", Unchecked)]);
    assert_eq!(statuses(&run, "store"), [("[1, {'a'}]", Unchecked)]);
    assert_eq!(statuses(&run, "now"), []);
    let index = run.functions.iter().find(|it| it.name == "index").unwrap().outputs.as_ref().unwrap();
    assert_eq!((index.class, index.class_by_checks), (Some(Class::Tested), Some(Class::PseudoTested)));
    project.mutascope(&["audit", "--sample", "24"]).expect(0, " 0 wrong");
}
