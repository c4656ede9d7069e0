use generate::Options;
use model::{Error, Mutant, Result, Run};
use project::{Project, Settings};
use report::{Progress, counted, printable};

use crate::arguments::{Cover, Generate, Search};
use crate::stored;

const MISSES_SHOWN: usize = 15;

fn options<'a>(search: &Search, say: &'a (dyn Fn(&str) + Sync)) -> Options<'a> {
    let jobs = Settings { jobs: search.jobs.map(usize::from), ..Settings::default() }.job_count();
    Options { budget: search.budget, seed: search.seed, jobs, force: search.force, say }
}

/// The missed mutants that any of the targets names, or all of them.
fn chosen<'r>(project: &Project, run: &'r Run, targets: &[String]) -> Result<Vec<&'r Mutant>> {
    let mut is_chosen = vec![targets.is_empty(); run.mutants.len()];
    for target in targets {
        let path = std::fs::canonicalize(target).ok();
        let functions = run.functions.iter().map(|it| &it.id);
        let ids: Vec<&String> = run
            .mutants
            .iter()
            .map(|it| &it.id)
            .chain(functions)
            .filter(|id| id.starts_with(target))
            .collect();
        if path.is_none() && ids.len() != 1 {
            return Err(Error::Usage(format!(
                "`{target}` is no file, and starts {} ids of the stored run; give a path or more of an id",
                ids.len()
            )));
        }
        for (mutant, is_chosen) in run.mutants.iter().zip(&mut is_chosen) {
            *is_chosen |= match &path {
                Some(path) => project.root.join(&mutant.file).starts_with(path),
                None => mutant.id == *ids[0] || mutant.function_id.as_ref() == Some(ids[0]),
            };
        }
    }
    Ok(run
        .mutants
        .iter()
        .zip(is_chosen)
        .filter(|(it, is_chosen)| *is_chosen && it.is_missed())
        .map(|(it, _)| it)
        .collect())
}

pub fn generate(project: &Project, arguments: &Generate) -> Result<bool> {
    let output = &arguments.search.output;
    output.check()?;
    let run = stored::last_run(project)?;
    let mutants = chosen(project, &run, &arguments.targets)?;
    if mutants.is_empty() {
        let nothing = generate::Generated { schema: model::SCHEMA, ..Default::default() };
        return output
            .give(b"The tests miss none of these mutants, so there is nothing to write.\n", &nothing)
            .map(|()| true);
    }
    let progress = Progress::default();
    let say = |line: &str| progress.say(line);
    let _lock = project.lock(|| say(super::WAITING))?;
    let generated =
        generate::generate(project, &run, &mutants, &arguments.folder, &options(&arguments.search, &say))?;
    drop(progress);
    let misses = generated.not_killed.iter().take(MISSES_SHOWN);
    let mut text: String = misses
        .map(|it| {
            format!("{}  {}:{}  {}\n  no test found: {}\n", it.id, it.file, it.line, it.description, it.tried)
        })
        .collect();
    if !generated.not_killed.is_empty() {
        text += &format!(
            "For {}, the search found no test; that does not make them equivalent.\n",
            counted(generated.not_killed.len(), "mutant")
        );
    }
    text.extend(generated.files.iter().map(|file| format!("Wrote {}\n", file.display())));
    text += &format!(
        "The new tests kill {} of {}.\n",
        generated.killed.len(),
        counted(mutants.len(), "missed mutant")
    );
    output.give(printable(&text).as_bytes(), &generated).map(|()| true)
}

pub fn cover(project: &Project, arguments: Cover) -> Result<bool> {
    let output = &arguments.search.output;
    output.check()?;
    let settings = arguments.python.apply(Settings::read(&project.root)?);
    let progress = Progress::default();
    let say = |line: &str| progress.say(line);
    let _lock = project.lock(|| say(super::WAITING))?;
    let covered = generate::cover(
        project,
        &settings,
        &arguments.target,
        &arguments.file,
        &options(&arguments.search, &say),
    )?;
    drop(progress);
    let bugs = covered.bugs.iter().map(|it| {
        format!("Bug: `{}` fails the assert at {}:{}\n", it.call.replace('\n', "; "), it.file, it.line)
    });
    let misses = covered
        .not_reached
        .iter()
        .map(|it| format!("Not reached: line {} in {}, {}: {}\n", it.line, it.function, it.branch, it.tried));
    let mut text: String = bugs.chain(misses).collect();
    text += &match &covered.output {
        Some(file) => format!("Wrote {} with {}", file.display(), counted(covered.tests, "case")),
        None => "Found no test to write".into(),
    };
    text += &format!(
        "; {} of {} branches are reached.\n",
        covered.reached.len(),
        covered.reached.len() + covered.not_reached.len()
    );
    output.give(printable(&text).as_bytes(), &covered).map(|()| true)
}
