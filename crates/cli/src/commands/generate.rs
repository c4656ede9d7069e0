use std::path::Path;

use generate::{Options, Stop};
use model::{Error, Result};
use project::{Project, Settings};
use report::{Progress, counted, printable};

use crate::arguments::{Cover, Generate, Search};
use crate::{proofs, stored};

const MISSES_SHOWN: usize = 15;

fn options<'a>(search: &Search, say: &'a (dyn Fn(&str) + Sync)) -> Options<'a> {
    let jobs = Settings { jobs: search.jobs.map(usize::from), ..Settings::default() }.job_count();
    let &Search { budget, max_time, seed, force, .. } = search;
    Options { budget, max_time, seed, jobs, force, numbers_files: false, say }
}

fn stop_line(stopped: Option<Stop>) -> &'static str {
    match stopped {
        Some(Stop::OutOfTime) => "--max-time cut the search short; more time may find more.\n",
        Some(Stop::Interrupted) => "The search was interrupted; these are its results so far.\n",
        None => "",
    }
}

fn ending(stopped: Option<Stop>) -> Result<bool> {
    if stopped == Some(Stop::Interrupted) { Err(Error::Interrupted) } else { Ok(true) }
}

pub fn generate(project: &Project, arguments: &Generate) -> Result<bool> {
    let output = &arguments.search.output;
    output.check()?;
    let run = arguments.which.run(project)?;
    let named = stored::named(project, &run, &arguments.targets)?;
    let mutants = stored::missed(&named, |line| Progress::default().say(line))?;
    if mutants.is_empty() {
        let nothing = generate::Generated { schema: model::SCHEMA, ..Default::default() };
        let text = match named.iter().filter(|it| !it.is_judged()).count() {
            0 => "The tests miss none of these mutants, so there is nothing to write.\n".into(),
            skipped => format!(
                "There is nothing to write: {skipped} of these mutants were skipped, and no other is missed.\n"
            ),
        };
        return output.give(text.as_bytes(), &nothing).map(|()| true);
    }
    let progress = Progress::default();
    let say = |line: &str| progress.say(line);
    let _lock = project.lock(|| say(super::WAITING))?;
    let numbers_files = arguments.targets.iter().any(|it| !Path::new(it).exists());
    let options = Options { numbers_files, ..options(&arguments.search, &say) };
    let generated = generate::generate(project, &run, &mutants, arguments.folder.as_deref(), &options)?;
    proofs::keep(project, &run, &generated.proofs)?;
    let left = generated.not_killed.iter().take(MISSES_SHOWN);
    let mut text: String = left
        .map(|it| {
            let generate::NotKilled { id, file, line, description, tried, advice } = it;
            format!("{id}  {file}:{line}  {description}\n  {advice}\n  No test was written: {tried}.\n")
        })
        .collect();
    if let more @ 1.. = generated.not_killed.len().saturating_sub(MISSES_SHOWN) {
        text += &format!("--json has the advice for {more} more.\n");
    }
    text += stop_line(generated.stopped);
    text.extend(generated.files.iter().map(|file| format!("Wrote {}\n", file.display())));
    text += &format!(
        "The new {} kill {} of {}; {} proved equivalent, and {} left.\n",
        if arguments.folder.is_some() { "tests" } else { "assertions" },
        generated.killed.len(),
        counted(mutants.len(), "missed mutant"),
        generated.proved.len(),
        generated.not_killed.len()
    );
    if arguments.folder.is_none() {
        say(printable(&text).trim_end());
        return output.give(generated.patch.as_bytes(), &generated).and(ending(generated.stopped));
    }
    drop(progress);
    output.give(printable(&text).as_bytes(), &generated).and(ending(generated.stopped))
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
    text += stop_line(covered.stopped);
    text += &match &covered.output {
        Some(file) => format!("Wrote {} with {}", file.display(), counted(covered.tests, "case")),
        None => "Found no test to write".into(),
    };
    text += &format!(
        "; {} of {} branches are reached.\n",
        covered.reached.len(),
        covered.reached.len() + covered.not_reached.len()
    );
    output.give(printable(&text).as_bytes(), &covered).and(ending(covered.stopped))
}
