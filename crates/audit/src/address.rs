use model::Run;
use serde::{Deserialize, Serialize};

/// A test function with all its cases: its file, its class or nothing, and its name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Address(pub String, pub String, pub String);

impl Address {
    /// From pytest's id or from unittest's. None for a doctest, and for a test in a nested class.
    pub fn of(id: &str, run: &Run) -> Option<Self> {
        let id = id.split('[').next()?;
        let (file, owner, name) = match Vec::from_iter(id.split("::"))[..] {
            [file, name] => (file, "", name),
            [file, owner, name] => (file, owner, name),
            _ => {
                let [name, owner, module] = Vec::from_iter(id.rsplitn(3, '.'))[..] else { return None };
                let ending = format!("/{}.py", module.replace('.', "/"));
                (&**run.test_files.keys().find(|it| format!("/{it}").ends_with(&ending))?, owner, name)
            }
        };
        run.test_files.contains_key(file).then(|| Self(file.into(), owner.into(), name.into()))
    }

    pub fn node(&self) -> String {
        Vec::from_iter(
            [&self.0, &self.1, &self.2].into_iter().filter(|it| !it.is_empty()).map(String::as_str),
        )
        .join("::")
    }

    /// How its id ends under unittest.
    pub(crate) fn ending(&self) -> String {
        let module = std::path::Path::new(&self.0).file_stem().unwrap_or_default();
        format!(".{}.{}.{}", module.display(), self.1, self.2)
    }
}
