use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

/// The folder of a Python environment that holds its programs.
pub const SCRIPTS: &str = "bin";

pub fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(line);
    command
}

/// Makes a program that runs these words, with its own arguments after them.
pub fn write_shim(program: &Path, words: &[&Path]) -> io::Result<()> {
    let words = Vec::from_iter(words.iter().map(|it| it.to_string_lossy()));
    let line = shlex::try_join(words.iter().map(AsRef::as_ref)).map_err(io::Error::other)?;
    fs::write(program, format!("#!/bin/sh\nexec {line} \"$@\"\n"))?;
    fs::set_permissions(program, fs::Permissions::from_mode(0o755))
}

/// Here a shim is a script, and never this program.
pub fn run_if_shim(_arguments: &[OsString]) -> Option<i32> {
    None
}
