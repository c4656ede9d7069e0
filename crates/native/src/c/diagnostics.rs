//! Reads the errors of gcc and clang.

use std::sync::LazyLock;

use languages::c::Preprocessed;
use regex::Regex;

use super::command::CommandLine;

static LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:inlined from .* at )?(?<file>.+?):(?<line>\d+)(?::\d+)?[:,](?: (?:fatal )?(?<kind>error|note): (?<text>.*))?")
        .expect("the pattern is valid")
});

#[derive(Debug, PartialEq)]
pub struct Diagnostic {
    pub message: String,
    /// Files and lines: the error's own, then its notes', then those of the way there.
    pub places: Vec<(String, usize)>,
}

/// The options that compile preprocessed text, and report its errors in the form that [`parse`] reads.
pub fn options(line: &CommandLine, preprocessed: &Preprocessed) -> Vec<String> {
    let mut options = line.lenient_options();
    let plain: &[&str] = if preprocessed.defines("__clang__") {
        &["-fno-caret-diagnostics", "-fno-color-diagnostics", "-ferror-limit=0"]
    } else {
        &["-fno-diagnostics-show-caret", "-fdiagnostics-color=never"]
    };
    // A guarded constant is no constant, so braces would refuse to narrow it.
    let language: &[&str] = if preprocessed.defines("__cplusplus") {
        &["-Wno-narrowing", "-x", "c++-cpp-output"]
    } else {
        &["-x", "cpp-output"]
    };
    options.extend(plain.iter().chain(language).map(|&option| option.to_owned()));
    options
}

pub fn parse(output: &str) -> Vec<Diagnostic> {
    let (mut diagnostics, mut way) = (Vec::<(Diagnostic, Vec<_>)>::new(), Vec::new());
    for found in output
        .lines()
        .filter(|line| !line.contains("included from"))
        .filter_map(|line| LINE.captures(line.trim_start()))
    {
        let place = (found["file"].to_owned(), found["line"].parse().unwrap_or(0));
        match (found.name("kind").map(|kind| kind.as_str()), diagnostics.last_mut()) {
            (Some("error"), _) => {
                let diagnostic = Diagnostic { message: found["text"].to_owned(), places: vec![place] };
                diagnostics.push((diagnostic, std::mem::take(&mut way)));
            }
            (Some(_), Some((last, _))) => {
                last.places.push(place);
                way.clear();
            }
            _ => way.push(place),
        }
    }
    let whole = |(diagnostic, way): (Diagnostic, _)| Diagnostic {
        places: [diagnostic.places, way].concat(),
        ..diagnostic
    };
    diagnostics.into_iter().map(whole).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_names_its_own_place_then_its_notes_then_the_way_there() {
        let output = "my src/a.h: In instantiation of 'T f() [with T = X]':\n\
                      a.cpp:9:4:   required from here\n    inlined from 'g' at b.c:7:1:\n\
                      my src/a.h:3:12: error: no match at all: a:1\n\
                      c.h:2:1: note: candidate\n";
        let places = [("my src/a.h", 3), ("c.h", 2), ("a.cpp", 9), ("b.c", 7)]
            .map(|(file, line)| (file.to_owned(), line));
        assert_eq!(
            parse(output),
            [Diagnostic { message: "no match at all: a:1".into(), places: places.into() }]
        );
    }
}
