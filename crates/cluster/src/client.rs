use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use coordinator::{Remote, Start};
use model::{Context, Error, Judgement, Result};
use project::Settings;
use serde_json::json;
use system::{Channel, Process};

use crate::protocol::{Answer, Opening};

const BRIDGE: &str = include_str!("../../../worker/cluster.py");
const LOOK_EVERY: Duration = Duration::from_millis(50);
/// How long the bridge gets to end the workers' sessions.
const GRACE: Duration = Duration::from_secs(10);

/// A Dask cluster, by its scheduler's address.
pub struct Cluster {
    address: String,
    bridge: Option<Bridge>,
}

impl Cluster {
    pub fn at(address: &str) -> Self {
        Self { address: address.into(), bridge: None }
    }
}

impl Remote for Cluster {
    fn open(&mut self, start: &Start, files: &[String]) -> Result<()> {
        Bridge::open(&self.address, start, files).map(|bridge| self.bridge = Some(bridge))
    }

    fn judge(
        &mut self,
        mutants: &[&str],
        flaky: &[&str],
        take: &mut dyn FnMut(&str, Judgement) -> Result<()>,
    ) -> Result<HashSet<String>> {
        let bridge =
            self.bridge.as_mut().ok_or_else(|| Error::Internal("the cluster was never opened".into()))?;
        bridge.send(&json!({"mutants": mutants, "flaky": flaky}));
        let mut all_flaky = HashSet::new();
        loop {
            match bridge.receive()? {
                Answer::Judged { verdicts, flaky } => {
                    all_flaky.extend(flaky);
                    verdicts.into_iter().try_for_each(|(id, judgement)| take(&id, judgement))?;
                }
                Answer::Done => return Ok(all_flaky),
                Answer::Note { text } => drop(writeln!(std::io::stderr(), "{text}")),
                Answer::Refused { text, status: 2 } => return Err(Error::Usage(text)),
                Answer::Refused { text, .. } => return Err(Error::CannotJudge(text)),
            }
        }
    }
}

/// The process that talks to Dask.
struct Bridge {
    _process: Process,
    channel: Channel,
    log: PathBuf,
}

impl Bridge {
    fn open(address: &str, start: &Start, files: &[String]) -> Result<Self> {
        let origin = &start.origin;
        let program = std::env::current_exe().cannot("find the mutascope program")?;
        let has_dask = |python: &PathBuf| {
            let test = "import importlib.util as it; exit(not it.find_spec('distributed'))";
            Command::new(python).args(["-c", test]).output().is_ok_and(|it| it.status.success())
        };
        let python = [
            program.with_file_name("python").with_extension(std::env::consts::EXE_EXTENSION),
            origin.interpreter.executable.clone(),
        ]
        .into_iter()
        .find(has_dask);
        let python = python.ok_or_else(|| {
            Error::Usage("--dask needs Dask's `distributed`; install `mutascope[dask]`, or add it to the project's environment".into())
        })?;
        let (bridge, log) = (origin.state.join("cluster.py"), origin.state.join("cluster.log"));
        system::tree::write(&bridge, BRIDGE)
            .and_then(|()| system::tree::write(&log, ""))
            .cannot("write in .mutascope")?;
        let (channel, theirs) = system::channel().cannot("open a pipe to Dask")?;
        let process = Process::spawn(
            Command::new(python).arg(&bridge).current_dir(&origin.state),
            Some(theirs),
            &log,
            None,
        )?;
        let mut cluster = Self { _process: process, channel, log };
        cluster.send(&json!({
            "address": address,
            "root": origin.root,
            "place": origin.tree.base.moved_to(origin.tree.base.top.file_name().unwrap_or("project".as_ref()).into()).root,
            "tree": (origin.tree.folders.iter().chain(origin.tree.copied())).collect::<Vec<_>>(),
            "program": program,
            "version": env!("CARGO_PKG_VERSION"),
            "python": origin.interpreter.executable,
            "jobs": start.settings.job_count(),
            "opening": Opening { settings: Settings { paths: files.iter().filter(|it| system::Base::is_above_root(it)).map(Into::into).collect(), ..start.settings.clone() }, files: files.to_vec(), is_fenced: origin.is_fenced },
        }));
        Ok(cluster)
    }

    /// If the bridge is gone, the next answer says so.
    fn send(&mut self, order: &serde_json::Value) {
        self.channel.send(&order.to_string());
    }

    fn receive(&mut self) -> Result<Answer> {
        loop {
            system::interrupt::check()?;
            match self.channel.receive(LOOK_EVERY) {
                Ok(line) => {
                    return serde_json::from_slice(&line).map_err(|error| Error::Internal(error.to_string()));
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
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

impl Drop for Bridge {
    fn drop(&mut self) {
        // It closes its end when the workers have been told. `Process::wait` would give up on an interrupt.
        self.channel.close(GRACE);
    }
}
