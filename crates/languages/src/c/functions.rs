//! Functions, methods and lambdas: their names, their return types, and their extreme mutants.

use std::ops::Range;

use model::Language;
use tree_sitter::Node;

use super::bodies::{self, Signature, Tier};
use super::findings::{Change, Form, Routine, joined};
use super::types::{self, Shape};
use super::walk::{Place, Timing, Walk};
use super::{clean_up, lexer};

/// The parts of a definition, as words.
struct Head<'a> {
    name: String,
    name_word: usize,
    /// `None` for constructors and destructors.
    returns: Option<Vec<&'a str>>,
    parameters: Vec<Vec<&'a str>>,
    is_constant: bool,
    is_virtual: bool,
}

impl<'a> Walk<'a> {
    /// Records a function and its bodies, and gives the place inside it.
    pub fn enter_function<'tree>(&mut self, node: Node<'tree>, outside: Place<'tree>) -> Place<'tree> {
        let unmutated = Place { timing: Timing::Unmutated, ..outside };
        let mut cursor = node.walk();
        let tried = node.children(&mut cursor).find(|child| child.kind() == "try_statement");
        let body = tried
            .unwrap_or(node)
            .child_by_field_name("body")
            .filter(|body| body.kind() == "compound_statement");
        let Some(body) = body.map(|body| (body, self.syntax.words(body))) else { return unmutated };
        let (body_node, body) = body;
        let is_whole = lexer::group_length(self.texts(body.clone())) == Some(body.len()) && body.len() >= 2;
        let Some(head) = self.head(node, body.start).filter(|_| is_whole) else { return unmutated };

        let (words, written) = (&self.input.words, self.input.written);
        let (open, close) = (&words[body.start], &words[body.end - 1]);
        let braces = open.spelled.zip(close.spelled).filter(|(open, close)| open < close);
        let name = self.scopes.iter().chain([&head.name]).map(String::as_str).collect::<Vec<_>>().join("::");
        self.scopes.push(head.name.clone());
        let is_lambda = node.kind() == "lambda_expression";
        let key = match braces {
            Some((open, _)) => (open, String::new()),
            None if (open.by_project || close.by_project) && !is_lambda => (open.outer.start, name.clone()),
            // A library's macro wrote it, but the arguments of that macro are still the project's code.
            None => {
                return Place {
                    timing: if head.is_constant { Timing::CompileTime } else { Timing::RunTime },
                    ..outside
                };
            }
        };
        let inside = body.start + 1..body.end - 1;
        let as_written =
            braces.map_or_else(|| self.texts(inside.clone()), |(open, close)| written.texts(open + 1..close));
        let line = |word: usize| {
            let word = &words[word];
            word.spelled
                .or((!word.outer.is_empty()).then_some(word.outer.start))
                .map_or(word.line, |token| written.line(token))
        };
        let routine = Routine {
            key,
            name,
            parameters: head.parameters.concat().concat(),
            lines: (line(head.name_word), line(body.end - 1)),
            trivial: bodies::is_trivial(&as_written) && !as_written.is_empty() || self.does_nothing(inside),
            clean_up: clean_up::only_frees(&as_written),
            is_used: head.is_virtual || self.mentions.get(words[head.name_word].text.as_str()) > Some(&1),
            switchable: !head.is_constant,
            body,
        };
        let shape = match &head.returns {
            Some(returns) => self.input.types.shape(returns, &self.generic),
            None => Shape::Void,
        };
        let shape = if shape == Shape::Deduced && !returns_a_value(body_node) { Shape::Void } else { shape };
        let returns_bool = shape == Shape::Bool;
        if !routine.trivial && !body_node.has_error() && self.input.selection.has(crate::guard::NAME) {
            self.propose_guards(&routine, body_node, head.returns.as_deref().unwrap_or_default(), &shape);
        }
        self.shapes.push(shape.clone());
        if !routine.trivial && self.input.selection.has("body") {
            self.propose_bodies(&routine, &head, shape, braces);
        }
        self.findings.routines.push(routine);
        let timing = if head.is_constant { Timing::CompileTime } else { Timing::RunTime };
        Place { routine: Some(self.findings.routines.len() - 1), timing, returns_bool, ..outside }
    }

