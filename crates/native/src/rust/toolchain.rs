use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use languages::Source;
use languages::rust::{Index, RustFile};
use languages::woven::{Complaint, Draft, Weave};
use model::{Context, Language, Result, Selection};
use system::{Base, RealPath, tree};
use walkdir::WalkDir;

use super::diagnostic::Failure;
use super::wrapper::{Compiled, Folders, RUNTIME, SETTINGS_VARIABLE, Settings, WRAP_ARGUMENT};
use crate::backend::Backend;
use crate::stage::Stage;
use crate::toolchain::Toolchain;
use crate::woven::{Guarded, Weavable, hash_files};
use crate::{Build, stored, unmutated};

impl Weavable for RustFile {
    const LANGUAGE: Language = Language::Rust;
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

    fn weave(&self, base: u32) -> Weave {
        self.weave(base)
    }
}

#[derive(Default)]
pub struct Rust {
    guarded: Option<(Guarded<RustFile>, Folders, PathBuf)>,
}

impl Toolchain for Rust {
    fn prepare(&mut self, stage: &mut Stage) -> Result<()> {
        let request = stage.request;
        if manifests(&request.files).next().is_none() && stage.targets(&[Language::Rust]).is_empty() {
            return Ok(());
        }
        let mut folders = None;
        if stage.is_guarded() {
            let settings = hash_settings(stage);
            let made = Folders {
                runtime: stage.kept_folder("rust/runtime")?,
                failures: stage.empty_folder("rust/failures")?,
                compiled: stage.kept_folder(&format!("rust/compiled/{settings}"))?,
            };
            let (guarded, ..) = match self.guarded.take() {
                Some(earlier) => self.guarded.insert(earlier),
                None => self.guarded.insert((
                    Guarded::open(stage, &settings, &|_| Err("Rust has no templates".into()))?,
                    made.clone(),
                    stage.copy.clone(),
                )),
            };
            // New settings make cargo compile each guarded crate again, and so make its record again.
            guarded.write(stage, &format!("\n// {settings}\n"))?;
            folders = Some(made);
        }
        let wrapper =
            crate::wrapper::write(&stage.empty_folder("rust/wrapper")?, "mutascope-rustc", WRAP_ARGUMENT)?;
        let settings = serde_json::to_string(&Settings { copy: request.copy().top, folders });
        stage.set_variable(SETTINGS_VARIABLE, settings.cannot("set up the rustc wrapper")?);
        stage.set_variable("RUSTC_WRAPPER", wrapper);
        let target = target_folder(stage)?;
        stage.set_variable("CARGO_BUILD_BUILD_DIR", &target);
        match Backend::of(request)? {
            Backend::Wheel(_) => stage.set_variable("CARGO_TARGET_DIR", target),
            // A command looks for cargo's products where cargo puts them, which must not be outside the copy.
            Backend::InPlace(_) if stage.variable("CARGO_TARGET_DIR").is_some() => {
                stage.set_variable("CARGO_TARGET_DIR", stage.copy.join("target"));
            }
            Backend::InPlace(_) => {}
        }
        copy_lock_files(stage, &kept_locks(request), &request.copy())
    }

    fn review(&mut self, stage: &Stage, _failure: Option<&str>) -> Result<bool> {
        copy_lock_files(stage, &stage.request.copy(), &kept_locks(stage.request)).map(|()| false)
    }

    fn drop_guards(&mut self, _output: &str) -> bool {
        let Some((guarded, folders, copy)) = &mut self.guarded else { return false };
        let failed_crates: Vec<Vec<Failure>> = stored::load_all(&folders.failures);
        !failed_crates.is_empty()
            && guarded.drop_guards(|unit, _| {
                let path = copy.join(unit.path()).real().unwrap_or_default();
                let complaints = failed_crates.iter().flatten().map(|failure| Complaint {
                    spans: failure
                        .places
                        .iter()
                        .filter(|place| place.0 == path)
                        .map(|place| place.1.clone())
                        .collect(),
                    message: failure.message.clone(),
                    intrinsic: failure.intrinsic,
                });
                complaints.filter(|complaint| !complaint.spans.is_empty()).collect()
            })
    }

