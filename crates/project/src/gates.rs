use globset::GlobSet;
use model::{Error, Estimate, Result, Run, Score};

use crate::baseline::Baseline;
use crate::sources::{globs, matches};
use crate::{Project, Settings};

#[derive(Default)]
pub struct Gates {
    /// The lowest scores that a run may have: for all of it, and for chosen paths.
    scores: Vec<(String, Option<GlobSet>, f64)>,
    baseline: Option<Baseline>,
}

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
        let baseline = settings.baseline.as_ref().map(|it| Baseline::read(&project.root.join(it)));
        Ok(Self { scores: gates, baseline: baseline.transpose()? })
    }

    /// A sentence for each gate that is not met.
    pub fn missed(&self, run: &Run) -> Vec<String> {
        if run.shard.is_some() && (!self.scores.is_empty() || self.baseline.is_some()) {
            return vec![
                "One shard meets no gate. Run shards with --no-gates, and let `mutascope merge` check them."
                    .into(),
            ];
        }
        let missed = |(name, set, least): &(String, Option<GlobSet>, f64)| {
            let score = Score::of(
                run.mutants.iter().filter(|it| set.as_ref().is_none_or(|set| matches(set, &it.file))),
            );
            match Estimate::of(score) {
                _ if run.function_sample.is_some() && score.unjudged > 0 => Some(format!(
                    "{name} is not known from a sample of functions. Use --sample, or --no-gates."
                )),
                Some(it) if it.low >= *least => None,
                Some(it) if score.unjudged == 0 => {
                    Some(format!("{name}, {:.2}%, is under {least}%.", it.score))
                }
                Some(Estimate { low, high, .. }) => {
                    Some(format!("{name} is from {low:.1}% to {high:.1}%, which is not all above {least}%."))
                }
                None => (score.unjudged > 0 && *least > 0.0)
                    .then(|| format!("{name} is not known, since the sample has none of those mutants.")),
            }
        };
        let new_survivors = self.baseline.as_ref().and_then(|it| it.complaint(run));
        self.scores.iter().filter_map(missed).chain(new_survivors).collect()
    }
}
