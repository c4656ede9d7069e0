use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use model::{Context, Error, LEDGER_FILE, Result};
use serde::{Deserialize, Serialize};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table};

const FORMAT: i64 = 1;
const HEADER: &str =
    "# Mutants that the tests miss, and that do not matter. An entry lapses when its function changes.";

/// A command whose output is the same with the mutant, and differs with the control.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Evidence {
    pub command: String,
    pub control: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    pub id: String,
    pub file: String,
    pub function: Option<String>,
    pub mutant: String,
    pub reason: String,
    /// A digest of the function as it was.
    pub code: String,
    pub evidence: Option<Evidence>,
}

impl Acceptance {
    /// People write ids as the summary prints them, cut short.
    pub fn is_for(&self, id: &str) -> bool {
        starts_id(&self.id, id)
    }
}

fn starts_id(start: &str, id: &str) -> bool {
    !start.is_empty() && id.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start))
}

/// It is edited in place, so that people's comments and order stay.
pub struct Ledger {
    file: PathBuf,
    document: DocumentMut,
    pub accepted: Vec<Acceptance>,
}

impl Ledger {
    pub fn read(root: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Contents {
            #[serde(rename = "format")]
            _format: i64,
            #[serde(default)]
            accepted: Vec<Acceptance>,
        }
        let file = root.join(LEDGER_FILE);
        let refuse = |cause: String| {
            Error::Usage(format!("cannot read {LEDGER_FILE}; mend it, or move it away:\n{cause}"))
        };
        let text = match std::fs::read_to_string(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => format!("{HEADER}\nformat = {FORMAT}\n"),
            read => read.map_err(|error| refuse(error.to_string()))?,
        };
        let document = text.parse::<DocumentMut>().map_err(|error| refuse(error.to_string()))?;
        if let Some(format) = document.get("format").and_then(Item::as_integer).filter(|&it| it > FORMAT) {
            return Err(Error::Usage(format!(
                "{LEDGER_FILE} has format {format}, from a later mutascope; upgrade mutascope"
            )));
        }
        let contents: Contents = toml_edit::de::from_str(&text).map_err(|error| refuse(error.to_string()))?;
        Ok(Self { file, document, accepted: contents.accepted })
    }

    /// Adds an entry, or replaces the one for the same mutant, and writes the file.
    pub fn accept(&mut self, acceptance: &Acceptance) -> Result<()> {
        let entry =
            toml_edit::ser::to_document(acceptance).map_err(|error| Error::Internal(error.to_string()))?;
        let old = self.document.remove("accepted").and_then(|it| it.into_array_of_tables().ok());
        let mut entries: ArrayOfTables = old.unwrap_or_default();
        let is_same =
            |it: &Table| it.get("id").and_then(Item::as_str).is_some_and(|id| starts_id(id, &acceptance.id));
        if !entries.iter().any(is_same) {
            entries.push(Table::from_iter([("id", &acceptance.id)]));
        }
        for old in entries.iter_mut().filter(|it| is_same(it)) {
            old.retain(|key, _| entry.contains_key(key));
            for (key, item) in entry.iter() {
                match (old.get_mut(key).and_then(Item::as_value_mut), item.as_value()) {
                    (Some(value), Some(new)) => {
                        let comments = value.decor().clone();
                        *value = new.clone();
                        *value.decor_mut() = comments;
                    }
                    _ => drop(old.insert(key, item.clone())),
                }
            }
        }
        self.document.insert("accepted", entries.into());
        let file = atomic_write_file::AtomicWriteFile::open(&self.file);
        file.and_then(|mut file| write!(file, "{}", self.document).and_then(|()| file.commit()))
            .cannot(format!("write {}", self.file.display()))
    }
}
