//! Files outside the copy that the suite itself opens for writing, and large data that the copy only borrows.

use std::fs;
use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use model::Verdict;

use crate::harness::{Project, contents};

const TEST: (&str, &str) = ("test_risky.py", "import risky\ndef test_act():\n    risky.act(0)\n");

/// `act(0)` does `always`, and its one boundary mutant also does `deed`. `FILE` lies in the user's home.
fn with_a_file(always: &str, deed: &str) -> Project {
    let project = Project::with(&[TEST]);
    fs::create_dir(project.outside("home")).unwrap();
    fs::write(project.outside("home/notes"), "precious").unwrap();
    let source = format!(
        "import os, sqlite3, time\ndef act(n):\n    {always}\n    if n > 0:\n        {deed}\n    return n > 5\n"
    );
    project.write("risky.py", source.replace("FILE", &format!("{:?}", project.outside("home/notes"))));
    project
}

#[track_caller]
fn verdict_with_nothing_lost(project: &Project) -> Verdict {
    let before = contents(&project.outside("home"));
    let run = project.run(&["--operators=boundary", "--timeout=1"]);
    assert_eq!(contents(&project.outside("home")), before);
    run.mutants[0].verdict().unwrap()
}

#[test]
fn a_file_that_the_suite_opens_or_changes_is_put_back() {
    for (always, deed) in [
        ("file = open(FILE, 'r+')", "file.truncate(0)"),
        ("open(FILE, 'r+').write('P')", "open(FILE, 'w').close()"),
        ("os.rename(FILE, FILE + '~'), open(FILE, 'w').close()", "os.remove(FILE + '~')"),
    ] {
        assert_eq!(verdict_with_nothing_lost(&with_a_file(always, deed)), Verdict::Survived, "{deed}");
    }
}

#[test]
fn a_file_that_the_suite_only_appends_to_is_never_cut_short() {
    let project = with_a_file("(file := open(FILE, 'a')).write('more')", "file.truncate(0)");
    assert_eq!(verdict_with_nothing_lost(&project), Verdict::Skipped);
}

#[test]
fn a_sqlite_file_in_wal_mode_keeps_its_rows_when_a_mutant_dies_with_it_open() {
    let deed = "db.execute('delete from notes'), db.commit(), os._exit(9)";
    let project = with_a_file("(db := sqlite3.connect(FILE + '.db')).execute('select * from notes')", deed);
    let make = "pragma journal_mode = wal; create table notes as select 1";
    let file = project.outside("home/notes.db");
    project.shell(&format!(
        "python -c 'import sqlite3; db = sqlite3.connect({file:?}); db.executescript({make:?}); db.close()'"
    ));
    assert_eq!(verdict_with_nothing_lost(&project), Verdict::Killed);
}

fn wait_until(holds: impl Fn() -> bool) {
    let mut looks = (0..6000).map(|_| std::thread::sleep(Duration::from_millis(10)));
    assert!(looks.any(|()| holds()));
}

#[test]
fn a_file_is_put_back_even_if_the_run_is_killed() {
    let project = with_a_file("file = open(FILE, 'r+')", "file.truncate(0), time.sleep(60)");
    let text = || fs::read_to_string(project.outside("home/notes")).unwrap();
    let mut command = project.command(&["run", "--operators=boundary", "--timeout=60"]);
    let mut run = command.stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| text().is_empty());
    run.kill().and_then(|()| run.wait()).unwrap();
    wait_until(|| text() == "precious");
}

#[test]
fn what_another_program_writes_meanwhile_is_not_undone() {
    let always = "open(FILE, 'a').write('.')\n    while 'theirs' not in open(FILE).read(): time.sleep(0.01)";
    let project = with_a_file(always, "pass");
    let file = project.outside("home/notes");
    let mut run = project
        .command(&["run", "--operators=boundary"])
        .stderr(Stdio::null())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| fs::read_to_string(&file).unwrap().ends_with('.'));
    fs::File::options().append(true).open(&file).unwrap().write_all(b"theirs").unwrap();
    assert!(run.wait().unwrap().success());
    assert_eq!(fs::read_to_string(&file).unwrap(), "precious.theirs");
}

#[test]
fn a_file_that_another_program_has_open_for_writing_stops_the_run() {
    let project = with_a_file("file = open(FILE, 'r+')", "file.truncate(0)");
    let file = project.outside("home/notes");
    let _held = fs::File::options().write(true).open(&file).unwrap();
    project.mutascope(&["run"]).expect(3, &format!("disposable = [{file:?}]"));
}

#[test]
fn large_ignored_data_is_copied_only_when_something_changes_it() {
    let source = "\
import os
def act(n):
    assert os.path.islink('data/unused.bin') and open('data/read.txt').read() == 'precious'
    open('data/written.txt', 'a').write('.')
    assert open('data/written.txt').read() == 'precious.'
    if n > 0:
        open('data/unused.bin', 'w').close()
";
    let files = [
        TEST,
        ("risky.py", source),
        (".gitignore", "data\n"),
        ("data/read.txt", "precious"),
        ("data/written.txt", "precious"),
    ];
    let project = Project::with(&files);
    project.write("data/unused.bin", vec![0; 9 << 20]);
    project.shell("git init -q .");
    assert_eq!(project.run(&["--operators=boundary"]).mutants[0].verdict(), Some(Verdict::Survived));
}

#[test]
fn a_project_that_does_not_fit_is_refused_before_it_is_copied() {
    let project =
        Project::with(&[TEST, ("risky.py", "def act(n):\n    return n > 0\n"), ("recordings/hole", "")]);
    let free = system::free_bytes(&project.root).unwrap();
    fs::File::create(project.root.join("recordings/hole")).unwrap().set_len(2 * free).unwrap();
    let output = project.command(&["doctor"]).output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&output.stdout).contains("The largest part is `recordings`"));
}

#[test]
fn a_table_that_a_failed_set_up_leaves_does_not_save_the_next_mutant() {
    let project = Project::with(&[("models.py", "ROWS = 1\nWIDTH = 3\n")]);
    let table = project.outside("table");
    project.write("test_models.py", format!(
        "import models, pathlib, pytest\n@pytest.fixture\ndef table():\n    table = pathlib.Path({table:?})\n    \
         table.exists() or table.write_text(str(models.WIDTH))\n    assert models.ROWS == 1\n    yield table\n    \
         table.unlink()\ndef test_width(table):\n    assert table.read_text() == '3'\n"
    ));
    let run = project.run(&["--operators=number"]);
    assert_eq!(Vec::from_iter(run.mutants.iter().map(|it| it.is_killed())), [true, true]);
    assert!(!table.exists());
}
