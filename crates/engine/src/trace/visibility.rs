//! Which tests can see a module's state. A file sees the modules that it names, and all that those see.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex};

use regex::Regex;

use super::{Suite, TracedTest};

/// Import statements, dotted names (`mock.patch("a.b")`) and a string that is one word (`"-m", "tool"`).
static MENTIONS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:from[ \t]+[\w.]+[ \t]+)?\bimport\b[ \t]*(?:\([^)]*\)|(?:\\\r?\n|[^\n])*)|\w+(?:\.\w+)+|["']\w+["']"#)
        .expect("the pattern is valid")
});
/// A file that uses one of these can load any module by a name that it works out.
const DYNAMIC: [&str; 7] = [
    "import_module",
    "__import__",
    "runpy",
    "pkgutil",
    "entry_points",
    "sys.modules",
    "spec_from_file_location",
];

/// Asking whether a module is loaded does not give the module.
static ASKS_IF_LOADED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\bin[ \t]+sys\.modules[ \t]*[^ \t.\[]").expect("the pattern is valid"));

fn can_load_any_module(text: &str) -> bool {
    let text = ASKS_IF_LOADED.replace_all(text, "");
    DYNAMIC.iter().any(|name| text.contains(name))
}

pub(crate) struct Visibility {
    /// For each word, the files that mention it.
    mentioners: HashMap<String, Vec<String>>,
    dynamic: Vec<String>,
    /// For each test, its file and the mutated files whose code it ran.
    footprints: Vec<Vec<Arc<str>>>,
    /// For each test, its file and the name of its function or outermost class, which own its parameters.
    groups: Vec<String>,
    /// Files that pytest loads for every test, or for every test in their folder.
    plugins: Vec<String>,
    known: Mutex<HashMap<String, Arc<Vec<bool>>>>,
}

impl Visibility {
    /// `ran` gives each mutated file with the tests that ran any of its code.
    pub fn new(
        root: &Path,
        files: &[String],
        suite: &Suite,
        ran: impl Iterator<Item = (String, BTreeSet<usize>)>,
    ) -> Self {
        let test_files: BTreeSet<&String> = suite.tests.iter().map(|test| &test.collected.file).collect();
        let mut mentioners: HashMap<String, Vec<String>> = HashMap::new();
        let mut dynamic = Vec::new();
        for file in files
            .iter()
            .filter(|file| file.ends_with(".py") || file.ends_with(".pyx") || test_files.contains(file))
        {
            let bytes = std::fs::read(root.join(file)).unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            let words = MENTIONS
                .find_iter(&text)
                .flat_map(|it| it.as_str().split(|it: char| !it.is_alphanumeric() && it != '_'));
            for word in words.collect::<HashSet<&str>>() {
                mentioners.entry(word.into()).or_default().push(file.clone());
            }
            dynamic.extend(can_load_any_module(&text).then(|| file.clone()));
        }
        let mut footprints: Vec<Vec<Arc<str>>> =
            suite.tests.iter().map(|it| vec![it.collected.file.as_str().into()]).collect();
        for (file, tests) in ran {
            let file: Arc<str> = file.into();
            tests.into_iter().for_each(|test| footprints[test].push(file.clone()));
        }
        let plugins =
            suite.loaded_configuring.iter().chain(files.iter().filter(|it| it.ends_with("conftest.py")));
        let group = |test: &TracedTest| {
            format!(
                "{}::{}",
                test.collected.file,
                test.collected.key.0.split("::").nth(1).unwrap_or_default()
            )
        };
        let groups = suite.tests.iter().map(group).collect();
        Self {
            mentioners,
            dynamic,
            footprints,
            groups,
            plugins: plugins.cloned().collect(),
            known: Mutex::default(),
        }
    }

    /// For each test, whether it can see the state that a file owns. All see what has no owner.
    pub fn of(&self, owner: &str) -> Arc<Vec<bool>> {
        let mut known = self.known.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        known.entry(owner.into()).or_insert_with(|| Arc::new(self.work_out(owner))).clone()
    }

    fn work_out(&self, owner: &str) -> Vec<bool> {
        if owner.contains("::") {
            return self.groups.iter().map(|group| group == owner).collect();
        }
        let mut seers: HashSet<&str> = HashSet::new();
        let mut pending: Vec<&str> = vec![owner];
        // Nothing loads a test module by a computed name, other than pytest.
        let is_test_module =
            Path::new(owner).file_name().is_some_and(|it| it.to_string_lossy().starts_with("test_"));
        pending.extend(self.dynamic.iter().map(String::as_str).filter(|_| !is_test_module));
        while let Some(file) = pending.pop() {
            if seers.insert(file) {
                let module = file.strip_suffix("/__init__.py").unwrap_or(file);
                let name =
                    module.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or(module);
                // `-m package` runs its `__main__`, and importing a module loads each package above it.
                let package = module.strip_suffix("/__main__.py").and_then(|it| it.rsplit('/').next());
                pending.extend(
                    self.mentioners.get(package.unwrap_or(name)).into_iter().flatten().map(String::as_str),
                );
            }
        }
        let scopes = self.plugins.iter().filter(|it| seers.contains(it.as_str()));
        let scopes: Vec<&str> =
            scopes.map(|plugin| plugin.strip_suffix("conftest.py").unwrap_or_default()).collect();
        let packages: Vec<&str> = seers.iter().filter_map(|file| file.strip_suffix("__init__.py")).collect();
        let sees = |footprint: &Vec<Arc<str>>| {
            let is_below = |folder: &&str| footprint[0].starts_with(folder);
            owner.is_empty()
                || scopes.iter().any(is_below)
                || packages.iter().any(is_below)
                || footprint.iter().any(|file| seers.contains(&**file))
        };
        self.footprints.iter().map(sees).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::can_load_any_module;

    #[test]
    fn asking_whether_a_module_is_loaded_reaches_no_module() {
        assert!(!can_load_any_module("if name not in sys.modules:\n    pass"));
        assert!(can_load_any_module("if name in sys.modules:\n    sys.modules[name].run()"));
        assert!(can_load_any_module("for module in sys.modules.values():\n    module.run()"));
    }
}
