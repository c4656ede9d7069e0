//! A mutant that no switch can hold, for the price of its own compile and link. The guarded build's copy is kept
//! for that, and put back in its place each time, since commands and objects have its path in them.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use model::{Context, Result};
use system::{RealPath, tree};

use crate::c::steps::{self, Step, hash_of};
use crate::{Artifacts, Replaced, Request, spread, stored};

const KEPT_STEPS: &str = "guarded/steps.json";

/// By each of the guarded build's files that differs, what takes its place. It is valid until the next call.
pub type Relinked = HashMap<PathBuf, PathBuf>;

fn kept_copy(request: &Request) -> PathBuf {
    request.state.join("guarded/copy")
}

pub(crate) fn forget_copy(request: &Request) -> Result<()> {
    tree::remove(&kept_copy(request)).cannot("clear the last build's copy")
}

/// With the commands that made it, which another attempt would replace.
pub(crate) fn keep(request: &Request) -> Result<()> {
    let steps: Vec<Step> = stored::load_all(&request.state.join("guarded/steps"));
    stored::save(&request.state.join(KEPT_STEPS), &steps)?;
    keep_copy(request)
}

fn keep_copy(request: &Request) -> Result<()> {
    fs::rename(request.copy().top, kept_copy(request)).cannot("keep the build's copy")
}

/// None where only the back end's own build can tell, as for an edit that does not compile.
pub fn relink(request: &Request, guarded: &Artifacts, replaced: &[Replaced]) -> Result<Option<Relinked>> {
    let (request, _lock) = crate::builder::claim(request)?;
    let copy = request.copy();
    if !kept_copy(&request).exists() {
        return Ok(None);
    }
    // If this is cut short there is no kept copy, rather than one with a mutant in it.
    tree::remove(&copy.top)
        .and_then(|()| fs::rename(kept_copy(&request), &copy.top))
        .cannot("bring back the build's copy")?;
    let real = |file: &str| copy.path(file).real().ok().filter(|it| it.starts_with(&copy.top));
    let sources: Option<Vec<_>> = replaced.iter().map(|&(file, bytes)| Some((real(file)?, bytes))).collect();
    let all: Vec<Step> = stored::load(&request.state.join(KEPT_STEPS)).unwrap_or_default();
    let libraries = libraries_by_hash(guarded, &all);
    let plan = sources.zip(libraries).and_then(|(sources, libraries)| {
        let files = Vec::from_iter(sources.iter().map(|it| it.0.clone()));
        Some((steps::after_edits(all, &files)?, sources, libraries))
    });
    let relinked =
        plan.map(|(steps, sources, libraries)| repeat(&request, &libraries, &steps, &sources)).transpose()?;
    keep_copy(&request).map(|()| relinked.flatten())
}

fn repeat(
    request: &Request,
    libraries: &[(PathBuf, String)],
    steps: &[Step],
    sources: &[(PathBuf, &[u8])],
) -> Result<Option<Relinked>> {
    let Some(shipped) = shipped(libraries, steps) else { return Ok(None) };
    let folder = request.state.join("relinked");
    tree::remove(&folder).and_then(|()| fs::create_dir_all(&folder)).cannot("write in .mutascope")?;
    let changed = Vec::from_iter(steps.iter().map(|it| &*it.output).chain(sources.iter().map(|it| &*it.0)));
    let place = |kind: &str, file: &Path| folder.join(format!("{kind}-{}", model::digest(&file.as_os_str())));
    changed
        .iter()
        .try_for_each(|it| fs::rename(it, place("old", it)))
        .cannot("set the build's files aside")?;
    sources.iter().try_for_each(|(file, bytes)| fs::write(file, bytes)).cannot("write a mutated source")?;
    let mut has_worked = run_all(steps, request.jobs, &folder)?;
    for file in changed {
        has_worked &= fs::rename(file, place("new", file)).is_ok();
        fs::rename(place("old", file), file).cannot("put the build's files back")?;
    }
    Ok(has_worked.then(|| shipped.into_iter().map(|(file, output)| (file, place("new", output))).collect()))
}

/// Whether all succeed. A header can be in many units, so the steps that wait for no other share the jobs.
fn run_all(steps: &[Step], jobs: usize, folder: &Path) -> Result<bool> {
    let (first, later) = steps::ready_and_waiting(steps);
    let works = |job: usize, step: &&Step| {
        let mut command = Command::new(&step.program);
        command.args(&step.arguments).current_dir(&step.folder).envs(step.variables.iter().cloned());
        Ok(system::run(&command, &folder.join(format!("{job}.log")))?.status == 0)
    };
    let all_work = |jobs, steps| spread(jobs, steps, works, |_| {}).map(|it| !it.contains(&false));
    Ok(all_work(jobs, &first)? && all_work(1, &later)?)
}

/// Among the build's products. None if one is not just what a step made, as when it was stripped afterwards.
fn libraries_by_hash(guarded: &Artifacts, steps: &[Step]) -> Option<Vec<(PathBuf, String)>> {
    let as_made = |file: PathBuf| {
        let hash = hash_of(&file).filter(|hash| steps.iter().any(|it| it.hash == *hash))?;
        Some((file, hash))
    };
    guarded.libraries().map(as_made).collect()
}

/// The libraries that are the steps' outputs. None if one of those is no product.
fn shipped<'s>(libraries: &[(PathBuf, String)], steps: &'s [Step]) -> Option<Vec<(PathBuf, &'s Path)>> {
    let copies = |step: &'s Step| {
        let same = libraries.iter().filter(|(_, hash)| *hash == step.hash);
        Some(Vec::from_iter(same.map(|(file, _)| (file.clone(), &*step.output)))).filter(|it| !it.is_empty())
    };
    let links = steps.iter().filter(|it| it.output.to_str().is_some_and(system::is_library));
    Some(links.map(copies).collect::<Option<Vec<_>>>()?.concat())
}
