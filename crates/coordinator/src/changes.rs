//! How each mutant gets into the program: by an edit to a Python file, by the switch, or by a build of its own.

use languages::python::{Module, Site};
use model::{Family, Mutant};
use native::{Build, Placement};
use runner::{Change, Instrumented, Trace};
use workspace::Layout;

/// The first slot of each module, after those of the native code, and the size of the switch file.
pub(crate) fn allot_slots(build: &Build, modules: &[Module]) -> (Vec<u32>, usize) {
    let mut slots = build.switch_bytes as u32;
    let allot = |module: &Module| {
        slots += module.probes.slots;
        slots - module.probes.slots
    };
    (modules.iter().map(allot).collect(), slots.max(1) as usize)
}

pub(crate) struct Placer<'a, 'p> {
    pub instrumented: &'a Instrumented<'a>,
    pub build: &'p Build,
    pub layout: &'p Layout,
    pub trace: &'p Trace,
}

impl<'a> Placer<'a, '_> {
    /// A Python mutant comes with its module's place and its site.
    pub fn change(&self, mutant: &Mutant, site: Option<&'a (usize, Site)>) -> Change<'a> {
        let Instrumented { modules, bases, .. } = self.instrumented;
        let built = |reached| Change::Built(mutant.file.clone(), mutant.edits.clone(), reached);
        match (site, self.build.placements.get(&mutant.id)) {
            (Some((module, site)), _) if self.layout.compiles(&mutant.file) => {
                built(site.reached.map(|it| bases[*module] + it))
            }
            (Some((module, site)), _) => {
                Change::Python { module: &modules[*module], site, base: bases[*module] }
            }
            (_, Some(Placement::Switch(switch))) => {
                let entry = mutant.function_id.as_ref().and_then(|it| self.build.entries.get(it)).copied();
                let guarded = Change::Switch(*switch, entry.filter(|_| mutant.family == Family::Output));
                if self.trace.unguarded.is_some() { built(guarded.slots().0) } else { guarded }
            }
            _ => built(None),
        }
    }
}
