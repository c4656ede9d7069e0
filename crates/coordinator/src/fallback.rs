//! Where a native module has a Python fallback, says which of the two the tests used.

use std::collections::BTreeSet;
use std::path::Path;

use languages::Source;
use languages::python::{OptionalImport, optional_imports};
use model::{Class, Function, Language};

/// A sentence for each of the built `libraries` that the project can do without.
pub(crate) fn notes<'a>(
    root: &Path,
    files: &[String],
    libraries: impl Iterator<Item = &'a String>,
    functions: &[Function],
) -> Vec<String> {
    let modules: BTreeSet<&str> = libraries.map(|library| stem(library)).collect();
    let python: Vec<&String> = files.iter().filter(|file| file.ends_with(".py")).collect();
    let sources =
        python.iter().filter(|_| !modules.is_empty()).filter_map(|file| Source::read(root, file).ok());
    let importers = sources
        .filter(|source| source.text.contains("except") && modules.iter().any(|it| source.text.contains(it)));
    let imports: Vec<OptionalImport> =
        importers.filter(|source| !is_test(&source.file)).flat_map(optional_imports).collect();
    let note = |module: &&str| {
        let own: Vec<_> =
            imports.iter().filter(|import| import.tried.iter().any(|name| name == module)).collect();
        let is_named_instead =
            |file: &str| own.iter().any(|import| import.instead.iter().any(|name| name == stem(file)));
        let is_twin = |function: &Function| {
            let outermost = function.name.split('.').next().unwrap_or_default();
            own.iter().flat_map(|import| &import.tried).any(|name| bare(name) == bare(outermost))
        };
        let has_own_files = python.iter().any(|file| is_named_instead(file));
        let fallback = functions.iter().filter(|it| it.language == Language::Python);
        let fallback: Vec<_> = fallback
            .filter(|it| if has_own_files { is_named_instead(&it.file) } else { is_twin(it) })
            .collect();
        // With several modules, only a file's name tells whose code it holds.
        let is_own = |function: &&Function| modules.len() == 1 || bare(stem(&function.file)) == bare(module);
        let native: Vec<_> = functions.iter().filter(|it| it.language.is_native()).filter(is_own).collect();
        (has_own_files || !fallback.is_empty()).then(|| sentence(module, &native, &fallback)).flatten()
    };
    modules.iter().filter_map(note).collect()
}

fn sentence(module: &str, native: &[&Function], fallback: &[&Function]) -> Option<String> {
    // Nothing is known of a half that was not mutated.
    let share = |functions: &[&Function]| {
        let built = functions.iter().filter(|function| function.class != Some(Class::NotBuilt));
        let reached = built.clone().filter(|function| function.reached_by_count > 0).count();
        (!functions.is_empty()).then(|| (reached, format!("{reached} of {} functions", built.count())))
    };
    let used = match (share(native), share(fallback)) {
        (Some((0, _)), Some((0, _))) => "neither".into(),
        (Some((_, native)), Some((0, _))) => format!("only the native code ({native})"),
        (Some((0, _)), Some((_, fallback))) => format!("only the fallback ({fallback})"),
        (Some((_, native)), Some((_, fallback))) => {
            format!("both the native code ({native}) and the fallback ({fallback})")
        }
        (Some((_, native)), None) => format!("{native} of the native code; the fallback was not watched"),
        (None, Some((_, fallback))) => format!("{fallback} of the fallback; the native code was not watched"),
        (None, None) => return None,
    };
    Some(format!("`{module}` has a Python fallback. The tests used {used}."))
}

/// `fast` for `pkg/fast.py`, `pkg/fast.abi3.so` and `pkg/fast.pyx`.
fn stem(file: &str) -> &str {
    file.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or(file)
}

/// A name without the marks that tell one twin from the other.
fn bare(name: &str) -> &str {
    let name = name.trim_start_matches('_');
    ["py_", "c_", "Py"].iter().find_map(|mark| name.strip_prefix(mark)).unwrap_or(name)
}

fn is_test(file: &str) -> bool {
    file.split('/').any(|part| part.starts_with("test") || part == "conftest.py")
}
