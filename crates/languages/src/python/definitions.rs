//! Which tests, fixtures and helpers of a file a change has altered, and so may have weakened.

use std::collections::{BTreeSet, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use ruff_python_ast::comparable::{
    ComparableAlias, ComparableArguments, ComparableDecorator, ComparableStmt,
};
use ruff_python_ast::{Stmt, StmtImport, StmtImportFrom};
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
    is_function: bool,
    /// The same whatever its layout and comments.
    code: u64,
    words: HashSet<String>,
    /// For an import, the module that it names.
    from: Option<String>,
}

/// What a change has done to a file of tests or helpers.
#[derive(Debug, Default, serde::Serialize)]
pub struct Alterations {
    /// Of the definitions that it has changed or deleted, and the words that those had.
    pub names: BTreeSet<String>,
    pub words: BTreeSet<String>,
    /// Whether some name now comes from another module, as it does when code has moved.
    pub imports_elsewhere: bool,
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
        collect(&source.text, parsed.suite(), "", &mut found);
    }
    // A later definition takes the place of an earlier one of its name.
    let mut seen = HashSet::new();
    found.reverse();
    found.retain(|it| {
        !it.is_function || seen.insert((it.scope.clone(), it.name.clone())) || it.name.is_none()
    });
    found
}

fn collect(text: &str, statements: &[Stmt], scope: &str, found: &mut Vec<Definition>) {
    for statement in statements {
        let name = match statement {
            Stmt::ClassDef(class) => {
                let scope = format!("{scope}{}.", class.name);
                let decorators = Vec::from_iter(class.decorator_list.iter().map(ComparableDecorator::from));
                let code = digest((decorators, class.arguments.as_deref().map(ComparableArguments::from)));
                let header =
                    &text[class.start().into()..class.body.first().map_or(class.end(), Ranged::start).into()];
                found.push(Definition {
                    scope: scope.clone(),
                    name: None,
                    is_function: false,
                    code,
                    words: words(header).collect(),
                    from: None,
                });
                collect(text, &class.body, &scope, found);
                continue;
            }
            Stmt::Import(StmtImport { names, .. }) | Stmt::ImportFrom(StmtImportFrom { names, .. }) => {
                let module = statement.as_import_from_stmt().and_then(|it| it.module.as_deref());
                found.extend(names.iter().map(|it| Definition {
                    scope: scope.into(),
                    name: words(it.asname.as_ref().unwrap_or(&it.name)).next(),
                    is_function: false,
                    code: digest(ComparableAlias::from(it)),
                    from: module.map(String::from),
                    words: words(&it.name).collect(),
                }));
                continue;
            }
            Stmt::Pass(_) => continue,
            Stmt::Expr(it) if it.value.is_string_literal_expr() => continue,
            Stmt::FunctionDef(it) => Some(it.name.as_str()),
            Stmt::Assign(it) => last_name(&it.targets[0]),
            Stmt::AnnAssign(it) => last_name(&it.target),
            _ => None,
        };
        let words: HashSet<String> = words(&text[statement.range()]).collect();
        let is_implicit = |name: &&str| {
            *name == "pytestmark"
                || words.contains("autouse")
                || !(scope.is_empty() || name.starts_with("test"))
        };
        let name = name.filter(|it| !is_implicit(it)).map(String::from);
        let code = digest(ComparableStmt::from(statement));
        for name in [name].into_iter().chain(fixture_name(statement).map(Some)) {
            let is_function = statement.is_function_def_stmt();
            found.push(Definition {
                scope: scope.into(),
                name,
                is_function,
                code,
                words: words.clone(),
                from: None,
            });
        }
    }
}

/// From `@fixture(name="...")`.
fn fixture_name(statement: &Stmt) -> Option<String> {
    let calls =
        statement.as_function_def_stmt()?.decorator_list.iter().filter_map(|it| it.expression.as_call_expr());
    let mut names = calls.filter_map(|it| it.arguments.find_keyword("name")?.value.as_string_literal_expr());
    names.next().map(|it| it.value.to_string())
}

/// What a definition with no name alters: its class, by which the tests in it are known, or else all of its file.
fn names_of<'d>(definition: &'d Definition, all: &'d [Definition]) -> Vec<String> {
    match (&definition.name, words(&definition.scope).last()) {
        (Some(name), _) => vec![name.clone()],
        (None, Some(class)) => vec![class],
        (None, None) => all.iter().flat_map(|it| words(&it.scope).chain(it.name.clone())).collect(),
    }
}

/// What is only added alters nothing, but for a mark.
pub fn altered_definitions(before: &Source, after: Option<&Source>) -> Alterations {
    let (old, new) = (definitions(before), after.map(definitions).unwrap_or_default());
    let codes =
        |all: &[Definition]| HashSet::<_>::from_iter(all.iter().map(|it| (it.scope.clone(), it.code)));
    let (old_codes, new_codes) = (codes(&old), codes(&new));
    let is_in = |codes: &HashSet<_>, it: &Definition| codes.contains(&(it.scope.clone(), it.code));
    let is_in_old_scope = |it: &&Definition| old.iter().any(|other| other.scope == it.scope);
    let marks = new.iter().filter(|it| it.name.is_none() && !is_in(&old_codes, it)).filter(is_in_old_scope);
    let altered = old.iter().filter(|it| !is_in(&new_codes, it)).chain(marks);
    let names = BTreeSet::from_iter(altered.flat_map(|it| names_of(it, &old)));
    let is_named =
        |it: &&Definition| words(&it.scope).chain(it.name.clone()).any(|name| names.contains(&name));
    let imports = HashSet::<_>::from_iter(new.iter().map(|it| (it.code, &it.from)));
    Alterations {
        words: old.iter().filter(is_named).flat_map(|it| it.words.clone()).collect(),
        imports_elsewhere: old.iter().any(|it| it.from.is_some() && !imports.contains(&(it.code, &it.from))),
        names,
    }
}

/// These names, and those of a file's definitions that use one of them, directly or not.
pub fn with_their_users(source: &Source, mut names: BTreeSet<String>) -> BTreeSet<String> {
    let all = definitions(source);
    loop {
        let uses = |it: &&Definition| it.words.iter().any(|word| names.contains(word));
        let users = all.iter().filter(uses).flat_map(|it| names_of(it, &all));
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

    const BEFORE: &str = "from a import each\nCASES = [1, 2]\ndef check(n):\n assert n\ndef test_a():\n check(1)\n\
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
            ("class TestC", "@skip\nclass TestC", "TestC"),
            ("  pass", "  self.skipTest()", "TestC"),
            ("CASES =", "pytestmark = skip\nCASES =", "TestC test_a test_b test_c"),
            ("import each", "import none as each", "test_b"),
            ("import each", "import each, more", ""),
            ("from a", "from b", ""),
            ("class TestC", "def test_a():\n pass\nclass TestC", "test_a"),
            ("class TestC", "class TestNew:\n n = 1\nclass TestC", ""),
        ] {
            let altered = altered_definitions(&source(BEFORE), Some(&source(&BEFORE.replacen(old, new, 1))));
            let names = with_their_users(&source(BEFORE), altered.names);
            let names = Vec::from_iter(names.into_iter().filter(|it| it.to_lowercase().starts_with("test")));
            assert_eq!(names.join(" "), tests, "{new}");
        }
    }
}
