use std::path::PathBuf;

use globset::GlobSet;
use model::{Error, Estimate, Gate, Mutant, Result, Run, Score};

use crate::baseline::Baseline;
use crate::sources::{globs, matches};
use crate::{Project, Settings};

const MUTANTS_NAMED: usize = 20;

#[derive(Default)]
pub struct Gates {
    /// The lowest scores that a run may have: for all of it, and for chosen paths.
    scores: Vec<(String, Option<GlobSet>, f64)>,
    baseline: Option<(PathBuf, Baseline)>,
    fails_on_survivors: bool,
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
        let baseline = baseline.transpose()?.map(|it| (project.root.clone(), it));
        Ok(Self { scores: gates, baseline, fails_on_survivors: settings.fail_on_survivors })
    }

    /// None if no gate was asked for.
    pub fn check(&self, run: &Run) -> Option<Gate> {
        let scores = self
            .scores
            .iter()
            .map(|(name, _, least)| format!("{} is at least {least}%", name.replacen("The", "the", 1)));
        let rules = scores
            .chain(self.baseline.as_ref().map(|_| "no survivor that the baseline does not have".into()))
            .chain(self.fails_on_survivors.then(|| "no survivor".into()));
        let rules = Some(Vec::from_iter(rules)).filter(|it| !it.is_empty())?;
        let failures = match () {
            () if !run.complete => vec!["The run was interrupted.".into()],
            () if run.shard.is_some() => vec![
                "One shard meets no gate. Run shards with --no-gates, and let `mutascope merge` check them."
                    .into(),
            ],
            () => {
                let all = Vec::from_iter(run.mutants.iter().filter(|_| self.fails_on_survivors));
                let languages = run
                    .unjudged_languages()
                    .into_iter()
                    .map(|it| format!("No {} could be judged.", it.name()));
                (self.scores.iter().filter_map(|it| low_score(run, it)))
                    .chain(
                        self.baseline
                            .as_ref()
                            .and_then(|(root, it)| new_survivors(run, &it.lacks(root, run))),
                    )
                    .chain(survivors("Mutants that the tests miss", &all))
                    .chain(languages)
                    .collect()
            }
        };
        Some(Gate { met: failures.is_empty(), rules, failures })
    }
}

fn survivors(what: &str, mutants: &[&Mutant]) -> Option<String> {
    let open = Vec::from_iter(mutants.iter().filter(|it| it.fails_gates()));
    let lines = open
        .iter()
        .take(MUTANTS_NAMED)
        .map(|it| format!("\n  {}  {}:{}  {}", it.id, it.file, it.line, it.description));
    (!open.is_empty()).then(|| format!("{what}: {}{}", open.len(), String::from_iter(lines)))
}

fn new_survivors(run: &Run, new: &[&Mutant]) -> Option<String> {
    let unjudged = new.iter().filter(|it| it.judgement.is_none() && run.judged_in_time.is_none()).count();
    survivors("Survivors that the baseline does not have", new).or_else(|| {
        (unjudged > 0)
            .then(|| format!("A sample can't show that there is no new survivor: {unjudged} could be one."))
    })
}

fn low_score(run: &Run, (name, set, least): &(String, Option<GlobSet>, f64)) -> Option<String> {
    let is_incidental = |it: &Mutant| (it.is_missed() || it.is_suspect()) && !it.fails_gates();
    let counts = |it: &Mutant| set.as_ref().is_none_or(|set| matches(set, &it.file)) && !is_incidental(it);
    let (score, estimate) = (Score::of(run.mutants.iter().filter(|it| counts(it))), run.estimate_of(counts));
    let at_best =
        Score { killed: score.killed + score.unjudged, counted: score.counted + score.unjudged, ..score };
    match estimate {
        _ if score.unjudged == 0 => {
            score.percent().filter(|it| it < least).map(|it| format!("{name}, {it:.2}%, is under {least}%."))
        }
        _ if run.function_sample.is_some() => {
            Some(format!("{name} is not known from a sample of functions. Use --sample, or --no-gates."))
        }
        // A deadline fails a gate only by what is known.
        _ if run.judged_in_time.is_some() => {
            let most = at_best.percent()?.min(estimate.map_or(100.0, |it| it.high));
            (most < *least).then(|| format!("{name} is at most {most:.1}%, which is under {least}%."))
        }
        Some(it) if it.low >= *least => None,
        Some(Estimate { low, high, .. }) => {
            Some(format!("{name} is from {low:.1}% to {high:.1}%, which is not all above {least}%."))
        }
        None => (*least > 0.0)
            .then(|| format!("{name} is not known, since the sample has none of those mutants.")),
    }
}
