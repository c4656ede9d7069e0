use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use model::{Error, Result};
use serde::Deserialize;
use system::python_in;

/// On Windows `python3` is most often a stub that opens the Store.
const USUAL_NAME: &str = if cfg!(windows) { "python" } else { "python3" };
const OLDEST: (u32, u32) = (3, 10);

/// The user's interpreter, as `worker/describe.py` describes it.
#[derive(Clone, Debug, Deserialize)]
pub struct Interpreter {
    pub executable: PathBuf,
    pub version: (u32, u32),
    /// `sys.version`.
    pub build: String,
    /// The interpreter that a virtual environment was made from.
    pub base_executable: PathBuf,
    /// On Windows, the program that stands for it in a virtual environment.
    pub launcher: Option<PathBuf>,
    pub prefix: PathBuf,
    pub scripts: PathBuf,
    pub site_folders: Vec<PathBuf>,
    /// Where a virtual environment keeps its packages, relative to its root.
    pub site_in_environment: PathBuf,
    /// On macOS, for the worker to give to `urllib`.
    pub system_proxies: Option<String>,
    pub user: String,
    pub has_pytest: bool,
    pub has_pytest_django: bool,
}

impl Interpreter {
    pub fn find(root: &Path, asked: Option<&Path>) -> Result<Self> {
        let in_environment = |folder: PathBuf| Some(python_in(&folder)).filter(|it| it.exists());
        let active = |name| std::env::var_os(name).and_then(|folder| in_environment(folder.into()));
        let program = match asked {
            Some(path) if root.join(path).is_dir() => python_in(&root.join(path)),
            Some(path) if path.components().count() > 1 => root.join(path),
            Some(name) => name.to_owned(),
            None => active("VIRTUAL_ENV")
                .or_else(|| {
                    active("CONDA_PREFIX")
                        .filter(|_| std::env::var_os("CONDA_DEFAULT_ENV") != Some("base".into()))
                })
                .or_else(|| {
                    // The members of a uv workspace share the environment at its root.
                    let folders = root.ancestors().filter(|it| *it == root || it.join("uv.lock").exists());
                    folders.map(|it| it.join(".venv")).find_map(in_environment)
                })
                .unwrap_or_else(|| USUAL_NAME.into()),
        };
        let refuse = |cause: String| {
            Error::Usage(format!(
                "cannot use {} as Python: {cause}; name CPython 3.10 or later with --python",
                program.display()
            ))
        };
        // Windows would look beside this program first, and find the Python of a tool such as uvx.
        let mut command = Command::new(which::which(&program).unwrap_or_else(|_| program.clone()));
        command
            .args(["-B", "-c", include_str!("../../../worker/describe.py")])
            .current_dir(root)
            .stdin(Stdio::null());
        let output = command.output().map_err(|error| refuse(error.to_string()))?;
        system::interrupt::check()?;
        let answer = output.stdout.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let interpreter: Self = serde_json::from_slice(answer).map_err(|_| {
            let said = String::from_utf8_lossy(&output.stderr);
            refuse(said.lines().last().unwrap_or("it did not answer as Python does").to_owned())
        })?;
        if interpreter.version < OLDEST {
            return Err(refuse(format!("it is version {}.{}", interpreter.version.0, interpreter.version.1)));
        }
        Ok(interpreter)
    }

    pub fn pytest_script(&self) -> PathBuf {
        self.scripts.join(format!("pytest{}", std::env::consts::EXE_SUFFIX))
    }

    pub fn require_pytest(&self) -> Result<()> {
        if self.has_pytest {
            return Ok(());
        }
        Err(Error::CannotJudge(format!(
            "pytest is not installed for {}. Install it there, activate the project's environment, or name its \
             interpreter with --python. pytest runs unittest suites too.",
            self.executable.display()
        )))
    }
}
