//! A virtual environment laid over the user's. It holds only the worker, whose `boot` module adds the
//! user's packages; being the interpreter's own, it also holds for children started with no variables.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use include_dir::{Dir, include_dir};
use project::Interpreter;

/// From this version on, `.start` files take the place of code in `.pth` files (PEP 829).
const HAS_START_FILES: (u32, u32) = (3, 15);

static WORKER: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../worker/mutascope_worker");

/// Empty for a system that can't rewind.
pub static REWIND_LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/rewind.so"));

/// `settings` is for `boot.start`; JSON of strings, lists and objects is also Python.
pub(crate) fn create(
    folder: &Path,
    interpreter: &Interpreter,
    settings: &serde_json::Value,
) -> io::Result<()> {
    let (bin, site) = (folder.join(system::SCRIPTS), folder.join(&interpreter.site_in_environment));
    let package = site.join("mutascope_worker");
    fs::create_dir_all(&bin)?;
    fs::create_dir_all(&package)?;
    let home = interpreter.base_executable.parent().unwrap_or(Path::new("/"));
    fs::write(
        folder.join("pyvenv.cfg"),
        format!("home = {}\ninclude-system-site-packages = false\n", home.display()),
    )?;
    for name in ["python".into(), "python3".into(), format!("python3.{}", interpreter.version.1)] {
        let ours = bin.join(name + std::env::consts::EXE_SUFFIX);
        match &interpreter.launcher {
            Some(launcher) => system::tree::copy_entry(launcher, &ours)?,
            None => system::symlink(&interpreter.base_executable, ours)?,
        }
    }
    for file in WORKER.files() {
        fs::write(package.join(file.path()), file.contents())?;
    }
    fs::write(package.join("rewind.so"), REWIND_LIBRARY)?;
    fs::write(
        package.join("this_workspace.py"),
        format!("from . import boot\n\ndef start():\n    boot.start({settings})\n"),
    )?;
    match interpreter.version < HAS_START_FILES {
        true => fs::write(
            site.join("mutascope.pth"),
            "import mutascope_worker.this_workspace; mutascope_worker.this_workspace.start()\n",
        )?,
        false => fs::write(site.join("mutascope.start"), "mutascope_worker.this_workspace:start\n")?,
    }
    let is_environment = ["pyvenv.cfg", "conda-meta"].iter().any(|it| interpreter.prefix.join(it).exists());
    let libraries = if cfg!(windows) { "Library" } else { "lib" };
    // Packages look for their data and their libraries under `sys.prefix`.
    for name in ["share", "etc", "include", "ssl"].into_iter().chain(is_environment.then_some(libraries)) {
        link_what_is_missing(&interpreter.prefix.join(name), &folder.join(name), &site)?;
    }
    let scripts = fs::read_dir(&interpreter.scripts).into_iter().flatten().flatten();
    for script in scripts.filter(|script| !bin.join(script.file_name()).exists()) {
        let ours = bin.join(script.file_name());
        if starts_with(&script.path(), &interpreter.executable) {
            system::write_shim(&ours, &[&system::python_in(folder), &script.path()])?;
        } else if is_environment {
            system::symlink(script.path(), ours)?;
        }
    }
    Ok(())
}

fn link_what_is_missing(theirs: &Path, ours: &Path, site: &Path) -> io::Result<()> {
    if !ours.exists() {
        // Some of Windows' file systems have no kind of link. Few suites need these, and the trace shows if one does.
        let link =
            || system::symlink(theirs, ours).or_else(|error| if cfg!(windows) { Ok(()) } else { Err(error) });
        return if theirs.exists() { link() } else { Ok(()) };
    }
    let entries = fs::read_dir(theirs).into_iter().flatten().flatten();
    for entry in entries.filter(|it| !site.starts_with(ours.join(it.file_name()))) {
        link_what_is_missing(&entry.path(), &ours.join(entry.file_name()), site)?;
    }
    Ok(())
}

/// Whether a script names an interpreter of the user's environment to run it. On Windows it is a small program
/// with that name and a zip file in it, which Python can run as it does a script.
fn starts_with(script: &Path, python: &Path) -> bool {
    let (mut head, most) = (Vec::new(), if cfg!(windows) { 1 << 20 } else { 1 << 10 });
    let read = fs::File::open(script).and_then(|file| file.take(most).read_to_end(&mut head));
    let (head, python) = (String::from_utf8_lossy(&head), python.with_file_name("python"));
    let names_python = |text: &str| text.contains(&*python.to_string_lossy());
    read.is_ok()
        && match cfg!(windows) {
            true => head.starts_with("MZ") && head.contains("__main__.py") && names_python(&head),
            false => head.starts_with("#!") && head.lines().take(2).any(names_python),
        }
}
