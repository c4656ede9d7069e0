//! The Python environment in which builds run. It sees the user's packages, so that a build uses the
//! versions that the user's own builds do; what they lack is installed here, and kept.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use model::{Context, Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Request, stored};

const DRIVER: &str = include_str!("driver.py");
const ANSWER: &str = "answer.json";
const MEMORY: &str = "remembered";

/// What the user's interpreter says of itself.
#[derive(Debug, Deserialize)]
pub struct Interpreter {
    identity: String,
    pub site_packages: Vec<PathBuf>,
    scripts: PathBuf,
    /// On macOS, the kind of processor that it runs as.
    apple_machine: Option<String>,
    /// The commands that setuptools uses when `CC` and `CXX` are not set.
    pub compilers: BTreeMap<String, String>,
}

pub struct Environment {
    pub python: PathBuf,
    pub interpreter: Interpreter,
    folder: PathBuf,
    state: PathBuf,
}

impl Environment {
    pub fn open(request: &Request) -> Result<Self> {
        let state = request.state.clone();
        stored::save_bytes(&state.join("driver.py"), DRIVER.as_bytes())?;
        let interpreter: Interpreter = ask(&request.python, &state, "describe", &[])?;
        let folder = state.join("environment");
        let identity = folder.join("identity.json");
        if stored::load(&identity).as_ref() != Some(&interpreter.identity) {
            system::tree::remove(&folder).cannot("clear the build environment")?;
            ask::<()>(&request.python, &state, "create", &[&folder.to_string_lossy()])?;
            stored::save(&identity, &interpreter.identity)?;
        }
        Ok(Self { python: system::python_in(&folder), interpreter, folder, state })
    }

    /// Installs those of the requirements (PEP 508) that are not met yet.
    pub fn require(&self, requirements: &[impl AsRef<str>]) -> Result<()> {
        let requirements: Vec<&str> = requirements.iter().map(AsRef::as_ref).collect();
        let key = model::digest(&("met", &requirements));
        if requirements.is_empty() || self.recall::<()>(&key).is_some() {
            return Ok(());
        }
        let missing: Vec<String> = ask(&self.python, &self.state, "missing", &requirements)?;
        if !missing.is_empty() {
            self.install(&missing)?;
        }
        self.remember(&key, &())
    }

    /// When each folder of the user's packages last gained or lost one.
    pub(crate) fn user_package_times(&self) -> Vec<Option<SystemTime>> {
        self.interpreter
            .site_packages
            .iter()
            .map(|folder| fs::metadata(folder).ok()?.modified().ok())
            .collect()
    }

    /// What was remembered under `key`, unless packages have changed since. It saves starting Python.
    pub(crate) fn recall<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        stored::load(&self.memory(key))
    }

    pub(crate) fn remember(&self, key: &str, value: &impl Serialize) -> Result<()> {
        stored::save(&self.memory(key), value)
    }

    fn memory(&self, key: &str) -> PathBuf {
        self.folder.join(MEMORY).join(model::digest(&(key, self.user_package_times())))
    }

    fn install(&self, missing: &[String]) -> Result<()> {
        system::tree::remove(&self.folder.join(MEMORY)).cannot("update the build environment")?;
        // An install that is cut short must not be taken for a whole one by the next run.
        let identity = self.folder.join("identity.json");
        fs::remove_file(&identity).cannot("update the build environment")?;
        let mut uv = Command::new("uv");
        uv.args(["pip", "install", "--python"]).arg(&self.python);
        let mut pip = driver(&self.python, &self.state, "pip");
        pip.args(["install", "--disable-pip-version-check", "--no-input", "--no-compile", "--no-user"]);
        // uv is far quicker, but only pip knows the index that pip's own settings name.
        let mut outputs = String::new();
        for mut installer in which::which("uv").map(|_| uv).into_iter().chain([pip]) {
            installer.arg("--").args(missing).current_dir(&self.state);
            installer.env_remove("PIP_TARGET").env_remove("PIP_PREFIX");
            let finished = system::run(&installer, &self.state.join("install.log"))?;
            if finished.status == 0 {
                return stored::save(&identity, &self.interpreter.identity);
            }
            outputs += &finished.output;
        }
        Err(Error::CannotJudge(format!(
            "cannot get what the build requires ({}):\n{}\nInstall it in the project's environment, or \
             make it available to pip or uv.",
            missing.join(", "),
            outputs.trim_end()
        )))
    }

    /// Runs one of the driver's jobs in this environment; [`Self::answer`] then has its result.
    pub(crate) fn driver(&self, job: &str) -> Command {
        driver(&self.python, &self.state, job)
    }

    pub(crate) fn answer<T: DeserializeOwned>(&self) -> Option<T> {
        stored::load(&self.state.join(ANSWER))
    }

    pub(crate) fn variables(&self, request: &Request) -> BTreeMap<OsString, OsString> {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let ours = [self.folder.join(system::SCRIPTS), self.interpreter.scripts.clone()];
        let path = std::env::join_paths(ours.into_iter().chain(std::env::split_paths(&inherited)));
        let mut variables = BTreeMap::from([
            ("PATH".into(), path.unwrap_or(inherited)),
            ("VIRTUAL_ENV".into(), self.folder.clone().into()),
            // Bytecode makes later builds quicker, and must not be written among the user's packages.
            ("PYTHONPYCACHEPREFIX".into(), self.state.join("bytecode").into()),
            ("PYTHONDONTWRITEBYTECODE".into(), OsString::new()),
            // The copy lies inside the user's repository, which is not the copy's own.
            ("GIT_CEILING_DIRECTORIES".into(), self.state.clone().into()),
        ]);
        for name in ["CMAKE_BUILD_PARALLEL_LEVEL", "CARGO_BUILD_JOBS"] {
            let jobs = std::env::var_os(name).unwrap_or_else(|| request.jobs.max(1).to_string().into());
            variables.insert(name.into(), jobs);
        }
        // A universal build compiles each file twice, and no one command could preprocess it for both.
        if let Some(machine) = &self.interpreter.apple_machine {
            variables.insert("ARCHFLAGS".into(), format!("-arch {machine}").into());
        }
        variables
    }
}

fn driver(python: &Path, state: &Path, job: &str) -> Command {
    let _ = fs::remove_file(state.join(ANSWER));
    let mut command = Command::new(python);
    command.arg(state.join("driver.py")).arg(state.join(ANSWER)).arg(job);
    command.env("PYTHONDONTWRITEBYTECODE", "1");
    command
}

fn ask<T: DeserializeOwned>(python: &Path, state: &Path, job: &str, arguments: &[&str]) -> Result<T> {
    let mut command = driver(python, state, job);
    let finished = system::run(command.args(arguments).current_dir(state), &state.join("environment.log"))?;
    stored::load(&state.join(ANSWER)).ok_or_else(|| {
        let output = finished.output.trim_end();
        Error::CannotJudge(format!("cannot set up a build environment with {}:\n{output}", python.display()))
    })
}
