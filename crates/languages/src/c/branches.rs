//! The branches of a file's `#if`s, which explain why a build leaves code out.

use std::ops::Range;

use super::written::Written;
use crate::Source;

pub struct Branch {
    /// The written tokens in it.
    pub tokens: Range<usize>,
    /// Its condition, as a reader would look for it.
    pub words: String,
}

/// Each comes before those that it holds.
pub fn branches(source: &Source) -> Vec<Branch> {
    let view = super::templates::is_a_template(&source.file).then(|| super::templates::stand_in(source));
    let written = Written::new(view.as_ref().unwrap_or(source));
    let (mut all, mut open) = (Vec::<Branch>::new(), Vec::<(usize, String)>::new());
    for directive in &written.directives {
        let parts = directive.rest.split_whitespace().filter(|it| *it != "\\");
        let own = format!("`#{}`", Vec::from_iter([directive.name].into_iter().chain(parts)).join(" "));
        let ended =
            if directive.name.starts_with("el") || directive.name == "endif" { open.pop() } else { None };
        ended.iter().for_each(|(branch, _)| all[*branch].tokens.end = directive.position);
        let (words, first) = match ended {
            None if directive.name.starts_with("if") => (own.clone(), own),
            Some((_, first)) if directive.name != "endif" => (format!("the {own} of {first}"), first),
            _ => continue,
        };
        open.push((all.len(), first));
        all.push(Branch { tokens: directive.position..written.tokens.len(), words });
    }
    all
}
