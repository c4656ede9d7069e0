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
#[ignore = "slow"]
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
fn an_extended_test_that_breaks_another_takes_no_good_one_with_it() {
    let source = "calls = []\ndef fee(user):\n    calls.append(user)\n    return user.age + 1\n\n\
                  def tax(user):\n    return user.age * 2\n";
    let tests = "import shop\nclass User:\n    age = 5\n\ndef test_fee():\n    assert shop.fee(User())\n\n\
                 def test_tax():\n    assert shop.tax(User())\n";
    let last = "import shop\ndef test_once():\n    assert len(shop.calls) == 1\n";
    let project = Project::with(&[("shop.py", source), ("test_a.py", tests), ("test_z.py", last)]);
    project.run(&["--operators=arithmetic"]);
    let said = project.command(&["generate", "--output", ".", "--budget=0.2"]).output().unwrap();
    assert!(String::from_utf8_lossy(&said.stdout).contains("kill 1 of 2"), "{said:?}");
    let written = project.read("test_a_extended.py");
    assert!(written.contains("shop.tax") && !written.contains("shop.fee"), "{written}");
}

#[test]
fn a_message_that_the_test_itself_asks_for_is_not_pinned() {
    let source = "def admit(user):\n    raise ValueError(refusal(user))\n\n\
                  def refusal(user):\n    return ' '.join(['come back in', str(18 - user.age), 'years'])\n";
    let tests = "import pytest, shop\nclass User:\n    age = 5\n\ndef test_admit():\n    \
                 with pytest.raises(ValueError) as caught:\n        shop.admit(User())\n    \
                 assert 'years' in str(caught.value)\n";
    let project = Project::with(&[("shop.py", source), ("test_shop.py", tests)]);
    project.run(&["--operators=arithmetic"]);
    let said = project.mutascope(&["generate", "--patch", "--budget=0.2"]);
    assert!(said.stdout.is_empty() && said.stderr.contains("pin the wording"), "{}", said.stderr);
}

#[test]
fn a_class_that_inherits_tests_from_another_file_is_not_copied() {
    let tests = "import shop\nfrom common import Common\nclass User:\n    age = 5\n\n\
                 class TestFee(Common):\n    def test_fee(self):\n        assert shop.fee(User())\n\n\
                 class TestTax:\n    def test_tax(self):\n        assert shop.tax(User())\n";
    let project = Project::with(&[
        ("shop.py", "def fee(user):\n    return user.age + 1\n\ndef tax(user):\n    return user.age * 2\n"),
        ("common.py", "class Common:\n    def test_nothing(self):\n        pass\n"),
        ("test_shop.py", tests),
    ]);
    project.run(&["shop.py", "--operators=arithmetic"]);
    assert!(project.command(&["generate", "--output", ".", "--budget=0.2"]).status().unwrap().success());
    let written = project.read("test_shop_extended.py");
    assert!(written.contains("TestTax") && !written.contains("TestFee"), "{written}");
}

