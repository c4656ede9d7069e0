//! A copy looks like the project, and has all of its source.

use model::Verdict;

use crate::harness::{COMMIT, Project, cases};

cases! {
    fixture_looks_like_an_environment = "copies/fixture-looks-like-an-environment",
    folders_past_the_longest_path = "copies/folders-past-the-longest-path",
    product_module_named_test = "copies/product-module-named-test",
    skips_hidden_paths = "copies/skips-hidden-paths",
    socket_in_project_folder = "copies/socket-in-project-folder",
}

const AGES: (&str, &str) = (
    "ages.py",
    "def is_adult(age):\n    return age >= 18\n\ndef is_old(age):\n    return age >= 80\n\ndef is_young(age):\n    return age < 5\n",
);
const EDGE: (&str, &str) = ("test_edge.py", "import ages\ndef test_edge():\n    assert ages.is_adult(18)\n");

#[test]
fn a_tests_temporary_folder_has_as_long_a_path_as_under_plain_pytest() {
    let mut project = Project::with(&[AGES]);
    let temporary = project.outside("t");
    std::fs::create_dir_all(temporary.join("pytest-of-ann/pytest-99")).unwrap();
    let length =
        system::RealPath::real(&*temporary).unwrap().join("pytest-of-ann/pytest-100").as_os_str().len();
    let check = format!("    assert len(str(tmp_path.parent)) == {length}\n");
    project.write(EDGE.0, EDGE.1.replace("test_edge()", "test_edge(tmp_path)") + &check);
    project.variables.extend([("TMPDIR", temporary), ("LOGNAME", "ann".into())]);
    assert!(project.run(&["--operators=boundary"]).mutants[0].is_killed());
}

#[test]
fn what_git_tracks_is_copied_whatever_it_looks_like() {
    let tests = "import ages\ndef test_edge():\n    assert ages.is_adult(int(open('data/.tox/a').read() + open('cache/b').read()))\n";
    let files = [AGES, (EDGE.0, tests), ("data/.tox/a", "1"), ("cache/b", "8"), ("cache/CACHEDIR.TAG", "")];
    let project = Project::with(&files);
    project.shell(&format!("git init -q . && {COMMIT}"));
    assert!(project.run(&["--operators=boundary"]).mutants[0].is_killed());
}

#[test]
fn a_file_is_a_test_only_if_the_suite_treats_it_as_one() {
    let plain = "def double(n):\n    return n * 2\n";
    let project = Project::with(&[
        ("pytest.ini", "[pytest]\ntestpaths = tests\npythonpath = .\n"),
        ("ab_test.py", plain),
        ("lab/__init__.py", ""),
        ("lab/test_rig.py", "def test_pressure(bar):\n    return bar > 3\n"),
        ("lab/test/__init__.py", plain),
        ("lab/test_unselected.py", "def test_sum():\n    assert 1 + 1 == 2\n"),
        ("tests/test_base.py", plain),
        (
            "tests/test_lab.py",
            "from lab import test_rig\ndef test_it():\n    assert test_rig.test_pressure(9)\n",
        ),
    ]);
    let run = project.run(&["--operators=boundary,arithmetic"]);
    assert_eq!(Vec::from_iter(run.sources.keys()), ["ab_test.py", "lab/test/__init__.py", "lab/test_rig.py"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it needs a fence that sees every write")]
fn a_test_that_passes_only_in_the_project_is_named_and_its_code_is_not_called_uncovered() {
    let fails = "import ages\ndef test_old():\n    assert ages.is_old(int(open('../old/80').read()))\n";
    let loses_its_cases = "import ages, glob, pytest\n@pytest.mark.parametrize('file', glob.glob('../old/*'))\n\
                           def test_old(file):\n    assert ages.is_old(int(open(file).read()))\n";
    for tests in [fails, loses_its_cases] {
        let writes = "def test_broken():\n    open('litter', 'w').close()\n    assert False\n";
        let project = Project::with(&[
            AGES,
            EDGE,
            ("test_old.py", tests),
            ("test_broken.py", writes),
            ("../old/80", "80"),
        ]);
        let run = project.run(&["--operators=boundary"]);
        let verdicts = Vec::from_iter(run.mutants.iter().filter_map(|it| it.verdict()));
        assert_eq!(verdicts, [Verdict::Killed, Verdict::Skipped, Verdict::NotCovered]);
        let notes = run.notes.concat();
        assert!(
            notes.contains("test_old.py::test_old. That is mutascope's fault") && notes.contains("old/80"),
            "{notes}"
        );
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it needs a fence that sees every write")]
fn a_suite_that_starts_only_in_the_project_is_not_blamed() {
    let project = Project::with(&[AGES, EDGE, ("conftest.py", "open('../key').close()\n"), ("../key", "")]);
    project.mutascope(&["run"]).expect(3, "mutascope's fault").expect(3, "key, which is outside the project");
}

#[test]
fn the_next_run_clears_the_copies_of_one_that_was_killed() {
    let tests = "import os, time\ndef test_wait():\n    os.symlink(os.getcwd(), os.environ['TMPDIR'] + '/copy')\n    time.sleep(600)\n";
    let mut project = Project::with(&[AGES, (EDGE.0, tests)]);
    let temporary = project.outside("t");
    std::fs::create_dir(&temporary).unwrap();
    project.variables.push(("TMPDIR", temporary.clone()));
    let mut run = project.command(&["run"]).stderr(std::process::Stdio::null()).spawn().unwrap();
    let entries = || std::fs::read_dir(&temporary).unwrap().flatten();
    let look = |_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        entries().find_map(|it| it.path().join("t/copy").read_link().ok()).filter(|it| it.exists())
    };
    let copy = (0..2400).find_map(look);
    run.kill().and_then(|()| run.wait()).unwrap();
    project.write(EDGE.0, EDGE.1);
    project.run(&["--operators=boundary"]);
    assert!(!copy.unwrap().exists() && entries().count() == 0);
}
