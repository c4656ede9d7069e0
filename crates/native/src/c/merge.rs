//! From the reports on each file, however often it was compiled, to one list of its functions and mutants.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use languages::Source;
use languages::c::{Change, Form, Headers, Routine, branches};
use model::{
    Class, Function, IdMint, Insight, Inventory, Judgement, Language, LeftOut, Mutant, Selection, Tag,
    Verdict,
};

use super::report::{Fate, Report};
use crate::{Build, Placement, Request, Switch};

type RoutineKey = (usize, String);

/// The C and C++ targets' functions and mutants, as far as they can be told with no build.
pub fn list(root: &Path, files: &[String], targets: &[String], selection: &Selection) -> Inventory {
    let targets: Vec<&str> = targets.iter().map(String::as_str).filter(|file| is_c(file)).collect();
    let mut build = Build::default();
    add(root, files, &targets, selection, None, &mut build);
    build.inventory
}

pub fn add_built(request: &Request, targets: &[&str], reports: &[Report], build: &mut Build) {
    add(&request.root, &request.files, targets, &request.selection, Some(reports), build);
}

fn is_c(file: &str) -> bool {
    matches!(Language::of_file(file), Some(Language::C | Language::Cpp))
}

fn add(
    root: &Path,
    files: &[String],
    targets: &[&str],
    selection: &Selection,
    reports: Option<&[Report]>,
    build: &mut Build,
) {
    if targets.is_empty() {
        return;
    }
    let is_header =
        |file: &&String| is_c(file) && file.rsplit('.').next().is_some_and(|end| end.starts_with('h'));
    let shared: Vec<Source> =
        files.iter().filter(is_header).filter_map(|file| Source::read(root, file).ok()).collect();
    let sources: Vec<_> = targets.iter().map(|file| Source::read(root, file)).collect();
    let headers = Headers::new(sources.iter().flatten().chain(&shared));
    for (&file, source) in targets.iter().zip(&sources) {
        let built: Vec<&Report> =
            reports.unwrap_or_default().iter().filter(|report| report.file == file).collect();
        let merged = source.as_ref().map_err(String::clone).and_then(|source| {
            if let Some(reason) = built.iter().find_map(|report| report.refusal.clone()) {
                return Err(reason);
            }
            let cpp = built.iter().map(|report| report.cpp).max();
            let rest = unbuilt(
                &headers,
                source,
                cpp,
                selection,
                &built,
                if reports.is_some() { Fate::NotBuilt } else { Fate::Unknown },
            )?;
            add_file(source, &built, &rest, reports.is_some(), build);
            Ok(())
        });
        build.inventory.left_out.extend(merged.err().map(|reason| LeftOut { file: file.to_owned(), reason }));
    }
}

/// What the file holds outside the code that reached a compiler.
fn unbuilt(
    headers: &Headers,
    source: &Source,
    cpp: Option<bool>,
    selection: &Selection,
    built: &[&Report],
    fate: Fate,
) -> Result<Report, String> {
    let findings = headers.analyse(source, cpp, selection)?;
    let is_left = |token: usize| !built.iter().any(|report| report.has_built(token));
    let parsed = || built.iter().flat_map(|report| &report.routines).map(|(routine, _)| routine);
    let keys: BTreeSet<&RoutineKey> = parsed().map(|routine| &routine.key).collect();
    // Inside a function, what reads as another is a macro that heads a block.
    let is_missed = |routine: &Routine| {
        !keys.contains(&routine.key)
            && !parsed().any(|outer| (outer.lines.0..=outer.lines.1).contains(&routine.lines.0))
    };
    let routines =
        findings.routines.into_iter().filter(|routine| is_left(routine.key.0) || is_missed(routine));
    // With no compiler to try guesses at a deduced type on, the one that fits any type stands for them.
    let is_guess = |change: &Change| {
        matches!(change.form, Form::Body { deduced: true, .. }) && !change.description.contains("original")
    };
    let changes = findings.changes.into_iter().filter(|change| is_left(change.anchor) && !is_guess(change));
    Ok(Report {
        cpp: findings.cpp,
        routines: routines.map(|routine| (routine, None)).collect(),
        changes: changes.map(|change| (change, fate.clone())).collect(),
        ..Report::default()
    })
}

