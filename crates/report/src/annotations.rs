//! GitHub's workflow commands, which put each group of survivors beside its line in a pull request.

use crate::summary::lead;
use crate::survivors::{by_line, ranked};
use crate::words::{advice, printable, verdict_name};
use crate::{Sources, gate};

/// GitHub shows ten for a step, and keeps fifty for a job.
const MOST_ANNOTATIONS: usize = 50;

fn message(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}

pub fn annotations(sources: &Sources) -> String {
    let path = sources.in_repository();
    let groups = ranked(sources.run);
    let lines = groups.iter().flat_map(|group| by_line(group).into_iter().next());
    let command = |line: Vec<&model::Mutant>| {
        format!(
            "::warning title=mutascope%3A {},file={},line={}::{}\n",
            verdict_name(line[0]),
            property(&path(&line[0].file)),
            line[0].line,
            message(&format!("{}\n{}", lead(&line), advice(line[0])))
        )
    };
    let gate = sources.run.gate.as_ref().zip(gate::sentence(sources.run)).map(|(own, sentence)| {
        format!(
            "::{} title=mutascope%3A gate::{}\n",
            if own.met { "notice" } else { "error" },
            message(&sentence)
        )
    });
    lines.take(MOST_ANNOTATIONS - 1).map(command).chain(gate).collect()
}
