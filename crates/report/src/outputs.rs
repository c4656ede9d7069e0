//! What output mutants do and do not prove of a function.

use model::{Class, Function, Outputs, Run, ValueStatus};

use crate::words::short_id;

const FUNCTIONS_SHOWN: usize = 15;
pub(crate) const CERTIFIED: &str =
    "if one of these values were always returned as another, a test would fail";
pub(crate) const NOT_CERTIFIED: &str = "Not certified: that each input gets the right one of them (inputs can share an output), or that a change would matter.";

fn with_status(outputs: &Outputs, wanted: ValueStatus) -> String {
    let values = outputs.values.iter().filter(|it| it.status == Some(wanted));
    Vec::from_iter(values.map(|it| shortened(&it.value))).join(", ")
}

fn shortened(value: &str) -> String {
    let end = value.floor_char_boundary(60);
    format!("`{}{}`", &value[..end], if end < value.len() { "…" } else { "" })
}

pub(crate) fn detail(function: &Function) -> String {
    let Some(outputs) = function.outputs.as_ref().filter(|it| !it.values.is_empty()) else {
        return String::new();
    };
    let mut text = match outputs.finite {
        true => format!("\nAll {} values of its type:\n", outputs.values.len()),
        false => format!(
            "\n{} of the {} values that the tests made it return:\n",
            outputs.values.len(),
            outputs.seen_count
        ),
    };
    for value in &outputs.values {
        let meaning = match value.status {
            Some(ValueStatus::Checked) if !outputs.finite => {
                "checked: a test fails with a constant in its place"
            }
            status => status.map_or("not judged", ValueStatus::meaning),
        };
        let aside = if value.status_by_checks == value.status {
            ""
        } else {
            " (but in part or in whole by a crash, not by a test's own check)"
        };
        text += &format!("  {}  {meaning}{aside}\n", shortened(&value.value));
    }
    let checked = with_status(outputs, ValueStatus::Checked);
    text += &match (checked.is_empty(), outputs.finite) {
        (true, _) => "Nothing is certified.\n".into(),
        (false, true) => format!("Certified for {checked}: {CERTIFIED}.\n{NOT_CERTIFIED}\n"),
        (false, false) => "Certified: if a checked value were always returned as that constant, a test would fail. No finite set \
                           of mutants covers an infinite type, so other values and other replacements are open.\n".to_owned() + NOT_CERTIFIED + "\n",
    };
    text
}

pub(crate) fn only_crashes_protect(function: &Function) -> bool {
    let by_outputs = function.outputs.as_ref().map(|it| (it.class, it.class_by_checks));
    let mut pairs = [(function.class, function.class_by_checks)].into_iter().chain(by_outputs);
    pairs.any(|(by_any, by_checks)| by_checks == Some(Class::PseudoTested) && by_any != by_checks)
}

/// For the summary.
pub(crate) fn section(run: &Run) -> String {
    let heading = |function: &Function| {
        format!("{}:{}  {}  [{}]\n", function.file, function.line, function.name, short_id(&function.id))
    };
    let gaps = |function: &Function| {
        let outputs = function.outputs.as_ref().filter(|_| function.reached_by_count > 0)?;
        let sentences = [
            (
                ValueStatus::Unresolved,
                "No test makes it return §, so it could return something else there and no test would fail.",
            ),
            (ValueStatus::Unchecked, "Tests make it return §, but pass with another value in its place."),
            (
                ValueStatus::PartlyChecked,
                "Tests notice only some of the values that could take the place of §.",
            ),
        ];
        let found = sentences.map(|(status, sentence)| (with_status(outputs, status), sentence));
        let lines = found
            .iter()
            .filter(|(values, _)| !values.is_empty())
            .map(|(values, it)| format!("  {}\n", it.replacen('§', values, 1)));
        Some(lines.collect::<String>()).filter(|it| !it.is_empty()).map(|lines| heading(function) + &lines)
    };
    let lists: [(&str, Vec<String>); 2] = [
        ("Returned values that the tests do not pin down", run.functions.iter().filter_map(gaps).collect()),
        (
            "Only a crash protects these: with another result the tests fail, but none of their own checks does",
            run.functions.iter().filter(|it| only_crashes_protect(it)).map(heading).collect(),
        ),
    ];
    let list = |(title, entries): &(&str, Vec<String>)| {
        let more =
            entries.len().checked_sub(FUNCTIONS_SHOWN + 1).map(|it| format!("… and {} more\n", it + 1));
        format!(
            "{title}:\n\n{}",
            entries.iter().take(FUNCTIONS_SHOWN).cloned().chain(more).collect::<String>()
        )
    };
    Vec::from_iter(lists.iter().filter(|(_, entries)| !entries.is_empty()).map(list)).join("\n")
}
