//! `number`: n → n + 1, in the literal's own radix and with its own suffix.

use crate::woven;

const INTEGER_SUFFIXES: [char; 6] = ['u', 'U', 'l', 'L', 'z', 'Z'];

pub struct Successor {
    pub text: String,
    /// False where the larger number has a wider type, which a guard would give to the original too.
    pub keeps_type: bool,
}

/// `None` for hexadecimal floats and user-defined literals.
pub fn successor(literal: &str) -> Option<Successor> {
    let plain = literal.replace('\'', "");
    let prefix = plain.get(..2).unwrap_or_default().to_ascii_lowercase();
    if plain.contains('_') {
        return None;
    }
    if plain.contains('.') || (prefix != "0x" && plain.contains(['e', 'E'])) {
        let digits = plain.trim_end_matches(['f', 'F', 'l', 'L']);
        let text = woven::successor(digits, true)? + &plain[digits.len()..];
        return Some(Successor { text, keeps_type: true });
    }
    let digits = plain.trim_end_matches(INTEGER_SUFFIXES);
    let next = integer(digits)?.checked_add(1)?;
    let text = match prefix.as_bytes() {
        [b'0', b'0'..=b'7'] => format!("0{next:o}"),
        _ => woven::successor(digits, false)?,
    };
    Some(Successor {
        text: text + &plain[digits.len()..],
        keeps_type: ![1 << 31, 1 << 32, 1 << 63].contains(&next),
    })
}

pub fn integer(literal: &str) -> Option<u64> {
    let digits = literal.trim_end_matches(INTEGER_SUFFIXES).replace('\'', "");
    let (radix, start) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, 2),
        [b'0', b'b' | b'B', ..] => (2, 2),
        [b'0', ..] => (8, 0),
        _ => (10, 0),
    };
    u64::from_str_radix(&digits[start..], radix).ok()
}
