//! Which changes of generated code are the copies of one edit of its template.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

use model::Edit;

use super::{Expansion, Piece};

/// A body for an integer, and those for other types of number that it can stand for.
const SAME_NUMBER: [(&str, [&str; 3]); 2] = [("0", ["0.0", "false", r"'\0'"]), ("1", ["1.0", "true", "'A'"])];

/// For a body such as `return 0.0`, the one that does for every type of number, so that copies can share it.
pub(crate) fn body_for_any_number(body: &str) -> Option<String> {
    let value = body.strip_prefix("return ")?;
    SAME_NUMBER.iter().find(|(_, others)| others.contains(&value)).map(|(plain, _)| format!("return {plain}"))
}

/// One change of the generated text.
pub(crate) struct MadeChange<K> {
    /// What its copies must agree in, beside their edits of the template.
    pub key: K,
    pub made: Option<Range<usize>>,
    /// None where no edit of the template gives it.
    pub written: Option<Vec<Edit>>,
}

impl Expansion {
    /// For each change, the first of its copies. None where their edit of the template would also change generated
    /// text that `counts`, and that none of them changes.
    pub(crate) fn first_copies<K: Eq + Hash>(
        &self,
        changes: &[MadeChange<K>],
        counts: impl Fn(&Piece) -> bool,
    ) -> Vec<Option<usize>> {
        let mut groups: HashMap<_, Vec<usize>> = HashMap::new();
        for (index, change) in changes.iter().enumerate() {
            change
                .written
                .iter()
                .for_each(|edits| groups.entry((&change.key, edits)).or_default().push(index));
        }
        let mut firsts = vec![None; changes.len()];
        for ((_, edits), copies) in groups {
            let mut made = Vec::from_iter(copies.iter().filter_map(|&it| changes[it].made.clone()));
            made.sort_by_key(|it| it.start);
            if Edit::hull(edits).is_none_or(|it| self.is_all_of(&it, &made, &counts)) {
                copies.iter().for_each(|&it| firsts[it] = Some(copies[0]));
            }
        }
        firsts
    }
}