    /// Macros can leave a body empty, but a constant that one of them gives is not a literal.
    fn does_nothing(&self, inside: Range<usize>) -> bool {
        let texts = self.texts(inside);
        bodies::is_trivial(&texts) && !texts.contains(&"return")
    }

    fn head(&self, node: Node, body_start: usize) -> Option<Head<'a>> {
        let start = self.syntax.words(node).start;
        let mut declarator = node.child_by_field_name("declarator");
        let mut function = None;
        while let Some(outer) = declarator.filter(|node| node.kind().ends_with("declarator")) {
            function = if outer.kind().ends_with("function_declarator") { Some(outer) } else { function };
            declarator = outer.child_by_field_name("declarator").or_else(|| {
                outer
                    .named_child(0)
                    .filter(|_| matches!(outer.kind(), "reference_declarator" | "parenthesized_declarator"))
            });
        }
        let before_body = self.texts(start..body_start);
        let mut head = Head {
            name: "<lambda>".into(),
            name_word: start,
            returns: Some(vec!["auto"]),
            parameters: Vec::new(),
            is_constant: false,
            is_virtual: before_body.iter().any(|text| matches!(*text, "virtual" | "override" | "final")),
        };
        if node.kind() == "function_definition" {
            let name = self.syntax.words(declarator?);
            let mut texts = self.texts(name.clone());
            let prefix = without_attributes(before_body.get(..name.start.checked_sub(start)?)?);
            head.is_constant = prefix.iter().any(|text| matches!(*text, "constexpr" | "consteval"));
            head.returns = (node.child_by_field_name("type").is_some()).then_some(prefix);
            if function.is_none() {
                // A conversion operator has its type in its name, and its parameters too.
                let operator = texts.iter().position(|&text| text == "operator")?;
                texts.truncate(texts.iter().position(|&text| text == "(")?);
                head.returns = Some(texts.get(operator + 1..)?.to_vec());
            }
            head.name_word = name.start + texts.len().checked_sub(1)?;
            let as_written = self.input.words[name.start].outer.clone();
            // A header that is included twice can have a macro for its function's name.
            let is_renamed = texts.len() == 1 && as_written.len() == 1;
            head.name = types::without_arguments(&types::spell(&if is_renamed {
                self.input.written.texts(as_written)
            } else {
                texts
            }));
        } else {
            head.is_constant = before_body.iter().any(|text| matches!(*text, "constexpr" | "consteval"));
        }
        let Some(function) = function else { return Some(head) };
        let mut cursor = function.walk();
        for child in function.children(&mut cursor) {
            match child.kind() {
                "trailing_return_type" => head.returns = Some(self.texts_of(child)[1..].to_vec()),
                "parameter_list" => {
                    head.parameters =
                        child.named_children(&mut child.walk()).map(|one| self.texts_of(one)).collect();
                }
                _ => {}
            }
        }
        Some(head)
    }

    fn propose_bodies(
        &mut self,
        routine: &Routine,
        head: &Head,
        shape: Shape,
        braces: Option<(usize, usize)>,
    ) {
        let (input, body) = (self.input, &routine.body);
        let at = input.words[body.start].index;
        let returns = head.returns.clone().unwrap_or_default();
        let spelled = types::spell(&returns);
        let deduced = returns.contains(&"auto") && shape != Shape::Void;
        let at_hand = values_at_hand(&returns, head, &routine.name);
        let shape = if shape == Shape::Dependent && !routine.switchable { Shape::Value } else { shape };
        let is_template = !self.generic.is_empty();
        let needs_cpp =
            is_template || deduced || routine.name.contains("::") || spelled.contains([':', '<', '&']);
        let signature = Signature {
            shape,
            spelled: &spelled,
            at_hand,
            cpp: input.cpp,
            has_none: input.macros.is_defined("Py_RETURN_NONE", at),
            is_template,
            may_be_in_both: !needs_cpp && Language::of_file(&input.written.source.file) == Some(Language::C),
        };
        let mut tiers = bodies::tiers(&signature);
        if !routine.switchable {
            // No guard tries these out, so only the tier that is most likely to compile is offered.
            tiers = if deduced { tiers.split_off(tiers.len() - 1) } else { tiers.drain(..1).collect() };
        }
        let defined = |name: &str| input.macros.is_defined(name, at) || (input.cpp && name != "NULL");
        for (tier, Tier { bodies, held }) in tiers.into_iter().enumerate() {
            for mut text in bodies {
                let always_raises = text == bodies::ALWAYS_RAISES
                    && signature.shape == Shape::ObjectPointer
                    && signature.has_none;
                for (name, number) in [("NULL", "0"), ("false", "0"), ("true", "1")] {
                    if text == format!("return {name};") && !defined(name) {
                        text = format!("return {number};");
                    }
                }
                let edit = |(open, close): (usize, usize)| {
                    let tokens = &input.written.tokens;
                    let original = &input.written.source.text[tokens[open].end()..tokens[close].start];
                    input.written.replace_body(open, close, &text.replace(bodies::ORIGINAL, original))
                };
                let mut code = input.macros.expand_text(&text, at);
                if text.contains(bodies::ORIGINAL) {
                    code =
                        code.replace(bodies::ORIGINAL, &joined(&input.words[body.start + 1..body.end - 1]));
                }
                self.findings.changes.push(Change {
                    anchor: routine.key.0,
                    routine: Some(routine.key.clone()),
                    operator: "body".into(),
                    description: if text.is_empty() {
                        "body → empty".into()
                    } else {
                        format!("body → `{text}`")
                    },
                    context: String::new(),
                    line: routine.lines.0,
                    edits: braces.map(edit).into_iter().collect(),
                    form: Form::Body { tier, held: held && !deduced, deduced, always_raises },
                    output: None,
                    switchable: routine.switchable,
                    leaks: false,
                    words: body.clone(),
                    code,
                });
            }
        }
    }
}

