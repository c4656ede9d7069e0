//! A private PostgreSQL, which listens only on a socket in a temporary folder.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::must;

const NOBODY: u32 = 65534;

pub struct Postgres {
    programs: PathBuf,
    folder: TempDir,
}

impl Postgres {
    /// None on a machine that has no PostgreSQL, unless that is CI.
    pub fn start() -> Option<Self> {
        let debians = fs::read_dir("/usr/lib/postgresql")
            .into_iter()
            .flatten()
            .flatten()
            .map(|it| it.path().join("bin"));
        let path = std::env::var_os("PATH").unwrap();
        let programs = std::env::split_paths(&path).chain(debians).find(|it| it.join("initdb").exists());
        assert!(programs.is_some() || std::env::var_os("CI").is_none(), "CI needs PostgreSQL");
        let server = Self { programs: programs?, folder: tempfile::tempdir().unwrap() };
        fs::set_permissions(server.host(), Permissions::from_mode(0o777)).unwrap();
        must(server.command("initdb").args([
            "--username=postgres",
            "--auth=trust",
            "--encoding=UTF8",
            "--no-sync",
        ]));
        let options = format!("-F -h '' -k '{}'", server.host().display());
        must(server.command("pg_ctl").args(["start", "--log=log", "-o", &options]));
        Some(server)
    }

    pub fn host(&self) -> &Path {
        self.folder.path()
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.programs.join(program));
        command.current_dir(self.host()).env_clear().args(["-D", "data"]);
        // PostgreSQL does not run as root.
        if self.host().metadata().unwrap().uid() == 0 {
            command.uid(NOBODY);
        }
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = self.command("pg_ctl").args(["stop", "--mode=immediate"]).output();
    }
}
