//! The controller's end of the search, which runs in copies of the project.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use audit::Copy;
use include_dir::{Dir, include_dir};
use model::{Context, Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) const SEARCH: &str = "mutascope_search";
pub(crate) const AMPLIFY: &str = "mutascope_amplify";
pub(crate) const PROOF: &str = "mutascope_proof";
static PACKAGES: [(&str, Dir); 3] = [
    (SEARCH, include_dir!("$CARGO_MANIFEST_DIR/../../worker/mutascope_search")),
    (AMPLIFY, include_dir!("$CARGO_MANIFEST_DIR/../../worker/mutascope_amplify")),
    (PROOF, include_dir!("$CARGO_MANIFEST_DIR/../../worker/mutascope_proof")),
];

pub struct Options<'a> {
    /// Seconds for each function.
    pub budget: f64,
    pub seed: u64,
    pub jobs: usize,
    pub force: bool,
    /// Whether a file whose name is taken gets a numbered one, as when mutants are asked for one by one.
    pub numbers_files: bool,
    pub say: &'a (dyn Fn(&str) + Sync),
}

/// A test as the search describes it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Test {
    pub case: String,
    pub file: String,
    pub leaves_state: bool,
    pub kills: Vec<String>,
    pub reaches: Vec<i64>,
    /// What is checked and its expected value, in order.
    checks: Vec<(String, String)>,
    #[serde(flatten)]
    rest: serde_json::Map<String, Value>,
}

impl Options<'_> {
    /// The part of an order that every search has. `files` are Python's, and `modules` are to be imported.
    pub(crate) fn order(&self, files: &[&String], modules: Vec<String>) -> Result<Value> {
        if !(self.budget > 0.0 && self.budget.is_finite()) {
            return Err(Error::Usage("--budget must be a number of seconds above 0".into()));
        }
        if !system::CAN_FORK {
            return Err(Error::Usage("the search for inputs needs Linux or macOS, as under WSL".into()));
        }
        let z3 = system::find_z3("the solver's part of the search")
            .inspect_err(|error| (self.say)(&format!("warning: {error}")));
        Ok(json!({
            "files": files, "modules": modules, "z3": z3.ok(), "seed": self.seed, "budget": self.budget,
        }))
    }
}

pub(crate) fn with(order: &Value, more: Value) -> Value {
    order
        .as_object()
        .into_iter()
        .chain(more.as_object())
        .flatten()
        .map(|(key, it)| (key.clone(), it.clone()))
        .collect()
}

pub(crate) fn install(copy: &Copy) -> Result<()> {
    let install = |(name, package): &(&str, Dir)| {
        let folder = copy.site().join(name);
        std::fs::create_dir_all(&folder)?;
        package.files().try_for_each(|file| std::fs::write(folder.join(file.path()), file.contents()))
    };
    PACKAGES.iter().try_for_each(install).cannot("write in .mutascope")
}

pub(crate) fn write_order(copy: &Copy, order: &Value) -> Result<PathBuf> {
    let file = copy.scratch("order.json");
    system::tree::write(&file, order.to_string()).cannot("write in .mutascope").map(|()| file)
}

/// Carries out an order, and hands over each answer as it comes.
pub(crate) fn ask<T: DeserializeOwned>(
    copy: &Copy,
    package: &str,
    order: &Value,
    take: impl FnMut(T),
) -> Result<()> {
    ask_with(copy, copy.python(), package, order, take)
}

/// `command` starts the copy's interpreter.
pub(crate) fn ask_with<T: DeserializeOwned>(
    copy: &Copy,
    mut command: Command,
    package: &str,
    order: &Value,
    mut take: impl FnMut(T),
) -> Result<()> {
    let log = copy.scratch("search.log");
    system::tree::write(&log, "").cannot("write in .mutascope")?;
    command.args(["-m", package]).arg(write_order(copy, order)?).env("PYTHONHASHSEED", "1");
    let mut process = copy.spawn(&command, &log)?;
    let (mut reader, mut line) =
        (BufReader::new(std::fs::File::open(&log).cannot("read in .mutascope")?), Vec::new());
    let mut read = || {
        while reader.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
            serde_json::from_slice(&std::mem::take(&mut line)).into_iter().for_each(&mut take);
        }
    };
    let status = process.wait(|| {
        read();
        std::thread::sleep(Duration::from_millis(20));
        false
    })?;
    read();
    if status == Some(0) {
        Ok(())
    } else {
        Err(Error::Internal(format!("{package} failed:\n{}", copy.said(&log))))
    }
}

/// Runs `work` with each copy at once, and joins the results in the copies' order.
pub(crate) fn in_each<C: Send, T: Send>(
    copies: &mut [C],
    work: impl Fn(usize, &mut C) -> Result<Vec<T>> + Sync,
) -> Result<Vec<T>> {
    let work = &work;
    std::thread::scope(|scope| {
        let threads: Vec<_> = copies
            .iter_mut()
            .enumerate()
            .map(|(worker, copy)| scope.spawn(move || work(worker, copy)))
            .collect();
        let ended = threads.into_iter().map(|it| it.join()?);
        Ok(ended.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    })
}

/// The name that imports a file, and the folder that it is imported from.
pub(crate) fn module_of(root: &Path, file: &str) -> (String, PathBuf) {
    let path = Path::new(file);
    let is_top = |folder: &&Path| {
        let is_package = folder
            .ancestors()
            .any(|it| !it.as_os_str().is_empty() && root.join(it).join("__init__.py").exists());
        let is_a_name = folder
            .iter()
            .all(|part| part.to_string_lossy().chars().all(|it| it.is_alphanumeric() || it == '_'));
        !is_package
            && (folder.as_os_str().is_empty()
                || folder.ends_with("src")
                || folder.ends_with("lib")
                || !is_a_name)
    };
    let folder = path.ancestors().skip(1).find(is_top).unwrap_or(Path::new(""));
    let inside = path.strip_prefix(folder).unwrap_or(path).to_string_lossy();
    let name = inside.split('.').next().unwrap_or_default().trim_end_matches("/__init__").replace('/', ".");
    (name, folder.to_owned())
}
