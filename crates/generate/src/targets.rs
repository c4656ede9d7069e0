//! The mutants that tests are wanted for, and running a command with one of them on.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use audit::{Copy, Exit};
use languages::Source;
use model::{Error, Mutant, Result, Verdict};
use native::{Build, Placement, Switch};
use serde_json::json;

use crate::search::module_of;

pub(crate) struct Targets<'a> {
    pub root: &'a Path,
    mutants: HashMap<&'a str, &'a Mutant>,
    switches: HashMap<&'a str, Switch>,
}

impl<'a> Targets<'a> {
    pub fn new(root: &'a Path, mutants: &[&'a Mutant], build: Option<&Build>) -> Self {
        let switch = |mutant: &&'a Mutant| match build?.placements.get(&mutant.id)? {
            Placement::Switch(switch) => Some((&*mutant.id, *switch)),
            Placement::Rebuild => None,
        };
        Self {
            root,
            mutants: mutants.iter().map(|it| (&*it.id, *it)).collect(),
            switches: mutants.iter().filter_map(switch).collect(),
        }
    }

    pub fn needs_no_build(&self, mutant: &Mutant) -> bool {
        !mutant.language.is_native() || self.switches.contains_key(&*mutant.id)
    }

    pub fn source(&self, mutant: &Mutant) -> Result<Source> {
        Source::read(self.root, &mutant.file).map_err(Error::CannotJudge)
    }

    /// For a line of progress.
    pub fn title(&self, id: &str) -> String {
        let Mutant { file, line, description, .. } = self.mutants[id];
        format!("{id}  {file}:{line}  {description}")
    }

    pub fn describe(&self, mutant: &Mutant) -> Result<serde_json::Value> {
        let (source, switch) = (self.source(mutant)?, self.switches.get(&*mutant.id));
        let edits = mutant
            .edits
            .iter()
            .filter(|_| switch.is_none())
            .map(|it| (it.start, it.end, source.encode(&it.text)));
        let Mutant { id, file, line, function, .. } = mutant;
        Ok(json!({
            "id": id, "file": file, "module": module_of(self.root, file).0, "line": line, "function": function,
            "edits": Vec::from_iter(edits), "switch": switch, "is_reached": mutant.verdict() == Some(Verdict::Survived),
        }))
    }

    pub fn run(&self, copy: &mut Copy, id: &str, command: &Command, usual_seconds: f64) -> Result<Exit> {
        let (mutant, switch) = (self.mutants[id], self.switches.get(id));
        let source = self.source(mutant)?;
        let set = |copy: &mut Copy, is_on: bool| match switch {
            Some(switch) => copy.set_switch(switch.state, if is_on { switch.value } else { 0 }),
            None => copy.write(&mutant.file, &source.apply(if is_on { &mutant.edits } else { &[] })),
        };
        set(copy, true)?;
        let exit = copy.run(command, usual_seconds, system::NOWHERE.as_ref());
        set(copy, false).and(exit)
    }

    pub fn fails_twice(
        &self,
        copy: &mut Copy,
        id: &str,
        mut test: Command,
        usual_seconds: f64,
    ) -> Result<bool> {
        for hash_seed in ["2", "3"] {
            // Statuses 2 to 5 say that pytest never came to the test.
            let exit = self.run(copy, id, test.env("PYTHONHASHSEED", hash_seed), usual_seconds)?;
            if !matches!(exit, Exit::Status(status) if status != 0 && !(2..=128).contains(&status)) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
