use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use languages::Source;
use languages::cython::{CythonFile, Index};
use languages::woven::{Complaint, Draft, Owner, Weave};
use model::{Context, Language, Result, Selection, generated_from};
use regex::Regex;

use super::cache::{Cache, hash_settings};
use super::wrapper::{PROGRAM, SETTINGS_VARIABLE, Settings, WRAP_ARGUMENT};
use super::{generated, templates};
use crate::backend::BUILD_FOLDER;
use crate::stage::Stage;
use crate::toolchain::Toolchain;
use crate::woven::{Guarded, Weavable};
use crate::{Build, holes, stored, switch};

/// Warnings and hints start with a word and a colon, which no path here has.
static CYTHON_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^([^:\n]+\.p(?:yx|xi|xd)):(\d+):\d+: (.+)$").expect("the pattern is valid")
});
static C_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"([\w-]+)(?:\.pyx)?\.(?:c|cpp|cxx|cc):\d+:\d+: error: ").expect("the pattern is valid")
});

impl Weavable for CythonFile {
    const LANGUAGE: Language = Language::Cython;
    type Index = Index;

    fn index(sources: &[Source]) -> Index {
        Index::new(sources)
    }

    fn analyse(source: Source, index: &Index, selection: &Selection) -> std::result::Result<Self, String> {
        Self::analyse(source, index, selection)
    }

    fn draft(&self) -> &Draft {
        &self.draft
    }

    fn draft_mut(&mut self) -> &mut Draft {
        &mut self.draft
    }

    /// The names differ from C's own, which the same translation unit gets if it includes a mutated header.
    fn weave(&self, base: u32) -> Weave {
        let runtime = switch::c_runtime().replace("mutascope_", "mutascope_pyx_");
        let once = format!("#ifndef MUTASCOPE_PYX\n#define MUTASCOPE_PYX\n{runtime}#endif");
        self.weave(base, (&once, "mutascope_pyx_site"))
    }
}

#[derive(Default)]
pub struct Cython {
    guarded: Option<Guarded<CythonFile>>,
    cache: Option<Cache>,
    modules: Vec<String>,
    /// Each generated file that the project comes with, and its `.pyx`.
    shipped: Vec<(String, String)>,
    /// Those of them that the project's build does not make again.
    ours: BTreeSet<String>,
    has_cython: bool,
}

impl Cython {
    fn record(stage: &Stage) -> std::path::PathBuf {
        stage.request.state.join("cython-made-here.json")
    }
}

impl Toolchain for Cython {
    fn prepare(&mut self, stage: &mut Stage) -> Result<()> {
        let request = stage.request;
        let made = request.files.iter().map(|file| generated_from(file).unwrap_or(file));
        let modules = BTreeSet::from_iter(made.filter(|file| file.ends_with(".pyx")).map(String::from));
        let modules = Vec::from_iter(&modules);
        if modules.is_empty() && stage.targets(&[Language::Cython]).is_empty() {
            return Ok(());
        }
        if self.cache.is_none() {
            let settings = hash_settings(stage);
            let kept = stored::load::<(String, BTreeSet<String>)>(&Self::record(stage));
            self.ours = kept.filter(|kept| kept.0 == settings).map(|kept| kept.1).unwrap_or_default();
            let shipped =
                request.files.iter().filter(|file| generated::is_generated(&request.root.join(file)));
            let with_source = |file: &String| {
                let source = generated::source_of(Path::new(file), &modules)
                    .filter(|it| request.files.contains(it))?;
                Some((file.clone(), source.clone()))
            };
            self.shipped = shipped.filter_map(with_source).collect();
            self.modules = modules.iter().copied().cloned().collect();
            let expansions = if stage.is_guarded() { templates::expand(stage)? } else { Default::default() };
            let expand = |it: Source| expansions[&it.file].clone();
            self.guarded =
                stage.is_guarded().then(|| Guarded::open(stage, &settings, &expand)).transpose()?;
        }
        if let Some(guarded) = &self.guarded {
            guarded.write(stage, "")?;
            // What an earlier build made from a template must not look up to date.
            let mut templates =
                guarded.units.iter().map(|it| it.path()).filter(|it| generated_from(it).is_some());
            templates.try_for_each(|it| stage.touch(it))?;
        }
        for (file, _) in &self.shipped {
            system::tree::remove(&stage.copy.join(file)).cannot(format!("remove the copy of {file}"))?;
        }
        let cache = self.cache.insert(Cache::open(stage)?);
        for module in modules {
            cache.restore(module, &stage.copy.join(module))?;
        }
        if let Ok(cython) = which::which_in(PROGRAM, stage.variable("PATH"), &stage.copy) {
            self.has_cython = true;
            let folder = stage.empty_folder("cython/wrapper")?;
            crate::wrapper::write(&folder, PROGRAM, WRAP_ARGUMENT)?;
            let settings = serde_json::to_string(&Settings { cython, cache: cache.clone() });
            stage.set_variable(SETTINGS_VARIABLE, settings.cannot("set up the Cython wrapper")?);
            stage.prepend_path(&folder)?;
        }
        Ok(())
    }

    fn generate(&mut self, stage: &Stage) -> Result<Option<String>> {
        for (file, module) in &self.shipped {
            if self.ours.contains(file) && !stage.copy.join(file).exists() {
                stage.environment.require(&["cython"])?;
                let shipped = stage.request.root.join(file);
                let finished =
                    stage.run(generated::command(&stage.environment.python, module, file, &shipped))?;
                if finished.status != 0 {
                    return Ok(Some(finished.output));
                }
            }
        }
        Ok(None)
    }

