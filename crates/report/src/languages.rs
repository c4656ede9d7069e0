//! What was judged of each language.

use model::Run;

/// They come between the summary's counts of mutants and its score.
pub(crate) fn lines(run: &Run) -> String {
    run.unjudged_languages()
        .into_iter()
        .map(|it| format!("warning: no {} could be judged\n", it.name()))
        .collect()
}
