//! A comment for a pull request. All of the user's text is inside code, where it can't be markup.

use model::{Mutant, Run, Verdict};

use crate::summary::{lead, totals};
use crate::survivors::{Survivors, by_line};
use crate::words::{advice, counted, printable, verdict_name};

/// GitHub refuses a comment of more than 65,536 characters.
const MOST_BYTES: usize = 50_000;
const LINES_SHOWN: usize = 10;

fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|it| it != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

fn code(text: &str) -> String {
    let fence = fence(text, 1);
    format!("{fence} {} {fence}", text.replace('\n', " "))
}

fn block(text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}text\n{text}{fence}\n")
}

pub fn markdown(run: &Run) -> String {
    let survivors = Survivors::of(run);
    let mut entries: Vec<(&str, String)> = Vec::new();
    for function in &survivors.pseudo_tested {
        let entry = format!(
            "- {} in {}\n",
            code(&function.name),
            code(&format!("{}:{}", function.file, function.line))
        );
        entries.push(("Pseudo-tested functions: tests pass without their bodies", entry));
    }
    let uncovered =
        Survivors::grouped(run.mutants.iter().filter(|it| it.verdict() == Some(Verdict::NotCovered)));
    let mut last = [&survivors.incidental[..], &survivors.clean_up.1].concat();
    last.sort_by_key(|it| (&it.file, it.line));
    for (title, groups) in [
        ("Survivors", &survivors.groups),
        ("Code that no test runs", &uncovered),
        ("Logging, messages and clean-up", &Survivors::grouped(last)),
    ] {
        for group in groups {
            let line = |it: &Vec<&Mutant>| {
                format!("line {}: {}\n  {}: {}\n", it[0].line, lead(it), verdict_name(it[0]), advice(it[0]))
            };
            let all = by_line(group);
            let mut lines: String = all.iter().take(LINES_SHOWN).map(line).collect();
            lines.extend(
                (all.len() > LINES_SHOWN).then(|| format!("… and {} more lines\n", all.len() - LINES_SHOWN)),
            );
            let name = group[0].function.as_deref().map_or("Outside functions".into(), code);
            entries.push((title, format!("{name} in {}\n\n{}\n", code(&group[0].file), block(&lines))));
        }
    }
    let (mut text, mut section) = (format!("## Mutation testing\n\n{}", block(&totals(run))), "");
    for (shown, (title, entry)) in entries.iter().enumerate() {
        if text.len() + entry.len() > MOST_BYTES {
            text += &format!("\nThe HTML report has {}.\n", counted(entries.len() - shown, "more function"));
            break;
        }
        if std::mem::replace(&mut section, title) != *title {
            text += &format!("\n### {title}\n\n");
        }
        text += entry;
    }
    printable(&text)
}
