//! Gets the wrapper in front of a compiler that the build calls by its path, where no shim on PATH can be.
//! Only Linux has a way: macOS drops such libraries at its shell, and Windows has none.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use model::{Context, Result};

use crate::stage::Stage;
use crate::stored;

/// Set for all that the wrapper starts, which must reach the real compiler.
pub const WRAPPED_VARIABLE: &str = "MUTASCOPE_WRAPPED";
/// A compiler's or an archiver's name, without its target before it or its version after it.
pub const TOOL_NAMES: [&str; 7] = ["cc", "gcc", "clang", "c++", "g++", "clang++", "ar"];

/// `wrapper` has the words that come before a compiler's path. If none of `compilers` can make the library, the
/// build goes on without it, and what it then compiles unseen is reported as such.
pub fn install(stage: &mut Stage, wrapper: &[&Path], shims: &Path, compilers: &[&PathBuf]) -> Result<()> {
    if !cfg!(target_os = "linux") {
        return Ok(());
    }
    let (folder, source) = (stage.kept_folder("preload")?, source(wrapper, shims));
    let name = format!("libmutascope-{}.so", &model::digest(&source)[..16]);
    let library = folder.join(&name);
    if !library.exists() {
        stored::save_bytes(&folder.join("preload.c"), source.as_bytes())?;
        let makes_it = |compiler: &&PathBuf| {
            let mut command = Command::new(compiler);
            command.args([
                "-xc",
                "-std=gnu99",
                "-w",
                "-fPIC",
                "-shared",
                "preload.c",
                "-o",
                "new.so",
                "-ldl",
            ]);
            command.current_dir(&folder).output().is_ok_and(|it| it.status.success())
        };
        if !compilers.iter().any(makes_it) {
            return Ok(());
        }
        std::fs::rename(folder.join("new.so"), &library).cannot("write in .mutascope")?;
    }
    // The loader splits its list of libraries at spaces, but not its list of folders.
    if library.to_string_lossy().contains(' ') {
        append(stage, "LD_LIBRARY_PATH", folder.as_os_str());
        append(stage, "LD_PRELOAD", name.as_ref());
    } else {
        append(stage, "LD_PRELOAD", library.as_os_str());
    }
    Ok(())
}

fn append(stage: &mut Stage, variable: &str, entry: &OsStr) {
    let before = stage.variable(variable).filter(|it| !it.is_empty());
    let entries: Vec<OsString> = before.into_iter().chain([entry.into()]).collect();
    stage.set_variable(variable, entries.join(":".as_ref()));
}

fn source(wrapper: &[&Path], shims: &Path) -> String {
    let literal = |text: &OsStr| {
        format!("\"{}\"", String::from_iter(text.as_encoded_bytes().iter().map(|it| format!("\\{it:03o}"))))
    };
    format!(
        "#define NAMES {}\n#define WRAPPER {}\n#define SHIMS {} \"/\"\n#define WRAPPED \"{WRAPPED_VARIABLE}=\"\n{}",
        TOOL_NAMES.map(|it| literal(it.as_ref())).join(", "),
        Vec::from_iter(wrapper.iter().map(|it| literal(it.as_os_str()))).join(", "),
        literal(shims.as_os_str()),
        include_str!("preload.c")
    )
}
