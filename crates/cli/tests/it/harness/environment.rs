//! Environments as uv makes them: with no pip, and no build tools but those asked for.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::wine;

/// Names the interpreter to test with, if not `python3`.
const PYTHON_VARIABLE: &str = "MUTASCOPE_TEST_PYTHON";

pub fn must(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}\n{}",
        String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat())
    );
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

/// Names the pytest to test with, such as `pytest<8`, if not the newest.
const PYTEST_VARIABLE: &str = "MUTASCOPE_TEST_PYTEST";

fn requirements(packages: &[&str]) -> Vec<String> {
    let pytest = std::env::var(PYTEST_VARIABLE).unwrap_or("pytest".into());
    packages.iter().map(|&it| if it == "pytest" { pytest.clone() } else { it.into() }).collect()
}

fn python() -> String {
    let name = std::env::var(PYTHON_VARIABLE).unwrap_or("python3".into());
    must(Command::new(name).args(["-c", "import sys; print(sys.executable)"]))
}

/// A folder that is made once, by whichever test needs it first, and kept between runs.
fn kept(name: &str, make: impl FnOnce(&Path)) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let lock = File::create(folder.with_added_extension("lock")).unwrap();
    lock.lock().unwrap();
    if !folder.join("ready").exists() {
        system::tree::remove(&folder).unwrap();
        make(&folder);
        fs::write(folder.join("ready"), "").unwrap();
    }
    folder
}

fn uv() -> Command {
    let tools = kept("uv", |folder| {
        must(Command::new("python3").args(["-m", "venv"]).arg(folder));
        must(Command::new(folder.join("bin/python")).args(["-m", "pip", "install", "--quiet", "uv"]));
    });
    Command::new(tools.join("bin/uv"))
}

pub fn create(folder: &Path, packages: &[&str], from: &Path) {
    if let Some(wine) = wine::folder() {
        let mut uv = uv();
        uv.current_dir(from);
        return wine::create_environment(&wine, folder, uv, &requirements(packages));
    }
    must(uv().args(["venv", "--no-project", "--python", &python()]).arg(folder));
    if !packages.is_empty() {
        must(install(folder).current_dir(from).arg("--compile-bytecode").args(requirements(packages)));
    }
}

pub fn install(folder: &Path) -> Command {
    if let Some(wine) = wine::folder() {
        return wine::install(&wine, folder);
    }
    let mut command = uv();
    command.args(["pip", "install", "--python"]).arg(folder.join("bin/python"));
    command
}

/// An environment that tests share, and so must not change.
pub fn shared(packages: &[&str]) -> PathBuf {
    let key = model::Run::hash_source(
        format!(
            "{} {:?}",
            wine::folder().map_or_else(python, |it| it.display().to_string()),
            requirements(packages)
        )
        .as_bytes(),
    );
    kept(&format!("env-{}", &key[..12]), |folder| create(folder, packages, ".".as_ref()))
}
