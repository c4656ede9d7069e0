//! A virtual environment laid over the user's. It holds only the worker, whose `boot` module adds the
//! user's packages; being the interpreter's own, it also holds for children started with no variables.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use include_dir::{Dir, include_dir};
use project::Interpreter;

static WORKER: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../worker/mutascope_worker");

/// `settings` is for `boot.start`; JSON of strings, lists and objects is also Python.
pub(crate) fn create(
    folder: &Path,
    interpreter: &Interpreter,
    settings: &serde_json::Value,
) -> io::Result<()> {
    let (bin, site) = (folder.join("bin"), folder.join(&interpreter.site_in_environment));
    let package = site.join("mutascope_worker");
    fs::create_dir_all(&bin)?;
    fs::create_dir_all(&package)?;
    let home = interpreter.base_executable.parent().unwrap_or(Path::new("/"));
    fs::write(
        folder.join("pyvenv.cfg"),
        format!("home = {}\ninclude-system-site-packages = false\n", home.display()),
    )?;
    for name in ["python".into(), "python3".into(), format!("python3.{}", interpreter.version.1)] {
        system::symlink(&interpreter.base_executable, bin.join(name))?;
    }
    for file in WORKER.files() {
        fs::write(package.join(file.path()), file.contents())?;
    }
    fs::write(package.join("this_workspace.py"), format!("from .boot import start\n\nstart({settings})\n"))?;
    fs::write(site.join("mutascope.pth"), "import mutascope_worker.this_workspace\n")?;
    let is_environment = ["pyvenv.cfg", "conda-meta"].iter().any(|it| interpreter.prefix.join(it).exists());
    // Packages look for their data and their libraries under `sys.prefix`.
    for name in ["share", "etc", "include", "ssl"].into_iter().chain(is_environment.then_some("lib")) {
        link_what_is_missing(&interpreter.prefix.join(name), &folder.join(name), &site)?;
    }
    let scripts = fs::read_dir(&interpreter.scripts).into_iter().flatten().flatten();
    for script in scripts.filter(|script| !bin.join(script.file_name()).exists()) {
        let ours = bin.join(script.file_name());
        if starts_with(&script.path(), &interpreter.executable) {
            let quote = |path: &Path| {
                shlex::try_quote(&path.to_string_lossy()).map(String::from).map_err(io::Error::other)
            };
            fs::write(
                &ours,
                format!(
                    "#!/bin/sh\nexec {} {} \"$@\"\n",
                    quote(&bin.join("python"))?,
                    quote(&script.path())?
                ),
            )?;
            system::make_executable(&ours)?;
        } else if is_environment {
            system::symlink(script.path(), ours)?;
        }
    }
    Ok(())
}

fn link_what_is_missing(theirs: &Path, ours: &Path, site: &Path) -> io::Result<()> {
    if !ours.exists() {
        return if theirs.exists() { system::symlink(theirs, ours) } else { Ok(()) };
    }
    let entries = fs::read_dir(theirs).into_iter().flatten().flatten();
    for entry in entries.filter(|it| !site.starts_with(ours.join(it.file_name()))) {
        link_what_is_missing(&entry.path(), &ours.join(entry.file_name()), site)?;
    }
    Ok(())
}

/// Whether a script names an interpreter of the user's environment to run it.
fn starts_with(script: &Path, python: &Path) -> bool {
    let mut head = Vec::new();
    let read = fs::File::open(script).and_then(|file| file.take(1024).read_to_end(&mut head));
    let python = python.with_file_name("python");
    let names_python = |line: &str| line.contains(&*python.to_string_lossy());
    read.is_ok()
        && head.starts_with(b"#!")
        && String::from_utf8_lossy(&head).lines().take(2).any(names_python)
}
