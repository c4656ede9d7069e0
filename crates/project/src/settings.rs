use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use languages::catalog;
use model::{Error, Invocation, Language, Result, Selection, Share};
use serde::{Deserialize, Serialize};

use crate::{Interpreter, Tree, choose_sources, launch};

/// Settings of mutmut's that have no counterpart here, and what to use in their place.
const NOT_CARRIED_OVER: [(&str, &str); 2] = [
    ("do_not_mutate_patterns", "`ignore-calls` or `# pragma: no mutate`"),
    ("disable_mutation_types", "`operators`"),
];

/// `[tool.mutascope]` in pyproject.toml; flags replace its values.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    /// Files and folders to mutate, relative to the project's root.
    pub paths: Vec<PathBuf>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub operators: Vec<String>,
    pub disable_filters: Vec<String>,
    /// Patterns for the project's own logging and metrics.
    pub ignore_calls: Vec<String>,
    pub python: Option<PathBuf>,
    pub pytest_args: Vec<String>,
    pub test_command: Option<String>,
    pub build_command: Option<String>,
    pub jobs: Option<usize>,
    /// The seconds that a test may take on top of ten times its usual time.
    pub timeout: f64,
    pub import_time: bool,
    pub shortcuts: bool,
    /// Whether the suite may be forked, where the system can.
    pub fork: bool,
    pub fail_under: Option<f64>,
    /// The lowest score for the files that each glob matches.
    pub fail_under_paths: BTreeMap<String, f64>,
    /// The JSON of a run whose survivors fail no later one.
    pub baseline: Option<PathBuf>,
    pub fail_on_survivors: bool,
    /// If there are any, only code in these is mutated.
    pub languages: Vec<Language>,
    pub matrix: bool,
    pub faults: Vec<Fault>,
    /// Servers, databases and files outside the project whose contents may be lost.
    pub disposable: Vec<String>,
    #[serde(skip)]
    pub sanitize: bool,
    #[serde(skip)]
    pub since: Option<String>,
    /// For `watch`: what each file of code held before the edits that are to be judged.
    #[serde(skip)]
    pub before_edits: Option<Arc<BTreeMap<String, Vec<u8>>>>,
    #[serde(skip)]
    pub sample: Option<Sample>,
    #[serde(skip)]
    pub shard: Option<Share>,
    #[serde(skip)]
    pub dask: Option<String>,
    /// About settings that have no effect.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// A uniform sample of the mutants, which ends at whichever limit comes first; or one of whole functions.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Sample {
    pub size: Option<usize>,
    pub time: Option<Duration>,
    pub functions: Option<usize>,
    pub seed: u64,
}

/// A deliberate fault: `find` becomes `replace` in `file`, or `object` is replaced `with` another.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    pub name: String,
    pub tests: Vec<String>,
    pub file: Option<String>,
    pub find: Option<String>,
    pub replace: Option<String>,
    pub object: Option<String>,
    pub with: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            paths: Vec::new(),
            include: Vec::new(),
            exclude: Vec::new(),
            operators: catalog::DEFAULT_OPERATORS.map(String::from).into(),
            disable_filters: Vec::new(),
            ignore_calls: Vec::new(),
            python: None,
            pytest_args: Vec::new(),
            test_command: None,
            build_command: None,
            jobs: None,
            timeout: 5.0,
            import_time: true,
            shortcuts: true,
            fork: true,
            fail_under: None,
            fail_under_paths: BTreeMap::new(),
            baseline: None,
            fail_on_survivors: false,
            languages: Vec::new(),
            matrix: false,
            faults: Vec::new(),
            disposable: Vec::new(),
            sanitize: false,
            since: None,
            before_edits: None,
            sample: None,
            shard: None,
            dask: None,
            warnings: Vec::new(),
        }
    }
}

impl Settings {
    pub fn read(root: &Path) -> Result<Self> {
        let pyproject = crate::pyproject::read(root)?;
        let tool = |name: &str| pyproject.get("tool").and_then(|tools| tools.get(name));
        refuse_misspelt_table(&pyproject)?;
        let mut settings = tool("mutascope").cloned().map_or_else(|| Ok(Self::default()), parse)?;
        let setup = read_if_present(&root.join("setup.cfg"))?.unwrap_or_default();
        let from_mutmut = |key: &str| match tool("mutmut") {
            Some(table) => table.get(key).map(toml_list).unwrap_or_default(),
            None => mutmut_section_list(&setup, key),
        };
        if settings.paths.is_empty() {
            let paths = ["paths_to_mutate", "source_paths"].into_iter().flat_map(from_mutmut);
            settings.paths = paths.map(PathBuf::from).collect();
        }
        settings.include.extend(from_mutmut("only_mutate"));
        settings.exclude.extend(["do_not_mutate", "paths_to_exclude"].into_iter().flat_map(from_mutmut));
        for (key, instead) in NOT_CARRIED_OVER.iter().filter(|(key, _)| !from_mutmut(key).is_empty()) {
            settings.warnings.push(format!("mutmut's `{key}` is ignored; use {instead}"));
        }
        Ok(settings)
    }

