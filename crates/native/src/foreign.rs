//! Native files that lie among a project's source, and are no part of what it wrote for its users.

use std::path::Path;
use std::sync::LazyLock;

use model::Language;
use regex::Regex;

use crate::backend::text_of;

static OPENING_COMMENTS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\A(?:\s+|//.*|#\s*(?:pragma|ifndef|define).*|(?s:/\*.*?\*/))*")
        .expect("the pattern is valid")
});
/// The name of a repository at a forge, or of its pages.
static HOME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:(?:github\.com|gitlab\.com|codeberg\.org|bitbucket\.org)/[\w.-]+|\.github\.io)/([\w-]+)")
        .expect("the pattern is valid")
});
static PROJECT_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)(?:^|[\s(,])name\s*=\s*["']?([\w.-]+)"#).expect("the pattern is valid")
});

fn plain(name: &str) -> String {
    name.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "")
}

fn stem(file: &str) -> &str {
    file.rsplit('/').next().and_then(|it| it.split('.').next()).unwrap_or(file)
}

/// Whether a header is a library by itself, from elsewhere: its opening comment links to a repository that it is
/// named after, and the project is not.
pub fn is_a_vendored_header(root: &Path, file: &str) -> bool {
    if !file.rsplit('.').next().is_some_and(|it| it.starts_with('h')) || Language::of_file(file).is_none() {
        return false;
    }
    let (text, own) = (text_of(root, file), plain(stem(file)));
    let opening = OPENING_COMMENTS.find(&text).map_or("", |it| it.as_str());
    let mut homes = HOME.captures_iter(opening).map(|it| plain(&it[1]));
    let Some(home) = homes.find(|it| it.len() > 2 && own.starts_with(it)) else { return false };
    let settings = ["pyproject.toml", "setup.cfg", "setup.py"].map(|it| text_of(root, it)).join("\n");
    let names = PROJECT_NAME.captures_iter(&settings).chain(HOME.captures_iter(&settings));
    let folder = root.file_name().map(|it| plain(&it.to_string_lossy()));
    !names.map(|it| plain(&it[1])).chain(folder).any(|it| it.contains(&home))
}

/// Whether a file is a module that is named for tests, as `_testcapi.c`, and that no other code of `product` names.
pub fn is_a_module_for_tests<'a>(
    root: &Path,
    file: &str,
    mut product: impl Iterator<Item = &'a String>,
) -> bool {
    let (name, language) = (stem(file), Language::of_file(file));
    if !language.is_some_and(Language::is_native) || !(name.starts_with("_test") || name.ends_with("_tests"))
    {
        return false;
    }
    let text = text_of(root, file);
    let is_a_module = language == Some(Language::Cython)
        || [format!("PyInit_{name}"), format!("_MODULE({name}")].iter().any(|it| text.contains(it));
    let imports_it = |other: &String| {
        matches!(Language::of_file(other), Some(Language::Python | Language::Cython))
            && stem(other) != name
            && text_of(root, other).lines().any(|it| it.contains("import") && it.contains(name))
    };
    is_a_module && !product.any(imports_it)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn project(files: &[(&str, &str)]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(file, text)| std::fs::write(folder.path().join(file), text).unwrap());
        folder
    }

    #[test]
    fn a_header_is_vendored_if_it_is_named_after_another_projects_repository() {
        let root = project(&[
            ("pyproject.toml", "[project]\nname = 'py-ledger'\n"),
            ("tiny_maps.h", "// Home:\r\n// https://github.com/someone/tiny-maps\r\nint get(void);\n"),
            ("ledger.h", "/* https://github.com/someone/ledger */\n"),
            ("sums.h", "/* After https://github.com/someone/tiny-maps */\n"),
            ("late.h", "int late(void);\n/* https://github.com/someone/late */\n"),
        ]);
        let found =
            ["tiny_maps.h", "ledger.h", "sums.h", "late.h"].map(|it| is_a_vendored_header(root.path(), it));
        assert_eq!(found, [true, false, false, false]);
    }

    #[test]
    fn a_module_is_for_tests_unless_the_product_imports_it() {
        let root = project(&[
            ("api.py", "from ._rank_tests import wilcoxon\n"),
            ("_testapi.c", "PyMODINIT_FUNC PyInit__testapi(void);\n"),
            ("_rank_tests.pyx", ""),
            ("sign_tests.c", "int sign(void);\n"),
        ]);
        let product = ["api.py".to_owned()];
        let found = ["_testapi.c", "_rank_tests.pyx", "sign_tests.c"]
            .map(|it| is_a_module_for_tests(root.path(), it, product.iter()));
        assert_eq!(found, [true, false, false]);
    }
}
