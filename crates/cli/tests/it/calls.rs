//! The fence changes no verdict: what passes without it passes inside it.

use model::{TestStatus, Verdict};

use crate::harness::Project;

/// The verdict of a mutant that calls `work` in a file of the tests'. With `is_usual` the suite calls it too.
fn verdict_of(work: &str, is_usual: bool) -> Verdict {
    let source = "def act(n, work):\n    if n > 0:\n        work()\n    return n > 5\n";
    let usual = if is_usual { "work()" } else { "pass" };
    let tests = format!(
        "import os, risky, signal, time\n{work}def test_it():\n    {usual}\n    risky.act(0, work)\n"
    );
    let run =
        Project::with(&[("risky.py", source), ("test_risky.py", &tests)]).run(&["--operators=boundary"]);
    assert_eq!(run.tests[0].status, TestStatus::Passed);
    run.mutants[0].verdict().unwrap()
}

#[test]
fn a_signal_interrupts_no_call_that_only_waits_for_the_fence() {
    let work = "\
def work():
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
    for _ in range(1000):
        os.mkdir('part'), os.rmdir('part')
    signal.setitimer(signal.ITIMER_REAL, 0)
";
    assert_eq!(verdict_of(work, true), Verdict::Survived);
}

#[test]
fn a_signal_still_interrupts_a_call_that_waits_by_itself() {
    let work = "\
def work():
    signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
    os.mkfifo('pipe')
    for wait in (lambda: open('pipe'), lambda: os.read(os.pipe()[0], 1), lambda: time.sleep(600)):
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        try:
            wait()
        except ZeroDivisionError:
            pass
    os.remove('pipe')
";
    assert_eq!(verdict_of(work, true), Verdict::Survived);
}

#[test]
fn a_test_may_look_into_another_process_and_a_mutant_is_not_killed_for_it() {
    let work = format!("def work():\n    os.readlink('/proc/{}/exe')\n", std::process::id());
    assert_eq!(verdict_of(&work, true), Verdict::Survived);
    assert_ne!(verdict_of(&work, false), Verdict::Killed);
}
