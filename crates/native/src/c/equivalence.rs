//! Finds the mutants whose optimised object code is the original's, or another mutant's. A compile for each would
//! cost too much, so mutants of different functions first share one, in which each function keeps its own code.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use model::{Context, Edit, Result};
use object::{Object, ObjectSection, SectionKind};
use serde::{Deserialize, Serialize};

use crate::{Build, spread, stored};

const APART: [&str; 2] = ["-fno-inline", "-ffunction-sections"];

/// One unit after the preprocessor, with no guard.
#[derive(Serialize, Deserialize)]
pub struct Recipe {
    pub compiler: PathBuf,
    /// The build's PATH, without the wrapper.
    pub path: OsString,
    pub options: Vec<String>,
    pub text: String,
    /// By the offset of each mutant's state.
    pub edits: BTreeMap<u32, Vec<Edit>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Sameness {
    Original,
    /// The first mutant that has the same code.
    Twin(u32),
}

/// A mutant, and a digest of its code in one unit: None where that is the original's.
type Code = (u32, Option<String>);
/// The same for all the units that hold it.
type Codes = BTreeMap<u32, Vec<Option<String>>>;

/// Each survivor is the offset of its state, and the name of its function.
pub fn compare_code(
    build: &Build,
    survivors: &BTreeMap<u32, &str>,
    jobs: usize,
) -> Result<HashMap<u32, Sameness>> {
    let Some(file) = build.recipes.first().map(|it| it.with_file_name("sameness.json")) else {
        return Ok(HashMap::new());
    };
    // A recipe is named after all that goes into its unit.
    let question = model::digest(&(&build.recipes, survivors));
    if let Some((_, answer)) = stored::load(&file).filter(|(asked, _): &(String, _)| *asked == question) {
        return Ok(answer);
    }
    let answer = compare(build, survivors, jobs)?;
    system::interrupt::check()?;
    stored::save(&file, &(question, &answer)).map(|()| answer)
}

fn compare(build: &Build, survivors: &BTreeMap<u32, &str>, jobs: usize) -> Result<HashMap<u32, Sameness>> {
    let gather = |work: &dyn Fn(&Recipe) -> Result<Vec<Code>>| -> Result<Codes> {
        let mut codes = Codes::new();
        for file in &build.recipes {
            // With a unit missing, the others would not tell all.
            let Some(recipe) = stored::load(file) else { return Ok(Codes::new()) };
            work(&recipe)?.into_iter().for_each(|(mutant, code)| codes.entry(mutant).or_default().push(code));
        }
        Ok(codes)
    };
    let likely = sort(gather(&|recipe| recipe.guess(survivors, jobs))?);
    let firsts =
        likely.values().filter_map(|it| if let Sameness::Twin(first) = it { Some(*first) } else { None });
    let suspects: std::collections::BTreeSet<u32> = likely.keys().copied().chain(firsts).collect();
    Ok(sort(gather(&|recipe| recipe.compile_each(Vec::from_iter(suspects.iter().copied()), jobs))?))
}

fn sort(codes: Codes) -> HashMap<u32, Sameness> {
    let mut firsts = HashMap::new();
    let sameness = |(mutant, codes): (u32, Vec<Option<String>>)| match codes.iter().all(Option::is_none) {
        true => Some((mutant, Sameness::Original)),
        false => Some(*firsts.entry(codes).or_insert(mutant))
            .filter(|&it| it != mutant)
            .map(|it| (mutant, Sameness::Twin(it))),
    };
    codes.into_iter().filter_map(sameness).collect()
}

/// For code that is like no other.
fn unique(mutant: u32) -> Code {
    (mutant, Some(mutant.to_string()))
}

impl Recipe {
    /// None if it does not compile.
    fn compile(&self, mutants: &[u32], more: &[&str]) -> Result<Option<Vec<u8>>> {
        system::interrupt::check()?;
        let scratch = tempfile::tempdir().cannot("make a folder for the compiler")?;
        let edits = Vec::from_iter(mutants.iter().flat_map(|it| self.edits[it].clone()));
        let text = model::splice(self.text.as_bytes(), &edits, |text| text.into());
        std::fs::write(scratch.path().join("unit.i"), text).cannot("write a mutated source")?;
        let is_optimised = self
            .options
            .iter()
            .rfind(|it| it.starts_with("-O"))
            .is_some_and(|it| !["-O0", "-Og"].contains(&&**it));
        let mut command = Command::new(&self.compiler);
        command.args(&self.options).args((!is_optimised).then_some("-O2")).args(more);
        command
            .args(["-fno-lto", "-c", "unit.i", "-o", "unit.o"])
            .current_dir(&scratch)
            .env("PATH", &self.path);
        let has_compiled =
            command.env("CCACHE_DISABLE", "1").output().cannot("run the compiler")?.status.success();
        Ok(std::fs::read(scratch.path().join("unit.o")).ok().filter(|_| has_compiled))
    }

    /// Alone, since two mutants of different functions may undo each other where one is inlined into the other.
    fn compile_each(&self, mut mutants: Vec<u32>, jobs: usize) -> Result<Vec<Code>> {
        mutants.retain(|it| self.edits.contains_key(it));
        let original = if mutants.is_empty() { None } else { self.compile(&[], &[])? };
        let code = |_, &mutant: &u32| {
            let own = self.compile(&[mutant], &[])?;
            Ok(own.map_or(unique(mutant), |own| {
                (mutant, (Some(&own) != original.as_ref()).then(|| blake3::hash(&own).to_string()))
            }))
        };
        spread(jobs, &mutants, code, |_| {})
    }

    /// Only the instructions of each mutant's own function are compared here.
    fn guess(&self, survivors: &BTreeMap<u32, &str>, jobs: usize) -> Result<Vec<Code>> {
        let (mut batches, mut counts) = (Vec::<Vec<u32>>::new(), HashMap::<&str, usize>::new());
        for (&mutant, name) in survivors.iter().filter(|(it, _)| self.edits.contains_key(it)) {
            let count = counts.entry(name).or_default();
            batches.resize_with(batches.len().max(*count + 1), Vec::new);
            batches[*count].push(mutant);
            *count += 1;
        }
        let original = if batches.is_empty() { None } else { self.compile(&[], &APART)? }.unwrap_or_default();
        let codes = |_, batch: &Vec<u32>| {
            let object = self.compile(batch, &APART)?;
            let code = |&mutant: &u32| {
                let Some(object) = &object else { return unique(mutant) };
                let [own, usual] = [object, &original].map(|it| instructions(it, survivors[&mutant]));
                (mutant, (own != usual).then(|| model::digest(&(survivors[&mutant], own))))
            };
            Ok(Vec::from_iter(batch.iter().map(code)))
        };
        Ok(spread(jobs, &batches, codes, |_| {})?.concat())
    }
}

/// Those of the sections that are named after a function, as C or C++ spells it. With none, the two sides look
/// alike, and whole objects decide.
fn instructions(object: &[u8], function: &str) -> Vec<u8> {
    let name = function.rsplit("::").next().unwrap_or(function);
    let mangled = format!("{}{name}", name.len());
    let is_own =
        |section: &str| section.contains(&mangled) || section.split(['.', '$']).any(|part| part == name);
    let Ok(file) = object::File::parse(object) else { return Vec::new() };
    let own = file.sections().filter(|it| it.kind() == SectionKind::Text && it.name().is_ok_and(is_own));
    own.flat_map(|it| it.data().unwrap_or_default()).copied().collect()
}
