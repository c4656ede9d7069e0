//! The guarded files of a language whose guards are woven in before the build: Rust or Cython.

use std::fs;
use std::path::{Path, PathBuf};

use languages::Source;
use languages::template::{Expansion, tempita};
use languages::woven::{Complaint, Draft, Ruling, Weave};
use model::{Inventory, Language, LeftOut, Result, Selection, generated_from};

use crate::stage::Stage;
use crate::switch::Slots;
use crate::{Build, Placement, Switch, stored};

/// What the languages differ in.
pub trait Weavable: Sized {
    const LANGUAGE: Language;
    /// What one file needs to know of the others.
    type Index;

    fn index(sources: &[Source]) -> Self::Index;
    fn analyse(
        source: Source,
        index: &Self::Index,
        selection: &Selection,
    ) -> std::result::Result<Self, String>;
    fn draft(&self) -> &Draft;
    fn draft_mut(&mut self) -> &mut Draft;
    fn weave(&self, base: u32) -> Weave;
}

pub fn files_in(language: Language, files: &[String]) -> impl Iterator<Item = &String> {
    files.iter().filter(move |file| Language::of_file(file) == Some(language))
}

/// A hash of the names and the bytes of some files.
pub fn hash_files<'a>(root: &Path, files: impl IntoIterator<Item = &'a String>) -> String {
    let mut hasher = blake3::Hasher::new();
    for file in files {
        hasher.update(file.as_bytes());
        hasher.update(blake3::hash(&fs::read(root.join(file)).unwrap_or_default()).as_bytes());
    }
    hasher.finalize().to_hex().to_string()
}

/// An error is the reason for leaving the template out.
pub type Expand<'a> = &'a dyn Fn(Source) -> std::result::Result<Expansion, String>;

fn analyse<F: Weavable>(
    root: &Path,
    files: &[String],
    targets: &[String],
    selection: &Selection,
    expand: Expand,
) -> (Vec<F>, Vec<LeftOut>) {
    let read = |file: &String| {
        let source = Source::read(root, file)?;
        match generated_from(file) {
            Some(_) => expand(source).map(|it| (it.generated.clone(), Some(it))),
            None => Ok((source, None)),
        }
    };
    let (mut analysed, mut left_out) = (Vec::new(), Vec::new());
    if files_in(F::LANGUAGE, targets).next().is_some() {
        let index = F::index(&Vec::from_iter(files_in(F::LANGUAGE, files).flat_map(read).map(|it| it.0)));
        let analyse = |(source, expansion): (Source, Option<Expansion>)| {
            let mut file = F::analyse(source, &index, selection)?;
            expansion.into_iter().for_each(|it| file.draft_mut().fold(it));
            Ok(file)
        };
        for file in files_in(F::LANGUAGE, targets) {
            match read(file).and_then(analyse) {
                Ok(file) => analysed.push(file),
                Err(reason) => left_out.push(LeftOut { file: file.clone(), reason }),
            }
        }
    }
    (analysed, left_out)
}

pub fn list<F: Weavable>(
    root: &Path,
    files: &[String],
    targets: &[String],
    selection: &Selection,
) -> Inventory {
    let (analysed, mut left_out) =
        analyse::<F>(root, files, targets, selection, &|it| Ok(tempita::provisional(it)));
    for it in left_out.iter_mut().filter(|it| generated_from(&it.file).is_some()) {
        it.reason = "only a run can expand this template".into();
    }
    let mut inventory = Inventory { left_out, ..Inventory::default() };
    analysed.iter().for_each(|file| inventory.extend(file.draft().listed(|_| true).into()));
    inventory
}

pub struct Unit<F> {
    pub file: F,
    /// What the latest attempt was given; `None` once the file is built as the user wrote it.
    pub weave: Option<Weave>,
    base: u32,
    rulings: Vec<Ruling>,
}

impl<F: Weavable> Unit<F> {
    pub fn path(&self) -> &str {
        &self.file.draft().source.file
    }

    fn obey(&mut self, rulings: Vec<Ruling>) -> bool {
        rulings.iter().for_each(|ruling| self.file.draft_mut().obey(ruling));
        self.rulings.extend_from_slice(&rulings);
        if !rulings.is_empty() {
            self.weave = Some(self.file.weave(self.base));
        }
        !rulings.is_empty()
    }

    /// Gives up some of its guards, or at last all that was added to it.
    fn retreat(&mut self) -> bool {
        self.obey(self.file.draft().retreat(|_| true)) || self.weave.take().is_some()
    }
}

