//! A cluster's worker: it builds and traces once, and then judges each batch that it reads.

use std::collections::HashMap;
use std::io::{BufRead, Write};

use model::{Context, Error, Result};

use super::protocol::{Answer, Batch, Opening};
use crate::Project;
use crate::project::Sources;
use crate::session::Start;

fn parse<T: serde::de::DeserializeOwned>(line: std::io::Result<String>) -> Result<T> {
    serde_json::from_str(&line.cannot("read an order")?)
        .map_err(|error| Error::Usage(format!("an order is not valid: {error}")))
}

/// The project is the current folder.
pub fn serve(orders: impl BufRead, mut answers: impl Write) -> Result<()> {
    let project = Project {
        root: std::env::current_dir().and_then(std::fs::canonicalize).cannot("find the current folder")?,
    };
    let _lock = project.lock(|| {})?;
    let mut orders = orders.lines();
    let Some(Opening { settings, files }) = orders.next().map(parse).transpose()? else { return Ok(()) };
    let start = Start::new(&project, &settings)?;
    let sources = Sources { files, ..Sources::default() };
    start.trace(sources, &mut |_| Ok(()), |mut session, run, _| {
        let places: HashMap<&String, usize> = run.mutants.iter().map(|it| &it.id).zip(0..).collect();
        let tests: HashMap<&String, usize> = run.tests.iter().map(|it| &it.id).zip(0..).collect();
        session.open_lanes(run.mutants.len())?;
        let docket = &session.docket;
        for order in orders {
            let Batch { mutants, flaky } = parse(order)?;
            flaky.iter().filter_map(|id| tests.get(id)).for_each(|&test| docket.record.distrust(test));
            let place = |id: &String| {
                let place = places.get(id).copied().filter(|&place| docket.cases[place].is_some());
                place.ok_or_else(|| {
                    Error::CannotJudge(format!(
                        "its build or its trace has no mutant {id}, unlike the client's"
                    ))
                })
            };
            let mut decisions = Vec::new();
            docket.judge(
                &mut session.lanes,
                &mutants.iter().map(place).collect::<Result<Vec<_>>>()?,
                &mut |place, decision| {
                    decisions.push((run.mutants[place].id.clone(), decision));
                    Ok(())
                },
            )?;
            let flaky =
                docket.record.distrusted().into_iter().map(|test| run.tests[test].id.clone()).collect();
            let answer = serde_json::json!(Answer::Judged { decisions, flaky });
            writeln!(answers, "{answer}").and_then(|()| answers.flush()).cannot("answer")?;
        }
        Ok(())
    })
}
