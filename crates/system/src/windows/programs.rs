use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{fs, io};

/// The folder of a Python environment that holds its programs.
pub const SCRIPTS: &str = "Scripts";
/// No start-up commands, and the line as it stands.
pub(super) const SHELL_OPTIONS: [&str; 3] = ["/d", "/s", "/c"];
/// The extension of the file beside a shim that holds its words.
const WORDS: &str = "mutascope-shim";

/// The command must be started by a supervisor, which quotes the line as cmd wants it.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new(std::env::var_os("COMSPEC").unwrap_or("cmd.exe".into()));
    command.args(SHELL_OPTIONS).arg(line);
    command
}

/// Makes a program that runs these words, with its own arguments after them. Programs look only for an
/// `.exe`, so it is this one under another name.
pub fn write_shim(program: &Path, words: &[&Path]) -> io::Result<()> {
    // A link to the file that is running now could not be removed, so the folder has one copy to link to.
    let copy = program.with_file_name(WORDS);
    if !copy.exists() {
        fs::copy(std::env::current_exe()?, &copy)?;
    }
    fs::hard_link(&copy, program).or_else(|_| fs::copy(&copy, program).map(drop))?;
    fs::write(program.with_added_extension(WORDS), serde_json::to_vec(words)?)
}

/// The status of what this program stands for, if it was started as a shim.
pub fn run_if_shim(arguments: &[OsString]) -> Option<i32> {
    let words = fs::read(std::env::current_exe().ok()?.with_added_extension(WORDS)).ok()?;
    let words: Vec<PathBuf> = serde_json::from_slice(&words).ok()?;
    let status = Command::new(words.first()?).args(&words[1..]).args(arguments).status();
    Some(status.map_or(127, exit_code))
}

/// That of a crash is an `NTSTATUS`, and so is negative.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or(1)
}
