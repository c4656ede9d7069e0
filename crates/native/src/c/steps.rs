//! The commands that the guarded build gave to the compilers and the archiver, and which of them edits of some
//! files would have it give again.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use system::RealPath;

use super::command::{CommandLine, with_response_files};
use super::plan::Plan;

#[derive(Debug, Serialize, Deserialize)]
pub struct Step {
    pub folder: PathBuf,
    pub program: PathBuf,
    /// Those that the build has set. Its PATH is without the wrapper.
    pub variables: Vec<(OsString, OsString)>,
    pub arguments: Vec<String>,
    /// Real paths: of the files that it names, and of the mutated ones that those include.
    reads: BTreeSet<PathBuf>,
    /// The mutated files of which it reads a copy that the build has made.
    reads_copies_of: BTreeSet<PathBuf>,
    pub output: PathBuf,
    /// Of the output, as the command left it.
    pub hash: String,
    ended: SystemTime,
}

/// A mutated file that a unit has in it. Both are real paths.
#[derive(Clone)]
pub struct Included {
    pub target: PathBuf,
    pub read: PathBuf,
}

pub fn hash_of(file: &Path) -> Option<String> {
    Some(blake3::hash(&std::fs::read(file).ok()?).to_string())
}

fn is_an_archive(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "a")
}

impl Step {
    /// For a command that has just succeeded. None if it made no one file.
    pub fn new(program: &Path, plan: &Plan, words: &[String], included: Vec<Included>) -> Option<Self> {
        let (words, line) = (with_response_files(words)?, CommandLine::parse(words));
        let named = words.iter().position(|it| it == "-o").and_then(|at| words.get(at + 1));
        let output = match (&line, named.or(words.iter().find(|it| it.ends_with(".a")))) {
            (Some(line), _) if !line.links && line.sources().len() == 1 => line.object(&line.sources()[0]),
            (_, named) => named?.into(),
        };
        let output = output.real().ok()?;
        let reads = words.iter().filter_map(|it| Path::new(it).real().ok()).filter(|it| *it != output);
        let set_by_the_build = std::env::vars_os().filter(|it| !plan.inherited.contains(&model::digest(it)));
        Some(Self {
            folder: std::env::current_dir().ok()?,
            program: program.into(),
            variables: set_by_the_build.chain(plan.compilers_variables()).collect(),
            reads: reads.chain(included.iter().map(|it| it.read.clone())).collect(),
            reads_copies_of: included
                .into_iter()
                .filter(|it| it.read != it.target)
                .map(|it| it.target)
                .collect(),
            arguments: if line.is_some() { super::command::lenient(words) } else { words },
            hash: hash_of(&output)?,
            output,
            ended: SystemTime::now(),
        })
    }

    fn uses(&self, file: &Path) -> bool {
        let archive = file.file_name().and_then(|it| it.to_str()).filter(|_| is_an_archive(file));
        let names = |archive: &str| {
            let short = archive.trim_start_matches("lib").trim_end_matches(".a");
            let is_short =
                |word: &str| word.split(',').any(|it| it.strip_prefix("-l").unwrap_or(it) == short);
            self.output != file && self.arguments.iter().any(|it| it.contains(archive) || is_short(it))
        };
        self.reads.contains(file) || archive.is_some_and(names)
    }
}

/// In order, from the compiles that read the files to the links of shared libraries. None where they are not the
/// whole story, as when another tool takes an object, or adds to an archive.
pub fn after_edits(mut steps: Vec<Step>, files: &[PathBuf]) -> Option<Vec<Step>> {
    let is_precompiling = |word: &String| word.ends_with("-header") || word.ends_with(".gch");
    let hides_the_edit = |it: &Step| {
        files.iter().any(|file| it.reads_copies_of.contains(file)) || it.arguments.iter().any(is_precompiling)
    };
    if steps.iter().any(hides_the_edit) {
        return None;
    }
    steps.sort_by_key(|it| it.ended);
    let mut outputs = HashSet::new();
    let rewritten =
        Vec::from_iter(steps.iter().map(|it| it.output.clone()).filter(|it| !outputs.insert(it.clone())));
    let mut changed = files.to_vec();
    steps.retain(|step| {
        let is_affected = changed.iter().any(|it| step.uses(it));
        changed.extend(is_affected.then(|| step.output.clone()));
        is_affected
    });
    let is_accounted_for = |step: &Step| {
        let goes_on = steps.iter().any(|it| it.uses(&step.output));
        // meson makes archives that nothing uses, and links their objects itself.
        let is_linked =
            |object: &PathBuf| steps.iter().any(|it| it.uses(object) && !is_an_archive(&it.output));
        let is_spare =
            is_an_archive(&step.output) && changed.iter().filter(|it| step.uses(it)).all(is_linked);
        (goes_on || is_spare || step.output.to_str().is_some_and(system::is_library))
            && !rewritten.contains(&step.output)
            && hash_of(&step.output).as_ref() == Some(&step.hash)
    };
    let is_compiled = |file: &PathBuf| steps.iter().any(|it| it.uses(file));
    (files.iter().all(is_compiled) && steps.iter().all(is_accounted_for)).then_some(steps)
}

/// Those that need no other's output, and the rest, each in order. A step can seem to use a later one's: meson
/// compiles into a folder that is named for the archive.
pub fn ready_and_waiting(steps: &[Step]) -> (Vec<&Step>, Vec<&Step>) {
    let mut earlier = Vec::<&Path>::new();
    steps.iter().partition(|step| {
        let is_ready = !earlier.iter().any(|it| step.uses(it));
        earlier.push(&step.output);
        is_ready
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(output: &str, reads: &[&str]) -> Step {
        Step {
            folder: PathBuf::new(),
            program: "cc".into(),
            variables: Vec::new(),
            arguments: reads.iter().chain(&["-o", output]).map(|&it| it.into()).collect(),
            reads: reads.iter().map(PathBuf::from).collect(),
            reads_copies_of: BTreeSet::new(),
            output: output.into(),
            hash: String::new(),
            ended: SystemTime::UNIX_EPOCH,
        }
    }

    #[test]
    fn a_compile_does_not_wait_for_the_archive_that_its_folder_is_named_for() {
        let steps = [
            step("libsum.a.p/sum.o", &["sum.c"]),
            step("libsum.a", &["libsum.a.p/sum.o"]),
            step("libsort.a.p/sort.o", &["sort.c"]),
            step("libsort.a", &["libsort.a.p/sort.o"]),
            step("core.so", &["libsum.a", "libsort.a"]),
        ];
        let outputs =
            |steps: Vec<&Step>| Vec::from_iter(steps.iter().map(|it| it.output.display().to_string()));
        let (ready, waiting) = ready_and_waiting(&steps);
        assert_eq!(outputs(ready), ["libsum.a.p/sum.o", "libsort.a.p/sort.o"]);
        assert_eq!(outputs(waiting), ["libsum.a", "libsort.a", "core.so"]);
    }
}
