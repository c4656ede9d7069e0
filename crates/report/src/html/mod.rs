//! One self-contained page. The run goes in as JSON, which the script only ever shows as text.

use model::{Mutant, Result, Strength};
use serde_json::{Value, json};

use crate::span::Span;
use crate::words::{nearest_test, verdict_name, why};
use crate::{Sources, outputs};

pub fn html(sources: &Sources) -> Result<String> {
    let run = sources.run;
    let mut files: Vec<Value> = Vec::new();
    for (source, mutants) in sources.files()? {
        let describe = |mutant: &&Mutant| {
            let span = Span::of(&source, mutant);
            json!({
                "id": mutant.id,
                "line": mutant.line,
                "span": [span.start.line, span.start.column, span.end.line, span.end.column],
                "text": span.replacement,
                "operator": mutant.operator,
                "function": mutant.function,
                "change": mutant.description,
                "verdict": verdict_name(mutant),
                "why": why(mutant),
                "nearest": nearest_test(mutant),
            })
        };
        let text = source.text.trim_start_matches('\u{feff}');
        files.push(json!({"name": source.file, "text": text, "mutants": Vec::from_iter(mutants.iter().map(describe))}));
    }
    let functions = run.functions.iter().map(|it| {
        json!({
            "file": it.file, "line": it.line, "name": it.name, "class": it.class, "byChecks": it.class_by_checks,
            "tests": it.reached_by_count, "outputs": outputs::detail(it).trim(),
        })
    });
    let strength = (run.invocation.matrix && run.complete && run.shard.is_none()).then(|| {
        let mut strength = json!(Strength::of(run));
        for test in strength["tests"].as_array_mut().into_iter().flatten() {
            test["missed"] = test["missed"].as_array().map(Vec::len).into();
        }
        strength
    });
    let data = json!({
        "project": sources.root.file_name().unwrap_or_default().to_string_lossy(),
        "complete": run.complete && run.shard.is_none(),
        "notes": run.notes,
        "files": files,
        "functions": Vec::from_iter(functions),
        "tests": run.tests,
        "strength": strength,
    });
    // With no `<`, nothing in it can end its element.
    let data = data.to_string().replace('<', "\\u003c");
    let script = [include_str!("treemap.js"), include_str!("views.js"), include_str!("page.js")].concat();
    Ok(format!(include_str!("page.html"), style = include_str!("page.css"), data = data, script = script))
}
