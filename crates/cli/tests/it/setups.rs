//! Repositories, services and runners other than pytest.

use model::{Class, TestStatus, Verdict};

use crate::harness::{Project, cases, check_case};

cases! {
    #[ignore = "slow"]
    cargo_path_dependency_outside = "setups/cargo-path-dependency-outside",
    cffi_build_script = "setups/cffi-build-script",
    #[ignore = "slow"]
    django_manage_py_test = "setups/django-manage-py-test",
    #[ignore = "slow"]
    postgres_per_xdist_worker = "setups/postgres-per-xdist-worker",
    pytest_toml_root = "setups/pytest-toml-root",
    python_folder_wraps_c_above = "setups/python-folder-wraps-c-above",
    sibling_package_named = "setups/sibling-package-named",
    #[ignore = "slow"]
    sqlite_outside_project = "setups/sqlite-outside-project",
    test_reads_sibling_folder = "setups/test-reads-sibling-folder",
}

const CALC: (&str, &str) =
    ("calc.py", "def add(a, b):\n    return a + b\ndef is_adult(age):\n    return age >= 18\n");
const TEST_CALC: (&str, &str) =
    ("test_calc.py", "import calc\ndef test_it():\n    assert calc.add(1, 2) == 3 and calc.is_adult(30)\n");

#[test]
fn tests_under_settings_that_lie_above_are_named_from_the_project() {
    let (project, run) = check_case("setups/conftest-above-project");
    assert!(run.tests.iter().all(|it| it.id.starts_with("tests/test_tax.py::")), "{:?}", run.tests);
    project.mutascope(&["audit", "--sample", "2"]).expect(0, "0 wrong");
    project.edit("billing/tax.py", "def ", "\ndef unused(n):\n    return n + 1\ndef ");
    let changed = project.run(&["--since", "HEAD", "--operators", "arithmetic"]);
    assert_eq!(Vec::from_iter(changed.mutants.iter().map(|it| it.function.as_deref())), [Some("unused")]);
}

#[test]
fn a_reusable_application_is_source_from_the_folder_of_its_test_project() {
    let packaging = "[project]\nname = 'sums'\nversion = '1'\n[tool.setuptools]\npackages = ['sums', 'spare']\n\
                     package-dir = {'' = 'src'}\n";
    let tests = "import unittest, sums\nclass Tests(unittest.TestCase):\n    def test_add(self):\n        \
                 self.assertEqual(sums.add(1, 2), 3)\n";
    let manage = "import os, sys, django.core.management as it\nos.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\n\
                  it.execute_from_command_line(sys.argv)\n";
    let mut project = Project::with(&[
        ("pyproject.toml", packaging),
        ("src/sums/__init__.py", CALC.1),
        ("src/spare/__init__.py", CALC.1),
        ("demo/manage.py", manage),
        ("demo/settings.py", "INSTALLED_APPS = ['sums']\n"),
        ("demo/tests.py", tests),
    ])
    .installed(&["django", "setuptools"], false);
    project.write("src/sums/local.py", CALC.1);
    project.shell("git init -q . && echo local.py > .gitignore");
    project.root.push("demo");
    let run = project.run(&["--operators", "arithmetic"]);
    assert_eq!(Vec::from_iter(run.sources.keys()), ["../src/sums/__init__.py"]);
    assert_eq!(project.verdict(&run, "../src/sums/__init__.py", 2, "return a - b"), Verdict::Killed);
    project.mutascope(&["audit"]).expect(0, "0 wrong");
}

