//! `generate` on code that only the project's own tests can call, and its proofs.

use model::Verdict;
use serde_json::json;

use crate::harness::Project;

const ORDERS: &str = "\
import logging

def place(db, mailer, folder, total):
    if total > 1000:
        raise ValueError('too large')
    db.execute('INSERT INTO orders VALUES (?)', [total + 5])
    mailer.send('placed', urgent=False)
    (folder / 'receipt').write_text(str(total * 2))
    logging.getLogger('shop').error('placed')
    return {'ok': total >= 10}
";
const TESTS: &str = "\
import sqlite3
from unittest.mock import Mock

import pytest

from orders import place


@pytest.fixture
def db():
    connection = sqlite3.connect(':memory:')
    connection.execute('CREATE TABLE orders (total)')
    yield connection
    connection.close()


def test_an_order_is_placed(db, tmp_path):
    mailer = Mock()
    assert place(db, mailer, tmp_path, 20)['ok']


def test_nothing():
    assert sqlite3.sqlite_version
";
const OPERATORS: &str = "--operators=arithmetic,boolean,boundary";

fn shop(tests: &str) -> Project {
    Project::with(&[("orders.py", ORDERS), ("test_orders.py", tests)]).needing(&[
        "pytest",
        "ruff",
        "z3-solver",
    ])
}

#[test]
fn a_row_a_mocks_call_a_file_and_a_boundary_get_checks_in_a_copy_of_the_nearest_test() {
    let project = shop(TESTS);
    assert_eq!(project.run(&[OPERATORS]).mutants.iter().filter(|it| it.is_missed()).count(), 5);
    let said = project.command(&["generate", "--output", ".", "--budget", "0.2"]).output().unwrap();
    assert!(String::from_utf8_lossy(&said.stdout).contains("kill 5 of 5"), "{said:?}");
    let written = project.read("test_orders_extended.py");
    assert!(written.contains("def db():") && !written.contains("test_nothing"), "{written}");
    project.shell("ruff check --no-cache test_orders_extended.py");
    assert!(project.run(&[OPERATORS]).mutants.iter().all(|it| it.is_killed()));
}

#[test]
fn a_patch_adds_the_checks_to_the_test_itself_and_keeps_its_line_ends() {
    let project = shop(&TESTS.replace('\n', "\r\n"));
    project.run(&["--operators=arithmetic,boolean"]);
    let patch = project.mutascope(&["generate", "--patch"]).expect(0, "kill 3 of 3").stdout;
    std::fs::write(project.outside("patch"), patch).unwrap();
    project.shell("git apply ../patch");
    let run = project.run(&["--operators=arithmetic,boolean"]);
    assert!(run.tests.len() == 2 && run.mutants.iter().all(|it| it.is_killed()));
}

#[test]
fn a_suite_that_a_script_runs_gets_tests_in_its_own_style() {
    let tests = "import unittest\n\nimport fees\n\n\nclass FeeTests(unittest.TestCase):\n    def setUp(self):\n        \
                 self.age = 30\n\n    def test_fee(self):\n        self.assertTrue(fees.fee(self.age))\n";
    let project =
        Project::with(&[("fees.py", "def fee(age):\n    return age + 5\n"), ("test_fees.py", tests)]);
    let arguments = ["--operators=arithmetic", "--test-command", "python -m unittest"];
    project.run(&arguments);
    assert!(project.command(&["generate", "--output", "."]).status().unwrap().success());
    assert!(project.read("test_fees_extended.py").contains("self.assertEqual(result, 35)"));
    assert!(project.run(&arguments).mutants[0].is_killed());
}

#[test]
fn a_proof_makes_a_survivor_equivalent_until_its_function_changes() {
    let source = "def spare(items):\n    n = len(items) - 3\n    if n < 0:\n        n = 0\n    return n\n\n\
                  def floor(n: int):\n    if n < 0:\n        n = 0\n    return n\n";
    let tests = "from sizes import *\ndef test_it():\n    assert (spare('abcde'), floor(-2)) == (2, 0)\n";
    let project = Project::with(&[("sizes.py", source), ("test_sizes.py", tests)]).needing(&[
        "pytest",
        "ruff",
        "z3-solver",
    ]);
    let id = project.run(&["--operators=boundary"]).mutants[0].id.clone();
    let generated = project.json(&["generate", "--patch"], 0);
    assert_eq!(json!(Vec::from_iter(generated["proved"].as_object().unwrap().keys())), json!([id]));
    project.edit("test_sizes.py", "abcde", "vwxyz");
    let run = project.run(&["--operators=boundary"]);
    assert_eq!(
        Vec::from_iter(run.mutants.iter().filter_map(|it| it.verdict())),
        [Verdict::Equivalent, Verdict::Survived]
    );
    assert!(run.mutants[1].insight.why.as_ref().unwrap().text.contains("annotation"));
    project.edit("sizes.py", "len(items) - 3", "items.count('') - 4");
    assert_eq!(project.run(&["--operators=boundary"]).mutants[0].verdict(), Some(Verdict::Survived));
}
