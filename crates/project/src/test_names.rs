//! Python files that are named like tests, and may yet be the product's, as `lab/test_plan.py` is. Only a file that
//! is plainly a test is left out here. The others are traced, and are source unless the suite finds tests in them.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::Tree;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static IMPORT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[ \t]*(from[ \t]+[\w.]+[ \t]+)?import[ \t]*(\([^)]*\)|[^#\n]*)"));
static FRAMEWORK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(_?pytest|unittest|hypothesis|django\.test|\w*TestCase)\b"));
static TEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[ \t]*((async[ \t]+)?def[ \t]+test|class[ \t]+Test)"));
static FUNCTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ \t]*(async[ \t]+)?def[ \t]"));

pub(crate) fn is_named_like_a_test(stem: &str) -> bool {
    stem.starts_with("test_") || stem.ends_with("_test") || stem == "tests"
}

pub(crate) struct TestNames<'a> {
    tree: &'a Tree,
    /// The names of that kind in any of the project's imports.
    imported: OnceCell<HashSet<String>>,
}

impl<'a> TestNames<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self { tree, imported: OnceCell::new() }
    }

    fn text(&self, file: &str) -> String {
        let bytes = std::fs::read(self.tree.base.path(file)).unwrap_or_default();
        String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into()
    }

    pub fn may_be_product(&self, file: &str) -> bool {
        let Some(stem) = file.rsplit('/').next().and_then(|it| it.strip_suffix(".py")) else { return false };
        let text = self.text(file);
        let is_plain_code = FUNCTION.is_match(&text) && !TEST.is_match(&text);
        // An import of `tests` most often names a folder.
        let is_imported = || stem != "tests" && self.imported().contains(stem);
        !IMPORT.find_iter(&text).any(|it| FRAMEWORK.is_match(it.as_str())) && (is_plain_code || is_imported())
    }

    /// A package such as `django/test`, which is part of another and holds no test.
    pub fn is_a_product_package(&self, folder: &Path) -> bool {
        let is_a_package = |it: &Path| self.tree.base.root.join(it).join("__init__.py").exists();
        let mut files = self.tree.files.iter().filter(|it| Path::new(it).starts_with(folder));
        let holds_tests = |file: &String| file.ends_with(".py") && TEST.is_match(&self.text(file));
        folder.ends_with("test")
            && is_a_package(folder)
            && folder.parent().is_some_and(is_a_package)
            && !files.any(holds_tests)
    }

    fn imported(&self) -> &HashSet<String> {
        self.imported.get_or_init(|| {
            let mut names = HashSet::new();
            for text in self.tree.files.iter().filter(|it| it.ends_with(".py")).map(|it| self.text(it)) {
                for statement in IMPORT.find_iter(&text) {
                    let words = statement.as_str().split(|it: char| !it.is_alphanumeric() && it != '_');
                    names.extend(words.filter(|it| is_named_like_a_test(it)).map(String::from));
                }
            }
            names
        })
    }
}
