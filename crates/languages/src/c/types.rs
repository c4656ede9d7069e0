//! What kind of value a return type is, with typedefs and aliases resolved.

use std::collections::{HashMap, HashSet};

use super::enums::Enums;
use super::lexer;

/// Aliases of aliases are followed this far, and a name with more meanings than this has none.
const PATIENCE: usize = 8;

const QUALIFIERS: &[&str] =
    &["const", "volatile", "restrict", "__restrict", "__restrict__", "typename", "_Nullable", "_Nonnull"];
pub const SPECIFIERS: &[&str] = &[
    "static",
    "extern",
    "inline",
    "__inline",
    "__inline__",
    "__forceinline",
    "_Noreturn",
    "virtual",
    "explicit",
    "friend",
    "constexpr",
    "consteval",
    "__extension__",
    "typedef",
];
const INTEGERS: &[&str] = &["int", "long", "short", "signed", "unsigned", "__signed__", "__int128"];
const FLOATS: &[&str] = &["float", "double", "_Float16", "_Float32", "_Float64", "_Float128"];
/// For when their headers are not at hand, or every container has its own.
const INTEGER_ALIASES: &[&str] = &[
    "size_t",
    "ssize_t",
    "ptrdiff_t",
    "intptr_t",
    "uintptr_t",
    "Py_ssize_t",
    "Py_hash_t",
    "Py_UCS4",
    "npy_intp",
    "size_type",
    "difference_type",
    "int8_t",
    "int16_t",
    "int32_t",
    "int64_t",
    "uint8_t",
    "uint16_t",
    "uint32_t",
    "uint64_t",
];
const BINDERS: &[&str] = &["py", "pybind11", "nb", "nanobind"];

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Void,
    Bool,
    Integer,
    Float,
    Char,
    Enum,
    /// `char *`, and the string classes that convert from it.
    Text,
    /// A binding library's `str` or `bytes`.
    BoundText,
    /// A binding library's `object`, with the name of its namespace.
    Bound(String),
    Object,
    ObjectPointer,
    Pointer,
    /// With the type inside, as it is spelled.
    Optional(Box<Shape>, String),
    Reference(Box<Shape>, String),
    Deduced,
    /// One that depends on a template's parameter.
    Dependent,
    /// A struct, a class, or a type that is not known.
    Value,
}

#[derive(PartialEq)]
struct Alias<'a> {
    meaning: Vec<&'a str>,
    in_project: bool,
}

#[derive(Default)]
pub struct Types<'a> {
    aliases: HashMap<&'a str, Vec<Alias<'a>>>,
    /// Names after `class`, `struct` or `typename`: in C++ they are types on their own.
    tags: HashSet<&'a str>,
    enums: Enums<'a>,
}

