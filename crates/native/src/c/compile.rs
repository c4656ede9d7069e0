//! The compiler wrapper: `mutascope __compile PLAN COMPILER ARGUMENT...`.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use languages::Source;
use languages::c::{Preprocessed, included_files};
use languages::template::Expansion;
use model::{Context, Error, Language, Result};
use system::RealPath;

use super::cache::{Entry, Notes};
use super::command::{self, CommandLine};
use super::equivalence::Recipe;
use super::generated::Generated;
use super::guards::{Guards, unescape};
use super::plan::Plan;
use super::preload::WRAPPED_VARIABLE;
use super::sanitizers::SANITIZERS;
use super::steps::{Included, Step};
use super::{diagnostics, pasted, precompiled, settle};
use crate::stored;

pub const COMPILE_ARGUMENT: &str = "__compile";

/// Build systems learn what a compiler can do from files in such places, so those must get its own answers.
const PROBES: &[&str] = &["meson-private/", "/CMakeScratch/", "/CMakeTmp/", "/CompilerIdC", "conftest.c"];

/// Code that reads memory as another type than it has works by the luck of its optimisation, which guards change.
const KEEPS_TYPE_PUNS: &str = "-fno-strict-aliasing";

pub fn compile(arguments: &[OsString]) -> i32 {
    let [plan, compiler, arguments @ ..] = arguments else { return 2 };
    let plan =
        stored::load(Path::new(plan)).ok_or_else(|| Error::Internal("the build's plan is missing".into()));
    let wrapped = plan.and_then(|plan| {
        let wrapper = Wrapper { plan, compiler: compiler.into() };
        let words: Option<Vec<String>> =
            arguments.iter().map(|word| word.to_str().map(String::from)).collect();
        match words.filter(|_| std::env::var_os(WRAPPED_VARIABLE).is_none()) {
            Some(words) => wrapper.carry_out(&words),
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

/// What a command's units have in them.
#[derive(Default)]
struct Read {
    mutated: Vec<Included>,
    /// Real paths.
    in_repository: BTreeSet<PathBuf>,
}

/// One source file after the preprocessor.
struct Unit {
    file: String,
    text: Source,
    /// By the names that line markers give them.
    targets: BTreeMap<String, String>,
    in_project: HashSet<String>,
    generated: Vec<Generated>,
    /// The real paths of all else that is in the repository or its copy.
    others: BTreeSet<PathBuf>,
    /// The targets whose text the build has pasted into one of those.
    pasted: Vec<Included>,
}

impl Unit {
    fn is_mutated(&self) -> bool {
        !self.targets.is_empty() || !self.generated.is_empty()
    }
}

impl Wrapper {
    fn carry_out(&self, words: &[String]) -> Result<i32> {
        let (line, mut read) = (CommandLine::parse(words), Read::default());
        let status = match &line {
            Some(line) => self.wrap(line, &mut read)?,
            None if precompiled::is_made_by(words) => {
                precompiled::leave_a_way_to_the_text(words)?;
                Some(self.pass_on(&[words, &["-w".into()]].concat())?)
            }
            None => None,
        };
        let status = status.map_or_else(|| self.pass_on(words), Ok)?;
        let Some(guarding) = self.plan.guarding.as_ref().filter(|_| status == 0) else { return Ok(status) };
        if let Some(step) = Step::new(&self.compiler, &self.plan, words, read.mutated) {
            stored::save(&guarding.steps.join(model::digest(&step)), &step)?;
        }
        let sources = match line {
            Some(line) => line.sources(),
            None if words.iter().any(|it| it == "-c") => {
                command::inputs(words).into_iter().cloned().collect()
            }
            None => return Ok(status),
        };
        read.in_repository.extend(sources.iter().flat_map(|it| Path::new(it).real()));
        read.in_repository.retain(|it| it.to_str().is_some());
        stored::save(&guarding.compiled.join(model::digest(&read.in_repository)), &read.in_repository)?;
        Ok(status)
    }

    fn command(&self, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(&self.compiler);
        command.args(arguments).envs(self.plan.compilers_variables());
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
    fn wrap(&self, line: &CommandLine, read: &mut Read) -> Result<Option<i32>> {
        let sources = line.sources();
        let is_projects = |source: &String| {
            let path = Path::new(source).real().unwrap_or_default();
            let inside = path.strip_prefix(&self.plan.copy.top).ok().and_then(system::slashed);
            inside.is_some_and(|inside| !PROBES.iter().any(|probe| inside.contains(probe)))
                || self.plan.target_at(&path).is_some()
        };
        if !sources.iter().any(is_projects) {
            return Ok(None);
        }
        let units: Option<Vec<Unit>> =
            sources.iter().map(|source| self.unit(line, source)).collect::<Result<_>>()?;
        read.in_repository.extend(units.iter().flatten().flat_map(|it| it.others.clone()));
        read.mutated.extend(units.iter().flatten().flat_map(|it| it.pasted.clone()));
        let Some(units) = units.filter(|units| !line.links || units.iter().any(Unit::is_mutated)) else {
            return Ok(None);
        };
        for (unit, (name, file)) in
            units.iter().flat_map(|unit| unit.targets.iter().map(move |it| (unit, it)))
        {
            let paths = [self.plan.copy.path(file), unescape(&unit.text.encode(name)).into()];
            if let [Ok(target), Ok(copy)] = paths.map(|it| it.real()) {
                read.mutated.push(Included { target, read: copy });
            }
        }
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

    fn unit(&self, line: &CommandLine, file: &str) -> Result<Option<Unit>> {
        let unit = self.preprocess(line, file)?;
        let is_fresh = |it: &&Generated| !it.is_stale && self.plan.guarding.is_some();
        let fresh = Vec::from_iter(unit.iter().flat_map(|it| &it.generated).filter(is_fresh));
        fresh.iter().try_for_each(|it| it.hide_directives())?;
        let mut pasted = Vec::new();
        let others = unit.iter().flat_map(|it| &it.others).filter(|_| !self.plan.landmarks.is_empty());
        for made in others.filter(|it| self.plan.is_made_by_the_build(it)) {
            let targets = pasted::mark(&self.plan, made)?;
            pasted.extend(targets.into_iter().map(|target| Included { target, read: made.clone() }));
        }
        if fresh.is_empty() && pasted.is_empty() {
            return Ok(unit);
        }
        Ok(self.preprocess(line, file)?.map(|unit| Unit { pasted, ..unit }))
    }

    fn preprocess(&self, line: &CommandLine, file: &str) -> Result<Option<Unit>> {
        let output = self.output(self.command(&line.to_preprocess(file)))?;
        let Some(text) = Source::decode("unit.c", output.stdout).ok().filter(|_| output.status.success())
        else {
            return Ok(None);
        };
        let (mut targets, mut in_project, mut generated) = (BTreeMap::new(), HashSet::new(), Vec::new());
        let mut others = BTreeSet::new();
        for name in included_files(&text.text) {
            let Ok(path) = Path::new(&unescape(&text.encode(name))).real() else { continue };
            let is_inside = path.starts_with(&self.plan.copy.top);
            let target = self.plan.target_at(&path);
            in_project.extend((is_inside || target.is_some()).then(|| name.to_owned()));
            match target {
                // Only a `#line` directive names a template, and the file that has the directive speaks for it.
                Some(target)
                    if model::generated_from(target).is_some() || Language::of_file(target).is_none() => {}
                _ if is_inside && let Some(it) = Generated::at(&self.plan, name, &path) => generated.push(it),
                Some(target) => drop(targets.insert(name.to_owned(), target.to_owned())),
                None => others.extend((is_inside || path.starts_with(&self.plan.top)).then_some(path)),
            }
        }
        Ok(Some(Unit {
            file: file.to_owned(),
            text,
            targets,
            in_project,
            generated,
            others,
            pasted: Vec::new(),
        }))
    }

    /// The unit's object in the cache, or `None` once the compiler's errors have been shown.
    fn object(&self, line: &CommandLine, unit: &Unit) -> Result<Option<PathBuf>> {
        let guarding = self.plan.guarding.as_ref().filter(|_| unit.is_mutated());
        let files: BTreeSet<&String> = unit.targets.values().filter(|_| guarding.is_some()).collect();
        let sources: Vec<Source> =
            files.into_iter().filter_map(|file| Source::read(&self.plan.copy.root, file).ok()).collect();

        let generated = unit.generated.iter().filter(|_| guarding.is_some());
        let templates = generated.flat_map(|it| it.templates().into_iter().map(move |file| (file, it)));
        let expansions = Vec::from_iter(templates.map(|(file, it)| (file, it.expansion(&self.plan, file))));

        let mut key = blake3::Hasher::new();
        let expanded = expansions.iter().flat_map(|(_, it)| it).flat_map(|it| [&it.generated, &it.template]);
        key.update(
            model::digest(&Vec::from_iter(expansions.iter().map(|(file, it)| (file, it.is_ok())))).as_bytes(),
        );
        let compiler = (&self.compiler, fs::metadata(&self.compiler).and_then(|file| file.modified()).ok());
        let guards = guarding.map(|guarding| (&guarding.epoch, &guarding.selection, &unit.targets));
        // The assembler reads the file that `.incbin` names, and we don't see it.
        let unseen = unit.text.text.contains(".incbin").then(std::time::SystemTime::now);
        key.update(
            model::digest(&(compiler, line.code_options(), unit.is_mutated(), guards, unseen)).as_bytes(),
        );
        for source in sources.iter().chain(expanded).chain([&unit.text]) {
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
                    let selection = &guarding.selection;
                    let in_source = |it: &Source| {
                        let is_named = |name: &str| unit.targets.get(name) == Some(&it.file);
                        (it.file.clone(), preprocessed.analyse(it, is_named, selection))
                    };
                    let in_template = |it: &Expansion| {
                        Ok(preprocessed
                            .analyse(&it.generated, |name| name == it.generated.file, selection)?
                            .folded(it))
                    };
                    let found = expansions.iter().map(|(file, it)| {
                        (file.to_string(), it.as_ref().map_err(String::clone).and_then(in_template))
                    });
                    let found = sources.iter().map(in_source).chain(found);
                    let mut guards = Guards::new(&unit.text.text, &preprocessed, found, &self.plan.state)?;
                    let mut options = diagnostics::options(line, &preprocessed);
                    options.extend(SANITIZERS.iter().filter(|_| guarding.sanitizes).map(|&it| it.into()));
                    let with_guards = [&options[..], &[KEEPS_TYPE_PUNS.into()]].concat();
                    is_compiled = settle::settle(&mut guards, &mut |text, check_only| {
                        self.compile_text(&with_guards, &unit.text.encode(text), &object, check_only)
                    })?;
                    let ((text, edits), compiler) = (guards.plain(), self.compiler.clone());
                    stored::save(
                        &entry.recipe(),
                        &Recipe { compiler, path: self.plan.path.clone(), options, text, edits },
                    )?;
                    notes.reports = guards.reports();
                }
                if !is_compiled {
                    let mut command = self.command(&line.to_compile(&unit.file, unit.is_mutated()));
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
