//! Lays new tests out with the project's own formatter.

use std::path::{Path, PathBuf};
use std::process::Command;

use audit::Copy;
use model::{Context, Result};

const FORMATTERS: [(&str, &[&str]); 2] = [("ruff", &["format", "--no-cache"]), ("black", &["--quiet"])];
const SETTINGS: [&str; 4] = ["pyproject.toml", ".pre-commit-config.yaml", "tox.ini", "setup.cfg"];
const MOST_SECONDS: f64 = 10.0;

pub(crate) struct Formatter(Option<(PathBuf, &'static [&'static str])>);

impl Formatter {
    /// One that the project's settings name, wherever it is installed; or else one in its environment.
    pub fn of(root: &Path, python: &Path) -> Self {
        let read = |file: &&str| std::fs::read_to_string(root.join(file)).unwrap_or_default();
        let settings = String::from_iter(SETTINGS.iter().map(read));
        let is_named = |name: &str| {
            let marks = [format!("[tool.{name}]"), format!("[tool.{name}.format]"), format!("id: {name}")];
            marks.iter().any(|it| settings.contains(it))
                || ["", "."].iter().any(|dot| root.join(format!("{dot}{name}.toml")).exists())
        };
        // Many projects that have both only lint with ruff.
        let named = FORMATTERS.iter().rev().find(|it| is_named(it.0));
        let path = std::env::var_os("PATH").filter(|_| named.is_some()).unwrap_or_default();
        let folders = python.parent().map(Path::to_owned).into_iter().chain(std::env::split_paths(&path));
        let folders = Vec::from_iter(folders.filter(|it| it.is_absolute()));
        let installed = |&(name, arguments): &(&str, _)| {
            let program = |it: &PathBuf| it.join(name).with_extension(std::env::consts::EXE_EXTENSION);
            folders.iter().map(program).find(|it| it.is_file()).map(|it| (it, arguments))
        };
        Self(named.map_or_else(|| FORMATTERS.iter().find_map(installed), installed))
    }

    /// It works on a file in the copy, where the project's settings apply. If it fails, the text stays as it is.
    pub fn format(&self, copy: &mut Copy, file: &str, text: &str) -> Result<String> {
        let Some((program, arguments)) = &self.0 else { return Ok(text.into()) };
        copy.write(file, text.as_bytes())?;
        let (mut command, path) = (Command::new(program), copy.root().join(file));
        command
            .args(*arguments)
            .arg(&path)
            .current_dir(copy.root())
            .env("BLACK_CACHE_DIR", copy.scratch("black"));
        match copy.run(&command, MOST_SECONDS, system::NOWHERE.as_ref()) {
            Ok(audit::Exit::Status(0)) => std::fs::read_to_string(path).cannot("read in .mutascope"),
            _ => Ok(text.into()),
        }
    }
}
