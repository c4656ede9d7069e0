//! Compiles a unit until it has only guards that compile. One that does not costs only itself.

use std::collections::{BTreeMap, BTreeSet};

use languages::c::Form;
use model::Result;

use super::diagnostics;
use super::guards::{Guards, State};

/// After this many searches for a guard that no error points at, the rest are judged by builds of their own.
const MOST_SEARCHES: usize = 8;
/// How often mutants whose guards failed are tried as plain edits, one on a line each time.
const MOST_TRIALS: usize = 6;

/// Compiles a text, or with `true` only checks it, and gives the errors if there are any.
pub type Compile<'a> = dyn FnMut(&str, bool) -> Result<Option<String>> + 'a;

/// Whether the last compile made the object. If not, no guard is on and the file needs a plain compile.
pub fn settle(guards: &mut Guards, compile: &mut Compile) -> Result<bool> {
    let (mut failed, mut searches) = (BTreeSet::new(), 0);
    loop {
        let on = switched_on(guards);
        if on.is_empty() {
            return Ok(false);
        }
        let Some(errors) = compile(&guards.text_with(&on), false)? else { break };
        let mut blamed = blame(guards, &on, &errors);
        if blamed.is_empty() {
            searches += 1;
            let culprit = if searches > MOST_SEARCHES { None } else { search(guards, &on, compile)? };
            let Some(culprit) = culprit else {
                on.into_iter().for_each(|guard| guards.all[guard].state = State::Off);
                return Ok(false);
            };
            blamed.insert(culprit, errors.lines().next().unwrap_or_default().to_owned());
        }
        for (guard, message) in blamed {
            take_out(guards, guard, message, &mut failed);
        }
    }
    find_unviable(guards, failed, compile)?;
    Ok(true)
}

fn switched_on(guards: &Guards) -> BTreeSet<usize> {
    (0..guards.all.len()).filter(|&guard| guards.all[guard].state == State::On).collect()
}

/// Guards that errors name; failing that, the expressions on the lines that they name.
fn blame(guards: &Guards, on: &BTreeSet<usize>, errors: &str) -> BTreeMap<usize, String> {
    let (mut blamed, errors) = (BTreeMap::new(), diagnostics::parse(errors));
    for error in &errors {
        if let Some(guard) =
            error.places.iter().find_map(|(file, _)| Guards::named(file)).filter(|guard| on.contains(guard))
        {
            blamed.entry(guard).or_insert_with(|| error.message.clone());
        }
    }
    if !blamed.is_empty() {
        return blamed;
    }
    let is_expression =
        |&&guard: &&usize| guards.change(guard).is_some() && guards.all[guard].entry.is_none();
    let expressions: Vec<_> =
        on.iter().filter(is_expression).map(|&guard| (guard, guards.lines(guard))).collect();
    for error in &errors {
        let at = |(file, line): &(String, usize)| {
            let here = expressions.iter().filter(|(_, (name, lines))| name == file && lines.contains(line));
            let mut here: Vec<usize> = here.map(|(guard, _)| *guard).collect();
            // A number is the likeliest: guarded, it is no longer a constant, nor a null pointer.
            let is_number =
                |guard: &usize| guards.change(*guard).is_some_and(|change| change.operator == "number");
            if here.iter().any(is_number) {
                here.retain(is_number);
            }
            (!here.is_empty()).then(|| here.into_iter().map(|guard| (guard, error.message.clone())))
        };
        blamed.extend(error.places.iter().find_map(at).into_iter().flatten());
    }
    blamed
}

/// The first guard that makes the unit fail, or `None` if it fails with no guard.
fn search(guards: &Guards, on: &BTreeSet<usize>, compile: &mut Compile) -> Result<Option<usize>> {
    let mut fails_with = |count| {
        compile(&guards.text_with(&on.iter().copied().take(count).collect()), false)
            .map(|errors| errors.is_some())
    };
    if fails_with(0)? {
        return Ok(None);
    }
    let (mut good, mut bad) = (0, on.len());
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        *(if fails_with(middle)? { &mut bad } else { &mut good }) = middle;
    }
    Ok(on.iter().nth(good).copied())
}

fn take_out(guards: &mut Guards, guard: usize, message: String, failed: &mut BTreeSet<usize>) {
    let bodies_of = |guards: &Guards, entry| {
        (0..guards.all.len()).filter(|&body| guards.all[body].entry == Some(entry)).collect::<Vec<_>>()
    };
    if guards.all[guard].state != State::On {
        return;
    }
    if let Some(entry) = guards.all[guard].entry {
        // A body's guard is the body itself, so its error is the mutant's. Worse tiers come later.
        guards.all[guard].state = State::Unviable(message);
        for body in bodies_of(guards, entry).into_iter().filter(|&body| body > guard) {
            if guards.all[body].state == State::Held {
                guards.all[body].state = State::On;
            }
        }
        return;
    }
    guards.all[guard].state = State::Off;
    if let Some(change) = guards.change(guard) {
        failed.extend((change.form != Form::Result).then_some(guard));
        return;
    }
    let bodies = bodies_of(guards, guard);
    for &body in &bodies {
        // Of the guesses at a deduced type, only the last fits any type.
        let is_guess =
            matches!(guards.change(body).map(|change| change.form), Some(Form::Body { deduced: true, .. }));
        if guards.all[body].state == State::On {
            guards.all[body].state =
                if is_guess && Some(&body) != bodies.last() { State::Held } else { State::Off };
        }
    }
}

/// A guard can fail where its mutant would compile, and then a build of its own judges that mutant. Most
/// fail because the mutant does, which is far quicker to show here.
fn find_unviable(guards: &mut Guards, mut failed: BTreeSet<usize>, compile: &mut Compile) -> Result<()> {
    for _ in 0..MOST_TRIALS {
        let mut taken = BTreeSet::new();
        let is_alone = |guard: &usize| {
            let (file, lines) = guards.lines(*guard);
            let lines: Vec<_> = lines.map(|line| (file.clone(), line)).collect();
            let is_free = !lines.iter().any(|line| taken.contains(line));
            taken.extend(lines.into_iter().filter(|_| is_free));
            is_free
        };
        let bare: BTreeSet<usize> = failed.iter().copied().filter(is_alone).collect();
        if bare.is_empty() {
            break;
        }
        let errors = compile(&guards.text_with_bare(&bare), true)?.unwrap_or_default();
        let blamed = blame(guards, &bare, &errors);
        // One error can hide another, so those that drew none are cleared only by a round with no news.
        failed.retain(
            |guard| if blamed.is_empty() { !bare.contains(guard) } else { !blamed.contains_key(guard) },
        );
        for (guard, message) in blamed {
            guards.all[guard].state = State::Unviable(message);
        }
    }
    Ok(())
}
