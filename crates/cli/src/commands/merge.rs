use std::path::PathBuf;

use model::{Error, Result, Run, SHARD_FORMAT};
use project::{Gates, Project, Settings};
use report::{Progress, Sources};
use serde::Deserialize;
use store::{Ledger, Store};

use crate::arguments::Merge;
use crate::{acceptance, proofs};

pub fn merge(project: &Project, arguments: &Merge) -> Result<bool> {
    arguments.output.check()?;
    let settings = arguments.gates.apply(Settings::read(&project.root)?);
    settings.selection()?;
    let gates = Gates::new(project, &settings)?;
    let mut run = model::merge(arguments.files.iter().map(read).collect::<Result<_>>()?)?;
    let differs = |file: &&String| {
        std::fs::read(project.root.join(file)).is_ok_and(|bytes| !run.was_made_from(file, &bytes))
    };
    if let Some(file) = run.sources.keys().find(differs) {
        return Err(Error::Usage(format!(
            "the shards were made from another version of {file}; merge them at their own commit"
        )));
    }
    let _lock = project.lock(|| Progress::default().say(super::WAITING))?;
    let mut store = Store::open(&project.state())?;
    proofs::apply(project, &store, &mut run)?;
    acceptance::apply(project, &Ledger::read(&project.root)?, &mut run, settings.job_count())?;
    run.gate = gates.check(&run);
    store.save(&run, None).and_then(|()| store.set_failure(None))?;
    run.conclude();
    arguments.output.give(report::summary(&Sources { root: &project.root, run: &run }).as_bytes(), &run)?;
    super::run::meets(&run)
}

fn read(file: &PathBuf) -> Result<(String, Run)> {
    #[derive(Deserialize)]
    struct Versioned {
        shard: Option<Format>,
    }
    #[derive(Deserialize)]
    struct Format {
        format: u32,
    }
    let name = file.display().to_string();
    let text = std::fs::read_to_string(file)
        .map_err(|error| Error::Usage(format!("cannot read {name}: {error}; name each shard's file")))?;
    let text = text.trim_start_matches('\u{feff}');
    let refuse = |error: serde_json::Error| {
        let fault = if error.is_eof() { "is truncated" } else { "is not a shard's JSON" };
        Error::Usage(format!("{name} {fault} ({error}); run that shard again with --json"))
    };
    if serde_json::from_str::<Versioned>(text)
        .map_err(refuse)?
        .shard
        .is_some_and(|it| it.format > SHARD_FORMAT)
    {
        return Err(Error::Usage(format!("{name} is from a later mutascope; upgrade mutascope")));
    }
    let run = serde_json::from_str(text).map_err(refuse)?;
    Ok((name, run))
}
