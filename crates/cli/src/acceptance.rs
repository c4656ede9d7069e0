//! Which entries of the ledger still hold.

use std::collections::{BTreeMap, HashSet};

use audit::Plain;
use languages::Source;
use model::{Judgement, LEDGER_FILE, Mutant, Result, Run, Verdict};
use project::Project;
use store::{Acceptance, Ledger};

/// A digest of the mutant's function, or else of its line. Moving it, or saving it with other line ends, is no change.
pub fn code_of(project: &Project, run: &Run, mutant: &Mutant) -> Option<String> {
    let source = Source::read(&project.root, &mutant.file).ok()?;
    let function = run.functions.iter().find(|it| Some(&it.id) == mutant.function_id.as_ref());
    let (first, last) = function.map_or((mutant.line, mutant.line), |it| (it.line, it.end_line));
    let is_decorator = |line: &usize| source.line_text(*line).trim_start().starts_with('@');
    let first = (1..first).rev().take_while(is_decorator).last().unwrap_or(first).min(mutant.line);
    let lines = (first..=last).map(|line| source.line_text(line).trim_end()).filter(|line| !line.is_empty());
    Some(Run::hash_source(Vec::from_iter(lines).join("\n").as_bytes())[..16].into())
}

pub fn mark(mutant: &mut Mutant, acceptance: &Acceptance) {
    mutant.judgement = Some(Judgement::because(Verdict::Accepted, &acceptance.reason));
}

/// Marks the missed mutants that the ledger accepts, and notes each entry that has lapsed.
pub fn apply(project: &Project, ledger: &Ledger, run: &mut Run, jobs: usize) -> Result<()> {
    let places: BTreeMap<String, usize> = run.mutants.iter().map(|it| it.id.clone()).zip(0..).collect();
    let named_by = |acceptance: &Acceptance| {
        let named = places.range(acceptance.id.to_lowercase()..).take_while(|(id, _)| acceptance.is_for(id));
        Vec::from_iter(named.map(|(_, &place)| place))
    };
    let lost = Vec::from_iter(
        ledger.accepted.iter().filter(|it| named_by(it).is_empty() && has_left(project, run, it)),
    );
    let mut taken: HashSet<usize> = ledger.accepted.iter().flat_map(named_by).collect();
    for acceptance in &ledger.accepted {
        let mut named = named_by(acceptance);
        if lost.iter().any(|it| it.id == acceptance.id) {
            named.extend(moved_to(project, run, acceptance, &lost).into_iter().find(|it| taken.insert(*it)));
            if named.is_empty() && would_have_it(run, acceptance) {
                let Acceptance { id, file, mutant, .. } = acceptance;
                note(
                    run,
                    format!(
                        "The acceptance of {id} in {file} ({mutant}) has lost its mutant; remove it from {LEDGER_FILE}."
                    ),
                );
            }
        }
        let Some(&place) = named.iter().find(|&&place| run.mutants[place].is_missed()) else { continue };
        let mutant = &run.mutants[place];
        let lapse = match &acceptance.evidence {
            _ if named.len() > 1 => Some("several ids start so; write more of it".into()),
            _ if code_of(project, run, mutant).as_ref() != Some(&acceptance.code) => {
                Some("its code has changed".into())
            }
            Some(evidence) => match control(project, run, &evidence.control)? {
                Some(control) => audit::check_evidence(
                    &Plain::like(project, run, jobs)?,
                    &evidence.command,
                    mutant,
                    &control,
                )?,
                None => Some("its control no longer exists".into()),
            },
            None => None,
        };
        match lapse {
            Some(cause) => note(
                run,
                format!("The acceptance of {} in {} has lapsed: {cause}.", acceptance.id, acceptance.file),
            ),
            None => mark(&mut run.mutants[place], acceptance),
        }
    }
    Ok(())
}

fn note(run: &mut Run, note: String) {
    run.notes.retain(|other| *other != note);
    run.notes.push(note);
}

/// Whether the run would list the mutant if that still existed, or else shows that its function is gone.
fn would_have_it(run: &Run, Acceptance { file, function, .. }: &Acceptance) -> bool {
    let families = languages::catalog::DEFAULT_OPERATORS.map(String::from);
    let usual = languages::catalog::select(&families, &[]).unwrap_or_default();
    let is_gone = |name: &String| !run.functions.iter().any(|it| it.file == *file && it.name == *name);
    run.invocation.since.is_none()
        && (run.invocation.selection.operators.is_superset(&usual.operators)
            || function.as_ref().is_some_and(is_gone))
}

/// For an entry whose id the run lacks: whether that is not just for being of other files.
fn has_left(project: &Project, run: &Run, acceptance: &Acceptance) -> bool {
    run.sources.contains_key(&acceptance.file) || !project.root.join(&acceptance.file).exists()
}

/// The missed mutants that are this one, in the same code elsewhere. Where a function has several that read alike,
/// there is no telling them apart unless all were accepted.
fn moved_to(project: &Project, run: &Run, acceptance: &Acceptance, lost: &[&Acceptance]) -> Vec<usize> {
    let is_alike = |it: &Mutant| {
        it.description == acceptance.mutant && code_of(project, run, it).as_ref() == Some(&acceptance.code)
    };
    let alike = Vec::from_iter((0..run.mutants.len()).filter(|&it| is_alike(&run.mutants[it])));
    let missed = Vec::from_iter(alike.iter().copied().filter(|&it| !run.mutants[it].is_killed()));
    let twins = lost.iter().filter(|it| it.mutant == acceptance.mutant && it.code == acceptance.code).count();
    match () {
        () if missed.is_empty() => alike,
        () if missed.len() <= twins => missed,
        () => Vec::new(),
    }
}

/// A run of part of the project may lack it.
fn control(project: &Project, run: &Run, id: &str) -> Result<Option<Mutant>> {
    if let Some(control) = run.mutants.iter().find(|it| it.id.starts_with(id)) {
        return Ok(Some(control.clone()));
    }
    let operators = run
        .invocation
        .selection
        .operators
        .iter()
        .cloned()
        .chain(["extreme".into(), "classic".into()])
        .collect();
    let settings = project::Settings { operators, ..project::Settings::read(&project.root)? };
    Ok(coordinator::list(project, &settings, None)?.mutants.into_iter().find(|it| it.id.starts_with(id)))
}
