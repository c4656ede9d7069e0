//! One pass over a file, which finds its functions and mutants and the places for their guards.

use std::collections::HashMap;

use model::{Class, Selection, Tag};
use tree_sitter::Node;

use super::attributes::Attributes;
use super::bodies::{Bodies, statements};
use super::extent::extent;
use super::file::{Entry, RustFile};
use super::index::{Index, type_of};
use super::operators::propose;
use super::results;
use super::shape::Shape;
use super::syntax::{Text, field_parts, is_balanced, is_field, is_item, parse, parts};
use crate::c::clean_up::only_frees;
use crate::woven::Home;
use crate::{MAX_NESTING, guard};

/// The macros whose arguments are ordinary expressions.
const EXPRESSION_MACROS: [&str; 12] = [
    "vec",
    "format",
    "write",
    "writeln",
    "print",
    "println",
    "eprint",
    "eprintln",
    "panic",
    "assert",
    "assert_eq",
    "assert_ne",
];

#[derive(Clone, Copy, Default)]
struct Scope<'a> {
    home: Home,
    /// The type, trait or function that a function found here belongs to.
    owner: Option<&'a Owner>,
    /// Whether the compiler works the code out itself, or no guard may go there for another reason.
    is_fixed: bool,
    /// The range of a macro call that turns this code into text, so that a guard must copy the whole call.
    quoted_by: Option<(usize, usize)>,
    depth: usize,
}

#[derive(Default)]
struct Owner {
    name: String,
    /// The trait that is implemented, as written.
    detail: String,
    bindings: HashMap<String, Shape>,
    /// Whether its functions can be run without their names being written.
    exports: bool,
}

pub struct Walk<'a> {
    pub file: &'a mut RustFile,
    pub whole: &'a str,
    pub index: &'a Index,
    pub selection: &'a Selection,
}

