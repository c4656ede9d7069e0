//! Which of the proofs that `generate` has made still hold.

use std::collections::HashMap;

use languages::{Source, python};
use model::{Judgement, Mutant, Proof, Result, Run, Verdict};
use project::Project;
use store::Store;

/// A digest of all that the prover looked at.
fn code_of(project: &Project, mutant: &Mutant) -> Option<String> {
    let source = Source::read(&project.root, &mutant.file).ok()?;
    Some(model::digest(&python::premises(&source, &mutant.edits)?))
}

/// Stores new proofs, and marks the stored run with them.
pub fn keep(project: &Project, run: &Run, proofs: &[Proof]) -> Result<()> {
    if proofs.is_empty() {
        return Ok(());
    }
    let mutants: HashMap<&String, &Mutant> = run.mutants.iter().map(|it| (&it.id, it)).collect();
    let dated = proofs
        .iter()
        .filter_map(|it| Some(Proof { code: code_of(project, mutants.get(&it.mutant)?)?, ..it.clone() }));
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
        let holds = |it: &&Proof| mutant.is_missed() && code_of(project, mutant).as_ref() == Some(&it.code);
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
