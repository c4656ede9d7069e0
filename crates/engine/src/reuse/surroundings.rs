//! What every verdict depends on: the interpreter, packages, settings, variables, data and native code.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::Read;
use std::path::Path;
use std::time::SystemTime;

use blake3::{Hash, Hasher};
use languages::python::words;
use model::{Inputs, Invocation, Language, Seal};

use crate::session::Start;
use crate::workspace::Origin;

/// Variables that start like this reach the tests or the build without the project naming them.
const AMBIENT_VARIABLES: [&str; 15] = [
    "PYTHON",
    "PYTEST",
    "LANG",
    "LC_",
    "TZ",
    "CC",
    "CXX",
    "CFLAGS",
    "CPP",
    "LD",
    "RUST",
    "CARGO_",
    "CMAKE_",
    "SKBUILD_",
    "HYPOTHESIS",
];
/// These differ between shells and machines, and are common words too.
const PASSING_VARIABLES: [&str; 10] = [
    "_",
    "PWD",
    "OLDPWD",
    "SHLVL",
    "PATH",
    "COLUMNS",
    "LINES",
    "HOSTNAME",
    "PYTEST_CURRENT_TEST",
    "PYTHONDONTWRITEBYTECODE",
];
const PROSE_AND_REPORTS: [&str; 6] = ["md", "rst", "html", "sarif", "log", "patch"];
const COMPILERS: [&str; 3] = ["cc", "c++", "rustc"];

pub(crate) fn stamps(origin: &Origin) -> Vec<Option<SystemTime>> {
    let is_code = |file: &&String| Language::of_file(file).is_some();
    origin
        .tree
        .files
        .iter()
        .filter(is_code)
        .map(|file| fs::metadata(origin.root.join(file)).ok()?.modified().ok())
        .collect()
}

fn add_file(hasher: &mut Hasher, name: &str, path: &Path) {
    let mut contents = Hasher::new();
    // A file that is gone is as good as a changed one.
    let was_read = path.is_file()
        && fs::File::open(path).and_then(|file| contents.update_reader(file).map(drop)).is_ok();
    hasher.update(name.as_bytes()).update(&[u8::from(was_read)]).update(contents.finalize().as_bytes());
}

/// Every word of the project's code and settings.
fn vocabulary(origin: &Origin) -> HashSet<String> {
    let is_code = |file: &&String| {
        Language::of_file(file).is_some()
            || [".toml", ".ini", ".cfg", ".sh"].iter().any(|it| file.ends_with(it))
    };
    let mut vocabulary = HashSet::new();
    for file in origin.tree.files.iter().filter(is_code) {
        for word in words(&String::from_utf8_lossy(&fs::read(origin.root.join(file)).unwrap_or_default())) {
            if !vocabulary.contains(word) {
                vocabulary.insert(word.to_owned());
            }
        }
    }
    vocabulary
}

/// The files other than Python that a test could read, with the mutant or without.
fn data_files<'o>(origin: &'o Origin, inputs: &Inputs, vocabulary: &HashSet<String>) -> Vec<&'o String> {
    let kin = |file: &str| {
        (Path::new(file).parent().map(Path::to_owned), Path::new(file).extension().map(|it| it.to_owned()))
    };
    let kinds_opened: HashSet<_> = inputs.opened.iter().map(|file| kin(file)).collect();
    let matters = |file: &&String| {
        let (folder, name) = file.rsplit_once('/').unwrap_or(("", file));
        let is_prose = name.rsplit_once('.').is_some_and(|(_, kind)| PROSE_AND_REPORTS.contains(&kind));
        let could_be_read = kinds_opened.contains(&kin(file))
            || inputs.listed.contains(folder)
            || (!is_prose && inputs.has_unseen_readers)
            || (!(is_prose && folder.is_empty()) && words(name).all(|word| vocabulary.contains(word)));
        match Language::of_file(file) {
            Some(language) => language.is_native(),
            None if name.starts_with("mutascope-") => false,
            None => {
                inputs.opened.contains(*file) || (could_be_read && !is_our_report(&origin.root.join(file)))
            }
        }
    };
    origin.tree.files.iter().filter(matters).collect()
}

/// A report that the user saves in the project must not make its own run stale.
fn is_our_report(path: &Path) -> bool {
    let mut head = Vec::new();
    let read = fs::File::open(path).and_then(|file| file.take(200).read_to_end(&mut head));
    let is_report =
        head.starts_with(b"{\"schema\":1,") || String::from_utf8_lossy(&head).contains("mutascope");
    read.is_ok() && path.extension().is_some_and(|kind| (kind == "json" || kind == "xml") && is_report)
}

pub(super) fn of_surroundings(start: &Start, inputs: &Inputs) -> Hash {
    let Start { origin, settings, .. } = start;
    let vocabulary = vocabulary(origin);
    let matters = |name: &str| {
        (AMBIENT_VARIABLES.iter().any(|it| name.starts_with(it)) || vocabulary.contains(name))
            && !PASSING_VARIABLES.contains(&name)
    };
    let variables: BTreeSet<_> =
        std::env::vars_os().filter(|(name, _)| matters(&name.to_string_lossy())).collect();
    let sites = origin.interpreter.site_folders.iter().flat_map(fs::read_dir).flatten().flatten();
    let packages: BTreeSet<_> =
        sites.map(|entry| entry.file_name()).filter(|name| name != "__pycache__").collect();
    let how =
        Invocation { selection: Default::default(), since: None, matrix: false, ..start.invocation.clone() };
    let facts =
        (env!("CARGO_PKG_VERSION"), &origin.interpreter.build, how, settings.shortcuts, variables, packages);
    let mut hasher = Hasher::new();
    hasher.update(format!("{facts:?}").as_bytes());
    for file in data_files(origin, inputs, &vocabulary) {
        add_file(&mut hasher, file, &origin.root.join(file));
    }
    let is_built = origin.build_request(&start.invocation, Vec::new(), 1).is_some();
    let compilers: Vec<_> = COMPILERS.iter().filter(|_| is_built).flat_map(which::which).collect();
    inputs
        .outside
        .iter()
        .chain(&compilers)
        .for_each(|path| add_file(&mut hasher, &path.to_string_lossy(), path));
    let listed = |file: &&String| {
        inputs.listed.contains(file.rsplit_once('/').unwrap_or_default().0) && file.ends_with(".py")
    };
    hasher.update(format!("{:?}", Vec::from_iter(origin.tree.files.iter().filter(listed))).as_bytes());
    hasher.finalize()
}

/// The project's code and the data that its tests open; the same on every machine.
pub(crate) fn of_source(origin: &Origin, inputs: &Inputs) -> String {
    let mut hasher = Hasher::new();
    for file in
        origin.tree.files.iter().filter(|it| Language::of_file(it).is_some() || inputs.opened.contains(*it))
    {
        add_file(&mut hasher, file, &origin.root.join(file));
    }
    hasher.finalize().to_string()
}

/// `scope` says which of the project's mutants are wanted.
pub(crate) fn seal(start: &Start, scope: &str, inputs: &Inputs) -> Seal {
    let (origin, settings) = (&start.origin, start.settings);
    let mut hasher = Hasher::new();
    add_file(&mut hasher, "", &origin.root.join(model::LEDGER_FILE));
    let wanted = (scope, &start.invocation, settings.import_time, settings.shard, &settings.paths);
    hasher.update(
        format!("{:?}", (of_surroundings(start, inputs), of_source(origin, inputs), wanted)).as_bytes(),
    );
    Seal { inputs: inputs.clone(), digest: hasher.finalize().to_string() }
}
