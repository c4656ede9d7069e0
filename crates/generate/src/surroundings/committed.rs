//! What the repository's committed files say, and so is no secret.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

const LARGEST_FILE: u64 = 1 << 18;
/// Words that settings use everywhere, whether or not the project spells them.
const COMMON: &str =
    "true false yes no on off debug info warning error critical localhost 127.0.0.1 postgres";
/// Code may compare a setting with a number this short, and never spell it.
const LONGEST_COMMON_NUMBER: usize = 2;

/// All in lower case.
pub(super) struct Committed {
    terms: HashSet<String>,
    /// Terms that follow each other in a line, as a name and its value do.
    pairs: HashSet<(String, String)>,
}

fn terms(text: &str) -> impl Iterator<Item = String> {
    let pieces = text.split(|it: char| it.is_whitespace() || "\"'`=,;()[]{}".contains(it));
    pieces.map(|it| it.trim_matches(':').to_lowercase()).filter(|it| !it.is_empty())
}

impl Committed {
    pub fn of(root: &Path) -> Self {
        let files = tracked(root).unwrap_or_else(|| python_files(root));
        let is_small =
            |it: &&PathBuf| it.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_FILE);
        Self::of_texts(files.iter().filter(is_small).flat_map(std::fs::read_to_string))
    }

    pub fn of_texts(texts: impl Iterator<Item = String>) -> Self {
        let mut committed = Self { terms: terms(COMMON).collect(), pairs: HashSet::new() };
        for text in texts {
            for line in text.lines() {
                let own = Vec::from_iter(terms(line));
                let pairs = own.windows(2).filter(|it| super::settings::names_a_secret(&it[0]));
                committed.pairs.extend(pairs.map(|it| (it[0].clone(), it[1].clone())));
                committed.terms.extend(own);
            }
        }
        committed
    }

    pub fn has(&self, text: &str) -> bool {
        let is_common = |it: &str| it.len() <= LONGEST_COMMON_NUMBER && it.parse::<u8>().is_ok();
        terms(text).next().is_some() && terms(text).all(|it| self.terms.contains(&it) || is_common(&it))
    }

    /// A password that is a common word is given away only by a line that says whose it is.
    pub fn has_secret(&self, name: &str, value: &str) -> bool {
        self.pairs.contains(&(name.to_lowercase(), value.to_lowercase()))
    }
}

fn tracked(root: &Path) -> Option<Vec<PathBuf>> {
    let top = system::git::top_holding(root)?;
    let listed =
        system::git::command(&top).args(["ls-files", "-z"]).output().ok().filter(|it| it.status.success())?;
    Some(String::from_utf8_lossy(&listed.stdout).split_terminator('\0').map(|it| top.join(it)).collect())
}

/// With no repository, the source stands for what would be in one.
fn python_files(root: &Path) -> Vec<PathBuf> {
    let is_own = |it: &walkdir::DirEntry| {
        let is_hidden = it.depth() > 0 && it.file_name().as_encoded_bytes().starts_with(b".");
        !is_hidden && !["pyvenv.cfg", "conda-meta"].iter().any(|mark| it.path().join(mark).exists())
    };
    let paths =
        WalkDir::new(root).into_iter().filter_entry(is_own).flatten().map(walkdir::DirEntry::into_path);
    paths.filter(|it| it.extension().is_some_and(|it| it == "py")).collect()
}
