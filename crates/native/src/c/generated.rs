//! The files of a unit that the build has generated from templates.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use languages::Source;
use languages::c::templates;
use languages::template::Expansion;
use model::Result;

use super::guards::unescape;
use super::plan::Plan;
use crate::{holes, stored};

/// Nested repeats make far more than anyone writes.
const MOST_BYTES: usize = 64 << 20;

pub struct Generated {
    /// With its `#line` directives hidden. It is named as the line markers name it.
    pub source: Source,
    path: PathBuf,
    /// By the names that its directives give them.
    templates: BTreeMap<String, String>,
    /// Whether it was there before the build, so that no edit of a template would reach it.
    pub is_stale: bool,
}

impl Generated {
    /// None unless its directives name a template that is to be mutated.
    pub fn at(plan: &Plan, name: &str, path: &Path) -> Option<Self> {
        let bytes = fs::read(path).ok().filter(|it| it.len() <= MOST_BYTES)?;
        let source = templates::with_hidden_directives(&Source::decode(name, bytes).ok()?);
        let template =
            |name: &str| Some((name.to_owned(), plan.template_named(&unescape(&source.encode(name)), path)?));
        let templates = BTreeMap::from_iter(templates::origins(&source).into_iter().filter_map(template));
        let is_stale = fs::metadata(path).and_then(|it| it.modified()).is_ok_and(|it| it < plan.began);
        (!templates.is_empty()).then(|| Self { source, path: path.to_owned(), templates, is_stale })
    }

    /// The compiler will then give its own lines' numbers. Other compilers may be reading it.
    pub fn hide_directives(&self) -> Result<()> {
        if self.is_stale || fs::read(&self.path).is_ok_and(|it| it == self.source.bytes) {
            return Ok(());
        }
        stored::save_bytes(&self.path, &self.source.bytes)
    }

    pub fn templates(&self) -> BTreeSet<&String> {
        self.templates.values().collect()
    }

    /// An error is the reason for leaving the template out.
    pub fn expansion(&self, plan: &Plan, template: &str) -> std::result::Result<Expansion, String> {
        if self.is_stale {
            return Err(holes::stale(&plan.copy.name(&self.path).unwrap_or_default()));
        }
        let is_template = |name: &str| self.templates.get(name).is_some_and(|it| it == template);
        Ok(templates::expansion(&self.source, &Source::read(&plan.root, template)?, is_template))
    }
}
