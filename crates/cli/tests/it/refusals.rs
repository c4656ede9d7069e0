//! Bad input gets an error that names the cause and the way out.

use crate::commands::fees;
use crate::harness::Project;

#[test]
fn bad_flags_exit_with_2() {
    let project = fees();
    for (flag, words) in [
        ("--operators=boundry", "did you mean `boundary`"),
        ("--disable-filters=loging", "did you mean `logging`"),
        ("--jobs=0", "--jobs"),
        ("--fail-under=101", "from 0 to 100"),
        ("--python=/no/such/python", "--python"),
        ("--json=no/such/folder.json", "a folder that exists"),
        ("missing.py", "cannot mutate missing.py"),
        ("..", "outside the project"),
    ] {
        project.mutascope(&["run", flag]).expect(2, words);
    }
    project.mutascope(&["run", "--", "--no-such-flag"]).expect(2, "unrecognized arguments: --no-such-flag");
    project.mutascope(&["audit"]).expect(2, "no stored run");
}

#[test]
fn bad_settings_exit_with_2() {
    let project = fees();
    for (setting, words) in [
        ("exlude = []", "did you mean `exclude`"),
        ("jobs = 'two'", "`jobs`"),
        ("exclude = ['a[']", "a["),
        ("=", "not valid"),
    ] {
        project.write("pyproject.toml", format!("[tool.mutascope]\n{setting}\n"));
        project.mutascope(&["run"]).expect(2, words);
    }
}

#[test]
fn nothing_to_judge_exits_with_3() {
    Project::with(&[]).mutascope(&["run"]).expect(3, "no source to mutate");
    fees().needing(&[]).mutascope(&["run"]).expect(3, "pytest is not installed");
    let project = Project::with(&[("fees.py", "FEE = 1\n")]);
    project.mutascope(&["run"]).expect(3, "pytest finds no tests");
    project.write("test_fees.py", "import fees\ndef test_fee():\n    pass\n");
    project.mutascope(&["run", "--no-import-time"]).expect(3, "every mutant was skipped");
    project.write("conftest.py", "import not_installed\n");
    project.mutascope(&["run"]).expect(3, "No module named 'not_installed'");
}

#[test]
fn a_suite_with_no_passing_test_exits_with_3() {
    let project = Project::with(&[
        ("fees.py", "FEE = 1\n"),
        ("test_fees.py", "def test_fee():\n    raise OSError('no database')\n"),
    ]);
    project.mutascope(&["run"]).expect(3, "no test passes").expect(3, "no database");
}

#[test]
fn tests_that_load_the_original_exit_with_3_and_say_from_where() {
    let project = fees();
    project
        .write("conftest.py", format!("import sys\nsys.path.insert(0, {:?})\nimport fees\n", project.root));
    project
        .mutascope(&["run"])
        .expect(3, &format!("fees was loaded from {}/fees.py", project.root.display()));
}

#[test]
fn a_file_that_cannot_be_mutated_is_refused_if_named_and_left_out_if_not() {
    let project = fees();
    let too_deep = format!("X = 1{}\n", "+1".repeat(500_000));
    let too_large = "#".repeat(languages::MAX_FILE_BYTES as usize + 1);
    let bad: [(&[u8], _); 4] = [
        (b"def f(:\n", "does not parse: line 1"),
        (b"X = '\xff'\n", "encoding"),
        (too_deep.as_bytes(), "nested"),
        (too_large.as_bytes(), "8 MiB"),
    ];
    for (text, words) in bad {
        project.write("bad.py", text);
        project.mutascope(&["run", "bad.py"]).expect(2, words);
        project.mutascope(&["list"]).expect(0, words).expect(0, "fees.py:3");
    }
}
