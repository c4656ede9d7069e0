//! Finds the mutants whose optimised object code is the original's, or another mutant's. A compile for each would
//! cost too much, so mutants of different functions first share one, in which each function keeps its own code.
//! What that suggests is then checked with the build's own options, on whole objects.

use std::collections::{BTreeMap, BTreeSet, HashMap};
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

impl Sameness {
    fn first(self) -> Option<u32> {
        if let Self::Twin(first) = self { Some(first) } else { None }
    }
}

/// A mutant, and a digest of its code in one unit: None where that is the original's.
type Code = (u32, Option<String>);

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
    let mut likely = sort(in_each_unit(build, |recipe| recipe.guess(survivors, jobs))?);
    let doubtful = in_each_unit(build, |recipe| recipe.doubtful(&likely, survivors, jobs))?;
    let firsts = Vec::from_iter(doubtful.iter().filter_map(|it| likely.remove(it)?.first()));
    let alone = BTreeSet::from_iter(doubtful.into_iter().chain(firsts));
    likely.extend(sort(in_each_unit(build, |recipe| recipe.compile_each(&alone, jobs))?));
    Ok(likely)
}

fn in_each_unit<T>(build: &Build, work: impl Fn(&Recipe) -> Result<Vec<T>>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    for file in &build.recipes {
        // With a unit missing, the others would not tell all.
        let Some(recipe) = stored::load(file) else { return Ok(Vec::new()) };
        all.extend(work(&recipe)?);
    }
    Ok(all)
}

/// Sets with one mutant from each function at most.
fn batches(mutants: impl Iterator<Item = u32>, functions: &BTreeMap<u32, &str>) -> Vec<Vec<u32>> {
    let (mut batches, mut counts) = (Vec::<Vec<u32>>::new(), HashMap::<&str, usize>::new());
    for mutant in mutants {
        let count = counts.entry(functions[&mutant]).or_default();
        batches.resize_with(batches.len().max(*count + 1), Vec::new);
        batches[*count].push(mutant);
        *count += 1;
    }
    batches
}

fn sort(in_units: Vec<Code>) -> HashMap<u32, Sameness> {
    let mut codes = BTreeMap::<u32, Vec<Option<String>>>::new();
    in_units.into_iter().for_each(|(mutant, code)| codes.entry(mutant).or_default().push(code));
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

    /// The mutants of each batch whose whole object is not the one that was likely.
    fn doubtful(
        &self,
        likely: &HashMap<u32, Sameness>,
        functions: &BTreeMap<u32, &str>,
        jobs: usize,
    ) -> Result<Vec<u32>> {
        let own = self.edits.keys().copied().filter(|it| likely.contains_key(it));
        let (twins, originals): (Vec<_>, Vec<_>) = own.partition(|it| likely[it].first().is_some());
        let original = if originals.is_empty() { None } else { self.compile(&[], &[])? };
        let doubtful = |_, batch: &Vec<u32>| {
            let expected = match Vec::from_iter(batch.iter().filter_map(|it| likely[it].first())) {
                firsts if firsts.is_empty() => original.clone(),
                firsts if firsts.iter().all(|it| self.edits.contains_key(it)) => {
                    self.compile(&firsts, &[])?
                }
                _ => None,
            };
            let is_right = expected.is_some() && expected == self.compile(batch, &[])?;
            Ok(if is_right { Vec::new() } else { batch.clone() })
        };
        let all = [originals, twins].map(|it| batches(it.into_iter(), functions)).concat();
        Ok(spread(jobs, &all, doubtful, |_| {})?.concat())
    }

    fn compile_each(&self, mutants: &BTreeSet<u32>, jobs: usize) -> Result<Vec<Code>> {
        let mutants = Vec::from_iter(mutants.iter().copied().filter(|it| self.edits.contains_key(it)));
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
        let batches = batches(survivors.keys().copied().filter(|it| self.edits.contains_key(it)), survivors);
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
