//! The environment's variables, altered.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::settings::{Alterer, names_a_secret};

/// What the system, the interpreter and the test runner need in order to start.
static NEEDED: LazyLock<Regex> = LazyLock::new(|| {
    let names = [
        r"PATH|LANG|LC_(ALL|CTYPE)|(DY)?LD_\w*(_PATH|PRELOAD|LIBRARIES)|MUTASCOPE_\w+",
        r"PYTHON[A-Z0-9]+|PYTHON_GIL|PYTEST_(ADDOPTS|PLUGINS|DISABLE_PLUGIN_AUTOLOAD)|DJANGO_SETTINGS_MODULE",
        r"SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|PATHEXT|PROCESSOR_ARCHITECTURE",
    ];
    Regex::new(&format!("(?i)^({})$", names.join("|"))).unwrap()
});
const HOMES: [&str; 2] = ["HOME", "USERPROFILE"];

/// Those that change. One with no value is to be removed.
pub(super) fn altered(alterer: &mut Alterer, home: &Path) -> Vec<(OsString, Option<OsString>)> {
    let mut changes = Vec::from_iter(HOMES.map(|it| (it.into(), Some(home.into()))));
    for (variable, value) in BTreeMap::from_iter(std::env::vars_os()) {
        let name = variable.to_string_lossy();
        let is_secret = names_a_secret(&name);
        if HOMES.contains(&&*name) || (NEEDED.is_match(&name) && !is_secret) {
            continue;
        }
        // git refuses to start with nonsense in its own.
        let is_gits = name.starts_with("GIT_") && !is_secret;
        let other = (!is_gits).then(|| alterer.setting(&name, &value.to_string_lossy()).into());
        changes.push((variable, other));
    }
    changes
}
