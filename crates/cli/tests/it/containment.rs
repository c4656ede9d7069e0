//! Whatever a mutant or the user does to a run, it costs no more than it must.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use model::{How, Verdict};

use crate::harness::{PADDING, Project};

pub fn is_alive(process: &str) -> bool {
    Command::new("kill").args(["-0", process]).stderr(Stdio::null()).status().unwrap().success()
}

fn eventually(condition: impl Fn() -> bool) {
    assert!((0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        condition()
    }));
}

#[test]
fn each_hazard_costs_one_mutant() {
    let project = Project::with(&[("data.txt", "kept"), PADDING]);
    let hazards = [
        ("while True: print('x' * 999)".to_owned(), Some(How::Timeout)),
        ("threading.Event().wait()".into(), Some(How::Timeout)),
        ("os._exit(9)".into(), Some(How::Crash)),
        // By the one rule, only the exit status counts.
        ("os._exit(0)".into(), None),
        ("os.abort()".into(), Some(How::Crash)),
        ("raise KeyboardInterrupt".into(), Some(How::Exception)),
        ("bytearray(1 << 50)".into(), Some(How::Memory)),
        ("os.remove('data.txt')".into(), Some(How::Exception)),
        ("shutil.rmtree(os.getcwd())".into(), Some(How::Exception)),
        ("open('data.txt', 'w').close()".into(), Some(How::Assertion)),
        (
            format!(
                "print(subprocess.Popen(['sleep', '600'], start_new_session=True).pid, file=open({:?}, 'a'))",
                project.outside("children")
            ),
            None,
        ),
        ("pass".into(), None),
    ];
    let guarded: String =
        hazards.iter().map(|(code, _)| format!("    if n > 0:\n        {code}\n")).collect();
    project.write("conftest.py", format!("open({:?}, 'a').close()\n", project.outside("children")));
    project.write("risky.py", format!("import os, shutil, subprocess, threading\ndef act(n):\n{guarded}"));
    project.write(
        "test_risky.py",
        "import risky\ndef test_act():\n    risky.act(0)\n    assert open('data.txt').read() == 'kept'\n",
    );
    let run = project.run(&["--operators=boundary", "--jobs=1", "--timeout=0.5"]);
    for (mutant, (code, how)) in run.mutants.iter().zip(&hazards) {
        let judgement = mutant.judgement.as_ref().unwrap();
        let verdict = if how.is_some() { Verdict::Killed } else { Verdict::Survived };
        assert_eq!((judgement.verdict, judgement.how), (verdict, *how), "{code}");
    }
    assert!(!std::fs::read_to_string(project.outside("children")).unwrap().lines().any(is_alive));
}

/// Starts a run, and waits until a mutant hangs in a test; gives the run and the test's process.
fn run_until_it_hangs(project: &Project) -> (Child, String) {
    let marker = project.outside("hanging");
    let hang = format!("open({marker:?}, 'w').write(str(os.getpid())); time.sleep(600)");
    project.write("waits.py", format!("import os, time\ndef first(n):\n    return n > 0\ndef second(n):\n    if n > 0:\n        {hang}\n"));
    project.write("conftest.py", format!("open({marker:?}, 'a').close()\n"));
    project.write(
        "test_waits.py",
        "import waits\ndef test_both():\n    assert waits.first(5)\n    waits.second(0)\n",
    );
    let mut command = project.command(&[
        "run",
        "--operators=boundary",
        "--jobs=1",
        "--timeout=600",
        "--no-shortcuts",
        "--fail-under=0",
    ]);
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let read = |marker: &Path| std::fs::read_to_string(marker).unwrap_or_default();
    eventually(|| !read(&marker).is_empty());
    (child, read(&marker))
}

#[test]
fn an_interrupt_keeps_the_verdicts_so_far_and_leaves_no_process() {
    let project = Project::with(&[]);
    let (mut child, test_process) = run_until_it_hangs(&project);
    Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(!is_alive(&test_process));
    let run = store::Store::last_run(&project.root.join(".mutascope")).unwrap().unwrap();
    assert_eq!(
        Vec::from_iter(run.mutants.iter().map(model::Mutant::verdict)),
        [Some(Verdict::Survived), None]
    );
}

#[test]
fn sigkill_leaves_no_process_and_the_next_run_works() {
    let project = Project::with(&[]);
    let (mut child, test_process) = run_until_it_hangs(&project);
    child.kill().and_then(|()| child.wait()).unwrap();
    eventually(|| !is_alive(&test_process));
    assert_eq!(project.contents().len(), 3);
    assert!(!project.run(&["--operators=return-value"]).mutants.is_empty());
}
