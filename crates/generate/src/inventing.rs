//! Tests made of calls that the search has invented.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use audit::{Copy, Plain};
use model::{Mutant, Result};
use serde::Deserialize;
use serde_json::json;

use crate::account::Account;
use crate::altered_search::AlteredSearch;
use crate::destination::{Destination, Naming};
use crate::replay::{self, Draft, Replay};
use crate::search::{self, Options, Test, module_of};
use crate::surroundings::Surroundings;
use crate::targets::Targets;

/// A function with more mutants than this gets the budget again, or each would have too little to find anything.
const MUTANTS_PER_BUDGET: usize = 8;

#[derive(Deserialize)]
struct Found {
    target: String,
    tests: Vec<Test>,
    missed: HashMap<String, String>,
}

/// By the mutated file, the one that is to hold its tests.
pub(crate) type Drafts<'m> = BTreeMap<&'m String, Draft>;

pub(crate) fn drafts<'m>(
    root: &Path,
    plain: &Plain,
    mutants: &[&'m Mutant],
    (folder, naming): (&Path, &Naming),
    options: &Options,
) -> Result<Drafts<'m>> {
    let mut drafts = Drafts::new();
    for file in mutants.iter().map(|it| &it.file).collect::<BTreeSet<_>>() {
        let name = module_of(root, file).0.replace(|it: char| !it.is_alphanumeric(), "_");
        let kind = if file.ends_with(".py") {
            String::new()
        } else {
            format!("_{}", file.rsplit('.').next().unwrap_or_default())
        };
        let will_do =
            |it: &PathBuf| !options.numbers_files || options.force || it.symlink_metadata().is_err();
        let path = naming.first_numbered(folder, &format!("{name}{kind}_mutants"), will_do);
        let destination = Destination::new(root, &path, options.force)?;
        let import_root =
            destination.import_root(root, plain.interpreter(), file).filter(|_| !plain.needs_builds());
        drafts.insert(file, Draft::new(destination, import_root));
    }
    Ok(drafts)
}

/// `python` has the run's Python files.
pub(crate) fn invent(
    (copies, surroundings): (&mut [Copy], &Surroundings),
    (mutants, targets): (&[&Mutant], &Targets),
    mut drafts: Drafts,
    (python, options): (&[&String], &Options),
    account: &mut Account,
) -> Result<()> {
    let (root, workers, tried) = (targets.root, copies.len(), &mut account.tried);
    let mut groups: BTreeMap<_, Vec<serde_json::Value>> = BTreeMap::new();
    for mutant in mutants {
        groups.entry((&mutant.file, &mutant.function_id)).or_default().push(targets.describe(mutant)?);
    }
    let groups: Vec<_> = groups
        .values()
        .flat_map(|it| it.chunks(it.len().div_ceil(it.len().div_ceil(MUTANTS_PER_BUDGET))))
        .collect();

    let files = python.iter().map(|file| module_of(root, file).0).filter(|name| !name.ends_with("__main__"));
    let modules: Vec<String> =
        copies[0].libraries().iter().map(|file| module_of(root, file).0).chain(files).collect();
    let packages: BTreeSet<String> =
        modules.iter().map(|it| it.split('.').next().unwrap_or(it).to_owned()).collect();
    let order = options.order(python, modules)?;
    (options.say)("Recording the calls that the tests make");
    let search = AlteredSearch::prepare(surroundings, &mut copies[0], &order, workers)?;
    let done = AtomicUsize::new(0);
    let part =
        |worker| json!({"do": "kill", "groups": Vec::from_iter(groups.iter().skip(worker).step_by(workers))});
    let announce = |found: &Found| {
        let kills: usize = found.tests.iter().map(|it| it.kills.len()).sum();
        let (place, all) = (done.fetch_add(1, Ordering::Relaxed) + 1, kills + found.missed.len());
        (options.say)(&format!("[{place}/{}] {}: {kills} of {all}", groups.len(), found.target));
    };
    for found in search.ask(part, announce)? {
        tried.extend(found.missed);
        found.tests.into_iter().for_each(|test| {
            drafts.get_mut(&test.file).into_iter().for_each(|it| it.tests.push(test.clone()))
        });
    }

    (options.say)("Proving the tests with plain pytest");
    let mut drafts = Vec::from_iter(drafts.into_values());
    prove(copies, &mut drafts, &packages, targets, tried)?;
    for draft in drafts.iter().filter(|it| !it.tests.is_empty()) {
        account.write(&draft.destination, &draft.text)?;
        for (test, name) in draft.tests.iter().zip(&draft.names) {
            account.credit(&test.kills, format!("{}::{name}", draft.destination.path.display()));
        }
    }
    Ok(())
}

/// Keeps only the tests that pass on the original, and the kills that come twice.
fn prove(
    copies: &mut [Copy],
    drafts: &mut [Draft],
    packages: &BTreeSet<String>,
    targets: &Targets,
    tried: &mut HashMap<String, String>,
) -> Result<()> {
    let mut proved = BTreeSet::new();
    loop {
        let (dropped, seconds) = Replay { copy: &mut copies[0], drafts, packages }.keep_the_steady()?;
        let unsteady =
            "a test was found, but it does not always pass on the original, or depends on the surroundings";
        tried.extend(dropped.into_iter().flat_map(|it| it.kills).map(|id| (id, unsteady.into())));
        let claims = drafts.iter().flat_map(|draft| {
            draft.tests.iter().enumerate().map(move |(index, test)| (draft.node_of(index), test))
        });
        let claims: Vec<(String, &String)> = claims
            .flat_map(|(node, test)| test.kills.iter().map(move |id| (node.clone(), id)))
            .filter(|(_, id)| !proved.contains(*id))
            .collect();
        let workers = copies.len();
        let results = search::in_each(copies, |worker, copy| {
            replay::place(copy, drafts)?;
            let check = |(node, id): &(String, &String)| {
                let test = copy.pytest(false, ["-x", "--tb=no", node]);
                Ok(((*id).clone(), targets.fails_twice(copy, id, test, seconds)?))
            };
            claims.iter().skip(worker).step_by(workers).map(check).collect()
        })?;
        for (id, holds) in results {
            if holds {
                proved.insert(id);
            } else {
                tried.insert(id, "a test was found, but it does not always fail on the mutant".into());
            }
        }
        let before: usize = drafts.iter().map(|it| it.tests.len()).sum();
        for draft in drafts.iter_mut() {
            draft.tests.iter_mut().for_each(|test| test.kills.retain(|id| proved.contains(id)));
            draft.tests.retain(|test| !test.kills.is_empty());
        }
        if drafts.iter().map(|it| it.tests.len()).sum::<usize>() == before {
            return Ok(());
        }
    }
}
