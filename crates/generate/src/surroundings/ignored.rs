//! The files of a copy that git ignores in the project, and other contents for them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use audit::Copy;
use project::Project;
use regex::{Captures, Regex};
use system::{Base, git};
use walkdir::WalkDir;

use super::settings::{Alterer, names_a_secret};

/// A larger file is emptied, as one that is not text is.
const LARGEST_ALTERED: u64 = 1 << 18;
/// A line of `.env`, INI, TOML or YAML: a name and its value, a section's name, or the name of a block.
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    let name = r#"(?<start>\s*(?:export\s+|-\s+|\[+)?["']?)(?<name>[A-Za-z_][\w.-]*)"#;
    let value = r#"(?:"(?<double>[^"]*)"|'(?<single>[^']*)'|(?<bare>[^\s=].*?))?(?:\s+#.*)?\s*"#;
    Regex::new(&format!(r#"^{name}(?<sign>["']?\s*(?:=\s*|:\s+|:$|\]+$)){value}$"#)).unwrap()
});
/// In Python source, a plain string that is given to a name, a keyword or a key.
static PYTHON_SETTING: LazyLock<Regex> = LazyLock::new(|| {
    let value = r#"(?:"(?<double>[^"\\\n]+)"|'(?<single>[^'\\\n]+)')"#;
    Regex::new(&format!(r#"(?<name>\w+)(?:["']\]?\s*[:=]|(?:\s*:\s*str)?\s*=)\s*b?{value}"#)).unwrap()
});
/// `${NAME}` in a `.env` file stands for another setting, which is altered in its own place.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^\$\{\w+\}$").unwrap());

pub(super) struct Ignored {
    /// Those of the copy, named from its root.
    pub files: Vec<String>,
    /// The project's own files and folders, which code in a copy could still reach by a full path or a link.
    pub originals: BTreeSet<PathBuf>,
}

impl Ignored {
    /// It follows no link, so all that it names lies in the copy.
    pub fn in_copy(copy: &Copy, project: &Project) -> Self {
        let listed = |folder: &Path| Vec::from_iter(git::ignored_in(folder).iter().map(|it| folder.join(it)));
        let mut originals =
            BTreeSet::from_iter(git::top_holding(&project.root).iter().flat_map(|it| listed(it)));
        let workspace = copy.scratch("");
        let top = copy.root().ancestors().take_while(|it| *it != workspace).last().unwrap_or(copy.root());
        let (copied, real) = (Base { top: top.into(), root: copy.root().into() }, Base::alone(&project.root));
        let mut files = Vec::new();
        for entry in WalkDir::new(top)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|it| it.file_name() != ".git")
            .flatten()
        {
            let Some(name) = copied.name(entry.path()).filter(|it| !it.is_empty()) else { continue };
            let original = real.path(&name);
            if entry.file_type().is_dir() && original.join(".git").exists() {
                originals.extend(listed(&original));
            }
            // A `.env` holds secrets even where nobody has told git so.
            if entry.file_name() == ".env" {
                originals.insert(original.clone());
            }
            if entry.path().is_file() && original.ancestors().any(|it| originals.contains(it)) {
                files.push(name);
            }
        }
        Self { files, originals }
    }
}

/// None for a file that a build or an install made, which the code needs as it is.
pub(super) fn altered(path: &Path, alterer: &mut Alterer) -> Option<Vec<u8>> {
    let name = path.file_name()?.to_string_lossy();
    let is_metadata = path.parent()?.extension().is_some_and(|it| it == "egg-info" || it == "dist-info");
    if is_metadata || system::is_library(&name) || name.ends_with(".mo") {
        return None;
    }
    let is_small = path.metadata().is_ok_and(|it| it.len() <= LARGEST_ALTERED);
    let text = is_small.then(|| std::fs::read_to_string(path).ok()).flatten();
    if name.ends_with(".py") {
        return text.map(|it| python(&it, alterer).into_bytes());
    }
    let text = text.filter(|it| !it.contains('\0')).unwrap_or_default();
    if let Ok(json) = serde_json::from_str(&text) {
        return Some(alterer.json(&name, json).to_string().into_bytes());
    }
    let is_dotenv = name.starts_with(".env") || name.ends_with(".env");
    let lines = text.split_inclusive('\n').map(|whole| {
        let own = whole.trim_end_matches(['\r', '\n']);
        line(own, is_dotenv, alterer) + &whole[own.len()..]
    });
    Some(String::from_iter(lines).into_bytes())
}

fn value<'t>(setting: &Captures<'t>) -> Option<regex::Match<'t>> {
    ["double", "single", "bare"].iter().find_map(|it| setting.name(it))
}

fn line(text: &str, is_dotenv: bool, alterer: &mut Alterer) -> String {
    let Some(setting) = SETTING.captures(text) else { return alterer.stand_ins.of_words(text) };
    let name = &setting["name"];
    // A library may read a variable that the project never names.
    let is_variable = is_dotenv && (value(&setting).is_some() || name == name.to_uppercase());
    let other = match value(&setting).map_or("", |it| it.as_str()) {
        value if REFERENCE.is_match(value) => value.into(),
        value => alterer.setting(name, value),
    };
    let quote = [("double", "\""), ("single", "'")]
        .iter()
        .find(|it| setting.name(it.0).is_some())
        .map_or("", |it| it.1);
    let name = if is_variable { name.into() } else { alterer.key(name) };
    format!("{}{name}{}{quote}{other}{quote}", &setting["start"], &setting["sign"])
}

/// It may be generated code as well as a `local_settings.py`, so only what looks like a setting is altered.
fn python(text: &str, alterer: &mut Alterer) -> String {
    let altered = PYTHON_SETTING.replace_all(text, |setting: &Captures| {
        let (name, whole) = (&setting["name"], setting.get_match());
        let is_setting = |it: &regex::Match| {
            name == name.to_uppercase() || names_a_secret(name) || it.as_str().contains("://")
        };
        let Some(value) = value(setting).filter(is_setting) else { return whole.as_str().into() };
        let other = alterer.setting(name, value.as_str()).replace('\\', "/");
        format!("{}{other}{}", &text[whole.start()..value.start()], &text[value.end()..whole.end()])
    });
    altered.into_owned()
}
