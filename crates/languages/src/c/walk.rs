//! Visits a file's syntax tree, knowing at each node which function it is in and whether it is run.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use model::Selection;
use tree_sitter::Node;

use super::findings::{Findings, Form, Word};
use super::macros::Macros;
use super::syntax::Syntax;
use super::types::{self, Shape, Types};
use super::written::Written;

/// Longer constant lists are data, and each of their mutants would need a build of its own.
const LONGEST_MUTATED_TABLE: usize = 16;

pub struct Input<'a> {
    pub written: &'a Written<'a>,
    pub words: Vec<Word>,
    /// Written tokens that a macro also turns into a string, or pastes.
    pub quoted: HashSet<usize>,
    pub macros: &'a Macros<'a>,
    pub types: &'a Types<'a>,
    pub cpp: bool,
    pub selection: &'a Selection,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timing {
    RunTime,
    /// The compiler needs the value, so no switch can go here.
    CompileTime,
    Unmutated,
}

#[derive(Clone, Copy)]
pub struct Place<'tree> {
    pub parent: Option<Node<'tree>>,
    pub routine: Option<usize>,
    pub timing: Timing,
    /// Whether only the truth of the value matters.
    pub is_condition: bool,
    pub returns_bool: bool,
    /// Whether the parent is a stream operator.
    pub in_stream: bool,
}

pub struct Walk<'a> {
    pub input: &'a Input<'a>,
    pub syntax: &'a Syntax,
    /// The names of the namespaces, classes and functions around the node.
    pub scopes: Vec<String>,
    /// The parameters of the templates around the node.
    pub generic: Vec<String>,
    /// How often each word occurs.
    pub mentions: HashMap<&'a str, usize>,
    /// The labels of each `switch` around the node.
    pub cases: Vec<HashSet<u64>>,
    /// The return type of each routine that has been found.
    pub shapes: Vec<Shape>,
    pub findings: Findings,
}

pub fn findings(input: Input) -> Result<Findings, String> {
    let syntax = Syntax::parse(&input.words, input.types, input.cpp)?;
    let mut mentions = HashMap::new();
    for word in &input.words {
        *mentions.entry(word.text.as_str()).or_default() += 1;
    }
    let mut walk = Walk {
        input: &input,
        mentions,
        syntax: &syntax,
        scopes: Vec::new(),
        generic: Vec::new(),
        cases: Vec::new(),
        shapes: Vec::new(),
        findings: Findings::default(),
    };
    let outside = Place {
        parent: None,
        routine: None,
        timing: Timing::CompileTime,
        is_condition: false,
        returns_bool: false,
        in_stream: false,
    };
    walk.visit(syntax.tree.root_node(), outside);
    let mut findings = walk.findings;
    require_every_copy(&mut findings, &input, &syntax);

    let sources = |word: &Word| word.spelled.into_iter().chain(word.outer.clone().take(1));
    let mut built: Vec<usize> = input.words.iter().flat_map(sources).chain(input.quoted).collect();
    built.sort_unstable();
    let built = built.chunk_by(|a, b| b - a <= 1).map(|run| run[0]..run[run.len() - 1] + 1).collect();
    Ok(Findings { cpp: input.cpp, words: input.words, built, ..findings })
}

/// An edit changes every copy that macros and `#include` make of a token. A switch does the same only if
/// each copy has the same mutant, and can be switched.
fn require_every_copy(findings: &mut Findings, input: &Input, syntax: &Syntax) {
    let mut copies: HashMap<usize, usize> = HashMap::new();
    let mut unevaluated = syntax.unevaluated.iter().peekable();
    for (index, word) in input.words.iter().enumerate() {
        while unevaluated.next_if(|words| words.end <= index).is_some() {}
        if let Some(token) =
            word.spelled.filter(|_| unevaluated.peek().is_none_or(|words| index < words.start))
        {
            *copies.entry(token).or_default() += 1;
        }
    }
    let mut switched: HashMap<_, usize> = HashMap::new();
    for change in &findings.changes {
        *switched.entry((change.key(), change.edits.clone())).or_default() += usize::from(change.switchable);
    }
    for change in findings.changes.iter_mut().filter(|it| !it.edits.is_empty() && it.form != Form::Result) {
        let is_quoted =
            matches!(change.form, Form::Expression { .. }) && input.quoted.contains(&change.anchor);
        change.switchable =
            !is_quoted && copies.get(&change.anchor) == switched.get(&(change.key(), change.edits.clone()));
    }
}

