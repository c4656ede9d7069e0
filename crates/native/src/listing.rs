//! What can be told of native code with no build.

use std::collections::HashMap;
use std::path::Path;

use languages::Source;
use languages::cython::CythonFile;
use languages::rust::RustFile;
use model::{Inventory, Language, Selection, Tag};

use crate::woven;

/// The functions and mutants of the targets. A build may know more: types, and what it leaves out.
pub fn list(root: &Path, files: &[String], targets: &[String], selection: &Selection) -> Inventory {
    let mut inventory = crate::c::list(root, files, targets, selection);
    inventory.extend(woven::list::<RustFile>(root, files, targets, selection));
    inventory.extend(woven::list::<CythonFile>(root, files, targets, selection));
    tag_unreferenced(root, files, &mut inventory);
    inventory
}

/// Tags each function whose name is written once in all of the project's source, Python included.
pub fn tag_unreferenced(root: &Path, files: &[String], inventory: &mut Inventory) {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let own_name = |name: &str| name.rsplit([':', '.']).next().unwrap_or(name).to_owned();
    // The interpreter calls a module's entry point and special methods without being told their names.
    let called_by_name = |name: &String| !name.starts_with("PyInit_") && !name.starts_with("__");
    let names = inventory.functions.iter().map(|function| own_name(&function.name));
    let mut mentions: HashMap<String, usize> = names.filter(called_by_name).map(|name| (name, 0)).collect();
    if mentions.is_empty() {
        return;
    }
    let is_source = |file: &&String| Language::of_file(file).is_some();
    for source in files.iter().filter(is_source).filter_map(|file| Source::read(root, file).ok()) {
        for word in source.text.split(|c| !is_word(c)) {
            if let Some(count) = mentions.get_mut(word) {
                *count += 1;
            }
        }
    }
    for function in &mut inventory.functions {
        if !function.is_implicit && mentions.get(&own_name(&function.name)) == Some(&1) {
            function.tags.push(Tag::Unreferenced);
        }
    }
}
