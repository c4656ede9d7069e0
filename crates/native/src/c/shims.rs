//! Puts the wrapper in front of the compilers, and gathers its reports.

use std::collections::BTreeMap;
use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use model::{Context, Language, LeftOut, Result};
use system::RealPath;

use super::plan::{Guarding, Plan};
use super::report::Report;
use super::{COMPILE_ARGUMENT, cache, merge};
use crate::stage::{Kind, Stage};
use crate::switch::Slots;
use crate::toolchain::Toolchain;
use crate::{Build, stored};

const LANGUAGES: &[Language] = &[Language::C, Language::Cpp];
const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc", "env"];

pub struct CFamily;

impl Toolchain for CFamily {
    fn prepare(&mut self, stage: &mut Stage) -> Result<()> {
        let program = std::env::current_exe().cannot("find the mutascope program")?;
        let plan = plan(stage, &program)?;
        let plan_file = stage.kept_folder("c")?.join("plan.json");
        stored::save(&plan_file, &plan)?;

        let folder = stage.empty_folder("compilers")?;
        for (name, compiler) in compilers(stage) {
            let words = [&program, Path::new(COMPILE_ARGUMENT), &plan_file, &compiler];
            system::write_shim(&folder.join(name.clone() + EXE_SUFFIX), &words)
                .cannot(format!("wrap {name}"))?;
        }
        // A cache in front of the wrapper would answer for it with objects that have no guards.
        stage.set_variable("CCACHE_DISABLE", "1");
        stage.set_variable("SCCACHE_RECACHE", "1");
        stage.prepend_path(&folder)
    }

    fn finish(&mut self, stage: &Stage, build: &mut Build) -> Result<()> {
        let folder = stage.kept_folder("reports")?;
        let files = fs::read_dir(&folder).cannot("read the compiler's reports")?;
        let mut files: Vec<PathBuf> = files.flatten().map(|entry| entry.path()).collect();
        files.sort();
        let entries = files.iter().filter_map(|it| {
            Some(cache::Entry::named(&stage.request.state, it.file_name()?.to_str()?.into()))
        });
        build.recipes = entries.map(|it| it.recipe()).filter(|it| it.exists()).collect();
        let reports: Vec<Report> =
            files.iter().filter_map(|file| stored::load::<Vec<_>>(file)).flatten().collect();
        let targets = stage.targets(LANGUAGES);
        build.unseen = targets
            .iter()
            .filter(|&&file| reports.iter().all(|it| it.file != file))
            .map(|&it| it.into())
            .collect();
        merge::add_built(stage.request, &targets, reports, build);
        let templates = stage.request.targets.iter().filter(|file| Language::of_file(file).is_none());
        build.inventory.left_out.extend(templates.map(|file| LeftOut {
            file: file.clone(),
            reason: "it is a template, and only what the build generates from it is compiled".into(),
        }));
        cache::prune(&stage.request.state);
        Ok(())
    }
}

fn plan(stage: &Stage, program: &Path) -> Result<Plan> {
    let request = stage.request;
    let (files, guarding) = match stage.kind {
        Kind::Plain(replaced) => (replaced.iter().map(|(file, _)| *file).collect(), None),
        Kind::Guarded => {
            let built = fs::metadata(program)
                .and_then(|program| program.modified())
                .cannot("find the mutascope program")?;
            let epoch = model::digest(&(built, Slots::open(&request.state)?.epoch()));
            let guarding = Guarding {
                selection: request.selection.clone(),
                reports: stage.empty_folder("reports")?,
                sanitizes: request.sanitizes,
                epoch,
            };
            (stage.targets(LANGUAGES), Some(guarding))
        }
    };
    let real = |file: &str| Some((stage.copy.join(file).real().ok()?, file.to_owned()));
    Ok(Plan {
        top: request.top.clone(),
        state: request.state.clone(),
        copy: request.copy(),
        scratch: stage.empty_folder("scratch")?,
        path: stage.variable("PATH").unwrap_or_default(),
        targets: files.into_iter().filter_map(real).collect(),
        guarding,
    })
}

/// Each name under which a build may ask for a compiler, and the program that it stands for. Since no name
/// changes, the build still picks the compiler that it would have, even one that a Makefile spells out.
fn compilers(stage: &mut Stage) -> BTreeMap<String, PathBuf> {
    let path = stage.variable("PATH").unwrap_or_default();
    let usual = regex::Regex::new(r"^(\w+-\w+-[\w-]+-)?(cc|c\+\+|gcc|g\+\+|clang|clang\+\+)(-[\d.]+)?$")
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