fn add_file(source: &Source, built: &[&Report], rest: &Report, was_built: bool, build: &mut Build) {
    let language = if rest.cpp { Language::Cpp } else { Language::C };
    let mut routines: BTreeMap<&RoutineKey, Vec<&(Routine, Option<u32>)>> = BTreeMap::new();
    for found in built.iter().flat_map(|report| &report.routines).chain(&rest.routines) {
        routines.entry(&found.0.key).or_default().push(found);
    }
    let mut ids = IdMint::new(&source.file);
    let why_unbuilt = explain_unbuilt(source, built);
    let mut functions: BTreeMap<&RoutineKey, Function> = BTreeMap::new();
    let unbuilt: BTreeSet<&RoutineKey> = rest.routines.iter().map(|(routine, _)| &routine.key).collect();
    for (key, copies) in routines {
        let routine = &copies[0].0;
        let id = ids.mint(&["function", &routine.name, &routine.parameters]);
        let mut function = Function::new(id, &source.file, language, routine.name.clone(), routine.lines);
        if unbuilt.contains(key) && built.iter().any(|report| report.has_built(key.0)) {
            function.unclass("mutascope cannot parse it as the compiler sees it");
        } else if was_built && unbuilt.contains(key) {
            (function.class, function.reason) = (Some(Class::NotBuilt), Some(why_unbuilt(key.0)));
        } else if copies.iter().all(|(routine, _)| routine.trivial) {
            function.class = Some(Class::Trivial);
        }
        function.is_implicit = copies.iter().any(|(routine, _)| routine.is_used);
        function.tags.extend(routine.clean_up.then_some(Tag::CleanUp));
        let entry = copies.iter().map(|(_, entry)| *entry).min().flatten();
        build.entries.extend(entry.map(|entry| (function.id.clone(), entry)));
        functions.insert(key, function);
    }
    for (change, fate) in best_bodies(fates(built, rest), &mut functions) {
        let function = change.routine.as_ref().and_then(|key| functions.get(key));
        let mut mutant = mutant(source, change, function, language, &mut ids);
        match fate {
            Fate::Switched(state) => drop(
                build
                    .placements
                    .insert(mutant.id.clone(), Placement::Switch(Switch { state, value: 1, hit: state + 1 })),
            ),
            Fate::Rebuild if change.edits.is_empty() => {
                let reason = "a macro generates this function, and no switch can go in it";
                mutant.judgement = Some(Judgement::because(Verdict::Skipped, reason));
            }
            Fate::Rebuild => drop(build.placements.insert(mutant.id.clone(), Placement::Rebuild)),
            Fate::Unviable(reason) => mutant.judgement = Some(Judgement::because(Verdict::Unviable, reason)),
            Fate::NotBuilt => {
                mutant.judgement = Some(Judgement::because(Verdict::NotBuilt, why_unbuilt(change.anchor)))
            }
            Fate::Unknown => {}
        }
        build.inventory.mutants.push(mutant);
    }
    build.inventory.functions.extend(functions.into_values());
}

/// Gives the reason for a written token that has reached no compiler.
fn explain_unbuilt(source: &Source, built: &[&Report]) -> impl Fn(usize) -> String {
    let is_compiled = !built.is_empty();
    let mut dropped = if is_compiled { branches(source) } else { Vec::new() };
    dropped.retain(|it| !it.tokens.clone().any(|token| built.iter().any(|report| report.has_built(token))));
    move |token| match dropped.iter().find(|it| it.tokens.contains(&token)) {
        Some(branch) => format!("it is under {}", branch.words),
        None if is_compiled => "a macro drops it".into(),
        None => "the build does not compile this file".into(),
    }
}

