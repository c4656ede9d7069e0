//! What has become of each survivor.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use model::{Mutant, Proof, Result, SCHEMA};
use serde::Serialize;

use crate::destination::Destination;
use crate::time_limit::Stop;

#[derive(Debug, Default, Serialize)]
pub struct Generated {
    pub schema: u32,
    pub files: Vec<PathBuf>,
    /// A diff of the project's own tests, where that was asked for.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub patch: String,
    /// The mutants that the written tests kill.
    pub killed: Vec<String>,
    /// By id, the test function that kills each.
    pub killed_by: BTreeMap<String, String>,
    /// Those that are equivalent; and those that would be, if annotations held.
    #[serde(skip)]
    pub proofs: Vec<Proof>,
    /// By id, why each of the first kind is.
    pub proved: BTreeMap<String, String>,
    pub not_killed: Vec<NotKilled>,
    /// What cut the search short, if anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<Stop>,
}

/// Neither a test nor a proof was found, which does not show that there is none.
#[derive(Debug, Serialize)]
pub struct NotKilled {
    pub id: String,
    pub file: String,
    pub line: usize,
    pub description: String,
    pub tried: String,
    /// What a person should test.
    pub advice: String,
}

#[derive(Default)]
pub(crate) struct Account {
    pub generated: Generated,
    /// By id, what stands in the way.
    tried: HashMap<String, String>,
    pub advice: HashMap<String, String>,
}

impl Account {
    pub fn write(&mut self, destination: &Destination, text: &str) -> Result<()> {
        self.generated.files.push(destination.path.clone());
        destination.write(text)
    }

    pub fn credit(&mut self, mutants: &[String], test: String) {
        self.generated.killed_by.extend(mutants.iter().map(|id| (id.clone(), test.clone())));
    }

    pub fn prove(&mut self, proof: Proof) {
        if !proof.needs_annotations {
            self.generated.proved.insert(proof.mutant.clone(), proof.reason.clone());
        }
        self.generated.proofs.push(proof);
    }

    /// The first advice for a mutant stands.
    pub fn advise(&mut self, mutant: &str, advice: &str) {
        self.advice.entry(mutant.into()).or_insert_with(|| advice.into());
    }

    /// It comes after what has been said of the mutant so far.
    pub fn note(&mut self, mutant: &str, obstacle: &str) {
        let said = self.tried.entry(mutant.into()).or_default();
        *said += if said.is_empty() { "" } else { "; " };
        *said += obstacle;
    }

    pub fn open<'m>(&self, mutants: &[&'m Mutant]) -> Vec<&'m Mutant> {
        let Generated { killed_by, proved, .. } = &self.generated;
        mutants
            .iter()
            .copied()
            .filter(|it| !killed_by.contains_key(&it.id) && !proved.contains_key(&it.id))
            .collect()
    }

    pub fn close(mut self, mutants: &[&Mutant], stopped: Option<Stop>) -> Generated {
        for proof in self.generated.proofs.clone().iter().filter(|it| it.needs_annotations) {
            self.note(&proof.mutant, Proof::IF_ANNOTATIONS_HOLD);
        }
        let left = |mutant: &Mutant| {
            let Mutant { id, file, line, description, .. } = mutant.clone();
            let tried = self.tried.get(&id).cloned().unwrap_or("the search ended before its turn".into());
            NotKilled {
                tried,
                advice: self.advice.get(&id).cloned().unwrap_or_default(),
                id,
                file,
                line,
                description,
            }
        };
        let not_killed = self.open(mutants).into_iter().map(left).collect();
        let killed =
            mutants.iter().map(|it| it.id.clone()).filter(|id| self.generated.killed_by.contains_key(id));
        Generated { schema: SCHEMA, killed: killed.collect(), not_killed, stopped, ..self.generated }
    }
}