impl<'a> Walk<'a> {
    pub fn texts(&self, words: Range<usize>) -> Vec<&'a str> {
        self.input.words[words].iter().map(|word| word.text.as_str()).collect()
    }

    pub fn texts_of(&self, node: Node) -> Vec<&'a str> {
        self.texts(self.syntax.words(node))
    }

    pub fn visit<'tree>(&mut self, node: Node<'tree>, mut place: Place<'tree>) {
        let (scopes, generic, cases) = (self.scopes.len(), self.generic.len(), self.cases.len());
        match node.kind() {
            "function_definition" | "lambda_expression" => place = self.enter_function(node, place),
            "namespace_definition" | "class_specifier" | "struct_specifier" | "union_specifier" => {
                let name = node.child_by_field_name("name").map(|name| types::spell(&self.texts_of(name)));
                self.scopes.extend(name.map(|name| types::without_arguments(&name)));
            }
            "switch_statement" => {
                self.cases.extend(node.child_by_field_name("body").map(|body| self.case_values(body)))
            }
            "template_declaration" => {
                let list = node
                    .child_by_field_name("parameters")
                    .map(|list| self.texts_of(list))
                    .unwrap_or_default();
                let names = list.windows(2).filter(|pair| matches!(pair[0], "class" | "typename"));
                self.generic.extend(names.map(|pair| pair[1].to_owned()));
            }
            _ if place.timing == Timing::Unmutated || node.has_error() => {}
            _ => {
                self.propose_statements(node, place);
                self.propose(node, place);
            }
        }
        let timing = place.timing.max(self.timing_within(node, place));
        let mut cursor = node.walk();
        let in_stream = self.is_stream(node, place);
        let mut more = cursor.goto_first_child();
        while more {
            let (child, field) = (cursor.node(), cursor.field_name().unwrap_or_default());
            let is_run = timing == Timing::CompileTime && place.routine.is_none() && self.is_run(node, field);
            let timing = if is_run { Timing::RunTime } else { timing.max(self.timing_of_field(node, field)) };
            let is_condition = self.is_condition(node, field, place);
            self.visit(child, Place { parent: Some(node), timing, is_condition, in_stream, ..place });
            more = cursor.goto_next_sibling();
        }
        self.scopes.truncate(scopes);
        self.generic.truncate(generic);
        self.cases.truncate(cases);
    }

    fn timing_within(&self, node: Node, place: Place) -> Timing {
        let has_specifier = |wanted: &[&str]| {
            let mut cursor = node.walk();
            let specifiers = node
                .children(&mut cursor)
                .filter(|child| matches!(child.kind(), "storage_class_specifier" | "type_qualifier"));
            specifiers.flat_map(|child| self.texts_of(child)).any(|text| wanted.contains(&text))
        };
        match node.kind() {
            "sizeof_expression" | "requires_clause" | "noexcept" | "bitfield_clause" => Timing::Unmutated,
            "template_parameter_list" => Timing::Unmutated,
            // What does not parse may not group as it seems to.
            "ERROR" => Timing::Unmutated,
            "expression_statement" | "return_statement" | "declaration" if node.has_error() => {
                Timing::Unmutated
            }
            "condition_clause" | "parenthesized_expression" if node.has_error() => Timing::Unmutated,
            "initializer_list" if self.syntax.words(node).len() == 3 && self.texts_of(node)[1] == "0" => {
                Timing::Unmutated
            }
            "initializer_list" if place.timing == Timing::CompileTime => {
                let declarator = place.parent.and_then(|parent| parent.child_by_field_name("declarator"));
                let is_array = declarator.is_some_and(|declarator| declarator.kind() == "array_declarator");
                let is_short = node.named_child_count() <= if is_array { LONGEST_MUTATED_TABLE } else { 1 };
                if is_short && declarator.is_some() { Timing::CompileTime } else { Timing::Unmutated }
            }
            "declaration"
                if has_specifier(&["static", "constexpr", "constinit", "thread_local", "__thread"]) =>
            {
                Timing::CompileTime
            }
            "template_argument_list"
            | "enumerator"
            | "subscript_designator"
            | "subscript_range_designator" => Timing::CompileTime,
            _ => Timing::RunTime,
        }
    }

    /// Outside functions, C++ still runs default values, and initialisers that call something.
    fn is_run(&self, node: Node, field: &str) -> bool {
        let calls = |declarator: Node| {
            declarator.child_by_field_name("value").is_some_and(|value| value.kind() == "call_expression")
        };
        let has = |wanted: &[&str]| self.texts_of(node).iter().any(|text| wanted.contains(text));
        self.input.cpp
            && match (node.kind(), field) {
                ("optional_parameter_declaration", "default_value") => true,
                ("field_declaration", "default_value") => !has(&["static", "("]),
                ("declaration", "declarator") => {
                    node.children_by_field_name("declarator", &mut node.walk()).all(calls)
                        && !has(&["constexpr", "constinit"])
                }
                _ => false,
            }
    }

    pub fn timing_of_field(&self, node: Node, field: &str) -> Timing {
        let is_parameter = || {
            let mut outer = std::iter::successors(node.parent(), Node::parent);
            let is_first =
                node.child_by_field_name("declarator").is_none_or(|name| name.kind() == "identifier");
            is_first
                && outer
                    .find(|outer| !outer.kind().ends_with("_declarator"))
                    .is_some_and(|outer| outer.kind() == "parameter_declaration")
        };
        match (node.kind(), field) {
            // Such a parameter is a pointer, whatever its bound.
            ("array_declarator" | "abstract_array_declarator", "size") if is_parameter() => Timing::Unmutated,
            // `= 0` makes a method pure, and is no number.
            ("field_declaration", "default_value")
                if self.texts_of(node).ends_with(&["=", "0", ";"]) && self.texts_of(node).contains(&")") =>
            {
                Timing::Unmutated
            }
            ("array_declarator" | "abstract_array_declarator", "size") | ("case_statement", "value") => {
                Timing::CompileTime
            }
            ("if_statement", "condition") if node.child(1).is_some_and(|word| word.kind() == "constexpr") => {
                Timing::CompileTime
            }
            _ => Timing::RunTime,
        }
    }

    fn is_condition(&self, node: Node, field: &str, place: Place) -> bool {
        match node.kind() {
            "parenthesized_expression" | "condition_clause" => place.is_condition,
            "return_statement" => place.returns_bool,
            "declaration" => {
                node.child_by_field_name("type").is_some_and(|kind| self.texts_of(kind) == ["bool"])
            }
            "init_declarator" => {
                place.is_condition
                    && node.child_by_field_name("declarator").is_some_and(|name| name.kind() == "identifier")
            }
            "binary_expression" | "unary_expression" => node
                .child_by_field_name("operator")
                .is_some_and(|operator| matches!(operator.kind(), "&&" | "||" | "!" | "and" | "or" | "not")),
            kind => field == "condition" && kind != "switch_statement",
        }
    }
}
