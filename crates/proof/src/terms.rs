//! The SMT-LIB text for a piece of Python.
//!
//! Whatever is not arithmetic on integers and truth values is an event: it takes the world to a next one, by a
//! function that Z3 knows nothing about. Two runs end in the same world only if they had the same events, with
//! the same operands, in the same order. So they also raise alike, and no code that they call can tell them apart.

use std::collections::HashMap;
use std::fmt::Display;

const PRELUDE: &str = "\
(declare-sort Object 0) (declare-sort World 0)
(declare-fun next (Int World Object) World) (declare-fun pair (Object Object) Object)
(declare-fun Object.of (World) Object) (declare-fun Int.of (World) Int) (declare-fun Bool.of (World) Bool)
(declare-fun left (World Int) Object) (declare-fun named (Int) Object)
(declare-fun box.Int (Int) Object) (declare-fun box.Bool (Bool) Object)";

/// An `Int` or a `Bool` is certain to be exactly that, and no subclass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sort {
    Int,
    Bool,
    Object,
    World,
}

#[derive(Clone, PartialEq)]
pub struct Value {
    pub sort: Sort,
    pub term: String,
}

impl Value {
    pub fn new(sort: Sort, term: impl Display) -> Self {
        Self { sort, term: term.to_string() }
    }

    pub fn is_number(&self) -> bool {
        self.sort != Sort::Object
    }

    pub fn boxed(&self) -> String {
        if self.is_number() { format!("(box.{:?} {})", self.sort, self.term) } else { self.term.clone() }
    }

    pub fn number(&self) -> String {
        if self.sort == Sort::Int { self.term.clone() } else { format!("(ite {} 1 0)", self.term) }
    }
}

#[derive(Default)]
pub struct Script {
    lines: Vec<String>,
    labels: HashMap<String, usize>,
}

impl Script {
    pub fn text(&self) -> String {
        format!("{PRELUDE}\n{}", self.lines.join("\n"))
    }

    pub fn label(&mut self, text: &str) -> usize {
        let next = self.labels.len();
        *self.labels.entry(text.into()).or_insert(next)
    }

    pub fn named(&mut self, text: &str) -> Value {
        Value::new(Sort::Object, format!("(named {})", self.label(text)))
    }

    pub fn unknown(&mut self, sort: Sort) -> Value {
        let name = format!("t{}", self.lines.len());
        self.lines.push(format!("(declare-const {name} {sort:?})"));
        Value::new(sort, name)
    }

    /// A name for it keeps the text from doubling with each branch.
    pub fn define(&mut self, sort: Sort, term: &str) -> Value {
        let name = self.unknown(sort);
        self.assume(&format!("(= {} {term})", name.term));
        name
    }

    pub fn assume(&mut self, fact: &str) {
        self.lines.push(format!("(assert {fact})"));
    }

    pub fn choice(&mut self, test: &str, then: &Value, otherwise: &Value) -> Value {
        match then.sort == otherwise.sort {
            _ if then == otherwise => then.clone(),
            true => self.define(then.sort, &format!("(ite {test} {} {})", then.term, otherwise.term)),
            false => {
                self.define(Sort::Object, &format!("(ite {test} {} {})", then.boxed(), otherwise.boxed()))
            }
        }
    }
}
