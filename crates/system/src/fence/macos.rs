//! Seatbelt refuses in silence, so Python's audit hooks show the guard what they can, and it holds the rest.

use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use super::rights::{Right, Rights};
pub use super::unseen::*;

const PROGRAM: &str = "/usr/bin/sandbox-exec";
/// A sandbox refuses programs that run as root. `ps` is one, and writes nothing.
const PROFILE: &str = r#"(version 1)(allow default)(deny file-write*)(allow process-exec (with no-sandbox) (literal "/bin/ps"))"#;
/// The system's own libraries write to devices, and to caches under the second, where no hook sees them.
const SYSTEM_FOLDERS: [&str; 2] = ["/dev", "/private/var/folders"];

/// A process that is in a sandbox already can't start another.
pub(super) fn confines() -> bool {
    static CONFINES: LazyLock<bool> = LazyLock::new(|| {
        let mut trial = Command::new(PROGRAM);
        trial.args(["-p", "(version 1)(allow default)", "/usr/bin/true"]).stderr(Stdio::null());
        trial.status().is_ok_and(|it| it.success())
    });
    *CONFINES
}

/// The paths at and under which Seatbelt allows writes: all those at which the guard does.
pub(super) struct Confinement(Vec<String>);

impl Confinement {
    pub fn new(own: &[PathBuf], rights: &Rights) -> io::Result<Self> {
        let granted = rights.0.iter().filter_map(|right| match right {
            Right::AddTo(path) | Right::Append(path) | Right::Write(path) | Right::Describe(path) => {
                Some(path.clone())
            }
            // What is owned lies in a folder that may be added to.
            Right::Own(_) | Right::Connect(_) | Right::Unconfined => None,
        });
        let own = own.iter().map(|it| super::rights::name(it));
        Ok(Self(own.chain(SYSTEM_FOLDERS.map(String::from)).chain(granted).collect()))
    }

    pub fn impose(self, command: Command) -> io::Result<Command> {
        if !confines() {
            return Ok(command);
        }
        let (mut confined, mut profile) = (Command::new(PROGRAM), String::from(PROFILE));
        // As parameters, paths can't be taken for a part of the profile.
        for (number, path) in self.0.iter().enumerate() {
            profile += &format!("(allow file-write* (subpath (param \"P{number}\")))");
            confined.args(["-D", &format!("P{number}={path}")]);
        }
        confined.args(["-p", &profile, "/usr/bin/env"]);
        // The system takes these from the environment of its own programs, as the two above are.
        let for_the_loader = std::env::vars().filter(|(name, _)| name.starts_with("DYLD_"));
        confined.args(for_the_loader.map(|(name, value)| format!("{name}={value}")));
        confined.arg(command.get_program()).args(command.get_args());
        std::os::unix::process::CommandExt::process_group(&mut confined, 0);
        Ok(confined)
    }
}
