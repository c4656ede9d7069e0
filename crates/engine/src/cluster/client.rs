use std::collections::HashMap;
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use model::{Context, Error, Result};
use serde_json::json;
use system::{Channel, Process};

use super::protocol::{Answer, Opening};
use crate::Settings;
use crate::judge::{Docket, Give};
use crate::session::Start;

const BRIDGE: &str = include_str!("../../../../worker/cluster.py");
const LOOK_EVERY: Duration = Duration::from_millis(50);
/// How long the bridge gets to end the workers' sessions.
const GRACE: Duration = Duration::from_secs(10);

pub(crate) struct Cluster {
    _process: Process,
    channel: BufReader<Channel>,
    log: PathBuf,
}

impl Cluster {
    /// The workers start on their build and their trace while this process does its own.
    pub fn open(address: &str, start: &Start, files: &[String]) -> Result<Self> {
        let origin = &start.origin;
        let program = std::env::current_exe().cannot("find the mutascope program")?;
        let has_dask = |python: &PathBuf| {
            let test = "import importlib.util as it; exit(not it.find_spec('distributed'))";
            Command::new(python).args(["-c", test]).output().is_ok_and(|it| it.status.success())
        };
        let python = [program.with_file_name("python"), origin.interpreter.executable.clone()]
            .into_iter()
            .find(has_dask);
        let python = python.ok_or_else(|| {
            Error::Usage("--dask needs Dask's `distributed`; install `mutascope[dask]`, or add it to the project's environment".into())
        })?;
        let (bridge, log) = (origin.state.join("cluster.py"), origin.state.join("cluster.log"));
        std::fs::write(&bridge, BRIDGE)
            .and_then(|()| std::fs::write(&log, ""))
            .cannot("write in .mutascope")?;
        let (channel, theirs) = system::channel().cannot("open a socket to Dask")?;
        channel.set_read_timeout(Some(LOOK_EVERY)).cannot("set up a socket")?;
        let process =
            Process::spawn(Command::new(python).arg(&bridge).current_dir(&origin.state), theirs, &log)?;
        let mut cluster = Self { _process: process, channel: BufReader::new(channel), log };
        cluster.send(&json!({
            "address": address,
            "root": origin.root,
            "tree": (origin.tree.folders.iter().chain(&origin.tree.files)).collect::<Vec<_>>(),
            "program": program,
            "version": env!("CARGO_PKG_VERSION"),
            "python": origin.interpreter.executable,
            "jobs": start.settings.job_count(),
            "opening": Opening { settings: Settings { paths: Vec::new(), ..start.settings.clone() }, files: files.to_vec() },
        }));
        Ok(cluster)
    }

    /// If the bridge is gone, the next answer says so.
    fn send(&mut self, order: &serde_json::Value) {
        let _ = self.channel.get_mut().write_all(format!("{order}\n").as_bytes());
    }

    /// `mutants` has each one's place in the docket, and its id.
    pub fn judge(&mut self, docket: &Docket, mutants: &[(usize, String)], give: Give) -> Result<()> {
        let tests = &docket.bench.planner.suite.tests;
        let flaky: Vec<&String> =
            docket.record.distrusted().into_iter().map(|test| &tests[test].collected.id).collect();
        self.send(&json!({"mutants": Vec::from_iter(mutants.iter().map(|(_, id)| id)), "flaky": flaky}));
        let places: HashMap<&String, usize> = mutants.iter().map(|(place, id)| (id, *place)).collect();
        loop {
            match self.receive()? {
                Answer::Judged { decisions, flaky } => {
                    let distrusted =
                        (0..tests.len()).filter(|&test| flaky.contains(&tests[test].collected.id));
                    distrusted.for_each(|test| docket.record.distrust(test));
                    decisions.into_iter().try_for_each(|(id, decision)| give(places[&id], decision))?;
                }
                Answer::Done => return Ok(()),
                Answer::Note { text } => drop(writeln!(std::io::stderr(), "{text}")),
                Answer::Refused { text, status: 2 } => return Err(Error::Usage(text)),
                Answer::Refused { text, .. } => return Err(Error::CannotJudge(text)),
            }
        }
    }

    fn receive(&mut self) -> Result<Answer> {
        let mut line = Vec::new();
        loop {
            system::interrupt::check()?;
            match self.channel.read_until(b'\n', &mut line) {
                Ok(1..) => {
                    return serde_json::from_slice(&line).map_err(|error| Error::Internal(error.to_string()));
                }
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {}
                Ok(0) | Err(_) => {
                    let said = std::fs::read_to_string(&self.log).unwrap_or_default();
                    let last = said.lines().last().unwrap_or_default();
                    return Err(Error::CannotJudge(format!(
                        "the link to Dask ended: {last}\nThere is more in {}.",
                        self.log.display()
                    )));
                }
            }
        }
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self.channel.get_ref().shutdown(std::net::Shutdown::Write);
        // It closes its end when the workers have been told. `Process::wait` would give up on an interrupt.
        let _ = self.channel.get_ref().set_read_timeout(Some(GRACE));
        let _ = std::io::copy(&mut self.channel, &mut std::io::sink());
    }
}
