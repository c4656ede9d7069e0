//! What a build with sanitizers is compiled with, and what a stock interpreter must load to run it.

use std::path::PathBuf;
use std::process::Command;

use model::{Error, Result};

use super::equivalence::Recipe;
use crate::{Build, stored};

/// The link is left as it is: the loader finds their symbols in the libraries that were loaded first. The check
/// of virtual tables would need type information from code that is built with none.
pub const SANITIZERS: [&str; 3] =
    ["-fsanitize=address,undefined", "-fno-sanitize=vptr", "-fno-omit-frame-pointer"];

/// In the order in which they must be loaded. AddressSanitizer looks for C++'s library as it starts.
pub fn sanitizer_libraries(build: &Build) -> Result<Vec<PathBuf>> {
    let Some(Recipe { compiler, options, .. }) = build.recipes.iter().find_map(|it| stored::load(it)) else {
        return Ok(Vec::new());
    };
    let find = |name: &str| {
        let said = Command::new(&compiler).arg(format!("-print-file-name={name}")).output().ok()?.stdout;
        Some(PathBuf::from(String::from_utf8_lossy(&said).trim())).filter(|it| it.is_absolute())
    };
    let own = match options.iter().any(|it| it == "-ferror-limit=0") {
        true => vec![
            find(&format!("libclang_rt.asan-{}.so", std::env::consts::ARCH))
                .or_else(|| find("libclang_rt.asan.so")),
        ],
        false => vec![find("libasan.so"), find("libubsan.so")],
    };
    let own: Vec<PathBuf> = Option::from_iter(own).ok_or_else(|| {
        Error::Usage(format!("--sanitize needs the sanitizers' libraries of {}; install them, or set CC to a compiler that has them", compiler.display()))
    })?;
    Ok(own.into_iter().chain(find("libstdc++.so")).collect())
}
