use globset::GlobSet;
use model::{Error, Result, Run, Score};

use crate::sources::{globs, matches};
use crate::{Project, Settings};

/// The lowest scores that a run may have: for all of it, and for chosen paths.
#[derive(Default)]
pub struct Gates(Vec<(String, Option<GlobSet>, f64)>);

impl Gates {
    pub fn new(project: &Project, settings: &Settings) -> Result<Self> {
        let mut gates = Vec::from_iter(settings.fail_under.map(|least| ("The score".into(), None, least)));
        let files = if settings.fail_under_paths.is_empty() {
            Vec::new()
        } else {
            project.tree(&settings.paths)?.files
        };
        for (pattern, &least) in &settings.fail_under_paths {
            let set = globs(std::slice::from_ref(pattern))?;
            // A gate on a file that has moved would pass for ever.
            if !files.iter().any(|file| matches(&set, file)) {
                return Err(Error::Usage(format!(
                    "`{pattern}` in `fail-under-paths` matches no file; correct it, or remove it"
                )));
            }
            gates.push((format!("The score of {pattern}"), Some(set), least));
        }
        Ok(Self(gates))
    }

    /// A sentence for each gate that is not met.
    pub fn missed(&self, run: &Run) -> Vec<String> {
        if run.shard.is_some() && !self.0.is_empty() {
            return vec![
                "One shard meets no gate. Run shards with --no-gates, and let `mutascope merge` check them."
                    .into(),
            ];
        }
        let missed = |(name, set, least): &(String, Option<GlobSet>, f64)| {
            let score = Score::of(
                run.mutants.iter().filter(|it| set.as_ref().is_none_or(|set| matches(set, &it.file))),
            );
            score
                .percent()
                .filter(|percent| percent < least)
                .map(|percent| format!("{name}, {percent:.2}%, is under {least}%."))
        };
        self.0.iter().filter_map(missed).collect()
    }
}