pub struct Guarded<F> {
    pub units: Vec<Unit<F>>,
    left_out: Vec<LeftOut>,
    /// Where the compiler's rulings are kept, and a hash of all that they depend on.
    record: (PathBuf, String),
}

impl<F: Weavable> Guarded<F> {
    /// `settings` stands for whatever decides if a guard compiles, beside the language's own files.
    pub fn open(stage: &Stage, settings: &str, expand: Expand) -> Result<Self> {
        let request = stage.request;
        let (files, left_out) =
            analyse::<F>(&request.root, &request.files, &request.targets, &request.selection, expand);
        let sources = hash_files(&request.root, files_in(F::LANGUAGE, &request.files));
        let program =
            std::env::current_exe().and_then(fs::metadata).and_then(|program| program.modified()).ok();
        let key = model::digest(&(settings, sources, &request.targets, &request.selection, program));
        let record = stage.kept_folder("rulings")?.join(F::LANGUAGE.name());
        let kept = stored::load::<(String, Vec<Vec<Ruling>>)>(&record).filter(|kept| kept.0 == key);
        let mut kept = kept.map(|kept| kept.1).unwrap_or_default().into_iter();
        let mut slots = Slots::open(&request.state)?;
        let mut units = Vec::new();
        for file in files {
            let base = slots.allot(&file.draft().source.file, file.draft().switch_bytes());
            let mut unit = Unit { weave: Some(file.weave(base)), file, base, rulings: Vec::new() };
            unit.obey(kept.next().unwrap_or_default());
            units.push(unit);
        }
        slots.save()?;
        Ok(Self { units, left_out, record: (record, key) })
    }

    /// `ending` is added to each file.
    pub fn write(&self, stage: &mut Stage, ending: &str) -> Result<()> {
        for unit in &self.units {
            if let Some(weave) = &unit.weave {
                let text = format!("{}{ending}", weave.text);
                let text = if generated_from(unit.path()).is_some() { tempita::quoted(&text) } else { text };
                stage.write(unit.path(), &unit.file.draft().source.encode(&text))?;
            }
        }
        Ok(())
    }

    /// Acts on an attempt that the language's compiler failed, and tells whether another may do better.
    pub fn drop_guards(&mut self, complaints_about: impl Fn(&Unit<F>, &Weave) -> Vec<Complaint>) -> bool {
        let mut changed = false;
        let mut named = Vec::new();
        for unit in &mut self.units {
            let Some(weave) = &unit.weave else { continue };
            let complaints = complaints_about(unit, weave);
            changed |= unit.obey(unit.file.draft().rule(weave, &complaints));
            if !complaints.is_empty() {
                named.push(unit);
            }
        }
        changed
            || named.into_iter().fold(false, |any, unit| unit.retreat() | any)
            || self.units.iter_mut().fold(false, |any, unit| unit.retreat() | any)
    }

    /// `is_built` is asked about markers; `runs_in_compiler` tells if a marker's code runs during the build.
    pub fn finish(
        &self,
        build: &mut Build,
        is_built: impl Fn(&str) -> bool,
        runs_in_compiler: impl Fn(&str) -> bool,
    ) -> Result<()> {
        for unit in &self.units {
            let draft = unit.file.draft();
            let listed = draft.listed(|marker| unit.weave.is_none() || is_built(marker));
            let can_switch = !runs_in_compiler(&draft.marker(0));
            for (index, function) in &listed.functions {
                if can_switch && draft.is_probed_everywhere(*index) {
                    build.entries.insert(function.id.clone(), unit.base + draft.entry_offset(*index) + 1);
                }
            }
            for (index, mutant) in listed.mutants.iter().filter(|(_, it)| it.judgement.is_none()) {
                let state = unit.base + draft.state_offset(*index);
                let switch = Placement::Switch(Switch { state, value: 1, hit: state + 1 });
                let placement = if can_switch && draft.is_guarded_everywhere(*index) {
                    switch
                } else {
                    Placement::Rebuild
                };
                build.placements.insert(mutant.id.clone(), placement);
            }
            build.inventory.extend(listed.into());
        }
        build.inventory.left_out.extend_from_slice(&self.left_out);
        let rulings: Vec<&Vec<Ruling>> = self.units.iter().map(|unit| &unit.rulings).collect();
        stored::save(&self.record.0, &(&self.record.1, rulings))
    }
}
