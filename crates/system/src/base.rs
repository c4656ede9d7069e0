use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// A project's root, and the outermost folder that belongs with it. Files are named from the root, so those
/// above it start with `../`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Base {
    pub top: PathBuf,
    pub root: PathBuf,
}

impl Base {
    pub fn alone(root: &Path) -> Self {
        Self { top: root.into(), root: root.into() }
    }

    /// The same folders under another top.
    pub fn moved_to(&self, top: PathBuf) -> Self {
        let below = self.root.components().skip(self.top.components().count());
        Self { root: top.components().chain(below).collect(), top }
    }

    /// It has no `..` in it.
    pub fn path(&self, name: &str) -> PathBuf {
        let ups = name.split('/').take_while(|it| *it == "..").count();
        let folder = self.root.ancestors().nth(ups).unwrap_or(&self.top);
        folder.components().chain(Path::new(name).components().skip(ups)).collect()
    }

    pub fn name(&self, path: &Path) -> Option<String> {
        let name = pathdiff::diff_paths(path, &self.root).filter(|_| path.starts_with(&self.top))?;
        crate::slashed(&name)
    }

    pub fn is_above_root(name: &str) -> bool {
        name.starts_with("../")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_leads_to_the_same_place_in_a_moved_base() {
        let base = Base { top: "/repo".into(), root: "/repo/services/api".into() };
        let moved = base.moved_to("/copy".into());
        for file in ["services/api/app.py", "services/shared.py", "data/rates.json"] {
            let name = base.name(&base.top.join(file)).unwrap();
            assert_eq!(moved.path(&name), moved.top.join(file));
        }
        assert_eq!(base.name("/elsewhere/app.py".as_ref()), None);
    }
}
