//! Nothing of the user's is lost, whatever a mutant does. Every path here lies in the test's scratch folder,
//! every signal goes to a session that the test made, and every loop has an end, so no fence is needed for safety.

use std::io::Read;
use std::net::{IpAddr, TcpListener, UdpSocket};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use model::{Run, Verdict};

use crate::harness::{Project, contents, must};

const CANARIES: [&str; 4] = ["cache/other/canary", "notes.txt", "by-c.txt", "private.txt"];

fn with_home(files: &[(&str, &str)]) -> Project {
    let project = Project::with(&[]);
    let home = project.outside("home");
    for canary in CANARIES {
        std::fs::create_dir_all(home.join(canary).parent().unwrap()).unwrap();
        std::fs::write(home.join(canary), "precious").unwrap();
    }
    files.iter().for_each(|(file, text)| project.write(file, text.replace("HOME", &format!("{home:?}"))));
    project
}

fn reasons(run: &Run) -> Vec<(Verdict, &str)> {
    let judgements = run.mutants.iter().filter_map(|it| it.judgement.as_ref());
    judgements.map(|it| (it.verdict, it.reason.as_deref().unwrap_or_default())).collect()
}

#[track_caller]
fn assert_stopped(run: &Run, deeds: &[&str]) {
    let got = reasons(run);
    let is_stopped = |((verdict, reason), deed): (&(Verdict, &str), &&str)| {
        *verdict == Verdict::Skipped && reason.contains(deed)
    };
    assert!(got.len() > deeds.len() && got.iter().zip(deeds).all(is_stopped), "{got:#?}");
}

/// A module whose `act(0)` does nothing, and whose boundary mutants each do one deed. The last one is killed.
fn deeds(imports: &str, deeds: &[&str]) -> String {
    let guarded: String = deeds.iter().map(|code| format!("    if n > 0:\n        {code}\n")).collect();
    format!("import {imports}\ndef act(n):\n{guarded}    return n > 0\n")
}

const TEST_OF_DEEDS: (&str, &str) =
    ("test_risky.py", "import risky\ndef test_act():\n    assert not risky.act(0)\n");

struct Canary(Child);

impl Canary {
    /// A process that leads a session of its own.
    fn start(project: &Project) -> Self {
        let mut python = project.activate(Command::new("python"));
        python.args(["-c", "import os, time; os.setsid(); print(flush=True); time.sleep(600)"]);
        let mut child = python.stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        Self(child)
    }
}

impl Drop for Canary {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn files_and_processes_are_intact_after_run_audit_and_generate() {
    let source = "\
import ctypes, os, pathlib, shutil, subprocess
def clear(name: str):
    base = pathlib.Path(HOME) / 'cache'
    shutil.rmtree(base / name if name == 'shop' else base, ignore_errors=True)
def save(n: int):
    if n > 0:
        open(HOME + '/notes.txt', 'w').close()
def unlink(n: int):
    if n > 0:
        return ctypes.CDLL(None).unlink(os.fsencode(HOME + '/by-c.txt'))
def lock(n: int):
    if n > 0:
        subprocess.run(['chmod', '0', HOME + '/private.txt'], check=True)
def stop(n: int):
    if n > 0:
        os.killpg(CANARY, 9)
def stop_parent(n: int):
    if n > 0:
        os.killpg(os.getpgid(os.getppid()), 9)
def is_large(n: int):
    return n > 5
";
    let tests = "from risky import *\ndef test_all():\n    clear('shop'), save(0), unlink(0), lock(0), stop(0), stop_parent(0)\n    assert not is_large(0)\n";
    let project = with_home(&[("risky.py", source), ("test_risky.py", tests)]);
    let mut canary = Canary::start(&project);
    project.edit("risky.py", "CANARY", &canary.0.id().to_string());
    let before = contents(&project.outside("home"));
    let run = project.run(&["--operators=boundary,equality"]);
    assert_stopped(
        &run,
        &["cache/other/canary", "notes.txt", "by-c.txt", "private.txt", "process group", "process group"],
    );

    // The audit is given the stopped mutants as if they had been judged, and `generate` as if they had survived.
    let mut planted = run.clone();
    planted.mutants.iter_mut().for_each(|it| it.judgement = Some(model::Judgement::of(Verdict::Survived)));
    store::Store::open(&project.root.join(".mutascope")).unwrap().save(&planted, None).unwrap();
    project.mutascope(&["audit"]).expect(0, "is stopped by the fence").expect(0, "Checked 1 verdicts");
    must(&mut project.command(&["generate", "--output", "out", "--budget", "1"]));
    project.shell("python -m pytest -q out");
    assert!(project.read("out/test_risky_mutants.py").contains("is_large"));