    fn finish(&mut self, stage: &Stage, build: &mut Build) -> Result<()> {
        let Some((guarded, folders, _)) = &self.guarded else { return Ok(()) };
        let crates: Vec<Compiled> = stored::load_all(&folders.compiled);
        unmutated::note(stage, crates.iter().flat_map(|it| it.sources.clone()), build);
        let mut in_compiler: Vec<&Compiled> = crates.iter().filter(|it| it.runs_in_compiler).collect();
        let mut next = 0;
        while let Some(&user) = in_compiler.get(next) {
            let is_new = |it: &&Compiled| in_compiler.iter().all(|known| known.stem != it.stem);
            let used: Vec<_> =
                crates.iter().filter(|it| user.dependencies.contains(&it.stem)).filter(is_new).collect();
            in_compiler.extend(used);
            next += 1;
        }
        let built: HashSet<&str> = crates.iter().flat_map(|it| &it.markers).map(String::as_str).collect();
        let runs_in_compiler =
            |marker: &str| in_compiler.iter().any(|it| it.markers.iter().any(|own| own == marker));
        guarded.finish(build, |marker| built.contains(marker), runs_in_compiler)
    }
}

fn manifests(files: &[String]) -> impl Iterator<Item = &String> {
    files.iter().filter(|file| file.rsplit('/').next() == Some("Cargo.toml"))
}

/// All that picks the crates, their features and their `cfg`.
fn hash_settings(stage: &Stage) -> String {
    let is_settings = |file: &&String| {
        [".toml", "Cargo.lock", "setup.py", "setup.cfg"].iter().any(|end| file.ends_with(end))
    };
    let files = hash_files(&stage.request.root, stage.request.files.iter().filter(is_settings));
    let flags = ["RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS", "MATURIN_PEP517_ARGS", "RUSTUP_TOOLCHAIN"]
        .map(|name| stage.variable(name));
    model::digest(&(files, flags, &stage.request.command, &stage.request.python, RUNTIME))[..16].to_owned()
}

fn kept_locks(request: &crate::Request) -> Base {
    request.base().moved_to(request.state.join("cargo-locks"))
}

/// Where a project has no lock file, every build uses the one that the first made, and so the same crates.
fn copy_lock_files(stage: &Stage, from: &Base, to: &Base) -> Result<()> {
    let locks = manifests(&stage.request.files).map(|manifest| manifest.replace("Cargo.toml", "Cargo.lock"));
    for lock in locks.filter(|lock| !stage.request.files.contains(lock)) {
        let found =
            [stage.request.root.join(&lock), from.path(&lock)].into_iter().find(|path| path.is_file());
        found
            .map_or(Ok(()), |found| tree::copy_entry(&found, &to.path(&lock)))
            .cannot(format!("keep {lock}"))?;
    }
    Ok(())
}

/// Each kind of build has its own. The second to be made starts with the dependencies that the first compiled.
fn target_folder(stage: &Stage) -> Result<PathBuf> {
    let folder = stage.kept_folder("rust")?.join("target");
    let other =
        stage.request.state.join(if stage.is_guarded() { "plain" } else { "guarded" }).join("rust/target");
    if folder.exists() || !other.exists() {
        return Ok(folder);
    }
    let package = |manifest: &String| {
        let table: toml::Table = fs::read_to_string(stage.copy.join(manifest))
            .ok()?
            .trim_start_matches('\u{feff}')
            .parse()
            .ok()?;
        Some(table.get("package")?.get("name")?.as_str()?.to_owned())
    };
    let own: Vec<String> = manifests(&stage.request.files).filter_map(package).collect();
    // Without its fingerprint, a crate of the project's own is compiled again.
    let is_own_fingerprint = |path: &Path| {
        let package = path.file_name().and_then(|name| name.to_str()?.rsplit_once('-'));
        path.parent().is_some_and(|parent| parent.ends_with(".fingerprint"))
            && package.is_some_and(|(package, _)| own.iter().any(|name| name == package))
    };
    let partial = stage.empty_folder("rust/partial")?;
    for entry in
        WalkDir::new(&other).into_iter().filter_entry(|entry| !is_own_fingerprint(entry.path())).flatten()
    {
        let to = partial.join(entry.path().strip_prefix(&other).unwrap_or(entry.path()));
        let copied = if entry.file_type().is_dir() {
            fs::create_dir_all(to)
        } else {
            tree::copy_entry(entry.path(), &to)
        };
        copied.cannot("copy cargo's target folder")?;
    }
    fs::rename(partial, &folder).cannot("copy cargo's target folder")?;
    Ok(folder)
}