/// Each mutant once, in the file's order. It is switched only if every unit that compiles its code switches it.
fn fates<'a>(built: &[&'a Report], rest: &'a Report) -> Vec<(&'a Change, Fate)> {
    let mut copies: HashMap<String, Vec<(usize, &Change, &Fate)>> = HashMap::new();
    for (unit, report) in built.iter().chain([&rest]).enumerate() {
        for (change, fate) in &report.changes {
            copies.entry(change.key()).or_default().push((unit, change, fate));
        }
    }
    let mut fates: Vec<_> = copies
        .into_values()
        .map(|copies| {
            let (_, change, first) = copies[0];
            let units: BTreeSet<usize> = copies.iter().map(|(unit, ..)| *unit).collect();
            let is_missed = |(unit, report): (usize, &&Report)| {
                !units.contains(&unit) && !change.edits.is_empty() && report.has_built(change.anchor)
            };
            let agree = copies.iter().all(|(_, other, fate)| *fate == first && other.edits == change.edits);
            let fate = match copies.iter().find(|(.., fate)| matches!(fate, Fate::Unviable(_))) {
                Some((.., unviable)) => (*unviable).clone(),
                None if agree && !built.iter().enumerate().any(is_missed) => first.clone(),
                None => Fate::Rebuild,
            };
            (change, fate)
        })
        .collect();
    fates.sort_by_key(|(change, _)| (change.anchor, &change.routine, &change.description));
    fates
}

/// Keeps each function's best tier of bodies that compiles, or else its first, which shows why none does.
fn best_bodies<'a>(
    mut fates: Vec<(&'a Change, Fate)>,
    functions: &mut BTreeMap<&RoutineKey, Function>,
) -> Vec<(&'a Change, Fate)> {
    let body_of =
        |change: &'a Change| change.routine.as_ref().filter(|_| matches!(change.form, Form::Body { .. }));
    let switched = fates.iter().filter(|(_, fate)| matches!(fate, Fate::Switched(_)));
    let switched = BTreeSet::from_iter(switched.filter_map(|(change, _)| body_of(change)));
    // A body that only some units have, as C++'s `{}` in a header that C reads too, gives way to one that all have.
    fates.retain(|(change, fate)| {
        *fate != Fate::Rebuild || !body_of(change).is_some_and(|it| switched.contains(it))
    });
    let mut failures: HashMap<(&RoutineKey, usize), (bool, bool)> = HashMap::new();
    for (change, fate) in &fates {
        if let (Form::Body { tier, .. }, Some(key)) = (change.form, &change.routine) {
            let fails = matches!(fate, Fate::Unviable(_));
            let (all, any) = failures.entry((key, tier)).or_insert((true, false));
            (*all, *any) = (*all && fails, *any || fails);
        }
    }
    let mut best: HashMap<&RoutineKey, (bool, bool, usize)> = HashMap::new();
    for ((key, tier), (all, any)) in failures {
        best.entry(key).and_modify(|best| *best = (all, any, tier).min(*best)).or_insert((all, any, tier));
    }
    fates.retain(|(change, fate)| {
        let (Form::Body { tier, deduced, .. }, Some(key)) = (change.form, &change.routine) else {
            return true;
        };
        let (fails, _, best) = best[key];
        if let (true, Fate::Unviable(words), Some(function)) =
            (fails && tier == best, fate, functions.get_mut(key))
        {
            let why = if deduced {
                "no value of its deduced type compiles".into()
            } else {
                format!("no body compiles: {words}")
            };
            function.unclass(why);
        }
        tier == best && !(deduced && fails)
    });
    fates
}

fn mutant(
    source: &Source,
    change: &Change,
    function: Option<&Function>,
    language: Language,
    ids: &mut IdMint,
) -> Mutant {
    let always_raises = matches!(change.form, Form::Body { always_raises: true, .. });
    let frees = change.leaks || function.is_some_and(|function| function.tags.contains(&Tag::CleanUp));
    Mutant {
        insight: Insight { output: change.output.clone(), ..Insight::default() },
        id: ids.mint(&[function.map_or("", |function| &function.id), &change.description, &change.context]),
        file: source.file.clone(),
        line: change.line,
        language,
        function: function.map(|function| function.name.clone()),
        function_id: function.map(|function| function.id.clone()),
        family: languages::catalog::family_of(&change.operator),
        operator: change.operator.clone(),
        description: change.description.clone(),
        edits: change.edits.iter().map(|edit| source.on_disk(edit)).collect(),
        tags: always_raises
            .then_some(Tag::AlwaysRaises)
            .into_iter()
            .chain(frees.then_some(Tag::CleanUp))
            .collect(),
        judgement: None,
    }
}
