//! Places where a mutant tells the user nothing. Each filter has a name, and can be switched off.

pub(crate) mod calls;
pub(super) mod flow;
pub(super) mod neighbours;
pub(super) mod reporting;
pub(super) mod text;

use ruff_python_ast::{AnyNodeRef, Expr, Stmt};
use ruff_text_size::Ranged;

use super::node::{Node, last_name};
use super::operators::Operator;

pub(crate) struct Filter {
    pub name: &'static str,
    pub about: &'static str,
    /// Whether the node, and so all that is in it, is left alone.
    pub(super) hides: fn(&Node) -> bool,
}

impl Filter {
    /// With an argument less, `format` raises an error of another type, and that is no matter of wording.
    pub(super) fn spares(&self, operator: &Operator, node: AnyNodeRef) -> bool {
        self.name == MESSAGES
            && matches!(operator.name, "keyword" | "argument-drop")
            && node.as_expr_call().is_some_and(|it| last_name(&it.func) == Some("format"))
    }
}

const MESSAGES: &str = "exception-messages";

pub(crate) const FILTERS: &[Filter] = &[
    Filter {
        name: "annotations",
        about: "Type annotations and aliases, and the types and names given to `cast`, `TypeVar` and `NewType`. \
                Values inside `Annotated[...]` are mutated, since libraries act on them.",
        hides: is_annotation,
    },
    Filter { name: "docstrings", about: "Strings that stand alone as a statement.", hides: is_docstring },
    Filter {
        name: "type-checking",
        about: "`if TYPE_CHECKING:` and its block, `@overload`s, and the methods of a `Protocol` that have no body.",
        hides: is_for_type_checkers,
    },
    Filter {
        name: "forward-references",
        about: "A string that names a type outside an annotation, as in `class Node(Tree[\"Node\"])`.",
        hides: is_forward_reference,
    },
    Filter {
        name: "logging",
        about: "Calls such as `logger.debug(...)`, unless an argument plainly has an effect, as `jobs.pop()` has.",
        hides: reporting::is_logging,
    },
    Filter {
        name: "ignore-calls",
        about: "The calls that the setting `ignore-calls` names. The other filters take them for logging.",
        hides: reporting::is_ignored_call,
    },
    Filter {
        name: "logging-guards",
        about: "A condition on which only logging, or the wording of a message, depends. One that calls your own \
                code is mutated.",
        hides: reporting::is_logging_guard,
    },
    Filter {
        name: MESSAGES,
        about: "The message of a raised exception, a warning or an `assert`, however it is translated or formatted, \
                and a variable or a constant that the project only raises or logs. Codes such as `\"not_found\"` and \
                `404` are mutated.",
        hides: reporting::is_message,
    },
    Filter {
        name: "stack-levels",
        about: "The `stacklevel` of a warning.",
        hides: reporting::is_stack_level,
    },
    Filter { name: "cache-sizes", about: "The size of an `lru_cache`.", hides: is_cache_size },
    Filter {
        name: REPEATED_DEFAULTS,
        about: "Leaving out a keyword that only repeats its default, as in `sorted(rows, reverse=False)`, is \
                `equivalent`. The run reads the default from the function that is really called.",
        hides: |_| false,
    },
    Filter {
        name: "metadata",
        about: "`__all__`, `__version__`, `__author__` and the like.",
        hides: is_metadata,
    },
    Filter {
        name: "word-lists",
        about: "Strings in a list, tuple, set or dict of more than 4 entries, or 12 inside a function: data \
                that is reviewed, not tested entry by entry.",
        hides: is_in_word_list,
    },
];

/// It takes a run to know, so this one changes a verdict and hides nothing.
pub(super) const REPEATED_DEFAULTS: &str = "repeated-defaults";

const LONGEST_MUTATED_TABLE: usize = 4;
/// In a function, a list is more often logic than data.
const LONGEST_MUTATED_LIST: usize = 12;

fn is_annotation(node: &Node) -> bool {
    let this = node.this.range();
    let is_this = |it: Option<&Expr>| it.is_some_and(|it| it.range() == this);
    let is_type = match node.ancestors {
        _ if node.this.is_stmt_type_alias() || node.this.is_type_params() => true,
        [.., AnyNodeRef::Parameter(it)] => is_this(it.annotation.as_deref()),
        [.., AnyNodeRef::StmtFunctionDef(it)] => is_this(it.returns.as_deref()),
        [.., AnyNodeRef::StmtAnnAssign(it)] => {
            is_this(Some(&it.annotation)) || last_name(&it.annotation) == Some("TypeAlias")
        }
        [.., AnyNodeRef::StmtAssign(it)] => {
            is_this(Some(&it.value)) && !node.is_in_a_function() && node.typing.is_type(&it.value)
        }
        [.., AnyNodeRef::StmtClassDef(_), AnyNodeRef::Arguments(_)] => {
            matches!(node.this, AnyNodeRef::ExprSubscript(it) if node.typing.is_type(&it.value))
        }
        [.., AnyNodeRef::ExprCall(call), AnyNodeRef::Arguments(arguments)] => match last_name(&call.func) {
            Some("cast") => arguments.args.len() == 2 && is_this(arguments.args.first()),
            name => matches!(name, Some("TypeVar" | "ParamSpec" | "TypeVarTuple" | "NewType")),
        },
        _ => false,
    };
    let is_acted_on =
        matches!(node.this, AnyNodeRef::ExprSubscript(it) if last_name(&it.value) == Some("Annotated"));
    let is_annotated_type = matches!(node.ancestors, [.., AnyNodeRef::ExprSubscript(it), AnyNodeRef::ExprTuple(parts)]
        if last_name(&it.value) == Some("Annotated") && is_this(parts.elts.first()));
    (is_type && !is_acted_on) || is_annotated_type
}

