//! Nothing that runs in a copy reaches the user's repository.

use crate::harness::Project;

const START: &str = "git init -q . && git config user.name A && git config user.email a@example.invalid && git add . && git commit -qm first";
const CALC: (&str, &str) = ("calc.py", "def add(a, b):\n    return a + b\n");

#[test]
#[ignore = "slow"]
fn as_a_pre_commit_hook_it_changes_nothing_that_is_committed() {
    // The test stages everything, which under a hook's variables would be in the user's index.
    let tests = "import subprocess, calc\ndef test_add():\n    subprocess.run('git add -A; git rm -q --cached calc.py', shell=True)\n    assert calc.add(1, 2) == 3\n";
    let project = Project::with(&[CALC, ("test_calc.py", tests), ("other.txt", "")]);
    project.shell(START);
    let ran = project.outside("ran");
    project.write(
        ".git/hooks/pre-commit",
        format!(
            "#!/bin/sh\n\"$MUTASCOPE\" run --operators arithmetic | grep -q '1 killed' && echo >> {ran:?}\n"
        ),
    );
    project.shell("chmod +x .git/hooks/pre-commit && git worktree add -q ../linked");
    for folder in [".", "../linked"] {
        for (commit, wanted) in [
            ("git add calc.py && git commit -qm m", "calc.py"),
            ("git commit -qm m calc.py", "calc.py"),
            ("git commit -qam m", "calc.py\nother.txt"),
        ] {
            let edit = format!("cd {folder} && echo '#' >> calc.py && echo more >> other.txt");
            assert_eq!(
                project.shell(&format!("{edit} && {commit} && git show --name-only --format=")),
                wanted
            );
        }
        assert_eq!(project.shell(&format!("cd {folder} && git status --short")), "");
    }
    assert_eq!(std::fs::read(ran).unwrap().len(), 6);
}

#[test]
fn git_in_a_copy_never_finds_the_repository_above_it_even_with_no_fence() {
    let source = "import subprocess\ndef discard(n):\n    if n > 0:\n        subprocess.run('git reset --hard; git push origin HEAD:other', shell=True, env={})\n";
    let tests = "import release\ndef test_dry_run():\n    release.discard(0)\n";
    for folder in ["tool", "."] {
        let project = Project::with(&[
            (&format!("{folder}/release.py"), source),
            (&format!("{folder}/test_release.py"), tests),
            ("work.txt", "old"),
        ]);
        project.shell(START);
        project.write("work.txt", "uncommitted");
        project.shell(&format!(
            "cd {folder} && $MUTASCOPE run --no-fence --operators boundary | grep -q '1 survived'"
        ));
        assert_eq!(
            (project.read("work.txt"), project.shell("git branch --list other")),
            ("uncommitted".into(), String::new())
        );
    }
}

#[test]
fn not_even_an_unmutated_test_writes_in_the_users_repository() {
    let project = Project::with(&[CALC]);
    let tests = format!(
        "import subprocess, calc\ndef test_add():\n    subprocess.run(['git', '-C', {:?}, 'tag', 'mine'])\n    assert calc.add(1, 2) == 3\n",
        project.root
    );
    project.write("test_calc.py", tests);
    project.shell(START);
    project.mutascope(&["run", "--operators=arithmetic"]).expect(3, ".git/");
    assert_eq!(project.shell("git tag"), "");
}