impl Walk<'_> {
    pub fn file(&mut self, root: Node) {
        let text = Text::whole(self.whole);
        self.children(text, &mut vec![root], Scope::default());
    }

    fn children(&mut self, text: Text, path: &mut Vec<Node>, scope: Scope) {
        let parent = *path.last().expect("the path starts at the root");
        for (node, attributes) in Attributes::of_parts(text, parent) {
            let is_stray = node.is_error() || (parent.kind() == "source_file" && !is_item(node));
            if attributes.is_test_only() || is_stray || scope.depth > MAX_NESTING {
                continue;
            }
            let mut scope = Scope { depth: scope.depth + 1, ..scope };
            let conditions = attributes.conditions();
            if !conditions.is_empty() {
                scope.home.condition = self.file.draft.nest_condition(scope.home.condition, &conditions);
            }
            scope.is_fixed |= is_field(parent, "length", node);
            path.push(node);
            self.visit(text, path, &attributes, scope);
            path.pop();
        }
    }

    fn visit(&mut self, text: Text, path: &mut Vec<Node>, attributes: &Attributes, scope: Scope) {
        let node = path[path.len() - 1];
        match node.kind() {
            "function_item" if text.offset == 0 => self.function(text, path, attributes, scope),
            "impl_item" | "trait_item" => {
                let owner = owner(text, node, attributes);
                self.children(text, path, Scope { owner: Some(&owner), ..scope });
            }
            "const_item" | "static_item" | "const_block" | "enum_variant" | "type_arguments"
            | "type_parameters" => {
                self.children(text, path, Scope { is_fixed: true, ..scope });
            }
            "closure_expression" => self.children(text, path, Scope { is_fixed: false, ..scope }),
            "macro_invocation" => self.macro_arguments(text, node, scope),
            "macro_definition" => {}
            _ => {
                self.classic(text, path, scope);
                self.children(text, path, scope);
            }
        }
    }

    fn function(&mut self, text: Text, path: &mut Vec<Node>, attributes: &Attributes, scope: Scope) {
        let node = path[path.len() - 1];
        let (Some(name), Some(body)) = (node.child_by_field_name("name"), node.child_by_field_name("body"))
        else {
            return;
        };
        let none = Owner::default();
        let owner = scope.owner.unwrap_or(&none);
        let full_name = [owner.name.as_str(), text.of(name)].join("::").trim_start_matches("::").to_owned();
        let span = name.start_byte()..node.end_byte();
        let home = self.file.draft.add_routine(full_name.clone(), &owner.detail, span, scope.home.condition);
        let modifiers = parts(node).into_iter().find(|part| part.kind() == "function_modifiers");
        let is =
            |wanted| modifiers.is_some_and(|words| text.of(words).split_whitespace().any(|it| it == wanted));
        let is_const = is("const");
        let bodies = Bodies { text, index: self.index, bindings: &owner.bindings, function: node, is_const };
        let is_whole = is_balanced(body);
        let bodies = bodies.propose(&mut self.file.draft, home, self.selection.has("body") && is_whole);
        let routine = self.file.draft.routines.last_mut().expect("it was just added");
        routine.probed = !is_const;
        if !is_whole {
            routine.function.unclass("its body does not parse");
        }
        routine.function.is_implicit = owner.exports || attributes.may_export() || full_name == "main";
        if node.child_by_field_name("return_type").is_none() && only_frees(&as_c_words(text, body)) {
            routine.function.tags.push(Tag::CleanUp);
        }
        let wants_guards = self.selection.has(guard::NAME) && routine.function.class != Some(Class::Trivial);
        let results = (wants_guards && is_whole && !is_const && !is("async"))
            .then(|| results::propose(&mut self.file.draft, home, (text, node), self.index, &owner.bindings));
        self.file.entries.push(Entry {
            results: results.flatten(),
            span: node.byte_range(),
            start: statements(node).first().map_or(body.end_byte() - 1, Node::start_byte),
            bodies,
        });
        let inner = Owner { name: full_name, ..Owner::default() };
        self.children(text, path, Scope { home, owner: Some(&inner), is_fixed: is_const, ..scope });
    }

    fn classic(&mut self, text: Text, path: &[Node], scope: Scope) {
        let [.., parent, node] = *path else { return };
        if node.has_error() || (parent.has_error() && parent.kind() != "block") {
            return;
        }
        // Each of these would need a build of its own where the compiler runs the code.
        let runs = !scope.is_fixed && scope.home.routine.is_some();
        let of_statements = if runs { super::statements::propose(text, path) } else { Vec::new() };
        let of_expression = propose(self.whole, text, node, parent).map(|it| (it, extent(text, path)));
        for (proposal, copied) in
            of_statements.into_iter().map(|(it, copied)| (it, Some(copied))).chain(of_expression)
        {
            if !self.selection.has(proposal.operator) {
                continue;
            }
            let is_block =
                |it: Node| matches!(it.kind(), "match_expression" | "if_expression" | "expression_statement");
            let extent = match scope.quoted_by {
                _ if scope.is_fixed => None,
                Some((start, end)) => Some((start..end, true)),
                None => copied.map(|it| (text.range(it), is_block(it))),
            };
            let place = (text.range(node), proposal.at);
            let candidate = self.file.draft.add_classic(
                scope.home,
                proposal.operator,
                place,
                proposal.spelling,
                extent.is_some(),
            );
            if let Some((extent, is_block)) = extent {
                self.file.add_to_site(extent, is_block, candidate);
            }
        }
    }

    /// Reads `name!(a, b)` as the statement `[a, b];`.
    fn macro_arguments(&mut self, text: Text, node: Node, scope: Scope) {
        let name = text.field(node, "macro").trim_start_matches("std::");
        let Some(&tokens) = parts(node).last().filter(|tokens| !tokens.has_error()) else { return };
        if !EXPRESSION_MACROS.contains(&name) {
            return;
        }
        let written = text.of(tokens);
        let statement = format!("[{}];", &written[1..written.len() - 1]);
        let Some(tree) = parse(&statement).ok().filter(|tree| !tree.root_node().has_error()) else { return };
        let Some(list) = tree.root_node().named_child(0).and_then(|first| first.named_child(0)) else {
            return;
        };
        let call = text.range(node);
        let text = Text { text: &statement, offset: text.range(tokens).start };
        let arguments = Attributes::of_parts(text, list);
        // With no message of its own, `assert!` quotes its condition, and would quote a guard.
        let quotes = name == "assert" && arguments.len() == 1;
        let quoted_by = scope.quoted_by.or(quotes.then_some((call.start, call.end)));
        for (argument, attributes) in arguments {
            self.visit(text, &mut vec![list, argument], &attributes, Scope { quoted_by, ..scope });
        }
    }
}

fn owner(text: Text, item: Node, attributes: &Attributes) -> Owner {
    if item.kind() == "trait_item" {
        return Owner { name: text.field(item, "name").to_owned(), exports: true, ..Owner::default() };
    }
    let own_type = type_of(text, item);
    let name = if own_type.name().is_empty() { text.field(item, "type") } else { own_type.name() }.to_owned();
    let mut bindings = HashMap::from([("Self".to_owned(), own_type)]);
    for alias in field_parts(item, "body").into_iter().filter(|part| part.kind() == "type_item") {
        let shape = type_of(text, alias).substitute(&bindings);
        bindings.insert(format!("Self::{}", text.field(alias, "name")), shape);
    }
    let detail = text.field(item, "trait").to_owned();
    Owner { name, exports: !detail.is_empty() || attributes.may_export(), detail, bindings }
}

/// The tokens, with Rust's ways to free memory and its harmless words spelled as C's.
fn as_c_words<'a>(text: Text<'a>, node: Node) -> Vec<&'a str> {
    let mut cursor = node.walk();
    match text.of(node) {
        _ if node.kind().ends_with("_comment") => Vec::new(),
        // A macro may do anything.
        _ if node.kind() == "macro_invocation" => vec!["macro", "("],
        _ if node.child_count() > 0 => {
            node.children(&mut cursor).flat_map(|child| as_c_words(text, child)).collect()
        }
        "drop" | "drop_in_place" | "from_raw" | "from_raw_parts" => vec!["free"],
        "is_null" | "cast" | "as_ptr" | "Some" => vec!["sizeof"],
        word => vec![word],
    }
}
