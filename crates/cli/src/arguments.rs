mod searching;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use model::{Context, Language, Result, Share};
use project::{Project, Sample, Settings};

pub use self::searching::{Cover, Generate, Search};
use crate::output::Output;
use crate::stored::Which;

/// Mutation testing for Python projects and the C, C++, Rust and Cython inside them.
#[derive(Parser)]
#[command(name = "mutascope", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Let mutants write, connect and signal anywhere that you can
    #[arg(long, global = true)]
    pub no_fence: bool,
    /// Log each step on standard error; twice, each run of tests
    #[arg(long, short, global = true, action = clap::ArgAction::Count)]
    pub verbose: u8,
}

#[derive(Subcommand)]
pub enum Command {
    /// Break the code on purpose, and show what the tests miss
    Run(Box<Run>),
    /// Judge what each saved edit touches, until interrupted
    Watch(Watch),
    /// Judge survivors again, against the tests as they are now
    Recheck(Recheck),
    /// List mutants without building or judging
    List(List),
    /// Explain one mutant or function of the last run
    Show(Show),
    /// Check stored verdicts the slow way: edit, rebuild, plain pytest
    Audit(Audit),
    /// Write the last run as a report
    Report(Report),
    /// Show how strong each test is, after `run --matrix`
    Tests(Output),
    /// Record that survivors do not matter
    Accept(Accept),
    /// Check that the project's own deliberate faults turn their tests red
    Faults(Faults),
    /// Write pytest tests that kill survivors
    Generate(Generate),
    /// Write pytest tests that reach every branch of a file or a function
    Cover(Cover),
    /// Decide whether one set of output operators is sufficient for another
    Regime(Regime),
    /// Join the --json results of shards into the stored run
    Merge(Merge),
    /// Say what was found, and what stands in the way of a run
    Doctor(Doctor),
    /// Serve a coding agent on standard input and output
    Mcp,
    /// Serve an editor on standard input and output
    Lsp {
        /// Editors add this by themselves
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print a script that completes mutascope's commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Judge batches of mutants for a Dask worker
    #[command(hide = true)]
    Serve,
}

#[derive(Args)]
pub struct Choice {
    /// Files and folders to mutate [default: all of the project's own source]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Families or single operators, with commas between [default: extreme,classic]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    operators: Option<Vec<String>>,
    /// Filters to switch off, such as logging or exception-messages
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    disable_filters: Vec<String>,
    /// Only code in these: python, c, cpp, rust or cython
    #[arg(long = "language", value_name = "LIST", value_delimiter = ',', value_parser = language)]
    languages: Vec<Language>,
}

impl Choice {
    pub fn settings(self, project: &Project) -> Result<Settings> {
        let mut settings = Settings::read(&project.root)?;
        if !self.paths.is_empty() {
            let paths: std::io::Result<_> = self.paths.iter().map(std::path::absolute).collect();
            settings.paths = paths.cannot("find the current folder")?;
        }
        settings.operators = self.operators.unwrap_or(settings.operators);
        settings.disable_filters.extend(self.disable_filters);
        if !self.languages.is_empty() {
            settings.languages = self.languages;
        }
        Ok(settings)
    }
}

#[derive(Args)]
pub struct Python {
    /// The interpreter [default: the active environment's, else .venv's, else python3]
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
}

impl Python {
    pub fn apply(self, settings: Settings) -> Settings {
        let is_path = |python: &PathBuf| python.components().count() > 1 || python.is_dir();
        let python =
            self.python.map(|it| if is_path(&it) { std::path::absolute(&it).unwrap_or(it) } else { it });
        Settings { python: python.or(settings.python), ..settings }
    }
}

#[derive(Args)]
pub struct Suite {
    /// Judge by this shell command's exit status instead of by pytest
    #[arg(long, value_name = "CMD", conflicts_with = "pytest_args")]
    test_command: Option<String>,
    /// Arguments for pytest
    #[arg(last = true)]
    pytest_args: Vec<String>,
}

impl Suite {
    pub fn apply(self, settings: Settings) -> Settings {
        Settings {
            test_command: self.test_command.or(settings.test_command),
            pytest_args: [settings.pytest_args, self.pytest_args].concat(),
            ..settings
        }
    }
}

#[derive(Args)]
pub struct Gates {
    /// Exit with status 1 if the score is lower
    #[arg(long, value_name = "PERCENT")]
    fail_under: Option<f64>,
    /// Exit with status 1 if there is a survivor that this JSON of an earlier run does not have
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Exit with status 1 if the tests miss any mutant that was judged
    #[arg(long)]
    fail_on_survivors: bool,
}

impl Gates {
    pub fn apply(&self, settings: Settings) -> Settings {
        let baseline = self.baseline.as_ref().map(|it| std::path::absolute(it).unwrap_or(it.clone()));
        Settings {
            fail_under: self.fail_under.or(settings.fail_under),
            fail_on_survivors: self.fail_on_survivors || settings.fail_on_survivors,
            baseline: baseline.or(settings.baseline),
            ..settings
        }
    }
}

fn language(name: &str) -> std::result::Result<Language, String> {
    let name = name.to_lowercase().replace("c++", "cpp");
    serde_json::from_value(name.into()).map_err(|_| "give python, c, cpp, rust or cython".into())
}

/// A bare number is seconds.
fn duration(text: &str) -> std::result::Result<Duration, String> {
    let text = if text.parse::<f64>().is_ok() { format!("{text}s") } else { text.into() };
    let time = humantime::parse_duration(&text).ok().filter(|it| !it.is_zero());
    time.ok_or("give a time above zero, such as 90s, 5m or 1h30m".into())
}

#[derive(Args)]
pub struct Workers {
    /// How many mutants to judge at once [default: the cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Workers {
    pub fn or(&self, setting: Option<usize>) -> Option<usize> {
        self.jobs.map(usize::from).or(setting)
    }
}

#[derive(Args)]
pub struct Recheck {
    /// Ids of mutants or functions, and files or folders [default: every mutant that the tests miss]
    #[arg(value_name = "ID or PATH")]
    pub targets: Vec<String>,
    #[command(flatten)]
    pub workers: Workers,
    #[command(flatten)]
    pub python: Python,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Watch {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    workers: Workers,
    #[command(flatten)]
    python: Python,
    #[command(flatten)]
    suite: Suite,
}

impl Watch {
    pub fn settings(self, project: &Project) -> Result<Settings> {
        let settings = self.suite.apply(self.python.apply(self.choice.settings(project)?));
        Ok(Settings { jobs: self.workers.or(settings.jobs), ..settings })
    }
}

#[derive(Args)]
pub struct Doctor {
    #[command(flatten)]
    pub python: Python,
    #[command(flatten)]
    pub suite: Suite,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    workers: Workers,
    #[command(flatten)]
    python: Python,
    #[command(flatten)]
    gates: Gates,
    /// Ignore the gates in the settings, as a shard should
    #[arg(long, conflicts_with_all = ["fail_under", "baseline", "fail_on_survivors"])]
    pub no_gates: bool,
    /// Judge only this many mutants, picked at random, and estimate the score
    #[arg(long, value_name = "N", conflicts_with = "shard")]
    sample: Option<NonZeroUsize>,
    /// Judge all mutants of only this many functions, picked at random, so that each gets its class
    #[arg(long, value_name = "N", conflicts_with_all = ["shard", "sample", "max_time"])]
    sample_functions: Option<NonZeroUsize>,
    /// Judge as large a sample as fits in this time, such as 90s or 5m
    #[arg(long, value_name = "DURATION", value_parser = duration, conflicts_with_all = ["shard", "dask"])]
    max_time: Option<Duration>,
    /// Another seed picks another sample
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Mutate only the lines that differ from this commit, uncommitted and untracked ones included
    #[arg(long, value_name = "GIT_REF")]
    since: Option<String>,
    /// Run every test that reaches each mutant, for `mutascope tests`
    #[arg(long)]
    matrix: bool,
    /// Judge only the Kth of N shares of the mutants
    #[arg(long, value_name = "K/N")]
    shard: Option<Share>,
    /// Judge on the Dask cluster whose scheduler has this address; `local` starts one here
    #[arg(long, value_name = "ADDRESS")]
    dask: Option<String>,
    /// Skip mutants whose code runs while modules load
    #[arg(long)]
    no_import_time: bool,
    #[command(flatten)]
    suite: Suite,
    /// Build in place with this shell command instead of the project's build back end
    #[arg(long, value_name = "CMD")]
    build_command: Option<String>,
    /// What a test may take on top of ten times its usual time [default: 5]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<f64>,
    /// Run the whole suite in a new process for every mutant
    #[arg(long)]
    no_shortcuts: bool,
    /// Say of each survivor in C and C++ whether it leaks or overruns, and mark kills that rest on undefined behaviour
    #[arg(long)]
    sanitize: bool,
    /// Never fork the suite, as on Windows
    #[arg(long)]
    no_fork: bool,
    /// Use nothing that an earlier run kept: no verdict, and no build
    #[arg(long)]
    pub no_cache: bool,
    /// Show where the time went, and which tests cost the most
    #[arg(long)]
    pub timings: bool,
    #[command(flatten)]
    pub output: Output,
}

impl Run {
    pub fn settings(self, project: &Project) -> Result<Settings> {
        if self.sanitize && !cfg!(target_os = "linux") {
            return Err(model::Error::Usage("--sanitize needs Linux; leave it out".into()));
        }
        let settings = self.suite.apply(self.gates.apply(self.python.apply(self.choice.settings(project)?)));
        let (size, functions) = (self.sample.map(usize::from), self.sample_functions.map(usize::from));
        let sample = Sample { size, time: self.max_time, functions, seed: self.seed };
        Ok(Settings {
            jobs: self.workers.or(settings.jobs),
            matrix: self.matrix || settings.matrix,
            since: self.since,
            shard: self.shard,
            dask: self.dask,
            sample: (size.or(functions).is_some() || sample.time.is_some()).then_some(sample),
            import_time: settings.import_time && !self.no_import_time,
            build_command: self.build_command.or(settings.build_command),
            timeout: self.timeout.unwrap_or(settings.timeout),
            shortcuts: settings.shortcuts && !self.no_shortcuts,
            sanitize: self.sanitize,
            fork: settings.fork && !self.no_fork,
            ..settings
        })
    }
}

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    pub choice: Choice,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Show {
    /// The id of a mutant or a function, or any unique start of one
    pub id: String,
    /// Print only the mutant's diff
    #[arg(long)]
    pub patch: bool,
    #[command(flatten)]
    pub which: Which,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Audit {
    /// Sample only from the mutants in these files and folders
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// How many verdicts to check; half are of mutants that were not killed
    #[arg(long, value_name = "N", default_value = "20")]
    pub sample: NonZeroUsize,
    /// Sample only from native code
    #[arg(long)]
    pub native: bool,
    /// Another seed picks another sample
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// How many to check at once [default: the cores]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Html,
    Stryker,
    Sarif,
    Junit,
    Markdown,
    Annotations,
}

#[derive(Args)]
pub struct Report {
    #[arg(long, short, default_value = "text")]
    pub format: Format,
    /// The file to write; `-` is standard output
    #[arg(long = "output", short = 'o', value_name = "FILE", default_value = "-")]
    pub file: PathBuf,
    /// The JSON of a run of the main branch, for the markdown format to compare with
    #[arg(long, value_name = "FILE")]
    pub against: Option<PathBuf>,
    #[command(flatten)]
    pub which: Which,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Accept {
    /// Ids of mutants that the tests miss, or of their functions; any unique start of one will do
    #[arg(value_name = "ID", required = true)]
    pub ids: Vec<String>,
    /// Why it does not matter, for whoever reviews the ledger
    #[arg(long, value_name = "TEXT")]
    pub reason: String,
    /// A shell command whose output must be the same with the mutant as without it
    #[arg(long, value_name = "CMD", requires = "control")]
    pub evidence: Option<String>,
    /// Another mutant, with which that output must differ
    #[arg(long, value_name = "ID", requires = "evidence")]
    pub control: Option<String>,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Faults {
    #[command(flatten)]
    pub python: Python,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Merge {
    /// The file that each shard wrote with --json
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub gates: Gates,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Regime {
    /// A TOML file with `values`, [regime], and perhaps [target] and [oracle]
    pub file: PathBuf,
    /// Write a counterexample as a project that pytest runs, in this new folder
    #[arg(long, value_name = "FOLDER")]
    pub project: Option<PathBuf>,
    #[command(flatten)]
    pub output: Output,
}
