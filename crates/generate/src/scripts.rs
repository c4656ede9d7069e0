//! The files that do their job as they are imported. A search that imported one would run it.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use languages::Source;
use model::{Run, Verdict};
use ruff_python_ast::Stmt;

pub(crate) const IS_A_SCRIPT: &str =
    "importing its file would run it; move what that does under `if __name__ == \"__main__\":`";

/// Among `files`. A package's modules are meant to be imported, and so is any file that the suite reaches.
pub(crate) fn scripts<'f>(root: &Path, run: &Run, files: &[&'f String]) -> BTreeSet<&'f String> {
    let reached =
        run.mutants.iter().filter(|it| matches!(it.verdict(), Some(Verdict::Killed | Verdict::Survived)));
    let reached = HashSet::<&String>::from_iter(reached.map(|it| &it.file));
    let is_a_script = |file: &&String| {
        !reached.contains(file)
            && !root.join(file).with_file_name("__init__.py").exists()
            && Source::read(root, file).is_ok_and(|it| works_at_top_level(&it.text))
    };
    files.iter().copied().filter(is_a_script).collect()
}

fn works_at_top_level(text: &str) -> bool {
    let is_work = |statement: &Stmt| match statement {
        Stmt::For(_) | Stmt::While(_) | Stmt::With(_) => true,
        Stmt::Expr(it) => it.value.is_call_expr(),
        _ => false,
    };
    ruff_python_parser::parse_module(text).is_ok_and(|it| it.suite().iter().any(is_work))
}
