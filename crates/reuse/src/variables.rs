//! Native code reads a variable unseen, but must have its name in it to do so.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;

use aho_corasick::AhoCorasick;
use object::{Object, ObjectSection, ReadCache, SectionKind};

/// Those of the names that the interpreter or one of these libraries may read.
pub(crate) fn read_natively<'n>(names: &[&'n String], libraries: &[PathBuf]) -> BTreeSet<&'n String> {
    // The interpreter reads some of its own in Python, before the worker starts.
    let mut read = BTreeSet::from_iter(names.iter().copied().filter(|it| it.starts_with("PYTHON")));
    let Ok(search) = AhoCorasick::new(names.iter().map(|it| format!("{it}\0"))) else {
        return names.iter().copied().collect();
    };
    for file in libraries.iter().flat_map(File::open) {
        let cache = ReadCache::new(file);
        let Ok(library) = object::File::parse(&cache) else { continue };
        let is_text = |it: &object::Section<_>| {
            matches!(it.kind(), SectionKind::ReadOnlyData | SectionKind::ReadOnlyString)
                && it.name().is_ok_and(|name| name.starts_with(".rodata"))
        };
        for bytes in library.sections().filter(is_text).flat_map(|it| it.data()) {
            read.extend(search.find_overlapping_iter(bytes).map(|it| names[it.pattern()]));
        }
    }
    read
}

/// Whether compilers or build tools take a variable of this name as a setting.
pub(crate) fn steers_builds(name: &str) -> bool {
    const TOOLS: [&str; 7] = ["CC", "CXX", "CPP", "LD", "LDSHARED", "AR", "CPATH"];
    const PREFIXES: [&str; 7] = ["CARGO_", "RUST", "CMAKE_", "SKBUILD_", "MESON", "CYTHON_", "PKG_CONFIG"];
    TOOLS.contains(&name)
        || PREFIXES.iter().any(|it| name.starts_with(it))
        || ["FLAGS", "_INCLUDE_PATH", "LIBRARY_PATH"].iter().any(|it| name.ends_with(it))
}
