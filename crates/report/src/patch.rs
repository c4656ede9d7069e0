use languages::Source;
use model::Mutant;
use similar::TextDiff;

/// A unified diff in the file's own bytes, which `git apply` and `patch -p1` take.
pub fn patch(source: &Source, mutant: &Mutant) -> Vec<u8> {
    let mutated = source.apply(&mutant.edits);
    // A tab ends a name that has a space in it.
    let end = if mutant.file.contains(' ') { "\t" } else { "" };
    let (before, after) = (format!("a/{}{end}", mutant.file), format!("b/{}{end}", mutant.file));
    let mut patch = Vec::new();
    let diff = TextDiff::from_lines(&source.bytes[..], &mutated[..]);
    diff.unified_diff().header(&before, &after).to_writer(&mut patch).expect("writing to memory succeeds");
    patch
}
