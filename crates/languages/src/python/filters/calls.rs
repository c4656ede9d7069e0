//! The calls that only report: those of loggers, and those that the user names in `ignore-calls`.

use std::collections::HashSet;

use regex::RegexSet;
use ruff_python_ast::{Expr, ExprCall};

use crate::python::node::last_name;

const LEVELS: [&str; 11] = [
    "trace",
    "debug",
    "info",
    "success",
    "warning",
    "warn",
    "error",
    "exception",
    "critical",
    "fatal",
    "log",
];

/// `*` stands for any text. A pattern may leave out the start of a dotted name, such as `self.`.
pub fn call_patterns(patterns: &[String]) -> Result<RegexSet, String> {
    let is_valid = |it: &str| {
        it.split('.').all(|part| {
            !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || matches!(it, '_' | '*'))
        }) && it.contains(|it| it != '*' && it != '.')
    };
    if let Some(pattern) = patterns.iter().find(|it| !is_valid(it)) {
        return Err(format!(
            "`{pattern}` in `ignore-calls` is not a pattern of names; write a dotted name with no brackets, \
             in which `*` stands for any text, such as `metrics.*`"
        ));
    }
    let to_regex = |it: &String| format!(r"(^|\.){}$", it.replace('.', r"\.").replace('*', ".*"));
    RegexSet::new(patterns.iter().map(to_regex)).map_err(|error| format!("`ignore-calls`: {error}"))
}

/// `a.b().c` has the parts `c`, `b` and `a`.
fn parts(callee: &Expr) -> impl Iterator<Item = &str> {
    let inner = std::iter::successors(Some(callee), |it| match it {
        Expr::Attribute(it) => Some(&*it.value),
        Expr::Call(it) => Some(&*it.func),
        Expr::Subscript(it) => Some(&*it.value),
        _ => None,
    });
    inner.filter_map(last_name)
}

pub(super) fn makes_a_logger(call: &ExprCall) -> bool {
    matches!(last_name(&call.func), Some("getLogger" | "get_logger" | "get_task_logger" | "getChild"))
}

pub(in crate::python) fn is_warning(call: &ExprCall) -> bool {
    last_name(&call.func) == Some("warn")
}

#[derive(Default)]
pub(crate) struct Reporters<'a> {
    /// The variables that are given a logger, whatever they are called.
    pub(super) loggers: HashSet<&'a str>,
    pub(super) ignored: RegexSet,
}

impl Reporters<'_> {
    pub fn logs(&self, call: &ExprCall) -> bool {
        let is_logger = |name: &str| {
            let lower = name.to_lowercase();
            self.loggers.contains(name)
                || lower.ends_with("logger")
                || matches!(lower.rsplit('_').next(), Some("log" | "logging"))
        };
        let mut parts = parts(&call.func);
        parts.next().is_some_and(|it| LEVELS.contains(&it))
            && parts.find(|it| !matches!(*it, "bind" | "opt" | "getChild")).is_some_and(is_logger)
    }

    pub fn is_ignored(&self, call: &ExprCall) -> bool {
        let name = || Vec::from_iter(Vec::from_iter(parts(&call.func)).into_iter().rev()).join(".");
        !self.ignored.is_empty() && self.ignored.is_match(&name())
    }

    pub fn reports(&self, call: &ExprCall) -> bool {
        self.logs(call) || self.is_ignored(call)
    }
}
