//! `generate`: tests that kill the mutants that the suite misses.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use audit::{Copy, Exit, Plain};
use languages::Source;
use model::{Error, Language, Mutant, Result, Run, SCHEMA};
use native::{Placement, Switch};
use project::Project;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::destination::Destination;
use crate::replay::{self, Draft, Replay};
use crate::search::{self, Options, Test, module_of};

/// A function with more mutants than this gets the budget again, or each would have too little to find anything.
const MUTANTS_PER_BUDGET: usize = 8;

#[derive(Debug, Default, Serialize)]
pub struct Generated {
    pub schema: u32,
    pub files: Vec<PathBuf>,
    /// The mutants that the written tests kill.
    pub killed: Vec<String>,
    /// By id, the test function that kills each.
    pub killed_by: BTreeMap<String, String>,
    pub not_killed: Vec<NotKilled>,
}

/// No test was found, which does not show that there is none.
#[derive(Debug, Serialize)]
pub struct NotKilled {
    pub id: String,
    pub file: String,
    pub line: usize,
    pub description: String,
    pub tried: String,
}

#[derive(Deserialize)]
struct Found {
    target: String,
    tests: Vec<Test>,
    missed: HashMap<String, String>,
}

struct Targets<'a> {
    root: &'a Path,
    mutants: HashMap<&'a str, &'a Mutant>,
    switches: HashMap<&'a str, Switch>,
}

/// `mutants` are of `run`, in its order.
pub fn generate(
    project: &Project,
    run: &Run,
    mutants: &[&Mutant],
    folder: &Path,
    options: &Options,
) -> Result<Generated> {
    let (root, mut tried) = (&project.root, HashMap::new());
    let plain = Plain::like(project, run, options.jobs)?;
    let mut drafts: BTreeMap<&String, Draft> = BTreeMap::new();
    for file in mutants.iter().map(|it| &it.file).collect::<BTreeSet<_>>() {
        let name = module_of(root, file).0.replace(|it: char| !it.is_alphanumeric(), "_");
        let kind = if file.ends_with(".py") {
            String::new()
        } else {
            format!("_{}", file.rsplit('.').next().unwrap_or_default())
        };
        let mut path = folder.join(format!("test_{name}{kind}_mutants.py"));
        for number in 2.. {
            if !options.numbers_files || options.force || path.symlink_metadata().is_err() {
                break;
            }
            path = folder.join(format!("test_{name}{kind}_mutants_{number}.py"));
        }
        let destination = Destination::new(root, &path, options.force)?;
        let import_root =
            destination.import_root(root, plain.interpreter(), file).filter(|_| !plain.needs_builds());
        drafts.insert(file, Draft::new(destination, import_root));
    }
    let (python, native): (Vec<&String>, Vec<_>) =
        run.sources.keys().partition(|it| Language::of_file(it) == Some(Language::Python));
    let build = plain.guarded_build(native.into_iter().cloned().collect(), options.say)?;
    let switch = |mutant: &&'_ Mutant| match build.as_ref()?.placements.get(&mutant.id)? {
        Placement::Switch(switch) => Some(*switch),
        Placement::Rebuild => None,
    };
    let targets = Targets {
        root,
        mutants: mutants.iter().map(|it| (&*it.id, *it)).collect(),
        switches: mutants.iter().filter_map(|it| Some((&*it.id, switch(it)?))).collect(),
    };
    let (searched, unswitched): (Vec<&Mutant>, Vec<_>) =
        mutants.iter().partition(|it| !it.language.is_native() || switch(it).is_some());
    tried.extend(
        unswitched.iter().map(|it| (it.id.clone(), "nothing: it needs a build of its own".to_owned())),
    );
    let mut groups: BTreeMap<_, Vec<serde_json::Value>> = BTreeMap::new();
    for mutant in searched {
        groups.entry((&mutant.file, &mutant.function_id)).or_default().push(targets.describe(mutant)?);
    }
    let groups: Vec<_> = groups
        .values()
        .flat_map(|it| it.chunks(it.len().div_ceil(it.len().div_ceil(MUTANTS_PER_BUDGET))))
        .collect();

    let workers = options.jobs.min(groups.len()).max(1);
    let mut copies = (0..workers)
        .map(|worker| plain.with_build(&format!("search-{worker}"), build.as_ref()))
        .collect::<Result<Vec<_>>>()?;
    copies.iter().try_for_each(search::install)?;
    let files = python.iter().map(|file| module_of(root, file).0).filter(|name| !name.ends_with("__main__"));
    let modules: Vec<String> =
        copies[0].libraries().iter().map(|file| module_of(root, file).0).chain(files).collect();
    let packages: BTreeSet<String> =
        modules.iter().map(|it| it.split('.').next().unwrap_or(it).to_owned()).collect();
    let order = options.order(&copies[0], &python, modules)?;
    (options.say)("Recording the calls that the tests make");
    search::record(&mut copies[0], &order)?;
    let done = AtomicUsize::new(0);
    let found = search::in_each(&mut copies, |worker, copy| {
        let own: Vec<_> = groups.iter().skip(worker).step_by(workers).collect();
        let mut all = Vec::new();
        search::ask(copy, &search::with(&order, json!({"do": "kill", "groups": own})), |found: Found| {
            let kills: usize = found.tests.iter().map(|it| it.kills.len()).sum();
            let place = done.fetch_add(1, Ordering::Relaxed) + 1;
            (options.say)(&format!(
                "[{place}/{}] {}: {kills} of {}",
                groups.len(),
                found.target,
                kills + found.missed.len()
            ));
            all.push((all.len() * workers + worker, found));
        })?;
        Ok(all)
    })?;
    for (_, found) in BTreeMap::from_iter(found) {
        tried.extend(found.missed);
        found.tests.into_iter().for_each(|test| {
            drafts.get_mut(&test.file).into_iter().for_each(|it| it.tests.push(test.clone()))
        });
    }

    (options.say)("Proving the tests with plain pytest");
    let mut drafts = Vec::from_iter(drafts.into_values());
    prove(&mut copies, &mut drafts, &packages, &targets, &mut tried)?;
    let mut generated = Generated { schema: SCHEMA, ..Generated::default() };
    for draft in drafts.iter().filter(|it| !it.tests.is_empty()) {
        draft.destination.write(&draft.text)?;
        generated.files.push(draft.destination.path.clone());
        for (test, name) in draft.tests.iter().zip(&draft.names) {
            generated.killed_by.extend(
                test.kills
                    .iter()
                    .map(|id| (id.clone(), format!("{}::{name}", draft.destination.path.display()))),
            );
        }
    }
    for &mutant in mutants {
        let Mutant { id, file, line, description, .. } = mutant.clone();
        match tried.remove(&id).filter(|_| !generated.killed_by.contains_key(&id)) {
            Some(tried) => generated.not_killed.push(NotKilled { id, file, line, description, tried }),
            None => generated.killed.push(id),
        }
    }
    Ok(generated)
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
        let unsteady = "a test was found, but it does not always pass on the original";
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
                Ok(((*id).clone(), targets.fails_twice(copy, node, id, seconds)?))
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