#[test]
fn a_patch_gives_a_table_one_more_row_whatever_paths_pytest_was_given() {
    let tests = "import pytest\nfrom limits import allowed\n\n@pytest.mark.parametrize('n, expected', [\n    (2, True),\n    \
                 (5000, False),  # far over\n])\ndef test_allowed(n, expected):\n    assert allowed(n) is expected\n";
    let project =
        Project::with(&[("limits.py", "def allowed(n):\n    return n < 1000\n"), ("test_limits.py", tests)]);
    project.write("test_broken.py", "raise SystemExit\n");
    project.run(&["--operators=boundary", "--", "--ignore", "test_broken.py", "-x", "."]);
    let patch = project.mutascope(&["generate", "--patch"]).expect(0, "kill 1 of 1").stdout;
    assert!(patch.contains("# far over\n+    (1000, False),\n ])"), "{patch}");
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
    assert!(project.read("test_fees_extended.py").contains("self.assertEqual(fees.fee(self.age), 35)"));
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

#[test]
fn a_proof_ends_when_a_built_in_is_rebound_and_outlives_other_edits() {
    let source = "try:\n    import fast\nexcept ImportError:\n    pass\n\ndef other(n):\n    return n\n\n\
                  def spare(items):\n    n = len(items) - 3\n    if n < 0:\n        n = 0\n    return n\n";
    let tests = "from sizes import spare\ndef test_it():\n    assert spare('abcde') == 2\n";
    let project = Project::with(&[("sizes.py", source), ("test_sizes.py", tests)]).needing(&[
        "pytest",
        "ruff",
        "z3-solver",
    ]);
    project.run(&["--operators=boundary"]);
    project.json(&["generate", "--patch"], 0);
    for (old, new, verdict) in [
        ("return n\n", "return n + 1  # One more.\n", Verdict::Equivalent),
        ("n = 0", "n = 0  # None to spare.", Verdict::Equivalent),
        ("pass", "len = lambda items: float(items.__len__())", Verdict::Survived),
        ("return n\n", "global len\n    len = n\n", Verdict::Survived),
    ] {
        project.write("sizes.py", source.replacen(old, new, 1));
        assert_eq!(project.run(&["--operators=boundary"]).mutants[0].verdict(), Some(verdict), "{new}");
    }
}

#[test]
fn an_argument_that_no_test_gives_and_an_exception_get_tests() {
    let source = "def weigh(grams, rounds=False):\n    if grams < 0:\n        \
                  raise ValueError\n    return round(grams, -2) if rounds else grams\n";
    let tests = "import unittest\n\nimport units\n\n\nclass Tests(unittest.TestCase):\n    def test_weigh(self):\n        \
                 self.assertEqual(units.weigh(140), 140)\n";
    let project = Project::with(&[("units.py", source), ("test_units.py", tests)]);
    let arguments = ["--operators=condition", "--test-command", "python -m unittest"];
    assert!(project.run(&arguments).mutants.iter().any(|it| it.is_missed()));
    assert!(project.command(&["generate", "--output", "."]).status().unwrap().success());
    let written = project.read("test_units_extended.py");
    for line in
        ["self.assertEqual(units.weigh(140, rounds=True), 100)", "with self.assertRaises(ValueError):"]
    {
        assert!(written.contains(line), "{written}");
    }
    assert!(project.run(&arguments).mutants.iter().all(|it| it.is_killed()), "{written}");
}

#[test]
fn native_code_that_leaks_gets_a_test_that_counts_blocks_or_references() {
    let source = "#include <Python.h>\n\
        static PyObject *width(PyObject *self, PyObject *thing) {\n\
            Py_INCREF(thing);\n    PyObject *text = PyObject_Repr(thing);\n    Py_DECREF(thing);\n\
            Py_ssize_t length = PyUnicode_GetLength(text);\n    Py_DECREF(text);\n    return PyLong_FromSsize_t(length);\n}\n\
        static PyMethodDef methods[] = {{\"width\", width, METH_O}, {0}};\n\
        static PyModuleDef module = {PyModuleDef_HEAD_INIT, \"widths\", 0, 0, methods};\n\
        PyMODINIT_FUNC PyInit_widths(void) { return PyModuleDef_Init(&module); }\n";
    let project = Project::with(&[
        ("widths.c", source),
        ("setup.py", "from setuptools import *\nsetup(name='widths', py_modules=[], ext_modules=[Extension('widths', ['widths.c'])])\n"),
        ("test_widths.py", "import widths\n\n\ndef test_width():\n    items = [1, 2]\n    assert widths.width(items) == 6\n"),
    ])
    .needing(&["pytest", "setuptools"]);
    let run = project.run(&["--operators=refcount"]);
    let leaks = [5, 7].map(|line| &*run.mutants.iter().find(|it| it.line == line).unwrap().id);
    let said =
        project.command(&["generate", "--output", ".", "--budget", "0.1"]).args(leaks).output().unwrap();
    assert!(String::from_utf8_lossy(&said.stdout).contains("kill 2 of 2"), "{said:?}");
    let written = project.read("test_widths_extended.py");
    assert!(
        written.contains("sys.getrefcount(items)") && written.contains("sys.getallocatedblocks()"),
        "{written}"
    );
}

#[test]
fn no_test_has_the_value_of_an_environment_variable() {
    let source = "import os\ndef db():\n    return {'password': os.environ['DB_PASSWORD'], 'port': 5432}\n";
    let tests = "import conf\n\n\ndef test_it():\n    assert conf.db()\n";
    let mut project = Project::with(&[("conf.py", source), ("test_conf.py", tests)]);
    project.variables.push(("DB_PASSWORD", "not-for-tests".into()));
    project.run(&["--operators=number"]);
    assert!(project.command(&["generate", "--output", ".", "--budget", "0.3"]).status().unwrap().success());
    let written = project.shell("cat test_conf_*.py");
    assert!(written.contains("== 5432") && !written.contains("not-for-tests"), "{written}");
}

#[test]
fn a_check_takes_a_fixture_that_the_test_lacks_in_a_file_that_pytest_collects() {
    let source = "class Till:\n    def __init__(self, book):\n        self._book = book\n\n    \
                  def ring(self, price):\n        self._book.append(price + 5)\n";
    let tests = "import pytest\n\nfrom till import Till\n\n\n@pytest.fixture\ndef book():\n    return []\n\n\n\
                 @pytest.fixture\ndef till(book):\n    return Till(book)\n\n\ndef test_ring(till):\n    assert till is not None\n    till.ring(20)\n";
    let settings = "[pytest]\npython_files = check_*.py\n";
    let project = Project::with(&[("till.py", source), ("check_till.py", tests), ("pytest.ini", settings)]);
    let arguments = ["till.py", "--operators=arithmetic"];
    assert!(project.run(&arguments).mutants[0].is_missed());
    project.write("pytest.ini", settings.replace('*', "till"));
    project.mutascope(&["generate", "--output", "."]).expect(2, "collects only `check_till.py`");
    project.write("pytest.ini", settings);
    assert!(project.command(&["generate", "--output", ".", "--budget", "0.01"]).status().unwrap().success());
    let written = project.shell("cat check_till_*.py");
    assert!(written.ends_with("(till, book):\n    till.ring(20)\n    assert book == [25]"), "{written}");
    assert!(project.run(&arguments).mutants[0].is_killed());
}

#[test]
fn a_django_test_gets_the_imports_for_a_row_and_a_mail_and_a_package_to_lie_in() {
    let source = "from django.core.mail import send_mail\n\nfrom .models import Loan\n\n\ndef lend(days):\n    \
                  Loan.objects.create(days=days + 1)\n    send_mail(str(days * 2), '', None, ['a@example.org'])\n";
    let tests = "from django.test import TestCase\n\nfrom loans.desk import lend\n\n\n\
                 class DeskTests(TestCase):\n    def test_lend(self):\n        self.assertIsNone(lend(7))\n";
    let project = Project::copy_of("tests/cases/setups/django-manage-py-test").needing(&["django"]);
    project.write("loans/desk.py", source);
    project.write("loans/tests.py", tests);
    project.run(&["loans/desk.py", "--operators=arithmetic"]);
    let said = project.command(&["generate", "--output", "more"]).output().unwrap();
    assert!(String::from_utf8_lossy(&said.stdout).contains("kill 2 of 2"), "{said:?}");
    let written = project.read("more/test_loans_extended.py");
    assert!(
        written.contains("Loan.objects.get().days, 8") && written.contains("mail.outbox[0]"),
        "{written}"
    );
    assert!(written.contains("from django.core import mail\nfrom django.test import"), "{written}");
    assert!(project.shell("python manage.py test 2>&1").contains("Ran 2 tests"));
}
