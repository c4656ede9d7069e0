//! `generate`: each mutant that the suite misses gets a proof, or a test, or advice.

use std::path::Path;

use audit::Plain;
use languages::Source;
use model::{Language, Mutant, Proof, Result, Run};
use project::{Launch, Project};
use proof::{Question, Z3};

use crate::account::{Account, Generated};
use crate::amplifying::Amplifier;
use crate::checking::Checker;
use crate::destination::Naming;
use crate::formatting::Formatter;
use crate::inventing::{self, Inventor};
use crate::scripts::{IS_A_SCRIPT, scripts};
use crate::search::{self, Options};
use crate::surroundings::Surroundings;
use crate::targets::Targets;
use crate::time_limit::TimeLimit;
use crate::{advice, amplifying};

const PROOFS_SHARE: f64 = 0.1;

/// What inventing tests and extending them both work with.
pub(crate) struct Work<'a> {
    pub plain: &'a Plain,
    pub run: &'a Run,
    pub surroundings: &'a Surroundings<'a>,
    pub targets: &'a Targets<'a>,
    pub checker: &'a Checker,
    pub formatter: &'a Formatter,
    pub options: &'a Options<'a>,
}

/// `mutants` are of `run`, in its order. With no `folder`, the project's own tests are changed, in a diff.
pub fn generate(
    project: &Project,
    run: &Run,
    mutants: &[&Mutant],
    folder: Option<&Path>,
    options: &Options,
) -> Result<Generated> {
    options.check()?;
    let (limit, mut account) = (TimeLimit::start(options.max_time, options.say), Account::default());
    limit.search(1.0, |_| write_tests(project, run, (mutants, folder), options, (&limit, &mut account)))?;
    let targets = Targets::new(&project.root, mutants, None);
    for mutant in account.open(mutants) {
        account.advise(&mutant.id, &advice::from_the_run(mutant, run, &targets.source(mutant)?));
    }
    Ok(account.close(mutants, limit.stop()))
}

fn write_tests(
    project: &Project,
    run: &Run,
    (mutants, folder): (&[&Mutant], Option<&Path>),
    options: &Options,
    (limit, account): (&TimeLimit, &mut Account),
) -> Result<()> {
    let (root, plain) = (&project.root, &Plain::like(project, run, options.jobs)?);
    let naming = &folder.map_or(Ok(Naming::default()), |_| Naming::of(plain, &run.invocation))?;
    let drafts = folder
        .filter(|_| system::CAN_FORK && run.invocation.test_command.is_none())
        .map(|it| inventing::drafts(root, plain, mutants, (it, naming), options))
        .transpose()?;
    let destinations = amplifying::destinations((root, run), mutants, (folder, naming), options.force)?;

    let (mut python, native): (Vec<&String>, Vec<_>) =
        run.sources.keys().partition(|it| Language::of_file(it) == Some(Language::Python));
    let scripts = scripts(root, run, &python);
    python.retain(|it| !scripts.contains(it));
    let build = plain.guarded_build(native.into_iter().cloned().collect(), options.say)?;
    let targets = &Targets::new(root, mutants, build.as_ref());
    let mut copies = (0..options.jobs.clamp(1, mutants.len().max(1)))
        .map(|worker| plain.with_build(&format!("search-{worker}"), build.as_ref()))
        .collect::<Result<Vec<_>>>()?;
    copies.iter().try_for_each(search::install)?;
    let is_pytest = matches!(Launch::of(&run.invocation), Launch::Pytest(..));
    let work = &Work {
        plain,
        run,
        surroundings: &Surroundings::new(project, plain, build.as_ref(), run.sources.keys().collect()),
        targets,
        checker: &Checker::new(is_pytest, run.tests.iter().map(|it| it.seconds).sum(), limit),
        formatter: &Formatter::of(root, plain.interpreter()),
        options,
    };

    limit.search(PROOFS_SHARE, |_| prove(mutants, targets, options, account))?;
    let mut wanted = Vec::new();
    for mutant in account.open(mutants) {
        if let Some(advice) = advice::instead_of_a_search(mutant, &targets.source(mutant)?) {
            account.note(&mutant.id, "none was looked for");
            account.advise(&mutant.id, advice);
        } else if scripts.contains(&mutant.file) {
            account.note(&mutant.id, IS_A_SCRIPT);
        } else if targets.needs_no_build(mutant) {
            wanted.push(mutant);
        } else {
            account.note(&mutant.id, "it needs a build of its own");
        }
    }
    if let Some(drafts) = drafts.filter(|_| !wanted.is_empty()) {
        Inventor { work, drafts, python: &python }.invent(&mut copies, &wanted, limit, account)?;
    }
    Amplifier { work, folder, destinations }.amplify(&mut copies, &account.open(&wanted), limit, account)
}

fn prove(mutants: &[&Mutant], targets: &Targets, options: &Options, account: &mut Account) -> Result<()> {
    let Ok(z3) = Z3::find("a proof") else { return Ok(()) };
    (options.say)("Looking for proofs");
    for mutant in mutants.iter().filter(|it| it.language == Language::Python && !it.family.is_whole()) {
        let source = targets.source(mutant)?;
        let Ok(mutated) = Source::decode(&source.file, source.apply(&mutant.edits)) else { continue };
        for Question { function, script, needs_annotations } in proof::questions(&source.text, &mutated.text)
        {
            if z3.ask(&script)?.trim() == "unsat" {
                let reason = format!(
                    "Z3 shows that `{function}` makes the same calls and gives the same result with it"
                );
                account.prove(Proof {
                    mutant: mutant.id.clone(),
                    reason,
                    needs_annotations,
                    code: String::new(),
                });
                break;
            }
        }
    }
    Ok(())
}
