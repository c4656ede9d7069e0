use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use model::Run;

use crate::harness::{Project, shared, shop, verdicts};

const PACKAGES: &[&str] = &["pytest", "distributed"];

/// A process of the cluster, which ends with the test.
struct Member(std::process::Child);

impl Drop for Member {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn start(project: &Project, name: &str, arguments: &[&str], python: &Path) -> Member {
    let folder = project.outside(name);
    std::fs::create_dir(&folder).unwrap();
    let mut command = Command::new(project.environment.join("bin/dask"));
    command.args(arguments).arg("--scheduler-file").arg(project.outside("scheduler.json"));
    command.args(["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]);
    command
        .env("DASK_MUTASCOPE__PROGRAM", env!("CARGO_BIN_EXE_mutascope"))
        .env("DASK_MUTASCOPE__PYTHON", python);
    Member(command.env("TMPDIR", &folder).current_dir(folder).stderr(Stdio::null()).spawn().unwrap())
}

fn wait_for<T>(found: impl Fn() -> Option<T>) -> T {
    let look = |_| {
        std::thread::sleep(Duration::from_millis(50));
        found()
    };
    (0..2400).find_map(look).expect("it never came")
}

fn scheduler(project: &Project) -> (Member, String) {
    let member = start(project, "scheduler", &["scheduler", "--port", "0"], Path::new(""));
    let read = || {
        serde_json::from_slice::<serde_json::Value>(&std::fs::read(project.outside("scheduler.json")).ok()?)
            .ok()
    };
    (member, wait_for(read)["address"].as_str().unwrap().into())
}

fn worker(project: &Project, name: &str, environment: &Path) -> Member {
    start(project, name, &["worker", "--no-nanny", "--nthreads", "1"], &environment.join("bin/python"))
}

#[test]
fn two_workers_give_the_local_verdicts_even_when_one_is_killed_in_a_batch() {
    let project = shop().needing(PACKAGES);
    // The first worker stops in a mutant's test, so that it surely has a batch when it is killed.
    let stalls = format!(
        "import os, time, alone\nmarker = open({:?}, 'ab', 0)\ndef test_stall():\n    if alone.double(3) != 6 and '/doomed/' in os.environ['TMPDIR']:\n        marker.write(b'%d ' % os.getpid())\n        time.sleep(600)\n",
        project.outside("stalled")
    );
    project.write("test_alone.py", stalls);
    project.write("alone.py", "def double(n):\n    return n * 2\n");
    let local = project.run(&[]);
    let (_scheduler, address) = scheduler(&project);
    let doomed = worker(&project, "doomed", &project.environment);
    let mut client =
        project.command(&["run", "--no-cache", "--timeout", "600", "--dask", &address, "--json", "-"]);
    let mut client = Member(client.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let stalled =
        wait_for(|| std::fs::read_to_string(project.outside("stalled")).ok().filter(|it| !it.is_empty()));
    let _other = worker(&project, "other", &project.environment);
    drop(doomed);
    wait_for(|| (!crate::containment::is_alive(stalled.trim())).then_some(()));
    let json = BufReader::new(client.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let remote: Run = serde_json::from_str(&json).unwrap();
    assert_eq!((verdicts(&remote), remote.functions), (verdicts(&local), local.functions));
}

#[test]
#[ignore = "slow"]
fn a_worker_with_other_packages_is_refused_with_the_difference() {
    let project = shop().needing(PACKAGES);
    let (_scheduler, address) = scheduler(&project);
    let _worker = worker(&project, "worker", &shared(&["pytest", "six"]));
    project.mutascope(&["run", "--dask", &address]).expect(3, "is refused").expect(3, "six is ");
}

#[test]
#[ignore = "slow"]
fn a_local_cluster_needs_only_dask() {
    shop().mutascope(&["run", "--dask", "local"]).expect(2, "mutascope[dask]");
    let project = shop().needing(PACKAGES);
    assert_eq!(verdicts(&project.run(&["--dask", "local"])), verdicts(&project.run(&["--no-cache"])));
}
