use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use engine::{Project, Settings};
use model::{Context, Result};

use crate::output::Output;

/// Mutation testing for Python projects and the C, C++, Rust and Cython inside them.
#[derive(Parser)]
#[command(name = "mutascope", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Break the code on purpose, and show what the tests miss
    Run(Run),
    /// List mutants without building or judging
    List(List),
    /// Explain one mutant or function of the last run
    Show(Show),
    /// Check stored verdicts the slow way: edit, rebuild, plain pytest
    Audit(Audit),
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
        Ok(settings)
    }
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    choice: Choice,
    /// How many mutants to judge at once [default: the cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The interpreter [default: the active environment's, else .venv's, else python3]
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
    /// Exit with status 1 if the score is lower
    #[arg(long, value_name = "PERCENT")]
    fail_under: Option<f64>,
    /// Skip mutants whose code runs while modules load
    #[arg(long)]
    no_import_time: bool,
    /// Judge by this shell command's exit status instead of by pytest
    #[arg(long, value_name = "CMD", conflicts_with = "pytest_args")]
    test_command: Option<String>,
    /// Build in place with this shell command instead of the project's build back end
    #[arg(long, value_name = "CMD")]
    build_command: Option<String>,
    /// What a test may take on top of ten times its usual time [default: 5]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<f64>,
    /// Run the whole suite in a new process for every mutant
    #[arg(long)]
    no_shortcuts: bool,
    /// Use nothing that an earlier run kept: native code is built from scratch
    #[arg(long)]
    pub no_cache: bool,
    /// Show where the time went, and which tests cost the most
    #[arg(long)]
    pub timings: bool,
    #[command(flatten)]
    pub output: Output,
    /// Arguments for pytest
    #[arg(last = true)]
    pytest_args: Vec<String>,
}

impl Run {
    pub fn settings(self, project: &Project) -> Result<Settings> {
        let settings = self.choice.settings(project)?;
        let is_path = |python: &PathBuf| python.components().count() > 1 || python.is_dir();
        let python =
            self.python.map(|it| if is_path(&it) { std::path::absolute(&it).unwrap_or(it) } else { it });
        Ok(Settings {
            jobs: self.jobs.map(usize::from).or(settings.jobs),
            python: python.or(settings.python),
            fail_under: self.fail_under.or(settings.fail_under),
            import_time: settings.import_time && !self.no_import_time,
            test_command: self.test_command.or(settings.test_command),
            build_command: self.build_command.or(settings.build_command),
            timeout: self.timeout.unwrap_or(settings.timeout),
            shortcuts: settings.shortcuts && !self.no_shortcuts,
            pytest_args: [settings.pytest_args, self.pytest_args].concat(),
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
