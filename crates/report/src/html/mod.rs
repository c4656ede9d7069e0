//! One self-contained page. The run goes in as JSON, which the script only ever shows as text.

use std::collections::HashMap;

use model::{
    Class, Estimate, Family, Function, FunctionSample, Mutant, Result, Run, Strength, Tag, TestPlaces,
    Verdict, Why,
};
use serde_json::{Value, json};

use crate::span::Span;
use crate::survivors::ranked;
use crate::words::{commands, nearest_test, verdict_name, why};
use crate::{Sources, gate, outputs};

const SCRIPTS: [&str; 10] = [
    include_str!("elements.js"),
    include_str!("terms.js"),
    include_str!("address.js"),
    include_str!("history.js"),
    include_str!("table.js"),
    include_str!("treemap.js"),
    include_str!("cards.js"),
    include_str!("views.js"),
    include_str!("source.js"),
    include_str!("page.js"),
];

pub fn html(sources: &Sources) -> Result<String> {
    let run = sources.run;
    let groups = ranked(run);
    let group_of: HashMap<&String, (usize, usize)> = (groups.iter().enumerate())
        .flat_map(|(group, mutants)| {
            mutants.iter().enumerate().map(move |(place, it)| (&it.id, (group, place)))
        })
        .collect();
    let places: HashMap<&String, usize> = run.tests.iter().map(|it| &it.id).zip(0..).collect();
    // A few are named in the sentence on its verdict.
    let killers = |mutant: &Mutant| {
        let all =
            mutant.judgement.as_ref().map(|it| &it.killed_by).filter(|it| it.len() > Why::TESTS_NAMED)?;
        let own = TestPlaces::from_iter(all.iter().filter_map(|it| places.get(it).copied()));
        Some(json!((&all[..Why::TESTS_NAMED], all.len(), own)))
    };
    let mut files: Vec<Value> = Vec::new();
    for (source, mutants) in sources.files()? {
        let describe = |mutant: &&Mutant| {
            let span = (!mutant.edits.is_empty()).then(|| Span::of(&source, mutant));
            let cause = mutant.insight.why.as_ref();
            json!({
                "id": mutant.id,
                "line": mutant.line,
                "edit": span.map(|it| (it.start.line, it.start.column, it.end.line, it.end.column, it.replacement)),
                "operator": mutant.operator,
                "functionId": mutant.function_id,
                "change": mutant.description,
                "verdict": verdict_name(mutant),
                "why": why(mutant),
                "nearest": nearest_test(mutant),
                "ran": cause.map(|it| (&it.tests, it.test_count, &it.test_places)),
                "killers": killers(mutant),
                "isIncidental": mutant.tags.contains(&Tag::Incidental),
                "rank": group_of.get(&mutant.id),
            })
        };
        let text = source.text.trim_start_matches('\u{feff}');
        files.push(json!({"name": source.file, "text": text, "mutants": Vec::from_iter(mutants.iter().map(describe))}));
    }
    let by_function = run.mutants_by_function();
    let functions = run.functions.iter().map(|it| {
        json!({
            "id": it.id, "file": it.file, "line": it.line, "name": it.name, "byChecks": it.class_by_checks,
            "class": class_name(it, by_function.get(&*it.id).map_or(&[], Vec::as_slice)), "reason": it.reason,
            "ran": (&it.reached_by, it.reached_by_count, &it.test_places), "outputs": outputs::detail(it).trim(),
        })
    });
    let strength = run.has_matrix().then(|| {
        let mut strength = json!(Strength::of(run));
        for test in strength["tests"].as_array_mut().into_iter().flatten() {
            test["missed"] = test["missed"].as_array().map(Vec::len).into();
        }
        strength
    });
    let data = json!({
        "project": sources.root.file_name().unwrap_or_default().to_string_lossy(),
        "part": part(run),
        "gate": run.gate.as_ref().map(|it| json!({"isMet": it.met, "text": gate::sentence(run)})),
        "isShard": run.shard.is_some(),
        "commands": commands(run),
        "notes": run.notes,
        "files": files,
        "functions": Vec::from_iter(functions),
        "tests": run.tests,
        "strength": strength,
    });
    // With no `<`, nothing in it can end its element.
    let data = data.to_string().replace('<', "\\u003c");
    Ok(format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        data = data,
        script = SCRIPTS.join("\n")
    ))
}

/// A function whose missed bodies have all been accepted asks for nothing.
fn class_name(function: &Function, mutants: &[&Mutant]) -> &'static str {
    let is_open = mutants.iter().any(|it| it.family == Family::Extreme && it.is_missed());
    let is_accepted =
        mutants.iter().any(|it| it.family == Family::Extreme && it.verdict() == Some(Verdict::Accepted));
    if is_accepted && !is_open {
        Verdict::Accepted.name()
    } else {
        function.class.unwrap_or(Class::Unclassed).name()
    }
}

/// For a run of less than the whole, what it covers and what to do about the rest.
fn part(run: &Run) -> Option<String> {
    Some(match (&run.shard, run.estimate, &run.invocation.since) {
        _ if !run.complete => {
            "This run was interrupted. `mutascope run` goes on with the unjudged mutants.".into()
        }
        (Some(shard), ..) => format!(
            "This is shard {} of {}. `mutascope merge` joins the shards, and classes the functions.",
            shard.share.index, shard.share.count
        ),
        (_, Some(Estimate { low, high, .. }), _) => format!(
            "This run judged a sample. The score of all mutants is from {low:.1}% to {high:.1}%, at 95% confidence."
        ),
        _ if let Some(FunctionSample { size, of }) = run.function_sample => {
            format!("This run judged a sample of the functions: {size} of {of}.")
        }
        (.., Some(base)) => format!("This run covers only what has changed since {base}."),
        _ => return None,
    })
}
