use std::collections::HashSet;

use model::{Run, Verdict};

use crate::harness::{PADDING, Project};

/// Does a deed after a checkpoint, and rewinds. It prints its state before, and after three rewinds.
const DRIVER: &str = r#"
import asyncio, ctypes, faulthandler, gc, mmap, os, resource, signal, socket, subprocess, sys, tempfile, threading
import rewinding

rows, big, kept = [1], bytearray(1 << 22), open(__file__)
library = ctypes.CDLL(None)

def state():
    with open("/proc/self/status") as status:
        lines = [it for it in status if it.startswith(("SigCgt", "SigIgn", "SigBlk", "Umask", "Threads"))]
    files = {it: os.path.exists(f"/dev/fd/{it}") and os.stat(f"/dev/fd/{it}").st_ino for it in range(30)}
    stack = ctypes.create_string_buffer(24)
    library.sigaltstack(None, stack)
    return [lines, files, stack.raw, os.get_inheritable(1), os.getcwd(), list(rows), sum(big[::999]),
            library.getenv(b"SET_BY_A_JOB"), rows[0] / 3.0, signal.getitimer(0)]

if child := os.fork():
    print("ended with", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    os.killpg(child, signal.SIGKILL)
    sys.exit()
os.setpgid(0, 0)
checkpoint = rewinding.Checkpoint([it for it in range(30) if os.path.exists(f"/dev/fd/{it}")])
status = checkpoint.set()
if status is None:
    os.write(1, f"{state()}\n".encode())
if (status or 0) < 3:
    exec(sys.argv[1])
    checkpoint.rewind(7 if sys.argv[2] == "lasts" else (status or 0) + 1)
os.write(1, f"{state()}\n".encode())
os._exit(0)
"#;

fn driver() -> Project {
    let module = include_str!("../../../../worker/mutascope_worker/rewinding.py");
    let project = Project::with(&[("driver.py", DRIVER), ("rewinding.py", module)]);
    project.write("rewind.so", workspace::REWIND_LIBRARY);
    project
}

#[test]
fn a_rewind_undoes_memory_descriptors_and_signal_handlers() {
    let project = driver();
    for deed in [
        "rows.append(2); big[::999] = bytes([1]) * len(big[::999]); os.environ[\"SET_BY_A_JOB\"] = \"1\"",
        "del big; junk = [str(it) for it in range(300000)]; wide = bytearray(1 << 24); wide += bytes(1 << 24); gc.collect()",
        "kept.close(); os.dup2(os.open(os.devnull, os.O_WRONLY), 1, False); a, b = socket.socketpair()",
        "signal.signal(signal.SIGUSR1, signal.SIG_IGN); faulthandler.enable(); library.fesetround(0x800)",
        "asyncio.run(asyncio.sleep(0)); area = mmap.mmap(-1, 9999); file = tempfile.TemporaryFile()",
    ] {
        let said = project.shell(&format!("python driver.py '{deed}' is-undone"));
        let [before, after, "ended with 0"] = Vec::from_iter(said.lines())[..] else {
            panic!("{deed}: {said}")
        };
        assert_eq!(before, after, "{deed}");
    }
}

#[test]
fn a_fork_ends_with_its_status_after_anything_else_that_lasts() {
    let project = driver();
    for deed in [
        "os.chdir(\"/\")",
        "os.umask(0o77)",
        "signal.alarm(100)",
        "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGSYS])",
        "signal.signal(signal.SIGSYS, print)",
        "threading.Thread(target=int).start()",
        "subprocess.run([\"true\"], check=True)",
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0))",
        "os.close(rewinding.FIRST_SPARE)",
    ] {
        let said = project.shell(&format!("python driver.py '{deed}' lasts"));
        assert_eq!(Vec::from_iter(said.lines().skip(1)), ["ended with 7"], "{deed}");
    }
}

#[test]
fn one_fork_confirms_many_kills_and_each_meets_the_suites_own_past() {
    let source =
        "seen = []\ndef total(n):\n    seen.append(n)\n    return len(seen) + n + n + n + n + n + n * 1\n";
    let tests = "import sums\ndef test_first():\n    assert sums.total(2) == 13\n";
    // pytest would start a thread for each test.
    let settings = ("pytest.ini", "[pytest]\nfaulthandler_timeout = 600\n");
    let project = Project::with(&[("sums.py", source), ("test_sums.py", tests), settings, PADDING]);
    let outcome = project.mutascope(&["run", "--operators=arithmetic", "--jobs=1", "-vv", "--json", "-"]);
    let run: Run = serde_json::from_str(&outcome.stdout).unwrap();
    let survivors = Vec::from_iter(run.mutants.iter().filter(|it| it.verdict() != Some(Verdict::Killed)));
    assert_eq!((run.mutants.len(), survivors.len()), (7, 1));
    let forks =
        Vec::from_iter(outcome.stderr.lines().filter_map(|it| it.split_once("rewound")).map(|it| it.1));
    assert!(forks.len() > 6 && HashSet::<&&str>::from_iter(&forks).len() < forks.len() / 2, "{forks:?}");
}

#[test]
fn a_test_that_outlasts_pytests_own_watchdog_kills() {
    let tests = "import time, pace\ndef test_it():\n    time.sleep(pace.a() + pace.b())\n";
    let source = "def a():\n    return 0.6 - 0.6\ndef b():\n    return 0.01 - 0.01\n";
    let settings =
        ("pytest.ini", "[pytest]\nfaulthandler_timeout = 1\nfaulthandler_exit_on_timeout = true\n");
    let project = Project::with(&[("pace.py", source), ("test_pace.py", tests), settings, PADDING]);
    let run = project.run(&["--operators=arithmetic"]);
    assert_eq!(project.verdict(&run, "pace.py", 2, "return 0.6 + 0.6"), Verdict::Killed);
    assert_eq!(project.verdict(&run, "pace.py", 4, "return 0.01 + 0.01"), Verdict::Survived);
}
