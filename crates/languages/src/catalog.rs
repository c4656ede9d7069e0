//! The names of operators, families and filters, and the reference page made from them.

use std::collections::BTreeSet;

use model::{Family, Selection};

use crate::python::operators::OPERATORS;
use crate::python::{FILTERS, output};

pub const DEFAULT_OPERATORS: [&str; 2] = ["extreme", "classic"];

/// Each operator's name, family, and the text of the file that defines it, for Python where that has it.
fn operators() -> impl Iterator<Item = (&'static str, Family, &'static str)> {
    let body = ("body", Family::Extreme, include_str!("python/bodies.rs"));
    let outputs = output::OPERATORS.map(|(name, file_text)| (name, Family::Output, file_text));
    let python = OPERATORS.iter().map(|it| (it.name, it.family, it.file_text));
    let native = crate::c::statements::OPERATORS.map(|(name, text)| (name, Family::Classic, text));
    std::iter::once(body).chain(python).chain(native).chain(outputs)
}

pub fn family_of(operator: &str) -> Family {
    operators().find(|(name, ..)| *name == operator).map_or(Family::Classic, |(_, family, _)| family)
}

/// Turns names of families and operators, and of filters to switch off, into a selection.
pub fn select(names: &[String], disabled_filters: &[String]) -> Result<Selection, String> {
    let mut selection = Selection::default();
    for name in names {
        let named = operators().filter(|(operator, family, _)| name == operator || name == family.name());
        let named: Vec<String> = named.map(|(operator, ..)| operator.into()).collect();
        if named.is_empty() {
            let known = operators().flat_map(|(operator, family, _)| [family.name(), operator]);
            return Err(unknown("operator", name, known));
        }
        selection.operators.extend(named);
    }
    for name in disabled_filters {
        if !FILTERS.iter().any(|filter| filter.name == name) {
            return Err(unknown("filter", name, FILTERS.iter().map(|filter| filter.name)));
        }
        selection.disabled_filters.insert(name.clone());
    }
    Ok(selection)
}

/// The message for a name that is none of those known: it suggests the nearest, and lists all.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: BTreeSet<&str> = known.into_iter().collect();
    let likeness = |other: &str| strsim::jaro_winkler(name, other);
    let nearest =
        known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).copied().unwrap_or_default();
    let all = Vec::from_iter(known).join(", ");
    format!("there is no {what} `{name}`; did you mean `{nearest}`? The choices are: {all}")
}

/// The tables of docs/operators.md.
pub fn reference() -> String {
    let mut page = String::from("| operator | family | what it does |\n| --- | --- | --- |\n");
    for (name, family, file_text) in operators() {
        let about: Vec<&str> = file_text.lines().map_while(|line| line.strip_prefix("//! ")).collect();
        page += &format!("| `{name}` | {} | {} |\n", family.name(), about.join(" ").replace('|', "\\|"));
    }
    page += "\n| filter | what it leaves alone |\n| --- | --- |\n";
    for filter in FILTERS {
        page += &format!("| `{}` | {} |\n", filter.name, filter.about);
    }
    page
}
