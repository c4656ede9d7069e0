//! The files of tests, their data and pytest's settings as they were, where a change may have weakened the suite.

use std::path::Path;

use languages::Source;
use languages::python::{Alterations, altered_definitions};

use crate::changes::Revision;
use crate::moves::Renames;
use crate::sources::is_test_code;
use crate::surroundings::PYTEST_SETTINGS;

#[derive(Debug, serde::Serialize)]
pub struct EarlierTests {
    pub file: String,
    /// Its name now, which differs if it has been moved.
    pub now: String,
    /// None if it is new.
    pub bytes: Option<Vec<u8>>,
    /// For data, the names are the words of its own, by which tests find it.
    pub altered: Alterations,
}

impl EarlierTests {
    /// Whether a file can bear on how strong the tests are.
    pub(crate) fn may_hold(root: &Path, file: &str) -> bool {
        file.ends_with(".py") || is_test_code(root, file) || settings_header(file).is_some()
    }

    /// None if the change can't weaken a test.
    pub(crate) fn of(
        root: &Path,
        Revision { file, now, bytes }: &Revision,
        renames: &Renames,
    ) -> Option<Self> {
        let current = std::fs::read(root.join(now)).ok();
        let source =
            |bytes: &Option<Vec<u8>>| Some(renames.undone_in(Source::decode(file, bytes.clone()?).ok()?));
        let altered = match file.ends_with(".py") {
            true => source(bytes)
                .map(|it| altered_definitions(&it, source(&current).as_ref()))
                .unwrap_or_default(),
            false => {
                let stem = Path::new(file).file_stem()?.to_str()?;
                let words =
                    stem.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| !it.is_empty());
                Alterations { names: words.map(String::from).collect(), ..Alterations::default() }
            }
        };
        let checks = |word: &String| word.starts_with("assert") || word == "pytest";
        let matters = match settings_header(file) {
            Some(header) => section(bytes.as_deref(), header) != section(current.as_deref(), header),
            None if Path::new(file).ends_with("conftest.py") => true,
            None if !is_test_code(root, file) => altered.words.iter().any(checks),
            None => {
                bytes.is_some() && (!altered.names.is_empty() || altered.imports_elsewhere || file != now)
            }
        };
        let altered = if settings_header(file).is_some() { Alterations::default() } else { altered };
        matters.then(|| Self { file: file.clone(), now: now.clone(), bytes: bytes.clone(), altered })
    }
}

fn settings_header(file: &str) -> Option<&'static str> {
    PYTEST_SETTINGS.iter().find(|(name, _)| Path::new(file).ends_with(name)).map(|it| it.1)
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
