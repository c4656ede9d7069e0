//! A comment for a pull request. All of the user's text is inside code, where it can't be markup.

use model::{Family, Mutant, Run};

use crate::comparison::Comparison;
use crate::detail::diff_with_context;
use crate::summary::totals;
use crate::survivors::ranked;
use crate::words::{advice, class_meaning, commands, counted, printable, short_id, verdict_name};
use crate::{Sources, gate};

/// GitHub refuses a comment of more than 65,536 characters.
const MOST_BYTES: usize = 50_000;
const DIFF_LINES_SHOWN: usize = 14;
const LETTERS_SHOWN: usize = 400;
const OTHERS_SHOWN: usize = 5;

/// What a reviewer is told beside the run.
#[derive(Default)]
pub struct Review {
    /// A run of the main branch.
    pub main: Option<Run>,
    /// For a run of a change, each thing that the change adds which keeps a mutant from failing a gate.
    pub waivers: Vec<Waiver>,
}

pub struct Waiver {
    /// Our own words, such as "Accepted".
    pub kind: &'static str,
    pub place: String,
    pub text: String,
}

fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|it| it != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

fn shortened(line: &str) -> String {
    line.char_indices().nth(LETTERS_SHOWN).map_or(line.into(), |(at, _)| format!("{}…", &line[..at]))
}

fn code(text: &str) -> String {
    let (fence, text) = (fence(text, 1), shortened(&text.replace(['\n', '\r'], " ")));
    format!("{fence} {text} {fence}")
}

fn block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{}{fence}\n", String::from_iter(text.lines().map(|it| shortened(it) + "\n")))
}

/// A group of mutants that one test is likely to kill.
fn entry(sources: &Sources, group: &[&Mutant], comparison: Option<&Comparison>) -> String {
    let (first, others) = (group[0], &group[1..]);
    let function = sources.run.functions.iter().find(|it| Some(&it.id) == first.function_id.as_ref());
    let class = function.and_then(|it| it.class).filter(|_| first.family == Family::Extreme);
    let mut text = code(&format!("{}:{}", first.file, first.line));
    text.extend(first.function.as_ref().map(|name| format!(" in {}", code(name))));
    text.extend(class.map(|it| format!(" is **{}**: {}", it.name(), class_meaning(it))));
    text.extend(comparison.filter(|it| it.was_missed(first)).map(|_| " (also missed on the main branch)"));
    let whole = diff_with_context(sources, first, 1);
    let mut lines =
        Vec::from_iter(whole.lines().filter(|it| !it.starts_with("@@") && !it.starts_with("\\ ")));
    if lines.len() > DIFF_LINES_SHOWN {
        // The end of a diff has what the mutant puts in.
        lines.splice(DIFF_LINES_SHOWN - 5..lines.len() - 4, ["  …"]);
    }
    let mut notes = format!(
        "# {} [{}]: {}\n",
        verdict_name(first),
        short_id(&first.id),
        advice(first).replace('\n', " ")
    );
    for other in others.iter().take(OTHERS_SHOWN) {
        notes += &format!("# also line {}: {} [{}]\n", other.line, other.description, short_id(&other.id));
    }
    notes.extend(
        (others.len() > OTHERS_SHOWN).then(|| format!("# and {} more\n", others.len() - OTHERS_SHOWN)),
    );
    format!("{text}\n\n{}\n", block("diff", &format!("{}\n{notes}", lines.join("\n"))))
}

/// As many entries as leave the text under `most` bytes.
fn add_section(text: &mut String, title: &str, entries: impl ExactSizeIterator<Item = String>, most: usize) {
    let count = entries.len();
    text.extend((count > 0).then(|| format!("\n### {title}\n\n")));
    for (shown, entry) in entries.enumerate() {
        if text.len() + entry.len() > most {
            return *text += &format!("\nThere is no room here for {} more.\n", count - shown);
        }
        *text += &entry;
    }
}

pub fn markdown(sources: &Sources, review: &Review) -> String {
    let run = sources.run;
    let mut text = format!("## Mutation testing\n\n{}", block("text", &totals(run)));
    if let Some(gate) = &run.gate {
        text += if gate.met { "\n✅ **The gate is met.**\n" } else { "\n❌ **The gate is not met.**\n\n" };
        text.extend(gate::causes(gate).map(|it| format!("- {}\n", code(&it))));
    }
    let comparison = review.main.as_ref().map(|main| Comparison::new(run, main));
    text.extend(comparison.as_ref().map(|it| format!("\n### Against the main branch\n\n{}", it.lines())));
    // They come first, since nothing else shows them to a reviewer.
    let waivers =
        review.waivers.iter().map(|it| format!("- {} in {}: {}\n", it.kind, code(&it.place), code(&it.text)));
    add_section(&mut text, "What this change exempts", waivers, MOST_BYTES * 3 / 4);
    let (open, incidental): (Vec<_>, Vec<_>) =
        ranked(run).into_iter().partition(|it| it.iter().any(|it| it.fails_gates()));
    let count = |groups: &[Vec<&Mutant>]| counted(groups.iter().map(Vec::len).sum(), "mutant");
    let entries = open.iter().map(|it| entry(sources, it, comparison.as_ref()));
    add_section(&mut text, &format!("The tests miss {}", count(&open)), entries, MOST_BYTES);
    let line = |it: &Vec<&Mutant>| {
        format!("- {}\n", code(&format!("{}:{}  {}", it[0].file, it[0].line, it[0].description)))
    };
    let title = format!("Incidental, and no part of any gate: {}", count(&incidental));
    add_section(&mut text, &title, incidental.iter().map(line), MOST_BYTES);
    if !open.is_empty() {
        let steps =
            commands(run).map(|(purpose, command)| format!("{command}    # {}\n", purpose.to_lowercase()));
        text += &format!(
            "\nAfter a run on your own machine, with an id in place of `ID`:\n\n{}",
            block("sh", &steps.concat())
        );
    }
    printable(&text)
}