#[test]
fn a_script_that_starts_unittest_is_paced_test_by_test_and_needs_no_pytest() {
    let tests = "\
import unittest, calc
class Broken(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise OSError
    def test_one(self): pass
    def test_two(self): pass
class Sums(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.total = calc.add(1, 2)
    def test_first(self):
        self.assertTrue(calc.is_adult(30))
    def test_second(self):
        with self.subTest():
            self.assertEqual(self.total, 3)
";
    let script = "import sys, unittest\nsuite = unittest.defaultTestLoader.discover('.')\n\
                  sys.exit(not unittest.TextTestRunner().run(suite).wasSuccessful())\n";
    let project = Project::with(&[CALC, ("test_calc.py", tests), ("runtests.py", script)]).needing(&[]);
    let run = project.run(&["--operators=arithmetic,boundary,not", "--test-command=python runtests.py"]);
    assert!(run.mutants.iter().all(|it| it.file == "calc.py"));
    assert_eq!(run.mutants[0].judgement.as_ref().unwrap().killed_by, ["test_calc.Sums.test_second"]);
    assert_eq!(run.mutants[1].verdict(), Some(Verdict::Survived));
    assert_eq!(run.tests.iter().filter(|it| it.status == TestStatus::Failing).count(), 2);
    project.mutascope(&["audit"]).expect(0, "Checked 2 verdicts with plain runs: 0 wrong");
}

#[test]
fn a_script_that_runs_two_suites_is_judged_by_both() {
    let script = "import sys, unittest, calc\n\
                  def check(it):\n    return unittest.TextTestRunner().run(unittest.TestSuite([unittest.FunctionTestCase(it)])).wasSuccessful()\n\
                  def second():\n    assert calc.add(1, 2) == 3\n\
                  sys.exit(not (check(lambda: calc.add(0, 0)) and check(second)))\n";
    let project = Project::with(&[CALC, ("runtests.py", script)]);
    let run = project.run(&["calc.py", "--operators=arithmetic", "--test-command=python runtests.py"]);
    assert_eq!(run.mutants[0].judgement.as_ref().unwrap().killed_by, ["python runtests.py"]);
}

#[test]
fn a_suite_that_asks_for_xdist_has_a_workers_identity() {
    let test = "import os, calc\ndef test_it(worker_id):\n    assert os.environ['PYTEST_XDIST_WORKER'] == worker_id\n    assert calc.add(1, 2) == 3\n";
    let project =
        Project::with(&[CALC, ("test_calc.py", test), ("pytest.ini", "[pytest]\naddopts = -n 2\n")]);
    let run = project.needing(&["pytest", "pytest-xdist"]).run(&["--operators=arithmetic"]);
    assert_eq!(run.mutants[0].verdict(), Some(Verdict::Killed));
}

#[test]
fn a_mutant_that_hangs_leaves_nothing_behind_that_teardown_removes() {
    let project =
        Project::with(&[("waits.py", "import time\ndef wait(n):\n    if n > 0:\n        time.sleep(60)\n")]);
    let table = project.outside("table");
    let fixture = format!(
        "@pytest.fixture\ndef table():\n    os.mkdir({table:?})\n    yield\n    os.rmdir({table:?})\n"
    );
    project.write(
        "test_waits.py",
        format!("import os, pytest, waits\n{fixture}def test_it(table):\n    waits.wait(0)\n"),
    );
    let run = project.run(&["--operators=boundary", "--timeout=0.3"]);
    assert_eq!(run.mutants[0].judgement.as_ref().unwrap().how, Some(model::How::Timeout));
    assert!(!table.exists());
}

#[test]
#[ignore = "slow"]
fn code_under_numba_is_covered_where_tests_call_it() {
    let source = "import numba\n@numba.njit\ndef called(n):\n    return n + 1\n@numba.njit\ndef spare(n):\n    return n + 2\n";
    let project = Project::with(&[
        ("sums.py", source),
        ("test_sums.py", "import sums\ndef test_it():\n    sums.called(1)\n"),
    ]);
    let run = project.needing(&["pytest", "numba"]).run(&["--operators=extreme"]);
    assert_eq!(
        Vec::from_iter(run.functions.iter().map(|it| it.class)),
        [Some(Class::PseudoTested), Some(Class::NotCovered)]
    );
}

#[test]
fn leftovers_migrations_settings_and_ignored_files_are_source_only_when_named() {
    let others = ["mutants/calc.py", "shop/migrations/0001_initial.py", "scratch/draft.py"];
    let project = Project::with(&[CALC, (".gitignore", "/scratch\n")]);
    others.iter().for_each(|file| project.write(file, CALC.1));
    project.write("shop/settings/base.py", "INSTALLED_APPS = ['shop']\n");
    project.write("shop/settings/live.py", "DEBUG = False\n");
    project.shell("git init -q .");
    let files = |arguments: &[&str]| {
        project.json(arguments, 0)["sources"].as_object().unwrap().keys().cloned().collect::<Vec<_>>()
    };
    assert_eq!(files(&["list"]), ["calc.py"]);
    assert_eq!(files(&["list", "scratch", "shop/migrations"]), [others[2], others[1]]);
    assert_eq!(files(&["list", "shop/settings"]).len(), 2);
}

#[test]
fn settings_that_have_no_effect_are_named() {
    let settings =
        "[tool.mutascope]\nexclude = ['gone/*']\n[tool.mutmut]\ndisable_mutation_types = ['string']\n";
    let project = Project::with(&[CALC, ("pyproject.toml", settings)]);
    project
        .mutascope(&["list"])
        .expect(0, "`gone/*` in `exclude` matches no file")
        .expect(0, "`disable_mutation_types` is ignored");
    project.write("pyproject.toml", "[tool.Mutascope]\nfail-under = 100\n");
    project.mutascope(&["list"]).expect(2, "[tool.Mutascope]");
}

#[test]
fn a_ledger_entry_with_a_short_id_counts_and_keeps_its_comments() {
    let project = Project::with(&[CALC, TEST_CALC]);
    let id = project.run(&["--operators=boundary"]).mutants.remove(0).id;
    project.shell(&format!("$MUTASCOPE accept {id} --reason first"));
    project.edit(model::LEDGER_FILE, &format!("{id}\""), &format!("{}\"  # agreed", &id[..10]));
    assert_eq!(project.run(&["--operators=boundary"]).mutants[0].verdict(), Some(Verdict::Accepted));
    project.shell(&format!("$MUTASCOPE accept {id} --reason second"));
    let ledger = project.read(model::LEDGER_FILE);
    assert!(
        ledger.contains("# agreed") && ledger.contains("second") && !ledger.contains("first"),
        "{ledger}"
    );
}

#[test]
fn a_patch_applies_to_a_file_in_latin_1() {
    let project = Project::with(&[]);
    project.write(
        "calc.py",
        b"# coding: latin-1\ndef is_adult(age):\n    # vollj\xe4hrig\n    return age >= 18\n",
    );
    let listed = project.json(&["list", "--operators=boundary"], 0);
    project.shell(&format!("$MUTASCOPE show {} --patch | git apply", listed["mutants"][0]["id"]));
    assert!(
        std::fs::read(project.root.join("calc.py")).unwrap().ends_with(b"\xe4hrig\n    return age > 18\n")
    );
}

#[test]
fn doctor_names_what_is_shared_and_what_stands_in_the_way() {
    let project = Project::with(&[CALC, TEST_CALC]);
    project.write("conftest.py", format!("open({:?}, 'w').close()\n", project.outside("rows")));
    project
        .mutascope(&["doctor"])
        .expect(0, "1 in Python")
        .expect(0, "rows; mutants will be judged one at a time");
    project.write("conftest.py", "import missing\n");
    project.mutascope(&["doctor"]).expect(3, "No module named 'missing'");
}

#[test]
fn neither_a_test_nor_a_build_changes_a_folder_beside_the_project() {
    let mut project = Project::with(&[("docs/sum.txt", "kept")]);
    project.shell("git init -q .");
    project.root.push("api");
    project.write(CALC.0, CALC.1);
    project.write(
        "test_calc.py",
        "import calc\ndef test_it():\n    open('../docs/sum.txt', 'w').write(str(calc.add(1, 2)))\n",
    );
    assert_eq!(project.run(&["--operators=arithmetic"]).mutants[0].verdict(), Some(Verdict::Survived));
    project
        .mutascope(&["run", "--build-command=echo built > ../docs/sum.txt"])
        .expect(3, "Permission denied");
    assert_eq!(project.read("../docs/sum.txt"), "kept");
}

#[test]
fn a_database_is_set_up_once_for_many_kills_and_is_gone_in_the_end() {
    let source = String::from_iter((0..20).map(|it| format!("def add_{it}(n):\n    n += 1\n    return n\n")));
    let project = Project::with(&[("sums.py", &source)]);
    let [database, log] = ["database", "log"].map(|it| project.outside(it));
    project.write("pyproject.toml", format!("[tool.mutascope]\ndisposable = [{log:?}]\n"));
    project.write("conftest.py", format!(
        "import os, pytest, time\n@pytest.fixture(scope='session', autouse=True)\ndef database():\n    os.mkdir({database:?})\n    time.sleep(1)\n    \
         with open({log:?}, 'a') as log:\n        log.write('.')\n    yield\n    os.rmdir({database:?})\n"
    ));
    project.write(
        "test_sums.py",
        format!(
            "import os, pytest, sums\ndef test_first():\n    pass\n@pytest.mark.parametrize('n', range(20))\n\
         def test_add(n):\n    assert os.path.isdir({database:?}) and getattr(sums, f'add_{{n}}')(1) == 2\n"
        ),
    );
    let run = project.run(&["--operators=augmented"]);
    assert!(run.mutants.iter().all(|it| it.verdict() == Some(Verdict::Killed)));
    let set_ups = std::fs::read(log).unwrap().len();
    assert!(set_ups <= 5 && !database.exists(), "{set_ups}");
}

#[test]
fn a_test_project_inside_a_package_that_has_no_repository_mutates_the_source_that_is_named() {
    let mut project = Project::with(&[("pyproject.toml", ""), ("lib/calc.py", CALC.1)]);
    project.root.push("demo");
    project.write("setup.cfg", "");
    project.write(
        "test_calc.py",
        "import sys\nsys.path.append('../lib')\nimport calc\ndef test_it():\n    assert calc.add(1, 2) == 3\n",
    );
    assert!(project.run(&["../lib", "--operators=arithmetic"]).mutants[0].is_killed());
}

#[test]
fn a_fixture_that_patches_every_module_leaves_the_worker_alone() {
    let conftest =
        "import pytest\n@pytest.fixture(scope='session', autouse=True)\ndef faked(fs_session):\n    yield\n";
    let project =
        Project::with(&[CALC, TEST_CALC, ("conftest.py", conftest)]).needing(&["pytest", "pyfakefs"]);
    project.write("test_more.py", "import calc\ndef test_edge():\n    assert calc.is_adult(18)\n");
    let run = project.run(&["--operators=boundary"]);
    assert_eq!(run.mutants[0].judgement.as_ref().unwrap().killed_by, ["test_more.py::test_edge"]);
}

#[test]
fn a_test_that_fails_only_beside_the_worker_still_kills() {
    let project = Project::with(&[CALC, TEST_CALC]);
    project.write(
        "test_more.py",
        "import sys, calc\ndef test_edge():\n    assert 'mutascope_worker.host' not in sys.modules and calc.is_adult(18)\n",
    );
    assert!(project.run(&["--operators=boundary"]).mutants[0].is_killed());
}

#[test]
fn tests_find_javascript_packages_and_one_that_fails_anyway_says_why() {
    let tests = "import calc\ndef test_edge():\n    assert calc.is_adult(int(open('node_modules/age').read()))\n\
                 def test_broken():\n    raise OSError('no such printer')\n";
    let project = Project::with(&[CALC, ("test_calc.py", tests), ("node_modules/age", "18")]);
    project.mutascope(&["run", "--operators=boundary", "--fail-under=100"]).expect(0, "no such printer");
    project.mutascope(&["doctor", "--", "-k", "nothing"]).expect(3, "finds no tests");
}

#[test]
fn no_more_of_a_failure_is_shown_than_pytest_would_print() {
    let failing = ("test_token.py", "def test_token():\n    assert 'sesame'.upper() == 'x'\n");
    let project =
        Project::with(&[CALC, TEST_CALC, failing, ("pytest.ini", "[pytest]\naddopts = --tb=no -rN\n")]);
    for (arguments, status) in [(&["run"][..], 0), (&["doctor"], 0), (&["run", "--", "test_token.py"], 3)] {
        let outcome = project.mutascope(arguments).expect(status, "");
        assert!(!(outcome.stdout + &outcome.stderr).contains("SESAME"), "{arguments:?}");
    }
    project.mutascope(&["run", "--", "--tb=short"]).expect(0, "SESAME");
}
