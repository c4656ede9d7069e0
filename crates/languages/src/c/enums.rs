//! The members of each enum.

use std::collections::HashMap;

use super::lexer;

/// Scopes are not followed, so a name that two different enums have stands for neither.
#[derive(Default)]
pub struct Enums<'a>(HashMap<&'a str, Option<Vec<&'a str>>>);

impl<'a> Enums<'a> {
    /// `texts` are what follows the word `enum`.
    pub fn learn(&mut self, texts: &[&'a str], is_a_typedef: bool) -> Option<()> {
        let open = texts.iter().position(|text| matches!(*text, "{" | ";" | "(" | ")" | "," | "="))?;
        (texts[open] == "{").then_some(())?;
        let end = open + lexer::group_length(texts[open..].iter().copied())?;
        let (mut depth, mut members, mut values) = (0, Vec::new(), Vec::new());
        let is_between = |text: &&str| {
            depth += lexer::nesting(text);
            depth == 0 && *text == ","
        };
        for member in texts[open + 1..end - 1].split(is_between) {
            match member {
                // A second name for one value is no member of its own.
                [_, "=", value] if members.contains(value) || values.contains(value) => {}
                [name, rest @ ..] => {
                    members.push(*name);
                    values.extend(rest.get(1).filter(|_| rest.len() == 2));
                }
                [] => {}
            }
            if members.len() > crate::guard::MOST_VALUES {
                break;
            }
        }
        let tag = texts[..open].iter().take_while(|&&text| text != ":").last();
        for &name in tag.into_iter().chain(texts.get(end).filter(|_| is_a_typedef)) {
            let known = self.0.entry(name).or_insert_with(|| Some(members.clone()));
            known.take_if(|known| *known != members);
        }
        Some(())
    }

    pub fn members(&self, name: &str) -> Option<&[&'a str]> {
        self.0.get(name)?.as_deref()
    }
}
