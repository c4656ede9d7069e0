//! The files to mutate, and what can be known of them with no build and no test.

use std::collections::HashSet;
use std::path::Path;

use languages::Source;
use languages::python::{self, Module};
use model::{Error, Insight, Inventory, Language, LeftOut, Mutant, Result, Run, SCHEMA, Verdict};

use project::{Project, Settings, Sources, Tree, choose_sources};

#[derive(Default)]
pub(crate) struct Targets {
    pub modules: Vec<Module>,
    /// The files that the user named one by one.
    pub named: HashSet<String>,
    pub native_files: Vec<String>,
    pub left_out: Vec<LeftOut>,
    optional: HashSet<String>,
    possible_templates: HashSet<String>,
    /// About files that the user would expect to see mutated.
    pub warnings: Vec<String>,
}

impl Targets {
    pub fn find(root: &Path, tree: &Tree, settings: &Settings, sources: Sources) -> Result<Self> {
        let (Sources { files, named, left_out, optional, possible_templates, warnings }, selection) =
            (sources, &settings.selection()?);
        let mut targets = Self {
            modules: Vec::new(),
            named,
            native_files: Vec::new(),
            left_out,
            optional,
            possible_templates,
            warnings,
        };
        let is_built = settings.build_command.is_some() || native::needs_build(root, &tree.files);
        let product = tree.files.iter().filter(|it| it.ends_with(".py") && !project::is_test_code(root, it));
        let neighbours = python::Neighbours::new(root, product.map(String::as_str));
        for file in files {
            system::interrupt::check()?;
            let analysed = match Language::of_file(&file) {
                Some(Language::Python) => {
                    Source::read(root, &file).and_then(|it| python::analyse_among(it, selection, &neighbours))
                }
                _ if is_built => {
                    targets.native_files.push(file);
                    continue;
                }
                _ if targets.optional.contains(&file) => continue,
                _ => Err("no build compiles it; set `build-command` in [tool.mutascope]".into()),
            };
            match analysed {
                Ok(module) => {
                    targets.warnings.extend(module.too_large.iter().map(|line| {
                        format!(
                            "the statement at {file}:{line} is left out: it is over {} kB; split it, or exclude the file",
                            python::MAX_STATEMENT_BYTES / 1000
                        )
                    }));
                    targets.modules.push(module)
                }
                Err(reason) if targets.named.contains(&file) => {
                    return Err(Error::Usage(format!("cannot mutate {file}: {reason}")));
                }
                Err(reason) => {
                    targets.warnings.push(format!("{file} is left out: {reason}"));
                    targets.left_out.push(LeftOut { file, reason });
                }
            }
        }
        if targets.modules.is_empty() && targets.native_files.is_empty() {
            let examples =
                targets.left_out.iter().take(10).map(|it| format!("\n  left out {}: {}", it.file, it.reason));
            return Err(Error::CannotJudge(format!(
                "there is no source to mutate in {}. Run mutascope in the project's folder, or name the files.{}",
                root.display(),
                examples.collect::<String>()
            )));
        }
        Ok(targets)
    }

    /// Drops the files beside the project of which its build has compiled nothing, and the templates that it found
    /// and that were not asked for.
    pub fn drop_what_is_not_ours(&self, inventory: &mut Inventory) {
        let built = inventory.mutants.iter().filter(|it| it.verdict() != Some(Verdict::NotBuilt));
        let built: HashSet<String> = built.map(|it| it.file.clone()).collect();
        let is_ours = |file: &String| match Language::of_file(file) {
            Some(_) => built.contains(file) || !self.optional.contains(file),
            None => self.possible_templates.contains(file) || self.named.contains(file),
        };
        inventory.mutants.retain(|it| is_ours(&it.file));
        inventory.functions.retain(|it| is_ours(&it.file));
        inventory.left_out.retain(|it| is_ours(&it.file));
    }
}

/// A run with no verdicts yet, in the order of files and lines.
pub(crate) fn unjudged_run(root: &Path, mut inventory: Inventory) -> Run {
    inventory.mutants.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    inventory.functions.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    let Inventory { functions, mutants, left_out } = inventory;
    let mut run = Run { schema: SCHEMA, mutants, functions, left_out, ..Run::default() };
    for file in run.mutants.iter().map(|it| &it.file).chain(run.functions.iter().map(|it| &it.file)) {
        if !run.sources.contains_key(file) {
            run.sources
                .insert(file.clone(), Run::hash_source(&std::fs::read(root.join(file)).unwrap_or_default()));
        }
    }
    run
}

/// The mutants of a project. Where a build or a trace would know more, `known` (an earlier run) stands in for
/// them in each file that has not changed; elsewhere the list is provisional.
pub fn list(project: &Project, settings: &Settings, known: Option<&Run>) -> Result<Run> {
    let (selection, tree) = (settings.selection()?, project.tree(&settings.paths)?);
    let targets = Targets::find(&project.root, &tree, settings, choose_sources(&tree, settings)?)?;
    let mut inventory = Inventory { left_out: targets.left_out, ..Inventory::default() };
    if !targets.native_files.is_empty() {
        inventory.extend(native::list(&project.root, &tree.files, &targets.native_files, &selection));
    }
    for module in targets.modules {
        let mutants = module.mutants(|_| false).into_iter().chain(module.output_mutants(|_| None, |_, _| {}));
        inventory.mutants.extend(mutants.map(|(mutant, _)| mutant));
        inventory.functions.extend(module.functions.into_iter().map(|(function, _)| function));
    }
    let mut run = unjudged_run(&project.root, inventory);
    let is_known = |file: &String| {
        known.is_some_and(|it| {
            it.invocation.selection == selection
                && it.invocation.since.is_none()
                && it.shard.is_none()
                && it.sources.get(file) == run.sources.get(file)
        })
    };
    let is_provisional = !run.sources.keys().all(is_known);
    if let Some(known) = known {
        let keeps = |file: &String| run.sources.contains_key(file) && is_known(file);
        let mut mutants: Vec<_> = run.mutants.iter().filter(|it| !is_known(&it.file)).cloned().collect();
        mutants.extend(known.mutants.iter().filter(|it| keeps(&it.file)).map(|it| Mutant {
            judgement: None,
            insight: Insight { output: it.insight.output.clone(), ..Insight::default() },
            ..it.clone()
        }));
        let inventory = Inventory { mutants, functions: run.functions, left_out: run.left_out };
        run = unjudged_run(&project.root, inventory);
    }
    run.notes = targets.warnings;
    if is_provisional {
        run.notes.push(
            "This list is provisional: a run learns return types from the tests and from the build.".into(),
        );
    }
    Ok(run)
}
