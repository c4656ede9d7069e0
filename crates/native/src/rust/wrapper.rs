//! Stands between cargo and `rustc`. For the project's own crates it caps lints, links the switch, and
//! records errors and what was built.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use model::{Context, Error, Result};
use serde::{Deserialize, Serialize};
use system::RealPath;

use super::diagnostic::{Diagnostic, Failure};
use crate::{SWITCH_FILE, SWITCH_VARIABLE, stored};

pub const WRAP_ARGUMENT: &str = "__rustc";
pub const SETTINGS_VARIABLE: &str = "MUTASCOPE_RUSTC";
pub const RUNTIME: &str = include_str!("runtime.rs");

#[derive(Serialize, Deserialize)]
pub struct Settings {
    pub copy: PathBuf,
    /// `None` in a plain build.
    pub folders: Option<Folders>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Folders {
    pub runtime: PathBuf,
    /// Each failed crate's list of [`Failure`]s, for this attempt.
    pub failures: PathBuf,
    /// Each crate's [`Compiled`], which stays true for as long as cargo finds the crate fresh.
    pub compiled: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub struct Compiled {
    /// The name of its output, without `lib` and the extension.
    pub stem: String,
    pub markers: Vec<String>,
    /// Real paths.
    #[serde(default)]
    pub sources: Vec<PathBuf>,
    /// A build script or a procedural macro.
    pub runs_in_compiler: bool,
    pub dependencies: Vec<String>,
}

pub fn wrap(arguments: &[OsString]) -> Option<i32> {
    let (compiler, arguments) = arguments.split_first()?;
    Some(compile(compiler, arguments).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        1
    }))
}

fn compile(compiler: &OsString, arguments: &[OsString]) -> Result<i32> {
    let call = Call(arguments.iter().map(|argument| argument.to_string_lossy().into_owned()).collect());
    let mut command = Command::new(compiler);
    command.args(arguments);
    let settings =
        std::env::var(SETTINGS_VARIABLE).ok().and_then(|json| serde_json::from_str::<Settings>(&json).ok());
    let is_own = |settings: &Settings| {
        let package = std::env::var_os("CARGO_MANIFEST_DIR");
        // Build scripts probe the compiler through the wrapper too, but only cargo asks for JSON.
        call.has("--error-format=json")
            && package.is_some_and(|package| Path::new(&package).starts_with(&settings.copy))
    };
    let Some(settings) = settings.filter(is_own) else {
        return Ok(command.status().cannot("run rustc")?.code().unwrap_or(1));
    };
    if !call.has("--cap-lints") {
        command.args(["--cap-lints", "warn", "-A", "unused"]);
    }
    if let Some(folders) = &settings.folders {
        let folder = runtime(compiler, &call, &folders.runtime)?;
        command
            .arg("--extern")
            .arg(format!("mutascope_switch={}", folder.join("libmutascope_switch.rlib").display()));
        command.arg("-L").arg(format!("dependency={}", folder.display()));
    }
    let output = command.stdout(Stdio::inherit()).output().cannot("run rustc")?;
    let failures = forward_errors(&String::from_utf8_lossy(&output.stderr))?;
    let succeeded = output.status.success() && failures.is_empty();
    if let Some(folders) = &settings.folders {
        let dep_info = Path::new(call.value("--out-dir")).join(format!("{}.d", call.stem()));
        let record = blake3::hash(dep_info.as_os_str().as_encoded_bytes()).to_hex().to_string();
        if succeeded {
            stored::save(&folders.compiled.join(record), &call.compiled(&dep_info)?)?;
        } else {
            stored::save(&folders.failures.join(record), &failures)?;
        }
    }
    Ok(i32::from(!succeeded))
}

