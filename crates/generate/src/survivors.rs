//! `generate`: each mutant that the suite misses gets a proof, or a test, or the reason why it has neither.

use std::path::Path;

use audit::{Copy, Plain};
use model::{Language, Mutant, Proof, Result, Run};
use project::Project;
use serde_json::json;

use crate::account::{Account, Generated};
use crate::amplifying::Amplifier;
use crate::destination::Naming;
use crate::inventing;
use crate::search::{self, Options};
use crate::surroundings::Surroundings;
use crate::targets::Targets;

/// `mutants` are of `run`, in its order. With no `folder`, the project's own tests are changed, in a diff.
pub fn generate(
    project: &Project,
    run: &Run,
    mutants: &[&Mutant],
    folder: Option<&Path>,
    options: &Options,
) -> Result<Generated> {
    let (root, plain, mut account) =
        (&project.root, Plain::like(project, run, options.jobs)?, Account::default());
    let can_invent = system::CAN_FORK && run.invocation.test_command.is_none();
    let (python, native): (Vec<&String>, Vec<_>) =
        run.sources.keys().partition(|it| Language::of_file(it) == Some(Language::Python));
    let build = plain.guarded_build(native.into_iter().cloned().collect(), options.say)?;
    let targets = &Targets::new(root, mutants, build.as_ref());
    let mut copies = (0..options.jobs.clamp(1, mutants.len().max(1)))
        .map(|worker| plain.with_build(&format!("search-{worker}"), build.as_ref()))
        .collect::<Result<Vec<_>>>()?;
    copies.iter().try_for_each(search::install)?;
    let surroundings = &Surroundings::new(project, &plain, build.as_ref(), run.sources.keys().collect());
    let naming = &folder.map_or(Ok(Naming::default()), |_| Naming::of(&mut copies[0], &run.invocation))?;
    let drafts = folder
        .filter(|_| can_invent)
        .map(|it| inventing::drafts(root, &plain, mutants, (it, naming), options))
        .transpose()?;

    prove(&copies[0], mutants, targets, &mut account)?;
    let (within_reach, others): (Vec<&Mutant>, Vec<_>) =
        mutants.iter().partition(|it| targets.needs_no_build(it));
    others.iter().for_each(|it| account.note(&it.id, "nothing: it needs a build of its own"));
    if let (Some(drafts), open @ [_, ..]) = (drafts, &account.open(&within_reach)[..]) {
        inventing::invent(
            (&mut copies, surroundings),
            (open, targets),
            drafts,
            (&python, options),
            &mut account,
        )?;
    }
    let open = account.open(&within_reach);
    Amplifier { plain: &plain, surroundings, run, targets, folder, naming, options }.amplify(
        &mut copies,
        &open,
        &mut account,
    )?;
    Ok(account.close(mutants))
}

fn prove(copy: &Copy, mutants: &[&Mutant], targets: &Targets, account: &mut Account) -> Result<()> {
    let Ok(z3) = system::find_z3("a proof") else { return Ok(()) };
    let python = mutants.iter().filter(|it| it.language == Language::Python && !it.family.is_whole());
    let order =
        json!({"z3": z3, "mutants": python.map(|it| targets.describe(it)).collect::<Result<Vec<_>>>()?});
    let Generated { proofs, proved, .. } = &mut account.generated;
    search::ask(copy, search::PROOF, &order, |proof: Proof| proofs.push(proof))?;
    proved.extend(
        proofs.iter().filter(|it| !it.needs_annotations).map(|it| (it.mutant.clone(), it.reason.clone())),
    );
    Ok(())
}