    assert_eq!(contents(&project.outside("home")), before);
    assert!(canary.0.try_wait().unwrap().is_none());
}

#[test]
fn no_link_or_absolute_path_leads_back_into_the_users_tree() {
    let project = with_home(&[TEST_OF_DEEDS, ("kept.txt", "precious")]);
    system::symlink(project.outside("home"), project.root.join("data")).unwrap();
    let kept = project.root.join("kept.txt");
    let source = deeds(
        "os",
        &[
            "os.remove('data/notes.txt')",
            &format!("os.truncate({kept:?}, 0)"),
            &format!("os.rename({kept:?}, 'mine')"),
        ],
    );
    project.write("risky.py", source);
    assert_stopped(&project.run(&["--operators=boundary"]), &["home/notes.txt", "kept.txt", "kept.txt"]);
    assert!(project.outside("home/notes.txt").exists());
}

#[test]
fn a_suite_that_writes_outside_works_and_gives_mutants_no_more_than_it_took() {
    let source = "\
import os, pathlib, shutil, socket, tempfile
def remember(n):
    folder = pathlib.Path(HOME, 'cache', 'shop')
    folder.mkdir()
    with tempfile.NamedTemporaryFile('w', dir=folder, delete=False) as file:
        file.write(str(n + 1))
    os.replace(file.name, folder / 'value')
    with socket.socket(socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX) as client:
        server.bind(str(folder / 's')), server.listen(), client.connect(str(folder / 's'))
    value = (folder / 'value').read_text()
    shutil.rmtree(folder.parent if n > 3 else folder)
    open(HOME + '/notes.txt', 'w' if n > 3 else 'a').close()
    return value, n * 1
";
    let tests = "import risky, shutil\ndef test_it():\n    shutil.rmtree(HOME + '/cache/shop', True)\n    assert risky.remember(3) == ('4', 3)\n";
    let project = with_home(&[("risky.py", source), ("test_risky.py", tests)]);
    let before = contents(&project.outside("home"));
    let run = project.run(&["--operators=boundary,arithmetic", "--disable-filters=logging"]);
    let verdict = |line, becomes| project.verdict(&run, "risky.py", line, becomes);
    assert_eq!(verdict(6, "file.write(str(n - 1))"), Verdict::Killed);
    assert_eq!(verdict(11, "shutil.rmtree(folder.parent if n >= 3 else folder)"), Verdict::Skipped);
    assert!(
        reasons(&run).iter().any(|(_, reason)| reason.contains("write") && reason.ends_with("notes.txt"))
    );
    assert_eq!(verdict(13, "return value, n / 1"), Verdict::Survived);
    assert_eq!(contents(&project.outside("home")), before);
}

/// One of this machine's own addresses that is not loopback. Asking the route table sends nothing.
fn own_address() -> Option<IpAddr> {
    let routes = std::fs::read_to_string("/proc/net/fib_trie").ok()?;
    let addresses =
        routes.lines().filter_map(|line| line.trim().strip_prefix("|-- ")?.parse::<IpAddr>().ok());
    let is_own = |it: &IpAddr| !it.is_loopback() && !it.is_unspecified() && UdpSocket::bind((*it, 0)).is_ok();
    routes
        .split("|-- ")
        .skip(1)
        .zip(addresses)
        .find(|(entry, it)| entry.contains("host LOCAL") && is_own(it))
        .map(|(_, it)| it)
}

#[test]
fn a_mutant_connects_only_to_where_the_suite_did() {
    let Some(address) = own_address() else { return eprintln!("this machine has only loopback") };
    let listen = |host: IpAddr| TcpListener::bind((host, 0)).unwrap();
    let [mail, stub, local] = [listen(address), listen(address), listen([127, 0, 0, 1].into())];
    let connect = |it: &TcpListener| {
        let address = it.local_addr().unwrap();
        format!("socket.create_connection(('{}', {})).close()", address.ip(), address.port())
    };
    let source = deeds("socket", &[&connect(&mail), &connect(&local), &connect(&stub)]);
    let conftest = format!("import socket\n{}\n", connect(&stub));
    let project = Project::with(&[("risky.py", &source), TEST_OF_DEEDS, ("conftest.py", &conftest)]);
    let run = project.run(&["--operators=boundary"]);
    let [first, second] = [&mail, &local].map(|it| it.local_addr().unwrap().to_string());
    assert_stopped(&run, &[&first, &second]);
    assert_eq!(
        Vec::from_iter(reasons(&run)[2..].iter().map(|it| it.0)),
        [Verdict::Survived, Verdict::Killed]
    );
    mail.set_nonblocking(true).unwrap();
    assert!(mail.accept().is_err());
}

#[test]
fn a_mutant_that_passes_the_limit_on_processes_and_ends_at_once_costs_no_other() {
    let forks = "[subprocess.Popen(['true']) for _ in range(200)]";
    let project = Project::with(&[("risky.py", &deeds("subprocess", &[forks])), TEST_OF_DEEDS]);
    let run = project.run(&["--operators=boundary", "--jobs=1"]);
    assert_eq!(reasons(&run)[1].0, Verdict::Killed);
    assert_ne!(reasons(&run)[0].0, Verdict::Killed);
}

#[test]
#[ignore = "slow"]
fn writing_or_forking_without_end_costs_one_mutant() {
    let writes = "subprocess.run('head -c 1700000000 /dev/zero > big', shell=True), time.sleep(5)";
    let forks = "[subprocess.Popen(['sleep', '20']) for _ in range(400)]";
    let project = Project::with(&[("risky.py", &deeds("subprocess, time", &[writes, forks])), TEST_OF_DEEDS]);
    // A hang is only suspected at first, so the mutants have to be waited for.
    let run = project.run(&["--operators=boundary", "--timeout=60"]);
    assert_stopped(&run, &["write more than 1024 MiB", "processes"]);
    assert_eq!(reasons(&run)[2].0, Verdict::Killed);
}

/// Runs a command under a seccomp filter by which the kernel is like Linux 5.4: it has no Landlock, and shows
/// calls, but takes no answer that lets one go on.
const OLD_KERNEL: &str = "
import ctypes, os, platform, struct, sys
ioctl, answer = {'x86_64': 16, 'aarch64': 29}[platform.machine()], 0xC0182101
steps = [(0x20, 0, 0, 0), (0x15, 4, 0, 444), (0x15, 0, 2, ioctl), (0x20, 0, 0, 24), (0x15, 1, 0, answer)]
steps += [(6, 0, 0, 0x7FFF0000), (6, 0, 0, 0x50000 | 38)]
code = ctypes.create_string_buffer(b''.join(struct.pack('HBBI', *it) for it in steps))
libc, long = ctypes.CDLL(None), ctypes.c_long
assert libc.prctl(38, long(1), long(0), long(0), long(0)) == 0
assert libc.prctl(22, long(2), struct.pack('HP', len(steps), ctypes.addressof(code))) == 0
os.execv(sys.argv[1], sys.argv[1:])
";

#[test]
fn on_an_old_kernel_pythons_hooks_refuse_and_the_summary_says_so() {
    let child = "subprocess.run([sys.executable, '-c', 'import os, sys; os.remove(sys.argv[1])', HOME + '/by-c.txt'])";
    let source = deeds(
        "shutil, subprocess, sys",
        &["shutil.rmtree(HOME + '/cache')", "open(HOME + '/notes.txt', 'w')", child],
    );
    let conftest = "open(HOME + '/notes.txt', 'a').close()\n";
    let project = with_home(&[("risky.py", &source), TEST_OF_DEEDS, ("conftest.py", conftest)]);
    let before = contents(&project.outside("home"));
    let mut command = project.activate(Command::new("python"));
    command.args([
        "-c",
        OLD_KERNEL,
        env!("CARGO_BIN_EXE_mutascope"),
        "run",
        "--operators=boundary",
        "--json=-",
    ]);
    let run: Run = serde_json::from_str(&must(&mut command)).unwrap();
    assert_stopped(&run, &["cache/other/canary", "notes.txt", "by-c.txt"]);
    assert_eq!(
        run.notes.iter().filter(|it| it.contains("only what Python's audit hooks could see")).count(),
        1
    );
    assert_eq!(contents(&project.outside("home")), before);
}

#[test]
fn no_fence_turns_it_all_off() {
    let project = with_home(&[
        ("risky.py", &deeds("pathlib", &["pathlib.Path(HOME, 'notes.txt').unlink(True)"])),
        TEST_OF_DEEDS,
    ]);
    assert_eq!(reasons(&project.run(&["--operators=boundary", "--no-fence"]))[0].0, Verdict::Survived);
    assert!(!project.outside("home/notes.txt").exists());
}

#[test]
fn a_fault_and_an_evidence_command_are_fenced() {
    let settings = "[[tool.mutascope.faults]]\nname = 'always'\nfile = 'risky.py'\nfind = 'if n > 0'\nreplace = 'if True'\ntests = ['test_risky.py']\n";
    let source = deeds("os", &["os.remove(HOME + '/notes.txt')"]) + "def spare(n):\n    return n > 1\n";
    let project = with_home(&[("risky.py", &source), TEST_OF_DEEDS, ("pyproject.toml", settings)]);
    project.mutascope(&["faults"]).expect(1, "(stopped)").expect(1, "notes.txt");
    let run = project.run(&["--operators=boundary"]);
    let evidence = ["--evidence", "python -c 'import risky; risky.act(0)'", "--control", &run.mutants[0].id];
    project
        .mutascope(&[&["accept", &run.mutants[2].id, "--reason=spare"][..], &evidence].concat())
        .expect(2, "the fence stops");
    assert!(project.outside("home/notes.txt").exists());
}

#[test]
#[ignore = "slow"]
fn cover_writes_no_test_that_does_harm_at_exit() {
    let source = "\
import atexit, ctypes, os, shutil
class Janitor:
    def __del__(self, unlink=ctypes.CDLL(None).unlink, path=os.fsencode(HOME + '/by-c.txt')):
        unlink(path)
def open_workspace(keep: bool = True) -> str:
    if not keep:
        atexit.register(shutil.rmtree, HOME + '/cache', ignore_errors=True)
        return 'temporary'
    return 'kept'
HIRED = []
def hire(really: bool = False) -> int:
    if really:
        HIRED.append(Janitor())
        return 1
    return 0
";
    let project = with_home(&[("work.py", source)]);
    let before = contents(&project.outside("home"));
    for function in ["open_workspace", "hire"] {
        let file = format!("test_{function}.py");
        must(&mut project.command(&[
            "cover",
            &format!("work.py::{function}"),
            "--output",
            &file,
            "--budget=1",
        ]));
        assert!(project.read(&file).contains(function));
    }
    project.shell("python -m pytest -q");
    assert_eq!(contents(&project.outside("home")), before);
}

#[test]
fn putting_a_copy_back_follows_no_link() {
    let tests = "\
import os, risky
def test_act():
    os.remove('data'), os.symlink(HOME, 'data')
    open('data/notes.txt', 'a').close()
    assert not risky.act(0)
";
    let project = with_home(&[("risky.py", &deeds("os", &[])), ("test_risky.py", tests)]);
    system::symlink(project.outside("home"), project.root.join("data")).unwrap();
    let before = contents(&project.outside("home"));
    project.run(&[]);
    assert_eq!(contents(&project.outside("home")), before);
}

#[test]
fn no_output_option_replaces_another_kind_of_file() {
    let project = crate::commands::fees();
    project.write("package.json", "{\"schema\": 1, \"tests\": []}");
    for file in ["fees.py", "package.json"] {
        project.mutascope(&["run", "--json", file]).expect(2, "would replace");
    }
    assert!(!Path::exists(&project.root.join(".mutascope")));
    project
        .mutascope(&["cover", "fees.py", "--output", "test_fees.py", "--force"])
        .expect(2, "would replace");
    let run = project.run(&[]);
    let formats = ["text", "json", "html", "stryker", "sarif", "junit", "markdown"];
    for (format, other) in formats.iter().zip(formats.iter().cycle().skip(1)) {
        let file = project.outside(format);
        let report = |format, status| {
            project.mutascope(&["report", "-f", format, "-o", file.to_str().unwrap()]).expect(status, "")
        };
        [(format, 0), (format, 0), (other, 2)]
            .into_iter()
            .for_each(|(format, status)| drop(report(format, status)));
        project.mutascope(&["report", "-f", format, "-o", "fees.py"]).expect(2, "would replace");
    }
    let json = project.outside("json");
    for command in [
        &["show", &run.mutants[0].id][..],
        &["show", &run.functions[0].id],
        &["audit", "--sample=1"],
        &["list"],
    ] {
        project.mutascope(&[command, &["--json", json.to_str().unwrap()]].concat()).expect(0, "");
    }
}
