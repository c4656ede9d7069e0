//! Made-up texts that have the shape of real ones, and nothing else of them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// An escape such as `\n`, which stays; a word; or marks that give no format its structure.
static PART: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\\[nrt])|[\p{Alphabetic}\p{N}]+|[!*^~]+").unwrap());
/// A key in hexadecimal or base64, whose length is part of its format.
static KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:(?<hex>[0-9a-fA-F-]{16,})|[A-Za-z0-9+/_-]{16,}={1,2}|(?:[A-Za-z0-9+/]{4}){8,})$")
        .unwrap()
});
/// A shorter stand-in could be part of any text.
const SHORTEST_DISTINCT: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    Hexadecimal,
    SameLength,
    /// One letter more, so that a length does not get into a test.
    Longer,
}

pub(super) struct StandIns {
    /// A word has the same stand-in wherever it is, since the code may compare two settings.
    made: BTreeMap<(String, Form), String>,
    chance: fastrand::Rng,
}

impl StandIns {
    pub fn new() -> Self {
        Self { made: BTreeMap::new(), chance: fastrand::Rng::with_seed(0) }
    }

    pub fn words(&self) -> Vec<&String> {
        let is_distinct = |it: &&String| it.len() >= SHORTEST_DISTINCT && it.parse::<u64>().is_err();
        self.made.values().filter(is_distinct).collect()
    }

    /// It differs from any text that is not blank.
    pub fn of(&mut self, text: &str) -> String {
        let made = self.of_words(text);
        if made == text && !text.trim().is_empty() { format!("x{text}") } else { made }
    }

    /// Punctuation stays.
    pub fn of_words(&mut self, text: &str) -> String {
        let form = match KEY.captures(text.trim()) {
            Some(key) if key.name("hex").is_some() => Form::Hexadecimal,
            Some(_) => Form::SameLength,
            None => Form::Longer,
        };
        let made = PART.replace_all(text, |part: &Captures| match part.get(1) {
            Some(escape) => escape.as_str().into(),
            None => self.of_word(&part[0], form),
        });
        made.into_owned()
    }

    fn of_word(&mut self, word: &str, form: Form) -> String {
        let is_number = word.bytes().all(|it| it.is_ascii_digit());
        let extra = word.chars().last().filter(|_| form == Form::Longer && !is_number);
        let other = |(place, real): (usize, char)| {
            let choices = match real {
                // A port stays under 65,536, and no number gets a leading zero.
                '0'..='9' if is_number && place == 0 => "12345",
                '0'..='9' => "0123456789",
                '!' | '*' | '^' | '~' => "!*^~",
                'a'..='f' if form == Form::Hexadecimal => "abcdef",
                'A'..='F' if form == Form::Hexadecimal => "ABCDEF",
                'A'..='Z' => "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
                _ => "abcdefghijklmnopqrstuvwxyz",
            };
            self.chance.choice(Vec::from_iter(choices.chars().filter(|it| *it != real))).unwrap_or('x')
        };
        let make = || word.chars().chain(extra).enumerate().map(other).collect();
        self.made.entry((word.into(), form)).or_insert_with(make).clone()
    }
}
