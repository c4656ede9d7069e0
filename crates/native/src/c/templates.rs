//! Gets a build to make its C from the templates again, in a way that can be followed. Each step costs an attempt.

use languages::Source;
use languages::c::templates;
use model::{Context, Result, generated_from};

use super::report::Report;
use crate::stage::Stage;
use crate::{Build, holes};

#[derive(Default)]
pub struct Templates {
    /// The targets that have functions in them.
    all: Option<Vec<Source>>,
    /// A build has failed without what an earlier one made of them.
    keeps_old_output: bool,
    numbering: Numbering,
}

/// A template whose generator writes no `#line` directives gets ours.
#[derive(Default)]
enum Numbering {
    #[default]
    Untried,
    Of(Vec<Source>),
    /// The build failed with them.
    GivenUp,
}

fn old_output<'t>(stage: &Stage, template: &'t Source) -> Option<&'t str> {
    generated_from(&template.file).filter(|it| stage.request.root.join(it).exists())
}

impl Templates {
    pub fn prepare(&mut self, stage: &mut Stage, targets: &[&str]) -> Result<()> {
        let named_so = targets.iter().filter(|it| generated_from(it).is_some());
        let sources = named_so.flat_map(|it| Source::read(&stage.request.root, it));
        for template in self.all.get_or_insert_with(|| sources.filter(templates::has_functions).collect()) {
            match old_output(stage, template) {
                Some(_) if self.keeps_old_output => stage.touch(&template.file)?,
                Some(old) => {
                    system::tree::remove(&stage.copy.join(old)).cannot(format!("remove the copy of {old}"))?
                }
                None => {}
            }
        }
        let Numbering::Of(numbered) = &self.numbering else { return Ok(()) };
        numbered.iter().try_for_each(|it| stage.write(&it.file, &templates::with_directives(it).bytes))
    }

    fn unseen(&self, reports: &[Report]) -> impl Iterator<Item = &Source> {
        self.all.iter().flatten().filter(|template| reports.iter().all(|it| it.file != template.file))
    }

    /// Whether to try again. A failed attempt has no reports.
    pub fn review(&mut self, stage: &Stage, reports: Option<&[Report]>) -> bool {
        let has_old_output = self.all.iter().flatten().any(|it| old_output(stage, it).is_some());
        match (&self.numbering, reports) {
            (Numbering::Untried, Some(reports)) if self.unseen(reports).next().is_some() => {
                self.numbering = Numbering::Of(self.unseen(reports).cloned().collect())
            }
            (Numbering::Of(_), None) => self.numbering = Numbering::GivenUp,
            (_, None) if has_old_output && !self.keeps_old_output => self.keeps_old_output = true,
            _ => return false,
        }
        true
    }

    pub fn explain_the_unseen(&self, stage: &Stage, reports: &[Report], build: &mut Build) {
        for template in self.unseen(reports) {
            let is_listed = build.inventory.functions.iter().any(|it| it.file == template.file);
            match old_output(stage, template).filter(|_| self.keeps_old_output) {
                Some(old) => build.leave_out(&template.file, holes::stale(old)),
                None if is_listed => {}
                None => build
                    .leave_out(&template.file, "nothing that the build compiles can be traced to it".into()),
            }
        }
    }
}
