use languages::Source;
use model::Mutant;
use similar::TextDiff;

/// A unified diff in the file's own bytes, which `git apply` and `patch -p1` take.
pub fn patch(source: &Source, mutant: &Mutant) -> Vec<u8> {
    let mutated = source.apply(&mutant.edits);
    // A tab ends a name that has a space in it.
    let end = if mutant.file.contains(' ') { "\t" } else { "" };
    let mut patch = format!("--- a/{file}{end}\n+++ b/{file}{end}\n", file = mutant.file).into_bytes();
    // Only a hunk writes its bytes as they are.
    for hunk in TextDiff::from_lines(&source.bytes[..], &mutated[..]).unified_diff().iter_hunks() {
        hunk.to_writer(&mut patch).expect("writing to memory succeeds");
    }
    patch
}
