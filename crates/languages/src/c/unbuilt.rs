//! A file as it stands, with no compiler to preprocess it: for listings, and for code that a build leaves out.

use std::collections::HashSet;

use model::{Language, Selection};

use super::findings::{Findings, Word};
use super::lexer;
use super::macros::{Expansion, Macros};
use super::types::{self, Types};
use super::walk::{self, Input};
use super::written::Written;
use crate::Source;

/// Stand-ins for the macros of CPython and its binding libraries that don't read as C.
const WELL_KNOWN: &[&str] = &[
    "PyMODINIT_FUNC PyObject *",
    "Py_UNUSED(name) name",
    "NPY_UNUSED(name) name",
    "Py_LOCAL(type) static type",
    "Py_LOCAL_INLINE(type) static type",
    "PyAPI_FUNC(type) type",
    "PyObject_HEAD",
    "PyObject_VAR_HEAD",
    "PyObject_HEAD_INIT(type)",
    "PyVarObject_HEAD_INIT(type, size)",
    "Py_BEGIN_ALLOW_THREADS {",
    "Py_END_ALLOW_THREADS }",
    "Py_RETURN_NONE return Py_None",
    "NULL 0",
    "assert(...) 0",
    "va_arg(list, type) __builtin_va_arg(list, type)",
    "PYBIND11_MODULE(name, module, ...) void pybind11_init_##name(int module)",
    "NB_MODULE(name, module) void nanobind_init_##name(int module)",
];

/// The types that some files of a project define, which is all that is known without a build.
pub struct Headers<'a> {
    types: Types<'a>,
    macros: Macros<'a>,
}

impl<'a> Headers<'a> {
    pub fn new(sources: impl IntoIterator<Item = &'a Source>) -> Self {
        let (mut types, mut macros) = (Types::default(), Macros::default());
        for source in sources {
            let written = Written::new(source);
            types.learn(&written.texts(0..written.tokens.len()), |_| true);
            // Other files may not be included at all, so only their stand-ins for a type are believed.
            written
                .definitions()
                .filter(|text| stands_for_a_type(text))
                .for_each(|text| macros.record(text, true, 0, true));
        }
        WELL_KNOWN.iter().for_each(|definition| macros.record(definition, true, 0, false));
        Self { types, macros }
    }

    /// `cpp` is given where a build has told. An error is the reason for leaving the file out.
    pub fn analyse(
        &self,
        source: &Source,
        cpp: Option<bool>,
        selection: &Selection,
    ) -> Result<Findings, String> {
        if !super::templates::is_a_template(&source.file) {
            return self.analyse_text(source, cpp, selection);
        }
        let expansion = super::templates::provisional(source);
        Ok(self.analyse_text(&expansion.generated, cpp, selection)?.folded(&expansion))
    }

    fn analyse_text(
        &self,
        source: &Source,
        cpp: Option<bool>,
        selection: &Selection,
    ) -> Result<Findings, String> {
        let written = Written::new(source);
        if written.is_renumbered() {
            return Err("it has #line directives, so it is generated from another file".into());
        }
        let looks_like_cpp =
            || written.tokens.iter().any(|token| matches!(token.text, "::" | "namespace" | "public"));
        let cpp = cpp.unwrap_or_else(|| {
            Language::of_file(&source.file) == Some(Language::Cpp)
                || (source.file.ends_with(".h") && looks_like_cpp())
        });
        let mut macros = Macros::over(&self.macros);
        written.definitions().for_each(|text| macros.record(text, true, 0, true));
        let mut expansion = Expansion::new(&macros, 0);
        let mut expanded = expansion.of(&written.tokens, readable(&written));
        if expansion.gave_up() {
            expanded = Expansion::new(&self.macros, 0).of(&written.tokens, readable(&written));
        }
        let words = expanded.into_iter().enumerate().map(|(index, token)| Word {
            text: token.text.into_owned(),
            index,
            line: written.line(token.outer.start),
            spelled: token.spelled,
            outer: token.outer,
            by_project: token.by_project,
            start: 0,
        });
        let (macros, types) = (&macros, &self.types);
        walk::findings(Input {
            written: &written,
            words: words.collect(),
            quoted: HashSet::new(),
            macros,
            types,
            cpp,
            selection,
        })
    }
}

/// Whether a definition takes no arguments, and gives only the words of a type or its specifiers.
fn stands_for_a_type(definition: &str) -> bool {
    let is_part = |text: &str| {
        text == "*" || text.ends_with("_t") || types::is_keyword(text) || types::SPECIFIERS.contains(&text)
    };
    lexer::tokens(definition).skip(1).all(|token| is_part(token.text))
}

/// Every branch of each `#if`, except that after one whose brackets don't balance the others are dropped.
fn readable(written: &Written) -> Vec<usize> {
    struct Conditional {
        depth: isize,
        dropping: bool,
    }
    let (mut kept, mut open, mut depth, mut done) = (Vec::new(), Vec::<Conditional>::new(), 0, 0);
    let ends = written.directives.iter().map(|directive| (directive.position, directive.name));
    for (position, name) in ends.chain([(written.tokens.len(), "")]) {
        let dropping = open.last().is_some_and(|conditional| conditional.dropping);
        if !dropping {
            depth +=
                written.tokens[done..position].iter().map(|token| lexer::nesting(token.text)).sum::<isize>();
            kept.extend(done..position);
        }
        done = position;
        match open.last_mut() {
            _ if name.starts_with("if") => open.push(Conditional { depth, dropping }),
            Some(conditional) if name.starts_with("el") => conditional.dropping |= depth != conditional.depth,
            Some(_) if name == "endif" => drop(open.pop()),
            _ => {}
        }
    }
    kept
}
