//! What a run with `--max-time` had no time for.

use std::collections::BTreeMap;

use model::Run;

use crate::words::{counted, short_id};

const LINES_SHOWN: usize = 20;

pub(crate) fn section(run: &Run) -> String {
    let open = run.mutants.iter().filter(|it| it.judgement.is_none() && run.judged_in_time.is_some());
    let (suspects, unjudged): (Vec<_>, Vec<_>) = open.partition(|it| it.is_suspect());
    let mut by_function: BTreeMap<_, usize> = BTreeMap::new();
    unjudged.iter().for_each(|it| *by_function.entry((&it.file, it.function.as_deref())).or_default() += 1);
    let suspects = suspects
        .iter()
        .map(|it| format!("{}:{}  {}  [{}]", it.file, it.line, it.description, short_id(&it.id)));
    let functions = by_function.iter().map(|((file, function), count)| {
        format!("{file}  {}: {}", function.unwrap_or("(outside functions)"), counted(*count, "mutant"))
    });
    list(
        "Suspects, which pass their own tests and count against; the time ran out before the whole suite ran",
        suspects.collect(),
    ) + &list("Not judged in time", functions.collect())
}

fn list(title: &str, lines: Vec<String>) -> String {
    let shown = String::from_iter(lines.iter().take(LINES_SHOWN).map(|it| format!("  {it}\n")));
    match lines.len() {
        0 => String::new(),
        count if count > LINES_SHOWN => format!("{title}:\n{shown}  and {} more\n", count - LINES_SHOWN),
        _ => format!("{title}:\n{shown}"),
    }
}
