use audit::Finding;
use model::{Error, Mutant, Result};
use project::{Project, Settings};
use report::Progress;
use system::RealPath;

use crate::arguments::Audit;
use crate::stored;

pub fn audit(project: &Project, arguments: &Audit) -> Result<bool> {
    arguments.output.check()?;
    let run = stored::last_run(project)?;
    let progress = Progress::default();
    let _lock = project.lock(|| progress.say(super::WAITING))?;
    let paths = arguments.paths.iter().map(|path| {
        path.real().map_err(|error| Error::Usage(format!("cannot audit {}: {error}", path.display())))
    });
    let paths = paths.collect::<Result<Vec<_>>>()?;
    let is_wanted = |mutant: &&Mutant| {
        (mutant.language.is_native() || !arguments.native)
            && (paths.is_empty()
                || paths.iter().any(|path| project.root.join(&mutant.file).starts_with(path)))
    };
    let candidates: Vec<&Mutant> = run.mutants.iter().filter(is_wanted).collect();
    let jobs = Settings { jobs: arguments.jobs.map(usize::from), ..Settings::default() }.job_count();
    let line = |it: &Finding| {
        let judged = if it.right { "right" } else { "WRONG" };
        format!(
            "{judged}  {}  {}:{}  {}: {}, and in a plain run it {}",
            it.id,
            it.file,
            it.line,
            it.description,
            it.verdict.name(),
            it.by_hand
        )
    };
    let sample = (arguments.sample.into(), arguments.seed, jobs);
    let audit =
        audit::audit(project, &run, &candidates, sample, &mut |finding| progress.say(&line(finding)))?;
    drop(progress);
    let wrong: String = audit.mutants.iter().filter(|it| !it.right).map(|it| line(it) + "\n").collect();
    let text = format!("{wrong}Checked {} verdicts with plain runs: {} wrong.\n", audit.checked, audit.wrong);
    arguments.output.give(text.as_bytes(), &audit)?;
    Ok(audit.wrong == 0)
}