    fn review(&mut self, stage: &Stage, failure: Option<&str>) -> Result<bool> {
        let Some(cache) = &self.cache else { return Ok(false) };
        let made: Vec<_> = generated::below(&stage.copy).collect();
        let modules: Vec<&String> = self.modules.iter().collect();
        for path in &made {
            // What lies in a back end's own build folder is the wrapper's to keep.
            let file = path.strip_prefix(&stage.copy).ok().filter(|file| !file.starts_with(BUILD_FOLDER));
            if let Some(module) = file.and_then(|file| generated::source_of(file, &modules)) {
                cache.keep(module, &stage.copy.join(module), path)?;
            }
        }
        let known = self.ours.len();
        for (file, _) in &self.shipped {
            let file_path = Path::new(file);
            let name = file_path.file_name().unwrap_or_default().to_string_lossy();
            let is_made = made.iter().any(|path| path.file_prefix() == file_path.file_prefix());
            // A build can also do without an extension whose source is missing.
            let is_missed = failure.is_none_or(|output| {
                !CYTHON_ERROR.is_match(output) && (output.contains(&*name) || output.contains("Cython"))
            });
            if is_made || !is_missed {
                continue;
            }
            // Many builds run Cython only where it is installed, and they know the right directives.
            if !std::mem::replace(&mut self.has_cython, true) {
                return stage.environment.require(&["cython"]).map(|()| true);
            }
            self.ours.insert(file.clone());
        }
        if failure.is_none() {
            stored::save(&Self::record(stage), &(hash_settings(stage), &self.ours))?;
        }
        Ok(self.ours.len() > known)
    }

    fn drop_guards(&mut self, output: &str) -> bool {
        let is_module = |stem: &str| {
            self.modules.iter().any(|module| Path::new(module).file_stem() == Some(stem.as_ref()))
        };
        let is_ours =
            CYTHON_ERROR.is_match(output) || C_ERROR.captures_iter(output).any(|error| is_module(&error[1]));
        let guarded = self.guarded.as_mut().filter(|_| is_ours);
        guarded
            .is_some_and(|guarded| guarded.drop_guards(|unit, weave| complaints(output, unit.path(), weave)))
    }

    fn finish(&mut self, stage: &Stage, build: &mut Build) -> Result<()> {
        let Some(guarded) = &self.guarded else { return Ok(()) };
        let made: Vec<String> = generated::below(&stage.copy).map(|path| generated::text(&path)).collect();
        let lines = made.iter().flat_map(|text| text.lines());
        let defined: HashSet<&str> = lines.filter_map(|line| line.strip_prefix("#define ")).collect();
        // A build may keep its C out of the copy.
        let absent = made.is_empty().then(|| markers_in_no_library(guarded, build));
        let is_built =
            |marker: &str| absent.as_ref().map_or(defined.contains(marker), |it| !it.contains(marker));
        guarded.finish(build, is_built, |_| false)?;
        for unit in
            guarded.units.iter().filter(|it| it.weave.is_some() && !is_built(&it.file.draft.marker(0)))
        {
            let Some(output) = generated_from(unit.path()) else { continue };
            let mut olds = [output.into()]
                .into_iter()
                .chain(["c", "cpp"].map(|it| Path::new(output).with_extension(it)));
            if let Some(old) = olds.find(|it| stage.request.root.join(it).exists()) {
                build.leave_out(unit.path(), holes::stale(&old.to_string_lossy()));
            }
        }
        Ok(())
    }
}

/// A module that Cython has made names its runtime, and for its tracebacks its own `.pyx`.
fn markers_in_no_library(guarded: &Guarded<CythonFile>, build: &Build) -> HashSet<String> {
    let libraries = build.artifacts.libraries().map(|it| generated::text(&it));
    let modules = Vec::from_iter(libraries.filter(|it| it.contains("cython_runtime")));
    let is_absent = |draft: &&Draft| {
        let file = generated_from(&draft.source.file).unwrap_or(&draft.source.file);
        let name = file.rsplit('/').next().unwrap_or(file);
        !modules.iter().any(|it| !name.ends_with(".pyx") || it.contains(name))
    };
    let drafts = guarded.units.iter().map(|it| &it.file.draft).filter(is_absent);
    drafts.flat_map(|draft| (0..draft.conditions.len()).map(|it| draft.marker(it))).collect()
}

fn complaints(output: &str, file: &str, weave: &Weave) -> Vec<Complaint> {
    let file = generated_from(file).unwrap_or(file);
    let line_starts: Vec<usize> =
        std::iter::once(0).chain(weave.text.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let names_file = |path: &str| {
        let path = Path::new(path.trim_start().trim_start_matches("../").trim_start_matches("./"));
        path.ends_with(file) || Path::new(file).ends_with(path)
    };
    let errors = CYTHON_ERROR.captures_iter(output).filter(|error| names_file(&error[1]));
    let place = |error: regex::Captures| {
        let start = *line_starts.get(error[2].parse::<usize>().ok()?.checked_sub(1)?)?;
        Some((start..start + 1, error[3].trim_end().to_owned()))
    };
    let errors: Vec<_> = errors.filter_map(place).collect();
    // What the original draws as well is the guard's fault, not the mutant's.
    let is_original = |span| !matches!(weave.owners(span).next(), Some(Owner::Copy(_)));
    let drawn_by_original: HashSet<&String> =
        errors.iter().filter(|it| is_original(&it.0)).map(|it| &it.1).collect();
    let complaint = |(span, message): &(std::ops::Range<usize>, String)| Complaint {
        spans: vec![span.clone()],
        intrinsic: !drawn_by_original.contains(message),
        message: message.clone(),
    };
    errors.iter().map(complaint).collect()
}
