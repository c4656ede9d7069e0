use model::Selection;

use super::attributes::Attributes;
use super::file::RustFile;
use super::index::Index;
use super::syntax::{Text, is_item, parse, parts};
use super::walk::Walk;
use crate::Source;

impl RustFile {
    /// An error is the reason for leaving the file out.
    pub fn analyse(source: Source, index: &Index, selection: &Selection) -> Result<Self, String> {
        let whole = source.text.clone();
        let tree = parse(&whole)?;
        let root = tree.root_node();
        if index.is_test_module(&source.file) || Attributes::inner(Text::whole(&whole), root).is_test_only() {
            return Err("it is compiled for Rust's own tests only".into());
        }
        // A file for `include!` may hold one expression, and nothing can be added after that.
        let (items, stray): (Vec<_>, Vec<_>) = parts(root).into_iter().partition(|&part| is_item(part));
        if let Some(first) = stray.first().filter(|_| items.is_empty()) {
            return Err(format!("line {} does not parse as a Rust item", source.line(first.start_byte())));
        }
        let mut file = Self::new(source);
        Walk { file: &mut file, whole: &whole, index, selection }.file(root);
        Ok(file)
    }
}
