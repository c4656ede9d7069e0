use std::ops::Range;

use model::Edit;

use super::Spelling;
use crate::swaps::Swap;

/// An expression, and how tightly it binds: as its operator, or as the context that it stands in.
#[derive(Clone, Debug)]
pub struct Grouping {
    pub range: Range<usize>,
    pub strength: u8,
}

impl Swap {
    pub fn spell(self, text: &str, token: Range<usize>) -> Spelling {
        // `a**b` must not become a comment, nor `a<=-b` an arrow.
        let glued = text[token.end..].starts_with(['*', '+', '-', '&', '|', '<', '/'])
            && self.to.ends_with(|last: char| last.is_ascii_punctuation());
        let edit = Edit::replace(token, format!("{}{}", self.to, if glued { " " } else { "" }));
        Spelling { edits: vec![edit], description: format!("`{}` → `{}`", self.from, self.to) }
    }
}

impl Spelling {
    /// Adds the brackets that keep the grouping, once a left-associative operator has a new strength.
    /// `whole` has the least strength that its context takes without brackets.
    pub fn grouped(mut self, strength: u8, [whole, left, right]: [Grouping; 3]) -> Self {
        let wanted = [strength < whole.strength, left.strength < strength, right.strength <= strength];
        let ranges = [whole.range, left.range, right.range];
        for (range, _) in ranges.into_iter().zip(wanted).filter(|&(_, wanted)| wanted) {
            self.edits.extend([Edit::insert(range.start, "("), Edit::insert(range.end, ")")]);
        }
        // Edits that touch are joined, so that the order in which they are applied cannot matter.
        self.edits.sort_by_key(|edit| (edit.start, edit.end));
        self.edits.dedup_by(|next, kept| {
            let touches = kept.end == next.start;
            if touches {
                kept.end = next.end;
                kept.text.push_str(&next.text);
            }
            touches
        });
        self
    }
}

/// The literal for one more, in the same radix. `digits` has no sign and no suffix.
pub fn successor(digits: &str, is_float: bool) -> Option<String> {
    let digits = digits.replace('_', "");
    if is_float {
        let value: f64 = digits.parse().ok()?;
        return (value + 1.0 != value).then(|| format!("{:?}", value + 1.0));
    }
    let prefix = digits.get(..2).unwrap_or_default();
    let next = |radix| u128::from_str_radix(&digits[2..], radix).ok()?.checked_add(1);
    Some(match prefix {
        "0x" | "0X" => format!("{prefix}{:X}", next(16)?),
        "0o" | "0O" => format!("{prefix}{:o}", next(8)?),
        "0b" | "0B" => format!("{prefix}{:b}", next(2)?),
        _ => digits.parse::<u128>().ok()?.checked_add(1)?.to_string(),
    })
}
