//! The files of tests, their data and pytest's settings as they were, where a change may have weakened the suite.

use std::collections::BTreeSet;
use std::path::Path;

use languages::Source;
use languages::python::altered_definitions;

use crate::sources::is_test_code;
use crate::surroundings::PYTEST_SETTINGS;

#[derive(Debug, serde::Serialize)]
pub struct EarlierTests {
    pub file: String,
    /// Its name now, which differs if it has been moved.
    pub now: String,
    /// None if it is new.
    pub bytes: Option<Vec<u8>>,
    /// The names in it that have been changed or deleted.
    pub altered: BTreeSet<String>,
}

impl EarlierTests {
    /// None if the change can't weaken a test. `read` gives the file as it was.
    pub(crate) fn of(
        root: &Path,
        file: String,
        now: String,
        read: impl FnOnce() -> Option<Vec<u8>>,
    ) -> Option<Self> {
        let is_named = |name: &str| Path::new(&file).ends_with(name);
        let settings = PYTEST_SETTINGS.iter().find(|(name, _)| is_named(name));
        if settings.is_none() && !is_test_code(root, &file) {
            return None;
        }
        let (bytes, current) = (read(), std::fs::read(root.join(&now)).ok());
        let source = |bytes: &Option<Vec<u8>>| {
            Source::decode(&file, bytes.clone()?).ok().filter(|_| file.ends_with(".py"))
        };
        let altered =
            source(&bytes).map(|it| altered_definitions(&it, source(&current).as_ref())).unwrap_or_default();
        let matters = match settings {
            Some((_, header)) => section(bytes.as_deref(), header) != section(current.as_deref(), header),
            None if is_named("conftest.py") => true,
            None => bytes.is_some() && (!altered.is_empty() || file != now || !file.ends_with(".py")),
        };
        matters.then_some(Self { file, now, bytes, altered })
    }
}

/// The lines under the headers that start so.
fn section(bytes: Option<&[u8]>, header: &str) -> Vec<String> {
    let (text, mut is_inside) = (String::from_utf8_lossy(bytes.unwrap_or_default()), false);
    let is_wanted = |line: &&str| {
        is_inside = if line.starts_with('[') { line.starts_with(header) } else { is_inside };
        is_inside
    };
    text.trim_start_matches('\u{feff}').lines().filter(is_wanted).map(String::from).collect()
}
