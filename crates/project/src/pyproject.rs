//! What pyproject.toml says of a distribution.

use std::path::Path;

use model::{Error, Result};

use crate::settings::read_if_present;

/// It is empty where there is no such file.
pub(crate) fn read(root: &Path) -> Result<toml::Table> {
    let text = read_if_present(&root.join("pyproject.toml"))?.unwrap_or_default();
    text.parse().map_err(|error| Error::Usage(format!("pyproject.toml is not valid: {error}")))
}

pub fn declared_name(root: &Path) -> Option<String> {
    let table = read(root).ok()?;
    let project = table.get("project").or_else(|| table.get("tool")?.get("poetry"))?;
    project.get("name")?.as_str().map(String::from)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_is_found_however_the_file_was_saved() {
        for text in ["\u{feff}[project] # ours\r\nname = 'shop'\r\n", "tool.poetry.name = 'shop'"] {
            let folder = tempfile::tempdir().unwrap();
            std::fs::write(folder.path().join("pyproject.toml"), text).unwrap();
            assert_eq!(super::declared_name(folder.path()).as_deref(), Some("shop"), "{text}");
        }
    }
}
