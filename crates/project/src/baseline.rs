//! The survivors of an earlier run, which fail no later one.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use model::{Error, Mutant, Result, Run, SCHEMA};

pub(crate) struct Baseline(Vec<Mutant>);

/// What stays the same of a mutant when its code moves to another file.
fn likeness(mutant: &Mutant) -> (Option<String>, String, String) {
    (mutant.function.clone(), mutant.operator.clone(), mutant.description.clone())
}

impl Baseline {
    pub fn read(file: &Path) -> Result<Self> {
        let refuse = |cause: String| {
            let file = file.display();
            Error::Usage(format!(
                "cannot use {file} as a baseline: {cause}. Make one with `mutascope run --json FILE`."
            ))
        };
        let text = std::fs::read_to_string(file).map_err(|error| refuse(error.to_string()))?;
        let run: Run = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| refuse(format!("it is not the JSON of a run ({error})")))?;
        if run.schema > SCHEMA {
            return Err(refuse("it is from a later mutascope".into()));
        }
        if !run.has_every_verdict() {
            return Err(refuse("its run did not judge every mutant".into()));
        }
        Ok(Self(run.mutants.into_iter().filter(|it| it.is_missed()).collect()))
    }

    /// Those of a run's mutants that it does not have, here or where their code was before it moved.
    pub fn lacks<'r>(&self, root: &Path, run: &'r Run) -> Vec<&'r Mutant> {
        let known: HashSet<&String> = self.0.iter().map(|it| &it.id).collect();
        let present: HashSet<&String> = run.mutants.iter().map(|it| &it.id).collect();
        let mut texts: HashMap<&String, String> = HashMap::new();
        let mut moved: HashMap<_, usize> = HashMap::new();
        for old in self.0.iter().filter(|it| !present.contains(&it.id)) {
            let text = texts
                .entry(&old.file)
                .or_insert_with(|| std::fs::read_to_string(root.join(&old.file)).unwrap_or_default());
            let name = old.function.as_deref().and_then(|it| it.rsplit(['.', ':']).next());
            // A run of a part of the project lacks the others for no such reason.
            let has_left = run.sources.contains_key(&old.file)
                || text.is_empty()
                || name.is_some_and(|it| !text.contains(it));
            *moved.entry((likeness(old), &old.file)).or_default() += usize::from(has_left);
        }
        let mut homes: HashMap<_, Vec<(&String, usize)>> = HashMap::new();
        moved
            .into_iter()
            .for_each(|((like, file), count)| homes.entry(like).or_default().push((file, count)));
        let mut has_moved = |mutant: &'r Mutant| {
            let homes = homes.get_mut(&likeness(mutant)).filter(|_| mutant.fails_gates());
            let home = homes.into_iter().flatten().find(|(file, count)| **file != mutant.file && *count > 0);
            home.map(|(_, count)| *count -= 1).is_some()
        };
        run.mutants.iter().filter(|it| !known.contains(&it.id) && !has_moved(it)).collect()
    }
}