impl Targets<'_> {
    fn source(&self, mutant: &Mutant) -> Result<Source> {
        Source::read(self.root, &mutant.file).map_err(Error::CannotJudge)
    }

    fn describe(&self, mutant: &Mutant) -> Result<serde_json::Value> {
        let (source, switch) = (self.source(mutant)?, self.switches.get(&*mutant.id));
        let edits = mutant
            .edits
            .iter()
            .filter(|_| switch.is_none())
            .map(|it| (it.start, it.end, source.encode(&it.text)));
        let Mutant { id, file, line, function, .. } = mutant;
        Ok(
            json!({"id": id, "file": file, "line": line, "function": function, "edits": Vec::from_iter(edits), "switch": switch}),
        )
    }

    fn fails_twice(&self, copy: &mut Copy, node: &str, id: &str, usual_seconds: f64) -> Result<bool> {
        let (mutant, switch) = (self.mutants[id], self.switches.get(id));
        let source = self.source(mutant)?;
        let set = |copy: &mut Copy, is_on: bool| match switch {
            Some(switch) => copy.set_switch(switch.state, if is_on { switch.value } else { 0 }),
            None => copy.write(&mutant.file, &source.apply(if is_on { &mutant.edits } else { &[] })),
        };
        set(copy, true)?;
        let mut fails = true;
        for hash_seed in ["2", "3"] {
            let mut command = copy.pytest(false, ["-x", "--tb=no", node]);
            // Statuses 2 to 5 say that pytest never came to the test.
            fails = fails
                && matches!(
                    copy.run(
                        command.env("PYTHONHASHSEED", hash_seed),
                        usual_seconds,
                        system::NOWHERE.as_ref()
                    )?,
                    Exit::Status(1 | 129..)
                );
        }
        set(copy, false).map(|()| fails)
    }
}
