//! A value that a function returns: how it is written, and how it is told from others.

use std::collections::BTreeSet;

use serde::Deserialize;

/// The name that an edit gives to the result.
pub(super) const RESULT: &str = "mutant_result";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    /// `None`, a bool or a member of an enum.
    Singleton,
    /// A literal that `==` tells from all others of its type.
    Equal,
    /// A built-in value that only its `repr` tells.
    Shown,
    /// Any other object.
    Opaque,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Value {
    /// What people read.
    pub label: String,
    /// An expression for it, or for its `ascii()` if it is only shown.
    pub code: String,
    pub form: Form,
    /// The name of its type.
    pub kind: String,
}

/// What `worker/outputs.py` reports.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sighting {
    /// With all members of its enum, if it is one.
    Returned(Value, Vec<Value>),
    Reentered,
    /// A value that is too long to keep, or that shows an address or a temporary path.
    Unstable,
}

/// What a function's outermost calls were seen to return.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observed {
    pub(super) values: BTreeSet<Value>,
    pub(super) members: BTreeSet<Value>,
    pub(super) is_reentered: bool,
    pub(super) is_unstable: bool,
    /// The types of values that did not come again.
    pub(super) passing_kinds: BTreeSet<String>,
}

impl Observed {
    pub fn add(&mut self, sighting: Sighting) {
        match sighting {
            Sighting::Returned(value, members) => {
                self.values.insert(value);
                self.members.extend(members);
            }
            Sighting::Reentered => self.is_reentered = true,
            Sighting::Unstable => self.is_unstable = true,
        }
    }

    /// Keeps only the values that a second run saw too: a swap of any other would change nothing.
    pub fn confirm(&mut self, again: &Self) {
        self.is_unstable |= again.is_unstable || self.values != again.values;
        self.is_reentered |= again.is_reentered;
        self.passing_kinds
            .extend(self.values.extract_if(.., |it| !again.values.contains(it)).map(|it| it.kind));
    }
}

impl Value {
    pub(super) fn written(code: &str, kind: &str) -> Self {
        let is_scalar = matches!(kind, "int" | "str" | "bytes" | "float" | "complex");
        let form = if is_scalar || code.ends_with([')', ']', '}']) { Form::Equal } else { Form::Singleton };
        Self { label: code.into(), code: code.into(), form, kind: kind.into() }
    }

    /// A condition that holds if `first`, which binds [`RESULT`], is this value. It uses no built-in name,
    /// since the function may have given that name to something else.
    pub(super) fn test(&self, first: &str) -> String {
        let code = &self.code;
        match self.form {
            Form::Singleton => format!("{first} is {code}"),
            Form::Equal => format!("{first}.__class__ is ({code}).__class__ and {RESULT} == {code}"),
            Form::Shown | Form::Opaque => {
                format!("{first}.__class__.__name__ == '{}' and f'{{{RESULT}!a}}' == {code}", self.kind)
            }
        }
    }
}

/// A string as Python's `ascii` writes it, so that the source's values and the trace's have one spelling.
pub(super) fn quoted(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let escape = |letter: char| match (letter, u32::from(letter)) {
        ('\n' | '\r' | '\t' | '\\', _) => letter.escape_default().to_string(),
        _ if letter == quote => format!("\\{letter}"),
        (' '..='~', _) => letter.into(),
        (_, code @ ..0x100) => format!("\\x{code:02x}"),
        (_, code @ ..0x10000) => format!("\\u{code:04x}"),
        (_, code) => format!("\\U{code:08x}"),
    };
    format!("{quote}{}{quote}", text.chars().map(escape).collect::<String>())
}
