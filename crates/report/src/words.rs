use model::Mutant;

/// Enough of an id to be unique in any real project; commands take any prefix.
pub fn short_id(id: &str) -> &str {
    id.get(..10).unwrap_or(id)
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few of `total` names.
pub fn some_of<'a>(names: impl IntoIterator<Item = &'a String>, shown: usize, total: usize) -> String {
    let names: Vec<&str> = names.into_iter().take(shown).map(String::as_str).collect();
    let more = total - names.len();
    names.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

pub fn verdict_name(mutant: &Mutant) -> &'static str {
    mutant.verdict().map_or("unjudged", |verdict| verdict.name())
}

/// Source and test names may hold control characters, which a terminal would obey.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|it| if it.is_control() && !matches!(it, '\n' | '\t') { '\u{fffd}' } else { it })
        .collect()
}
