//! A hash of all that a guarded build depends on: while it holds, the last build is used as it is.

use std::fs;

use crate::Request;
use crate::environment::Environment;

/// Variables that differ from one shell or command to the next, and that no build reads.
const PASSING: &[&str] = &["_", "OLDPWD", "PWD", "SHLVL", "COLUMNS", "LINES", "WINDOWID"];

pub fn of(request: &Request, environment: &Environment) -> String {
    let Request {
        root,
        top: _,
        links,
        borrowed,
        state,
        python,
        files,
        targets,
        selection,
        command,
        sanitizes,
        jobs: _,
    } = request;
    let mut variables: Vec<_> =
        std::env::vars_os().filter(|(name, _)| !PASSING.iter().any(|passing| name == passing)).collect();
    variables.sort();
    let program = std::env::current_exe().and_then(fs::metadata).and_then(|program| program.modified()).ok();
    let installed = (program, environment.user_package_times());
    // What the build reads through a link is not known, so it is never taken to be unchanged.
    let linked = (!links.is_empty()).then(std::time::SystemTime::now);
    let stamps = Vec::from_iter(borrowed.iter().map(|it| system::fence::stamp(&root.join(it), false)));
    let contents = (crate::woven::hash_files(root, files), borrowed, stamps);
    model::digest(&(
        state, python, linked, contents, targets, selection, command, sanitizes, variables, installed,
    ))
}