/// Passes on all but mere warnings, of which guards draw a great many.
fn forward_errors(printed: &str) -> Result<Vec<Failure>> {
    let lines: Vec<(&str, Option<Diagnostic>)> =
        printed.lines().map(|line| (line, serde_json::from_str(line).ok())).collect();
    let all: Vec<&Diagnostic> = lines.iter().filter_map(|line| line.1.as_ref()).collect();
    let mut failures = Vec::new();
    for (line, diagnostic) in &lines {
        match diagnostic {
            Some(diagnostic) if diagnostic.is_fatal(&all) => failures.push(diagnostic.failure()),
            Some(diagnostic) if diagnostic.is_warning() => continue,
            _ => {}
        }
        writeln!(std::io::stderr(), "{line}").cannot("pass on rustc's output")?;
    }
    Ok(failures)
}

/// The folder that holds the switch's crate, as this compiler builds it for this target.
fn runtime(compiler: &OsString, call: &Call, folders: &Path) -> Result<PathBuf> {
    let rustc = || {
        let mut command = Command::new(compiler);
        // Behind a second wrapper, the compiler is the first argument.
        command.args(call.0.iter().take_while(|argument| !argument.starts_with('-')));
        command
    };
    let version = rustc().arg("-vV").output().cannot("run rustc")?.stdout;
    let target: Vec<&str> = call.values("--target").flat_map(|target| ["--target", target]).collect();
    let key = model::digest(&(version, &target, RUNTIME));
    let folder = folders.join(&key[..16]);
    let _lock = stored::lock(&folder.with_extension("lock"))?;
    if !folder.join("done").exists() {
        stored::save_bytes(&folder.join("runtime.rs"), RUNTIME.as_bytes())?;
        let mut command = rustc();
        command.args([
            "--crate-name=mutascope_switch",
            "--crate-type=rlib",
            "--edition=2018",
            "-O",
            "--cap-lints=allow",
        ]);
        command.args(target).arg("--out-dir").arg(&folder).arg(folder.join("runtime.rs"));
        let output = command
            .env("SWITCH_VARIABLE", SWITCH_VARIABLE)
            .env("SWITCH_FILE", SWITCH_FILE)
            .output()
            .cannot("run rustc")?;
        if !output.status.success() {
            return Err(Error::Internal(format!(
                "the switch does not compile:\n{}",
                String::from_utf8_lossy(&output.stderr)
            )));
        }
        stored::save_bytes(&folder.join("done"), b"")?;
    }
    Ok(folder)
}

/// The arguments that cargo gives `rustc`.
struct Call(Vec<String>);

impl Call {
    fn has(&self, flag: &str) -> bool {
        self.0.iter().any(|argument| argument.starts_with(flag))
    }

    fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_str())
    }

    fn value<'a>(&'a self, flag: &'a str) -> &'a str {
        self.values(flag).next().unwrap_or_default()
    }

    fn stem(&self) -> String {
        let extra = self.values("-C").find_map(|option| option.strip_prefix("extra-filename="));
        format!("{}{}", self.value("--crate-name"), extra.unwrap_or_default())
    }

    fn compiled(&self, dep_info: &Path) -> Result<Compiled> {
        let dep_info = std::fs::read_to_string(dep_info).cannot(format!("read {}", dep_info.display()))?;
        let stem_of =
            |library: &str| Some(Path::new(library).file_stem()?.to_str()?.strip_prefix("lib")?.to_owned());
        Ok(Compiled {
            stem: self.stem(),
            markers: dep_info
                .lines()
                .filter_map(|line| line.strip_prefix("# env-dep:"))
                .map(str::to_owned)
                .collect(),
            sources: dep_info
                .lines()
                .filter_map(|line| {
                    Path::new(&line.strip_suffix(".rs:")?.replace("\\ ", " "))
                        .with_added_extension("rs")
                        .real()
                        .ok()
                })
                .collect(),
            runs_in_compiler: self.value("--crate-name").starts_with("build_script_")
                || self.value("--crate-type") == "proc-macro",
            dependencies: self.values("--extern").filter_map(stem_of).collect(),
        })
    }
}
