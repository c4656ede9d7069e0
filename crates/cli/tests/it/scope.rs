use std::collections::BTreeSet;

use crate::harness::{COMMIT, shop};

#[test]
fn since_takes_committed_uncommitted_and_untracked_lines_and_no_others() {
    let project = shop();
    project.mutascope(&["run", "--since", "HEAD"]).expect(2, "git repository");
    project.shell(&format!("git init -q && {COMMIT} && git tag base"));
    project.mutascope(&["run", "--since", "nowhere"]).expect(2, "no commit `nowhere`");
    project
        .mutascope(&["run", "--since", "base", "--fail-under", "100"])
        .expect(0, "No code that has mutants has changed");
    project.edit("prices.py", "age >= 18", "age >= 19");
    project.shell(COMMIT);
    project.edit("prices.py", "amount * RATE", "RATE * amount");
    project.write("prices.py", project.read("prices.py").replace('\n', "\r\n"));
    project.write("new one.py", "def f(a):\n    return a + 1\n");
    let run = project.run(&["--since", "base"]);
    let places: BTreeSet<_> =
        run.mutants.iter().filter(|it| it.operator != "body").map(|it| (&*it.file, it.line)).collect();
    assert_eq!(places, [("new one.py", 2), ("prices.py", 18), ("prices.py", 22)].into());
    assert_eq!(Vec::from_iter(run.functions.iter().map(|it| &it.name)), ["f", "price", "is_adult"]);
}

#[test]
fn a_path_can_have_a_stricter_threshold() {
    let project = shop();
    project.write("permissions.py", "def may(level):\n    return level > 3\n");
    let settings = |pattern: &str| {
        format!("[tool.mutascope]\nfail-under = 10\nfail-under-paths = {{ '{pattern}' = 20 }}\n")
    };
    project.write("pyproject.toml", settings("permissions.py"));
    project.mutascope(&["run"]).expect(1, "The score of permissions.py, 0.00%, is under 20%");
    project.write("pyproject.toml", settings("pri*.py"));
    project.mutascope(&["run"]).expect(0, "Score");
    project.write("pyproject.toml", settings("moved.py"));
    project.mutascope(&["run"]).expect(2, "matches no file");
}
