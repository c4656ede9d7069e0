//! Puts the wrapper in front of the compilers, and gathers its reports.

use std::collections::{BTreeMap, BTreeSet};
use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use model::{Context, Error, Inventory, Language, Result};
use system::RealPath;

use super::plan::{Guarding, Plan};
use super::report::Report;
use super::templates::Templates;
use super::{COMPILE_ARGUMENT, cache, merge, pasted, preload};
use crate::stage::{Kind, Stage};
use crate::switch::Slots;
use crate::toolchain::Toolchain;
use crate::{Build, stored, unmutated};

const LANGUAGES: &[Language] = &[Language::C, Language::Cpp];
const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc", "env"];

#[derive(Default)]
pub struct CFamily {
    templates: Templates,
}

impl Toolchain for CFamily {
    fn prepare(&mut self, stage: &mut Stage) -> Result<()> {
        self.templates.prepare(stage, &stage.targets(LANGUAGES))?;
        let program = std::env::current_exe().cannot("find the mutascope program")?;
        let plan = plan(stage, &program)?;
        let plan_file = stage.kept_folder("c")?.join("plan.json");
        stored::save(&plan_file, &plan)?;

        let folder = stage.empty_folder("compilers")?;
        let (compilers, wrapper) = (compilers(stage), [&program, Path::new(COMPILE_ARGUMENT), &plan_file]);
        if !plan.targets.is_empty() {
            let usual = Vec::from_iter(preload::TOOL_NAMES.iter().filter_map(|it| compilers.get(*it)));
            preload::install(stage, &wrapper, &folder, &usual)?;
        }
        for (name, compiler) in compilers {
            let words = [&wrapper[..], &[&compiler]].concat();
            system::write_shim(&folder.join(name.clone() + EXE_SUFFIX), &words)
                .cannot(format!("wrap {name}"))?;
        }
        // A cache in front of the wrapper would answer for it with objects that have no guards.
        stage.set_variable("CCACHE_DISABLE", "1");
        stage.set_variable("SCCACHE_RECACHE", "1");
        stage.prepend_path(&folder)
    }

    fn review(&mut self, stage: &Stage, failure: Option<&str>) -> Result<bool> {
        let reports = (failure.is_none() && stage.is_guarded()).then(|| reports(stage)).transpose()?;
        Ok(self.templates.review(stage, reports.as_ref().map(|it| &it.1[..])))
    }

    fn finish(&mut self, stage: &Stage, build: &mut Build) -> Result<()> {
        let (request, (entries, reports)) = (stage.request, reports(stage)?);
        build.recipes = entries.iter().map(cache::Entry::recipe).filter(|it| it.exists()).collect();
        let seen = BTreeSet::from_iter(reports.iter().map(|it| it.file.as_str()));
        let mut targets = stage.targets(LANGUAGES);
        let unseen = Vec::from_iter(targets.iter().copied().filter(|it| !seen.contains(it)));
        targets.extend(seen.iter().filter(|it| Language::of_file(it).is_none()));
        merge::add_built(request, &targets, &reports, build);
        self.templates.explain_the_unseen(stage, &reports, build);
        let Inventory { mutants, functions, .. } = &build.inventory;
        let listed = BTreeSet::from_iter(
            mutants.iter().map(|it| &*it.file).chain(functions.iter().map(|it| &*it.file)),
        );
        build.unseen = unseen.into_iter().filter(|it| listed.contains(it)).map(String::from).collect();
        let is_a_stranger = |it: &&String| !targets.contains(&it.as_str()) && Language::of_file(it).is_none();
        if let Some(file) = request.targets.iter().find(is_a_stranger) {
            return Err(Error::Usage(format!(
                "{file} is not Python, C, C++, Rust or Cython, and no `#line` directive in the build's C names it; \
                 name a source file or a folder"
            )));
        }
        let compiled: Vec<Vec<PathBuf>> = stored::load_all(&stage.kept_folder("compiled")?);
        unmutated::note(stage, compiled.concat(), build);
        cache::prune(&stage.request.state);
        Ok(())
    }
}

/// The cache's entries for the units of a guarded attempt, and their reports.
fn reports(stage: &Stage) -> Result<(Vec<cache::Entry>, Vec<Report>)> {
    let files = fs::read_dir(stage.kept_folder("reports")?).cannot("read the compiler's reports")?;
    let files = BTreeSet::from_iter(files.flatten().map(|entry| entry.path()));
    let entry =
        |it: &PathBuf| Some(cache::Entry::named(&stage.request.state, it.file_name()?.to_str()?.into()));
    let reports = files.iter().filter_map(|file| stored::load::<Vec<_>>(file)).flatten();
    Ok((files.iter().filter_map(entry).collect(), reports.collect()))
}