/// `*this` and the parameters that have the function's own return type.
fn values_at_hand(returns: &[&str], head: &Head, name: &str) -> Vec<String> {
    let bare = |words: &[&str]| {
        let words: Vec<&str> =
            words.iter().copied().filter(|word| !matches!(*word, "const" | "&" | "&&")).collect();
        types::without_arguments(&types::spell(&words))
    };
    let wanted = bare(returns);
    let class = name.rsplit("::").nth(1).filter(|&class| wanted.rsplit("::").next() == Some(class));
    let parameters = head.parameters.iter().filter_map(|words| words.split_last());
    let parameters = parameters.filter(|(name, kind)| lexer::is_name(name) && bare(kind) == wanted);
    class
        .map(|_| "*this".to_owned())
        .into_iter()
        .chain(parameters.map(|(name, _)| (*name).to_owned()))
        .collect()
}

/// The `return` statements below a node, without those of the functions inside it.
pub fn own_returns(node: Node) -> Vec<Node> {
    match node.kind() {
        "return_statement" => vec![node],
        "lambda_expression" | "function_definition" => Vec::new(),
        _ => node.named_children(&mut node.walk()).flat_map(own_returns).collect(),
    }
}

fn returns_a_value(body: Node) -> bool {
    own_returns(body).iter().any(|statement| statement.named_child_count() > 0)
}

fn without_attributes<'a>(mut texts: &[&'a str]) -> Vec<&'a str> {
    let mut kept = Vec::new();
    while let Some(&first) = texts.first() {
        let group = |from: usize| {
            lexer::group_length(texts[from..].iter().copied()).map_or(texts.len(), |length| from + length)
        };
        texts = &texts[match texts {
            ["__attribute__" | "__attribute" | "__declspec", ..] => group(1),
            ["[", "[", ..] => group(0),
            _ if lexer::is_quoted(first) => 1,
            _ => {
                kept.push(first);
                1
            }
        }..];
    }
    kept
}
