//! The syntax tree of some words. The grammar knows neither every compiler extension nor which names are
//! types, so it is shown a plainer text, and its nodes are turned back into ranges of the words.

use std::ops::Range;

use tree_sitter::{Node, Parser, Tree};

use super::findings::Word;
use super::lexer;
use super::types::{self, Types};
use crate::MAX_NESTING;

const HIDDEN: &[&str] =
    &["__extension__", "__restrict", "__restrict__", "_Nullable", "_Nonnull", "__inline", "__inline__"];
const HIDDEN_WITH_ARGUMENTS: &[&str] = &["__attribute__", "__attribute", "__declspec", "_Alignas", "alignas"];
/// What these hold is never run, and no mutant changes its type.
const UNEVALUATED: &[&str] = &[
    "sizeof",
    "_Alignof",
    "__alignof__",
    "alignof",
    "__typeof__",
    "__typeof",
    "typeof",
    "decltype",
    "__decltype",
];
/// These take types or other syntax of their own, and are shown as one name.
const OPAQUE: &[&str] = &[
    "__builtin_va_arg",
    "__builtin_offsetof",
    "__builtin_types_compatible_p",
    "__builtin_choose_expr",
    "_Generic",
    "_Static_assert",
    "static_assert",
    "typeid",
];

pub struct Syntax {
    pub tree: Tree,
    /// For each token that the grammar saw: its offset in the text, and the words that it stands for.
    shown: Vec<(usize, Range<usize>)>,
    pub unevaluated: Vec<Range<usize>>,
}

impl Syntax {
    pub fn parse(words: &[Word], types: &Types, cpp: bool) -> Result<Self, String> {
        let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        let (mut text, mut shown, mut unevaluated) = (String::new(), Vec::new(), Vec::new());
        let mut index = 0;
        while index < texts.len() {
            let (length, plain) = simplify(&texts, index, types, cpp);
            if UNEVALUATED.contains(&texts[index]) {
                unevaluated.push(index..index + length);
            }
            if !plain.is_empty() {
                shown.push((text.len(), index..index + length));
                text.push_str(plain);
                text.push(if matches!(plain, ";" | "{" | "}") { '\n' } else { ' ' });
            }
            index += length;
        }
        let mut parser = Parser::new();
        let grammar = if cpp { tree_sitter_cpp::LANGUAGE } else { tree_sitter_c::LANGUAGE };
        parser.set_language(&grammar.into()).map_err(|error| error.to_string())?;
        let tree = parser.parse(&text, None).ok_or("it cannot be parsed")?;
        if is_too_deep(&tree) {
            return Err(format!(
                "its code nests deeper than the limit of {MAX_NESTING}; split the expression"
            ));
        }
        Ok(Self { tree, shown, unevaluated })
    }

    /// Empty for a node that the parser made up.
    pub fn words(&self, node: Node) -> Range<usize> {
        let first = self.shown.partition_point(|(start, _)| *start <= node.start_byte()).saturating_sub(1);
        let end = self.shown.partition_point(|(start, _)| *start < node.end_byte());
        if node.byte_range().is_empty() || end <= first {
            0..0
        } else {
            self.shown[first].1.start..self.shown[end - 1].1.end
        }
    }
}

/// How many words from `index` on to take, and what to show in their place.
fn simplify<'a>(texts: &[&'a str], index: usize, types: &Types, cpp: bool) -> (usize, &'a str) {
    let group = |from: usize| {
        from + lexer::group_length(texts[index + from..].iter().copied())
            .unwrap_or(texts.len() - index - from)
    };
    let before = index.checked_sub(1).map_or("", |before| texts[before]);
    let is_call = (lexer::is_name(before) && !matches!(before, "return" | "case" | "else")) || before == "]";
    match texts[index..] {
        [name, ..] if HIDDEN.contains(&name) => (1, ""),
        [name, "(", ..] if HIDDEN_WITH_ARGUMENTS.contains(&name) => (group(1), ""),
        ["[", "[", ..] => (group(0), ""),
        ["(", ")", ..] if before == "operator" => (2, "()"),
        ["[", "]", "(", ..] if matches!(before, "operator" | "new" | "delete") => (2, "[]"),
        ["decltype", "(", "auto", ")", ..] => (4, "auto"),
        [name, "(", ..] if UNEVALUATED.contains(&name) || OPAQUE.contains(&name) => {
            (group(1), if name.contains("typeof") { "int" } else { "opaque" })
        }
        ["__asm__" | "__asm" | "asm", "(", ..] => (group(1), ""),
        ["__asm__" | "__asm" | "asm", _, "(", ..] => (group(2), ""),
        ["__signed__" | "__int128" | "_Complex", ..] => (1, "long"),
        // `(a) - b` is a cast or a difference, and only the list of types can tell.
        ["(", name, ")", "-" | "+" | "*" | "&" | "&&", ..]
            if lexer::is_name(name) && !types::is_keyword(name) && !is_call =>
        {
            (3, if types.is_type(name, cpp) { "(int)" } else { "(\"\")" })
        }
        [text, ..] if lexer::is_quoted(text) => (1, if text.ends_with('\'') { "'c'" } else { "\"\"" }),
        [text, ..] => (1, text),
        [] => (1, ""),
    }
}

fn is_too_deep(tree: &Tree) -> bool {
    let (mut cursor, mut depth) = (tree.walk(), 0);
    while depth <= MAX_NESTING {
        if cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return false;
            }
            depth -= 1;
        }
    }
    true
}