impl<'a> Types<'a> {
    pub fn learn(&mut self, texts: &[&'a str], in_project: impl Fn(usize) -> bool) {
        for index in 0..texts.len() {
            if texts[index] == "enum" {
                self.enums.learn(&texts[index + 1..], index > 0 && texts[index - 1] == "typedef");
            }
            match texts[index..] {
                ["typedef", ..] => self.learn_typedef(&declaration(&texts[index + 1..]), in_project(index)),
                ["using", name, "=", ..] => {
                    self.add(name, declaration(&texts[index + 3..]), in_project(index))
                }
                ["enum", "class" | "struct", name, ..] | ["enum", name, "{" | ":", ..] => {
                    self.add(name, vec!["enum"], in_project(index));
                }
                ["class" | "struct" | "union", name, "{" | ":" | "final", ..]
                    if index == 0 || texts[index - 1] != "enum" =>
                {
                    self.tags.insert(name);
                }
                ["class" | "typename", name, "," | ">" | "=", ..] => drop(self.tags.insert(name)),
                _ => {}
            }
        }
    }

    fn learn_typedef(&mut self, words: &[&'a str], in_project: bool) {
        if let Some(open) = words.iter().position(|&word| word == "(") {
            let mut after_star = words[open..].iter().skip_while(|&&word| word != "*");
            if let Some(name) =
                after_star.find(|word| lexer::is_name(word)).filter(|_| words[open + 1..].starts_with(&["*"]))
            {
                self.add(name, vec!["void", "*"], in_project);
            }
            return;
        }
        let after_arguments = words.iter().rposition(|word| word.starts_with('>')).unwrap_or(0);
        let first_end = (after_arguments..words.len()).find(|&at| words[at] == ",").unwrap_or(words.len());
        let Some((_, first)) = words[..first_end].split_last() else { return };
        let base = &first[..first.iter().rposition(|&word| word != "*").map_or(0, |last| last + 1)];
        for declarator in words[base.len()..].split(|&word| word == ",") {
            if let Some((name, stars)) = declarator.split_last().filter(|(name, _)| lexer::is_name(name)) {
                self.add(name, [base, stars].concat(), in_project);
            }
        }
    }

    fn add(&mut self, name: &'a str, meaning: Vec<&'a str>, in_project: bool) {
        let (known, alias) = (self.aliases.entry(name).or_default(), Alias { meaning, in_project });
        if (in_project || known.len() <= PATIENCE) && known.len() < 4 * PATIENCE && !known.contains(&alias) {
            known.push(alias);
        }
    }

    pub fn is_type(&self, name: &str, cpp: bool) -> bool {
        let is_alias = |aliases: &Vec<Alias>| cpp || aliases.iter().any(|alias| alias.meaning != ["enum"]);
        self.aliases.get(name).is_some_and(is_alias)
            || INTEGER_ALIASES.contains(&name)
            || (cpp && self.tags.contains(name))
    }

    /// Of the enum that has this name, or that it is an alias of.
    pub fn members(&self, name: &str) -> Option<&[&'a str]> {
        let meaning = |name: &&str| self.aliases.get(*name)?.first()?.meaning.last().copied();
        std::iter::successors(Some(name), meaning).take(PATIENCE).find_map(|name| self.enums.members(name))
    }

    /// `generic` has the names of the parameters of the templates around the type.
    pub fn shape(&self, words: &[&str], generic: &[String]) -> Shape {
        self.resolve(words, generic, &mut (PATIENCE * PATIENCE))
    }

    fn resolve(&self, spelled: &[&str], generic: &[String], fuel: &mut usize) -> Shape {
        let matters = |word: &&str| !QUALIFIERS.contains(word) && !SPECIFIERS.contains(word);
        let words: Vec<&str> = spelled.iter().copied().filter(matters).collect();
        let Some(left) = fuel.checked_sub(1) else { return Shape::Value };
        *fuel = left;
        let has = |any: &[&str]| words.iter().any(|word| any.contains(word));
        match words[..] {
            [] => Shape::Integer,
            ["auto"] | ["decltype", "(", "auto", ")"] => Shape::Deduced,
            [ref inner @ .., "*"] => match self.resolve(inner, generic, fuel) {
                Shape::Char => Shape::Text,
                Shape::Object => Shape::ObjectPointer,
                _ => Shape::Pointer,
            },
            [ref inner @ .., "&" | "&&"] => {
                let before = spelled.iter().rposition(|word| word.starts_with('&')).unwrap_or(0);
                Shape::Reference(self.resolve(inner, generic, fuel).into(), spell(&spelled[..before]))
            }
            [.., ">" | ">>"] => {
                match words.iter().position(|&word| word == "<").map(|open| words.split_at(open)) {
                    Some(([.., "optional"], [_, inner @ .., close])) => {
                        let inner = [inner, if *close == ">>" { &[">"] } else { &[] }].concat();
                        Shape::Optional(self.resolve(&inner, generic, fuel).into(), spell(&inner))
                    }
                    Some(([.., "basic_string" | "basic_string_view"], ["<", "char", ..])) => Shape::Text,
                    _ => Shape::Value,
                }
            }
            [.., "std", "::", "string" | "string_view"] => Shape::Text,
            [.., "PyObject" | "_object"] => Shape::Object,
            [.., binder, "::", name] if BINDERS.contains(&binder) && !INTEGER_ALIASES.contains(&name) => {
                match name {
                    "object" | "handle" => Shape::Bound(binder.to_owned()),
                    "str" | "bytes" => Shape::BoundText,
                    _ => Shape::Value,
                }
            }
            [.., name] if INTEGER_ALIASES.contains(&name) => Shape::Integer,
            _ if has(&["<", "(", "struct", "union", "class", "_Complex"]) && !has(&["enum"]) => Shape::Value,
            _ if has(&["enum"]) => Shape::Enum,
            _ if has(&["void"]) => Shape::Void,
            _ if has(&["bool", "_Bool"]) => Shape::Bool,
            _ if has(FLOATS) => Shape::Float,
            _ if has(INTEGERS) => Shape::Integer,
            _ if has(&["char"]) => Shape::Char,
            _ if words.iter().any(|word| generic.iter().any(|parameter| parameter == word)) => {
                Shape::Dependent
            }
            [.., name] => self.resolve_alias(name, generic, fuel),
        }
    }

    /// Scopes are not followed: a name has a shape only if all of its meanings agree, the project's first.
    fn resolve_alias(&self, name: &str, generic: &[String], fuel: &mut usize) -> Shape {
        let known = self.aliases.get(name).map_or(&[][..], Vec::as_slice);
        let own = known.iter().any(|alias| alias.in_project);
        if !own && self.tags.contains(name) && !known.iter().any(|alias| alias.meaning.contains(&name)) {
            return Shape::Value;
        }
        let meanings = known.iter().filter(|alias| alias.in_project == own);
        let mut shapes =
            meanings.map(|alias| self.resolve(&alias.meaning, if own { generic } else { &[] }, fuel));
        let first = shapes.next();
        first.filter(|first| shapes.all(|shape| shape == *first)).unwrap_or(Shape::Value)
    }
}

pub fn is_keyword(word: &str) -> bool {
    INTEGERS.contains(&word) || FLOATS.contains(&word) || matches!(word, "void" | "char" | "bool" | "_Bool")
}

/// The words up to the `;`, without attributes or what braces hold.
fn declaration<'a>(mut texts: &[&'a str]) -> Vec<&'a str> {
    let mut words = Vec::new();
    loop {
        let group = |from: usize| {
            from + lexer::group_length(texts[from..].iter().copied()).unwrap_or(texts.len() - from)
        };
        texts = &texts[match texts {
            [] | [";" | "}" | "typedef" | "using", ..] => return words,
            ["{", ..] => group(0),
            ["__attribute__", ..] => group(1),
            [word, ..] => {
                words.push(*word);
                1
            }
        }..];
    }
}

/// Words as people write them: a space only where two would run together, after a comma, and before a `*`.
pub fn spell(words: &[&str]) -> String {
    let mut text = String::new();
    for word in words.iter().filter(|word| !SPECIFIERS.contains(word)) {
        let after_name = text.ends_with(|last: char| last.is_alphanumeric() || last == '_');
        if text.ends_with(',')
            || (after_name && (lexer::is_name(word) || lexer::is_number(word) || *word == "*"))
        {
            text.push(' ');
        }
        text.push_str(word);
    }
    text
}

/// `Table<T>::get` is named `Table::get`, as it is where it is defined inside its class.
pub fn without_arguments(name: &str) -> String {
    let (scopes, operator) = name.split_at(name.find("operator").unwrap_or(name.len()));
    let mut depth = 0;
    let outside = scopes.chars().filter(|&c| {
        depth += i32::from(c == '<');
        let is_outside = depth == 0;
        depth -= i32::from(c == '>');
        is_outside
    });
    outside.collect::<String>() + operator
}