    /// Checks every value, and gives the operators and filters that they ask for.
    pub fn selection(&self) -> Result<Selection> {
        let refusal = if self.jobs == Some(0) {
            "`jobs` must be 1 or more"
        } else if !(self.timeout > 0.0 && self.timeout.is_finite()) {
            "`timeout` must be a number of seconds above 0"
        } else if self
            .fail_under
            .iter()
            .chain(self.fail_under_paths.values())
            .any(|it| !(0.0..=100.0).contains(it))
        {
            "`fail-under` must be a percentage from 0 to 100"
        } else if self.matrix && self.test_command.is_some() {
            "a matrix needs pytest to name the tests; drop `test-command` or `--matrix`"
        } else if self.operators.is_empty() {
            "`operators` is empty; name an operator or a family, such as `extreme`"
        } else {
            languages::python::call_patterns(&self.ignore_calls).map_err(Error::Usage)?;
            let selection = catalog::select(&self.operators, &self.disable_filters).map_err(Error::Usage)?;
            return Ok(Selection { ignored_calls: self.ignore_calls.clone(), ..selection });
        };
        Err(Error::Usage(refusal.into()))
    }

    pub fn invocation(&self, tree: &Tree, interpreter: &Interpreter) -> Result<Invocation> {
        let mut invocation = Invocation {
            python: interpreter.executable.to_string_lossy().into_owned(),
            pytest_args: self.pytest_args.clone(),
            needs_console_script: false,
            test_command: self.test_command.clone(),
            build_command: self.build_command.clone(),
            timeout: self.timeout,
            selection: self.selection()?,
            matrix: self.matrix,
            is_partial_matrix: self.matrix && self.leaves_out_source(tree)?,
            since: self.since.clone(),
        };
        launch::settle(&mut invocation, tree, interpreter);
        Ok(invocation)
    }

    fn leaves_out_source(&self, tree: &Tree) -> Result<bool> {
        let (own, all) = (choose_sources(tree, self)?, choose_sources(tree, &Self::default())?);
        let own: HashSet<&String> = own.files.iter().collect();
        Ok(all.files.iter().any(|it| !own.contains(it) && !all.optional.contains(it)))
    }

    /// Those that give a stored run's mutants and suite again.
    pub fn like(invocation: &Invocation) -> Self {
        let Invocation { python, pytest_args, test_command, build_command, timeout, selection, .. } =
            invocation.clone();
        Self {
            // A merged run names the interpreter of another machine.
            python: Some(PathBuf::from(python)).filter(|it| it.exists()),
            operators: selection.operators.into_iter().collect(),
            disable_filters: selection.disabled_filters.into_iter().collect(),
            ignore_calls: selection.ignored_calls,
            pytest_args,
            test_command,
            build_command,
            timeout,
            ..Self::default()
        }
    }

    pub fn job_count(&self) -> usize {
        self.jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
    }
}

fn refuse_misspelt_table(pyproject: &toml::Table) -> Result<()> {
    let tools = pyproject.iter().filter(|(name, _)| name.to_lowercase().starts_with("tool"));
    let inner = tools.flat_map(|(outer, it)| {
        it.as_table().into_iter().flatten().map(move |(name, _)| format!("{outer}.{name}"))
    });
    let is_misspelt = |table: &String| {
        table != "tool.mutascope"
            && table.rsplit('.').next().is_some_and(|it| it.eq_ignore_ascii_case("mutascope"))
    };
    match pyproject.keys().cloned().chain(inner).find(is_misspelt) {
        Some(table) => {
            Err(Error::Usage(format!("pyproject.toml has a table [{table}]; name it [tool.mutascope]")))
        }
        None => Ok(()),
    }
}

fn parse(table: toml::Value) -> Result<Settings> {
    table.try_into().map_err(|error: toml::de::Error| {
        // serde's message quotes the unknown key, and then each known one.
        let mut quoted = error.message().split('`').skip(1).step_by(2);
        let cause = match quoted.next().filter(|_| error.message().starts_with("unknown field")) {
            Some(key) => catalog::unknown("setting", key, quoted),
            None => error.to_string().trim().replace('\n', " "),
        };
        Error::Usage(format!("[tool.mutascope] in pyproject.toml: {cause}"))
    })
}

pub(crate) fn read_if_present(file: &Path) -> Result<Option<String>> {
    match std::fs::read(file) {
        Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::Usage(format!("cannot read {}: {error}", file.display()))),
    }
}

fn split_list(text: &str) -> Vec<String> {
    text.split([',', '\n']).map(str::trim).filter(|entry| !entry.is_empty()).map(String::from).collect()
}

fn toml_list(value: &toml::Value) -> Vec<String> {
    match value.as_array() {
        Some(entries) => entries.iter().filter_map(|entry| entry.as_str()).map(String::from).collect(),
        None => split_list(value.as_str().unwrap_or_default()),
    }
}

fn mutmut_section_list(setup: &str, key: &str) -> Vec<String> {
    let mut ini = configparser::ini::Ini::new();
    ini.set_multiline(true);
    // A setup.cfg that does not parse is for its own tools to complain of.
    let value = ini.read(setup.to_owned()).ok().and_then(|_| ini.get("mutmut", key));
    split_list(&value.unwrap_or_default())
}
