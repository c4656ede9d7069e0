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
    // Packages look for their data under `sys.prefix`.
    for name in
        ["share", "etc", "include", "ssl"].into_iter().filter(|name| interpreter.prefix.join(name).exists())
    {
        system::symlink(interpreter.prefix.join(name), folder.join(name))?;
    }
    let is_conda = interpreter.prefix.join("conda-meta").exists();
    let libraries = fs::read_dir(interpreter.prefix.join("lib")).into_iter().flatten().flatten();
    for library in libraries.filter(|it| is_conda && !folder.join("lib").join(it.file_name()).exists()) {
        system::symlink(library.path(), folder.join("lib").join(library.file_name()))?;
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
        } else if interpreter.prefix.join("pyvenv.cfg").exists() || is_conda {
            system::symlink(script.path(), ours)?;
        }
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