fn is_docstring(node: &Node) -> bool {
    matches!(node.this, AnyNodeRef::StmtExpr(statement) if statement.value.is_string_literal_expr())
}

fn is_for_type_checkers(node: &Node) -> bool {
    if let AnyNodeRef::StmtFunctionDef(function) = node.this {
        let is_protocol = |base: &Expr| {
            last_name(base.as_subscript_expr().map_or(base, |it| &it.value)) == Some("Protocol")
        };
        let is_in_protocol =
            matches!(node.parent(), Some(AnyNodeRef::StmtClassDef(it)) if it.bases().iter().any(is_protocol));
        let is_stub = function.body.iter().all(|it| match it {
            Stmt::Expr(it) => it.value.is_ellipsis_literal_expr() || it.value.is_string_literal_expr(),
            other => other.is_pass_stmt(),
        });
        let is_overload =
            function.decorator_list.iter().any(|it| last_name(&it.expression) == Some("overload"));
        if is_stub && (is_overload || is_in_protocol) {
            return true;
        }
    }
    match node.parent() {
        Some(AnyNodeRef::StmtIf(it)) => {
            last_name(&it.test) == Some("TYPE_CHECKING") && !node.this.is_elif_else_clause()
        }
        Some(AnyNodeRef::StmtAssign(it)) => last_name(&it.targets[0]) == Some("TYPE_CHECKING"),
        _ => false,
    }
}

/// A string that names a type, in the brackets of a generic one.
fn is_forward_reference(node: &Node) -> bool {
    let AnyNodeRef::ExprStringLiteral(name) = node.this else { return false };
    let is_grouping = |it: &&AnyNodeRef| it.is_expr_tuple() || it.is_expr_list();
    let mut outer = node.ancestors.iter().rev().skip_while(is_grouping);
    match outer.next() {
        Some(AnyNodeRef::ExprSubscript(it))
            if !matches!(last_name(&it.value), Some("Literal" | "Annotated")) =>
        {
            let is_a_base = matches!(
                (outer.next(), outer.next()),
                (Some(AnyNodeRef::Arguments(_)), Some(AnyNodeRef::StmtClassDef(_)))
            );
            let is_like_a_class = last_name(&it.value).is_some_and(|it| {
                it.trim_start_matches('_').starts_with(char::is_uppercase) && it.contains(char::is_lowercase)
            });
            node.typing.is_generic(&it.value)
                || (is_a_base && is_like_a_class)
                || (!node.is_in_a_function()
                    && is_like_a_class
                    && node.typing.is_for_type_checkers(name.value.to_str()))
        }
        Some(AnyNodeRef::Arguments(_)) => {
            matches!(outer.next(), Some(AnyNodeRef::ExprCall(it)) if last_name(&it.func) == Some("ForwardRef"))
        }
        _ => false,
    }
}

fn is_cache_size(node: &Node) -> bool {
    let mut outer = node
        .ancestors
        .iter()
        .rev()
        .skip_while(|it| it.is_keyword() || it.is_arguments() || it.is_expr_bin_op());
    (node.this.is_expr_number_literal() || node.this.is_expr_bin_op())
        && matches!(outer.next(), Some(AnyNodeRef::ExprCall(it)) if last_name(&it.func) == Some("lru_cache"))
}

fn is_metadata(node: &Node) -> bool {
    let target = match node.this {
        AnyNodeRef::StmtAssign(it) => &it.targets[0],
        AnyNodeRef::StmtAnnAssign(it) => &it.target,
        AnyNodeRef::StmtAugAssign(it) => &it.target,
        _ => return false,
    };
    let name = last_name(target).and_then(|name| name.strip_prefix("__")?.strip_suffix("__"));
    matches!(
        name,
        Some(
            "all"
                | "version"
                | "version_info"
                | "author"
                | "author_email"
                | "email"
                | "maintainer"
                | "maintainer_email"
                | "license"
                | "copyright"
                | "credits"
                | "url"
                | "title"
                | "description"
                | "doc"
        )
    )
}

fn is_in_word_list(node: &Node) -> bool {
    let entries = |outer: &AnyNodeRef| match outer {
        AnyNodeRef::ExprList(it) => Some(it.len()),
        AnyNodeRef::ExprTuple(it) => Some(it.len()),
        AnyNodeRef::ExprSet(it) => Some(it.len()),
        AnyNodeRef::ExprDict(it) => Some(it.len()),
        _ => None,
    };
    let longest = || {
        if node.ancestors.iter().any(|it| it.is_stmt_function_def()) {
            LONGEST_MUTATED_LIST
        } else {
            LONGEST_MUTATED_TABLE
        }
    };
    (node.this.is_expr_string_literal() || node.this.is_expr_bytes_literal())
        && node.ancestors.iter().rev().map_while(entries).any(|count| count > longest())
}
