use std::collections::HashMap;

use super::declaration::{declarators, signature, spell_type};
use super::outline::{Statement, outline};
use super::role::Role;
use super::tokens::Kind;
use crate::Source;

/// Types are held as they are written.
#[derive(Clone, Debug)]
pub enum Definition {
    Alias(String),
    /// By its first member.
    Fused(String),
    Struct(Vec<String>),
    Enum(Vec<String>),
    Class,
    /// By its return type.
    Function(String),
    /// By its type. An attribute's name starts with a dot.
    Variable(String),
}

/// What a file needs to know of the rest of the project's Cython.
#[derive(Debug, Default)]
pub struct Index {
    definitions: HashMap<String, Vec<(String, Definition)>>,
}

impl Index {
    pub fn new(sources: &[Source]) -> Self {
        let mut index = Self::default();
        for source in sources {
            index.add_block(&source.file, &outline(source).unwrap_or_default(), "");
        }
        index
    }

    /// Of the things with this name, the one whose path is most like `file`'s.
    pub fn definition(&self, name: &str, file: &str) -> Option<&Definition> {
        let likeness = |other: &str| other.bytes().zip(file.bytes()).take_while(|(a, b)| a == b).count();
        self.definitions.get(name)?.iter().max_by_key(|(other, _)| likeness(other)).map(|found| &found.1)
    }

    pub fn is_fused(&self, name: &str, file: &str) -> bool {
        matches!(name, "floating" | "integral" | "numeric")
            || matches!(self.definition(name, file), Some(Definition::Fused(_)))
    }

    fn add(&mut self, file: &str, name: String, definition: Definition) {
        self.definitions.entry(name).or_default().push((file.to_owned(), definition));
    }

    fn add_block(&mut self, file: &str, statements: &[Statement], prefix: &str) {
        for statement in statements {
            let words: Vec<&str> = statement
                .tokens
                .iter()
                .take_while(|token| token.kind == Kind::Name)
                .map(|token| token.text)
                .collect();
            let kinds = ["struct", "union", "enum", "fused", "class", "cppclass"];
            let kind = words.iter().copied().find(|word| kinds.contains(word));
            let members = || statement.body().iter().filter(|member| member.keyword() != "pass");
            let variables = || members().flat_map(|member| declarators(&member.tokens));
            let definition = match (kind, statement.role) {
                (_, Role::Simple | Role::Decorator | Role::Constant) => continue,
                (Some("struct" | "union"), _) => {
                    Definition::Struct(variables().map(|field| field.written_type).collect())
                }
                (Some("enum"), _) => {
                    Definition::Enum(variables().filter_map(|it| it.name.map(str::to_owned)).collect())
                }
                (Some("fused"), _) => {
                    Definition::Fused(members().next().map(|it| spell_type(&it.tokens)).unwrap_or_default())
                }
                (Some("cppclass"), _) => Definition::Struct(Vec::new()),
                (Some(_), _) => {
                    self.add_block(file, &statement.block, ".");
                    Definition::Class
                }
                (None, Role::Function | Role::Declaration | Role::Inert)
                    if !statement.has("cimport") && !statement.has("extern") =>
                {
                    self.add_declared(file, statement, prefix);
                    continue;
                }
                (None, _) => {
                    self.add_block(file, &statement.block, prefix);
                    continue;
                }
            };
            self.add(file, words.last().copied().unwrap_or_default().to_owned(), definition);
        }
    }

    fn add_declared(&mut self, file: &str, statement: &Statement, prefix: &str) {
        let is_alias = statement.keyword() == "ctypedef";
        let is_assigned = statement.tokens.iter().any(|token| token.is_outer("="));
        if let Some(signature) = signature(statement).filter(|_| !is_assigned) {
            let is_pointer =
                statement.tokens.windows(2).position(|pair| pair[0].is_outer("(") && pair[1].text == "*");
            return match is_pointer.and_then(|at| statement.tokens.get(at + 2)).filter(|_| is_alias) {
                Some(name) => self.add(file, name.text.to_owned(), Definition::Alias("void *".into())),
                None => self.add(
                    file,
                    format!("{prefix}{}", signature.name.text),
                    Definition::Function(signature.return_type),
                ),
            };
        }
        for declarator in declarators(&statement.tokens) {
            let define = if is_alias { Definition::Alias } else { Definition::Variable };
            if let Some(name) = declarator.name {
                self.add(file, format!("{prefix}{name}"), define(declarator.written_type));
            }
        }
    }
}