fn plan(stage: &Stage, program: &Path) -> Result<Plan> {
    let request = stage.request;
    let (files, guarding): (Vec<&str>, _) = match stage.kind {
        Kind::Plain(replaced) => (replaced.iter().map(|(file, _)| *file).collect(), None),
        Kind::Guarded => {
            let built = fs::metadata(program)
                .and_then(|program| program.modified())
                .cannot("find the mutascope program")?;
            let epoch = model::digest(&(built, Slots::open(&request.state)?.epoch()));
            let guarding = Guarding {
                selection: request.selection.clone(),
                reports: stage.empty_folder("reports")?,
                steps: stage.empty_folder("steps")?,
                compiled: stage.empty_folder("compiled")?,
                sanitizes: request.sanitizes,
                epoch,
            };
            let is_wanted = |it: &&str| Language::of_file(it).is_none_or(|it| LANGUAGES.contains(&it));
            (request.targets.iter().map(String::as_str).filter(is_wanted).collect(), Some(guarding))
        }
    };
    let real = |file: &str| Some((stage.copy.join(file).real().ok()?, file.to_owned()));
    let targets: BTreeMap<PathBuf, String> = files.into_iter().filter_map(real).collect();
    let is_plain_c = |file: &str| {
        model::generated_from(file).is_none()
            && Language::of_file(file).is_some_and(|it| LANGUAGES.contains(&it))
    };
    let plain_c = targets.iter().filter(|(_, file)| is_plain_c(file));
    Ok(Plan {
        landmarks: plain_c.filter_map(|(path, _)| Some((path.clone(), pasted::landmark(path)?))).collect(),
        top: request.top.clone(),
        root: request.root.clone(),
        began: std::time::SystemTime::now(),
        state: request.state.clone(),
        copy: request.copy(),
        scratch: stage.empty_folder("scratch")?,
        path: stage.variable("PATH").unwrap_or_default(),
        inherited: std::env::vars_os().map(|it| model::digest(&it)).collect(),
        targets,
        guarding,
    })
}

/// Each name under which a build may ask for a compiler or an archiver, and the program that it stands for. Since no name
/// changes, the build still picks the compiler that it would have, even one that a Makefile spells out.
fn compilers(stage: &mut Stage) -> BTreeMap<String, PathBuf> {
    let path = stage.variable("PATH").unwrap_or_default();
    let tools = preload::TOOL_NAMES.map(regex::escape).join("|");
    let usual = regex::Regex::new(&format!(r"^(\w+-\w+-[\w-]+-|gcc-|llvm-)?({tools})(-[\d.]+)?$"))
        .expect("the pattern is valid");
    let on_path =
        std::env::split_paths(&path).filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
    let names = on_path
        .filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(EXE_SUFFIX)?.to_owned()))
        .filter(|name| usual.is_match(name));
    let find = |name: &str, from: &Path| which::which_in(name, Some(&path), from).ok();
    let root = &stage.request.root;
    let mut compilers: BTreeMap<String, PathBuf> =
        names.filter_map(|name| Some((find(&name, root)?, name))).map(|(path, name)| (name, path)).collect();

    for (variable, default) in &stage.environment.interpreter.compilers {
        let given = stage.variable(variable).map(|value| value.to_string_lossy().into_owned());
        let line = given.as_ref().unwrap_or(default).replace(std::path::MAIN_SEPARATOR, "/");
        let mut words = shlex::split(&line).unwrap_or_default();
        let name_of = |word: &str| {
            word.rsplit(std::path::is_separator)
                .next()
                .unwrap_or(word)
                .trim_end_matches(EXE_SUFFIX)
                .to_owned()
        };
        let is_compiler =
            |word: &&mut String| !word.contains('=') && !LAUNCHERS.contains(&name_of(word).as_str());
        let Some(word) = words.iter_mut().find(is_compiler) else { continue };
        let Some(compiler) = find(word, root) else { continue };
        let name = name_of(word);
        compilers.insert(name.clone(), compiler);
        if *word != name {
            *word = name;
            stage.set_variable(
                variable,
                shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default(),
            );
        }
    }
    compilers
}
