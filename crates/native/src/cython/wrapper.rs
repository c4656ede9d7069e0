//! Stands in for the `cython` command, which meson and makefiles run, to answer from the cache.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use model::{Context, Result};
use serde::{Deserialize, Serialize};

use super::cache::Cache;

pub const PROGRAM: &str = "cython";
pub const WRAP_ARGUMENT: &str = "__cython";
pub const SETTINGS_VARIABLE: &str = "MUTASCOPE_CYTHON";

#[derive(Serialize, Deserialize)]
pub struct Settings {
    pub cython: PathBuf,
    pub cache: Cache,
}

pub fn wrap(arguments: &[OsString]) -> Option<i32> {
    let settings = serde_json::from_str(&std::env::var(SETTINGS_VARIABLE).ok()?).ok()?;
    Some(translate(&settings, arguments).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        1
    }))
}

fn translate(Settings { cython, cache }: &Settings, arguments: &[OsString]) -> Result<i32> {
    let module =
        arguments.iter().map(Path::new).find(|path| path.extension().is_some_and(|ending| ending == "pyx"));
    let output =
        arguments.windows(2).find(|pair| pair[0] == "-o" || pair[0] == "--output-file").map(|pair| &pair[1]);
    let folder = std::env::current_dir().cannot("find the build's folder")?;
    let slot = model::digest(&(folder.as_os_str(), arguments));
    let job = module.zip(output);
    if let Some((module, _)) = job
        && cache.restore(&slot, module)?
    {
        return Ok(0);
    }
    let status = Command::new(cython).args(arguments).status().cannot("run Cython")?;
    if let Some((module, output)) = job.filter(|_| status.success()) {
        cache.keep(&slot, module, &folder.join(output))?;
    }
    Ok(status.code().unwrap_or(1))
}
