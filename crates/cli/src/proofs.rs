//! Which of the proofs that `generate` has made still hold.

use std::collections::HashMap;

use languages::Source;
use model::{Judgement, Mutant, Proof, Result, Run, Verdict};
use project::Project;
use store::Store;

use crate::acceptance;

/// A digest of the mutant's function, and of the lines that could give a built-in's name another meaning.
fn code_of(project: &Project, run: &Run, mutant: &Mutant) -> Option<String> {
    let source = Source::read(&project.root, &mutant.file).ok()?;
    let binds =
        |line: &&str| line.contains("global ") || !line.starts_with([' ', '\t']) || line.contains("import ");
    let outer =
        Vec::from_iter(source.text.lines().filter(binds).map(str::trim_end).filter(|it| !it.is_empty()));
    Some(model::digest(&(acceptance::code_of(project, run, mutant)?, outer)))
}

/// Stores new proofs, and marks the stored run with them.
pub fn keep(project: &Project, run: &Run, proofs: &[Proof]) -> Result<()> {
    if proofs.is_empty() {
        return Ok(());
    }
    let mutants: HashMap<&String, &Mutant> = run.mutants.iter().map(|it| (&it.id, it)).collect();
    let dated = proofs.iter().filter_map(|it| {
        Some(Proof { code: code_of(project, run, mutants.get(&it.mutant)?)?, ..it.clone() })
    });
    let mut store = Store::open(&project.state())?;
    store.keep(&Vec::from_iter(dated))?;
    match Store::last_run(&project.state())? {
        Some(mut stored) => apply(project, &store, &mut stored).and_then(|()| store.save(&stored, None)),
        None => Ok(()),
    }
}

/// A mutant that a test kills stays killed, whatever was proved.
pub fn apply(project: &Project, store: &Store, run: &mut Run) -> Result<()> {
    let proofs: HashMap<String, Proof> =
        store.proofs()?.into_iter().map(|it| (it.mutant.clone(), it)).collect();
    for place in 0..run.mutants.len() {
        let mutant = &run.mutants[place];
        let holds =
            |it: &&Proof| mutant.is_missed() && code_of(project, run, mutant).as_ref() == Some(&it.code);
        let Some(proof) = proofs.get(&mutant.id).filter(holds) else { continue };
        let mutant = &mut run.mutants[place];
        if !proof.needs_annotations {
            (mutant.judgement, mutant.insight.why) =
                (Some(Judgement::because(Verdict::Equivalent, &proof.reason)), None);
        } else if let Some(why) =
            mutant.insight.why.as_mut().filter(|it| !it.text.contains(Proof::IF_ANNOTATIONS_HOLD))
        {
            why.text += &format!("; {}", Proof::IF_ANNOTATIONS_HOLD);
        }
    }
    Ok(())
}
