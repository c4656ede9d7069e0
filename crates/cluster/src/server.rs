//! A cluster's worker: it builds and traces once, and then judges each batch that it reads.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::sync::mpsc;
use std::time::Instant;

use coordinator::Start;
use engine::Finding;
use model::{Context, Error, Result};
use project::{Project, Sources};
use system::RealPath;

use crate::protocol::{Answer, Batch, Opening};

fn parse<T: serde::de::DeserializeOwned>(line: std::io::Result<String>) -> Result<T> {
    serde_json::from_str(&line.cannot("read an order")?)
        .map_err(|error| Error::Usage(format!("an order is not valid: {error}")))
}

/// Their end means that the Dask worker is gone, which stops the work in hand too.
fn read_ahead(orders: impl Read + Send + 'static) -> impl Iterator<Item = std::io::Result<String>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let _ = BufReader::new(orders).lines().try_for_each(|line| sender.send(line));
        system::interrupt::set_deadline(Some(Instant::now()));
    });
    receiver.into_iter()
}

/// The project is the current folder.
pub fn serve(orders: impl Read + Send + 'static, mut answers: impl Write) -> Result<()> {
    let mut orders = read_ahead(orders);
    let Some(Opening { settings, files, is_fenced }) = orders.next().map(parse).transpose()? else {
        return Ok(());
    };
    let root = std::env::current_dir().and_then(|it| it.real()).cannot("find the current folder")?;
    let project = Project { root, is_fenced };
    let _lock = project.lock(|| {})?;
    let start = Start::new(&project, &settings)?;
    let sources = Sources { files, ..Sources::default() };
    start.trace(sources, (&HashMap::new(), None), &mut |_| Ok(()), |mut session, run, _| {
        let places: HashMap<&String, usize> = run.mutants.iter().map(|it| &it.id).zip(0..).collect();
        let tests: HashMap<&String, usize> = run.tests.iter().map(|it| &it.id).zip(0..).collect();
        for order in orders {
            let Batch { mutants, flaky } = parse(order)?;
            flaky.iter().filter_map(|id| tests.get(id)).for_each(|&test| session.scheduler.distrust(test));
            let place = |id: &String| {
                let place = places.get(id).copied().filter(|&place| run.mutants[place].judgement.is_none());
                place.ok_or_else(|| {
                    Error::CannotJudge(format!(
                        "its build or its trace has no mutant {id}, unlike the client's"
                    ))
                })
            };
            let mut verdicts = Vec::new();
            session.judge(&mutants.iter().map(place).collect::<Result<Vec<_>>>()?, &mut |finding| {
                if let Finding::Verdict(place, judgement) = finding {
                    verdicts.push((run.mutants[place].id.clone(), judgement));
                }
                Ok(())
            })?;
            let flaky =
                session.scheduler.flaky_tests().into_iter().map(|test| run.tests[test].id.clone()).collect();
            let answer = serde_json::json!(Answer::Judged { verdicts, flaky });
            writeln!(answers, "{answer}").and_then(|()| answers.flush()).cannot("answer")?;
        }
        Ok(())
    })
}
