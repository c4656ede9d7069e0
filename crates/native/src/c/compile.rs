//! The compiler wrapper: `mutascope __compile PLAN COMPILER ARGUMENT...`.

use std::collections::{BTreeMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use languages::Source;
use languages::c::{Preprocessed, included_files};
use model::{Context, Error, Result};
use system::RealPath;

use super::cache::{Entry, Notes};
use super::command::CommandLine;
use super::equivalence::Recipe;
use super::guards::{Guards, unescape};
use super::plan::Plan;
use super::sanitizers::SANITIZERS;
use super::{diagnostics, settle};
use crate::stored;

pub const COMPILE_ARGUMENT: &str = "__compile";

/// Build systems learn what a compiler can do from files in such places, so those must get its own answers.
const PROBES: &[&str] = &["meson-private/", "/CMakeScratch/", "/CMakeTmp/", "/CompilerIdC", "conftest.c"];

pub fn compile(arguments: &[OsString]) -> i32 {
    let [plan, compiler, arguments @ ..] = arguments else { return 2 };
    let plan =
        stored::load(Path::new(plan)).ok_or_else(|| Error::Internal("the build's plan is missing".into()));
    let wrapped = plan.and_then(|plan| {
        let wrapper = Wrapper { plan, compiler: compiler.into() };
        let words: Option<Vec<String>> =
            arguments.iter().map(|word| word.to_str().map(String::from)).collect();
        let line = words.and_then(|words| CommandLine::parse(&words));
        match line.map(|line| wrapper.wrap(&line)).transpose()?.flatten() {
            Some(status) => Ok(status),
            None => wrapper.pass_on(arguments),
        }
    });
    wrapped.unwrap_or_else(|error| {
        eprintln!("mutascope:1: error: {error}");
        1
    })
}

struct Wrapper {
    plan: Plan,
    compiler: PathBuf,
}

/// One source file after the preprocessor.
struct Unit {
    file: String,
    text: Source,
    /// By the names that line markers give them.
    targets: BTreeMap<String, String>,
    in_project: HashSet<String>,
}

impl Wrapper {
    fn command(&self, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(&self.compiler);
        // A compiler that is a link to ccache looks for the real one on PATH, and must not find us.
        command.args(arguments).env("PATH", &self.plan.path);
        command
    }

    fn pass_on(&self, arguments: &[impl AsRef<OsStr>]) -> Result<i32> {
        let status = self.command(arguments).status().cannot(format!("run {}", self.compiler.display()))?;
        Ok(status.code().unwrap_or(1))
    }

    fn output(&self, mut command: Command) -> Result<Output> {
        command.output().cannot(format!("run {}", self.compiler.display()))
    }

    /// `None` leaves the command to the compiler.
    fn wrap(&self, line: &CommandLine) -> Result<Option<i32>> {
        let sources = line.sources();
        let is_projects = |source: &String| {
            let path = Path::new(source).real().unwrap_or_default();
            let inside = path.strip_prefix(&self.plan.copy.top).ok().and_then(system::slashed);
            inside.is_some_and(|inside| !PROBES.iter().any(|probe| inside.contains(probe)))
                || self.plan.targets.contains_key(&path)
        };
        if !sources.iter().any(is_projects) {
            return Ok(None);
        }
        let units: Option<Vec<Unit>> =
            sources.iter().map(|source| self.preprocess(line, source)).collect::<Result<_>>()?;
        let Some(units) =
            units.filter(|units| !line.links || units.iter().any(|unit| !unit.targets.is_empty()))
        else {
            return Ok(None);
        };
        let mut objects = Vec::new();
        for unit in &units {
            let Some(object) = self.object(line, unit)? else { return Ok(Some(1)) };
            if !line.links {
                let bytes = fs::read(&object).cannot("read a kept object file")?;
                fs::write(line.object(&unit.file), bytes)
                    .cannot(format!("write the object of {}", unit.file))?;
            }
            objects.push(object);
        }
        if line.links { self.pass_on(&line.to_link(&objects)).map(Some) } else { Ok(Some(0)) }
    }

    fn preprocess(&self, line: &CommandLine, file: &str) -> Result<Option<Unit>> {
        let output = self.output(self.command(&line.to_preprocess(file)))?;
        let Some(text) = Source::decode("unit.c", output.stdout).ok().filter(|_| output.status.success())
        else {
            return Ok(None);
        };
        let (mut targets, mut in_project) = (BTreeMap::new(), HashSet::new());
        for name in included_files(&text.text) {
            let Ok(path) = Path::new(&unescape(&text.encode(name))).real() else { continue };
            targets.extend(self.plan.target_at(&path).map(|target| (name.to_owned(), target.to_owned())));
            if path.starts_with(&self.plan.copy.top) {
                in_project.insert(name.to_owned());
            }
        }
        Ok(Some(Unit { file: file.to_owned(), text, targets, in_project }))
    }

    /// The unit's object in the cache, or `None` once the compiler's errors have been shown.
    fn object(&self, line: &CommandLine, unit: &Unit) -> Result<Option<PathBuf>> {
        let guarding = self.plan.guarding.as_ref().filter(|_| !unit.targets.is_empty());
        let files: std::collections::BTreeSet<&String> =
            unit.targets.values().filter(|_| guarding.is_some()).collect();
        let sources: Vec<Source> =
            files.into_iter().filter_map(|file| Source::read(&self.plan.copy.root, file).ok()).collect();

        let mut key = blake3::Hasher::new();
        let compiler = (&self.compiler, fs::metadata(&self.compiler).and_then(|file| file.modified()).ok());
        let guards = guarding.map(|guarding| (&guarding.epoch, &guarding.selection, &unit.targets));
        // The assembler reads the file that `.incbin` names, and we don't see it.
        let unseen = unit.text.text.contains(".incbin").then(std::time::SystemTime::now);
        key.update(
            model::digest(&(compiler, line.code_options(), unit.targets.is_empty(), guards, unseen))
                .as_bytes(),
        );
        for source in sources.iter().chain([&unit.text]) {
            key.update(blake3::hash(&source.bytes).as_bytes());
        }
        let entry = Entry::new(&self.plan.state, key.finalize());

        let notes = match entry.load() {
            Some(notes) => notes,
            None => {
                let scratch =
                    tempfile::tempdir_in(&self.plan.scratch).cannot("make a folder for the compiler")?;
                let object = scratch.path().join("unit.o");
                let (mut notes, mut is_compiled) = (Notes::default(), false);
                if let Some(guarding) = guarding {
                    let preprocessed =
                        Preprocessed::new(&unit.text.text, |name| unit.in_project.contains(name));
                    let mut guards = Guards::new(
                        &unit.text.text,
                        &preprocessed,
                        &sources,
                        &unit.targets,
                        &guarding.selection,
                        &self.plan.state,
                    )?;
                    let mut options = diagnostics::options(line, &preprocessed);
                    options.extend(SANITIZERS.iter().filter(|_| guarding.sanitizes).map(|&it| it.into()));
                    is_compiled = settle::settle(&mut guards, &mut |text, check_only| {
                        self.compile_text(&options, &unit.text.encode(text), &object, check_only)
                    })?;
                    let ((text, edits), compiler) = (guards.plain(), self.compiler.clone());
                    stored::save(
                        &entry.recipe(),
                        &Recipe { compiler, path: self.plan.path.clone(), options, text, edits },
                    )?;
                    notes.reports = guards.reports();
                }
                if !is_compiled {
                    let mut command = self.command(&line.to_compile(&unit.file, !unit.targets.is_empty()));
                    command.arg("-o").arg(&object);
                    let output = self.output(command)?;
                    notes.warnings = String::from_utf8_lossy(&output.stderr).into_owned();
                    if !output.status.success() {
                        eprint!("{}", notes.warnings);
                        return Ok(None);
                    }
                }
                entry.save(&object, &notes)?;
                notes
            }
        };
        eprint!("{}", notes.warnings);
        if let Some(guarding) = guarding {
            stored::save(&guarding.reports.join(&entry.key), &notes.reports)?;
        }
        Ok(Some(entry.object))
    }

    /// The compiler's errors, if there are any.
    fn compile_text(
        &self,
        options: &[String],
        text: &[u8],
        object: &Path,
        check_only: bool,
    ) -> Result<Option<String>> {
        let file = object.with_extension("i");
        fs::write(&file, text).cannot("write a guarded source")?;
        let mut command = self.command(options);
        command.env("LC_ALL", "C").arg(file);
        if check_only {
            command.arg("-fsyntax-only");
        } else {
            command.args(["-c", "-o"]).arg(object);
        }
        let output = self.output(command)?;
        Ok((!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned()))
    }
}
