//! Has the cases run by a Windows build of mutascope, with a Windows CPython. `tests/wine` sets this up.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::must;

/// It holds `mutascope.exe`, and the environments `python` and `mingw`.
pub fn folder() -> Option<PathBuf> {
    std::env::var_os("MUTASCOPE_TEST_WINE").map(PathBuf::from)
}

fn on_drive_z(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', "\\")
}

pub fn command(program: &Path) -> Command {
    let mut wine = Command::new("wine");
    wine.arg(program);
    wine
}

pub fn create_environment(wine: &Path, environment: &Path, mut uv: Command, requirements: &[String]) {
    must(
        command(&wine.join("python/python.exe"))
            .args(["-m", "venv", "--without-pip"])
            .arg(on_drive_z(environment)),
    );
    let site = environment.join("Lib/site-packages");
    uv.args(["pip", "install", "--python-platform=windows", "--python-version=3.11", "--target"]).arg(&site);
    must(uv.args(requirements));
    must(
        command(&environment.join("Scripts/python.exe"))
            .args(["-m", "compileall", "-q"])
            .arg(on_drive_z(&site)),
    );
}

pub fn install(wine: &Path, environment: &Path) -> Command {
    let mut pip = command(&wine.join("python/python.exe"));
    pip.args(["-m", "pip", "--disable-pip-version-check", "--python", &on_drive_z(environment), "install"]);
    pip
}

pub fn activate(wine: &Path, environment: &Path, command: &mut Command) {
    let path = [
        environment.join("Scripts"),
        wine.join("python/Library/bin"),
        wine.join("mingw/Library/mingw-w64/bin"),
    ];
    command
        .env("WINEPATH", path.map(|it| on_drive_z(&it)).join(";"))
        .env("VIRTUAL_ENV", on_drive_z(environment));
    command.env("DIST_EXTRA_CONFIG", on_drive_z(&wine.join("mingw.cfg")));
}
