//! What an editor underlines: each survivor, and each function that is pseudo-tested or never runs.

use std::collections::HashMap;
use std::ops::Range;

use languages::Source;
use model::{Class, Family, Function, Mutant};

use crate::Sources;
use crate::span::Span;
use crate::words::{advice, class_meaning, short_id, verdict_name};

pub struct Marker {
    /// Of a mutant or a function.
    pub id: String,
    /// From 1.
    pub line: usize,
    /// From 0, in UTF-16 units.
    pub columns: Range<usize>,
    /// A verdict or a class.
    pub kind: &'static str,
    pub subject: String,
    pub message: String,
    pub is_incidental: bool,
}

fn width(text: &str) -> usize {
    text.encode_utf16().count()
}

fn whole(line: &str) -> Range<usize> {
    width(line) - width(line.trim_start())..width(line.trim_end())
}

fn of_function(source: &Source, function: &Function, class: Class, missed: &[&Mutant]) -> Marker {
    let (line, name) =
        (source.line_text(function.line), function.name.rsplit(['.', ':']).next().unwrap_or_default());
    let start = line.find(&format!("{name}(")).map(|at| width(&line[..at]));
    let (id, meaning) = (short_id(&function.id), class_meaning(class));
    Marker {
        id: function.id.clone(),
        line: function.line,
        columns: start.map_or(whole(line), |it| it..it + width(name)),
        kind: class.name(),
        subject: function.name.clone(),
        message: format!("`{}` is {}: {meaning} [{id}]", function.name, class.name()),
        is_incidental: !missed.iter().any(|it| it.fails_gates()),
    }
}

fn of_mutant(source: &Source, mutant: &Mutant) -> Marker {
    let Span { start, end, .. } = Span::of(source, mutant);
    let rest = whole(source.line_text(start.line));
    let last = if end.line == start.line && end.column > start.column { end.column - 1 } else { rest.end };
    Marker {
        id: mutant.id.clone(),
        line: start.line,
        columns: start.column - 1..last.max(start.column - 1),
        kind: verdict_name(mutant),
        subject: mutant.description.clone(),
        message: format!(
            "{} ({}): {} [{}]",
            mutant.description,
            verdict_name(mutant),
            advice(mutant),
            short_id(&mutant.id)
        ),
        is_incidental: !mutant.fails_gates(),
    }
}

/// Leaves out the files that have changed since the run.
pub fn markers(sources: &Sources) -> Vec<(Source, Vec<Marker>)> {
    let functions: HashMap<&String, &Function> =
        sources.run.functions.iter().map(|it| (&it.id, it)).collect();
    let missed = Vec::from_iter(sources.run.mutants.iter().filter(|it| it.is_missed()));
    let in_file = |missed: &[&Mutant]| {
        let source = sources.read(&missed[0].file).ok()?;
        let mut by_function: HashMap<Option<&String>, Vec<&Mutant>> = HashMap::new();
        missed.iter().for_each(|it| by_function.entry(it.function_id.as_ref()).or_default().push(it));
        let mut markers = Vec::new();
        for (id, own) in by_function {
            let function = id
                .and_then(|it| functions.get(it))
                .filter(|_| own.iter().any(|it| it.family == Family::Extreme));
            match function.and_then(|it| Some((it, it.class?))) {
                Some((function, class @ (Class::PseudoTested | Class::NotCovered))) => {
                    markers.push(of_function(&source, function, class, &own));
                }
                _ => markers.extend(own.iter().map(|it| of_mutant(&source, it))),
            }
        }
        markers.sort_by(|a, b| (a.line, a.columns.start, &a.id).cmp(&(b.line, b.columns.start, &b.id)));
        Some((source, markers))
    };
    missed.chunk_by(|a, b| a.file == b.file).filter_map(in_file).collect()
}
