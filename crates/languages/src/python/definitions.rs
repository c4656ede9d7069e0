//! Which tests, fixtures and helpers of a file a change has altered, and so may have weakened.

use std::collections::{BTreeSet, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use ruff_python_ast::Stmt;
use ruff_python_ast::comparable::{ComparableArguments, ComparableDecorator, ComparableStmt};
use ruff_text_size::Ranged;

use super::analysis::parse;
use super::node::last_name;
use crate::Source;

/// A statement of a module or of a class.
struct Definition {
    /// The classes around it, each with a dot after it.
    scope: String,
    /// None if it bears on all of its scope, as a mark or a `setUp` does.
    name: Option<String>,
    /// The same whatever its layout and comments.
    code: u64,
    words: HashSet<String>,
}

fn digest(code: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(code)
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| !it.is_empty()).map(String::from)
}

fn definitions(source: &Source) -> Vec<Definition> {
    let mut found = Vec::new();
    if let Ok(parsed) = parse(source) {
        collect(&source.text, parsed.suite(), ("", ""), &mut found);
    }
    found
}

/// `headers` is the text that opens the classes around these statements.
fn collect(text: &str, statements: &[Stmt], (scope, headers): (&str, &str), found: &mut Vec<Definition>) {
    for statement in statements {
        let name = match statement {
            Stmt::ClassDef(class) => {
                let scope = format!("{scope}{}.", class.name);
                let decorators = Vec::from_iter(class.decorator_list.iter().map(ComparableDecorator::from));
                let code = digest((decorators, class.arguments.as_deref().map(ComparableArguments::from)));
                found.push(Definition { scope: scope.clone(), name: None, code, words: HashSet::new() });
                let header =
                    &text[class.start().into()..class.body.first().map_or(class.end(), Ranged::start).into()];
                collect(text, &class.body, (&scope, &format!("{headers} {header}")), found);
                continue;
            }
            Stmt::Import(_) | Stmt::ImportFrom(_) | Stmt::Pass(_) => continue,
            Stmt::Expr(it) if it.value.is_string_literal_expr() => continue,
            Stmt::FunctionDef(it) => Some(it.name.as_str()),
            Stmt::Assign(it) => last_name(&it.targets[0]),
            Stmt::AnnAssign(it) => last_name(&it.target),
            _ => None,
        };
        let words: HashSet<String> = words(&text[statement.range()]).chain(words(headers)).collect();
        let is_implicit = |name: &&str| {
            *name == "pytestmark"
                || words.contains("autouse")
                || !(scope.is_empty() || name.starts_with("test"))
        };
        let name = name.filter(|it| !is_implicit(it)).map(String::from);
        found.push(Definition {
            scope: scope.into(),
            name,
            code: digest(ComparableStmt::from(statement)),
            words,
        });
    }
}

/// The names in `before` that `after` has changed or lacks. What is only added alters nothing, but for a mark.
pub fn altered_definitions(before: &Source, after: Option<&Source>) -> BTreeSet<String> {
    let (old, new) = (definitions(before), after.map(definitions).unwrap_or_default());
    let codes =
        |all: &[Definition]| HashSet::<_>::from_iter(all.iter().map(|it| (it.scope.clone(), it.code)));
    let (old_codes, new_codes) = (codes(&old), codes(&new));
    let is_in = |codes: &HashSet<_>, it: &Definition| codes.contains(&(it.scope.clone(), it.code));
    let added = new.iter().filter(|it| !is_in(&old_codes, it));
    let gone = old.iter().filter(|it| !is_in(&new_codes, it));
    let scopes =
        HashSet::<_>::from_iter(added.chain(gone).filter(|it| it.name.is_none()).map(|it| &it.scope));
    let is_altered =
        |it: &&Definition| !is_in(&new_codes, it) || scopes.iter().any(|scope| it.scope.starts_with(*scope));
    // A helper class is known to its users by its own name.
    let is_helper = |scope: &&&String| {
        old.iter().any(|it| it.scope == ***scope)
            && !old.iter().any(|it| it.scope == ***scope && it.name.is_some())
    };
    let classes = scopes.iter().filter(is_helper).flat_map(|scope| words(scope));
    old.iter().filter(is_altered).filter_map(|it| it.name.clone()).chain(classes).collect()
}

/// These names, and those of a file's definitions that use one of them, directly or not.
pub fn with_their_users(source: &Source, mut names: BTreeSet<String>) -> BTreeSet<String> {
    let all = definitions(source);
    loop {
        let uses = |it: &&Definition| it.words.iter().any(|word| names.contains(word));
        let scopes =
            Vec::from_iter(all.iter().filter(uses).filter(|it| it.name.is_none()).map(|it| &it.scope));
        let is_user = |it: &&Definition| uses(it) || scopes.iter().any(|scope| it.scope.starts_with(*scope));
        let users = all.iter().filter(is_user).filter_map(|it| it.name.clone());
        let new = Vec::from_iter(users.filter(|it| !names.contains(it)));
        if new.is_empty() {
            return names;
        }
        names.extend(new);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEFORE: &str = "CASES = [1, 2]\ndef check(n):\n assert n\ndef test_a():\n check(1)\n\
        @each(CASES)\ndef test_b(n):\n assert n\nclass TestC:\n def setUp(self):\n  pass\n def test_c(self):\n  assert 3\n";

    #[test]
    fn a_change_alters_the_tests_that_it_can_weaken_and_no_others() {
        let source = |text: &str| Source::decode("test.py", text.into()).unwrap();
        for (old, new, tests) in [
            ("assert 3", "assert (3)  # three", ""),
            ("def test_a", "def test_new():\n pass\ndef test_a", ""),
            ("assert 3", "pass", "test_c"),
            ("def test_a", "@skip\ndef test_a", "test_a"),
            ("def test_a", "def off_a", "test_a"),
            ("check(n):\n assert n", "check(n):\n pass", "test_a"),
            ("[1, 2]", "[1]", "test_b"),
            ("class TestC", "@skip\nclass TestC", "test_c"),
            ("  pass", "  self.skipTest()", "test_c"),
            ("CASES =", "pytestmark = skip\nCASES =", "test_a test_b test_c"),
        ] {
            let altered = altered_definitions(&source(BEFORE), Some(&source(&BEFORE.replacen(old, new, 1))));
            let names = with_their_users(&source(BEFORE), altered);
            let names = Vec::from_iter(names.into_iter().filter(|it| it.starts_with("test_")));
            assert_eq!(names.join(" "), tests, "{new}");
        }
    }
}
