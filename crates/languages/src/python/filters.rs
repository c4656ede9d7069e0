//! Places where a mutant tells the user nothing. Each filter has a name, and can be switched off.

use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, Stmt};
use ruff_text_size::Ranged;

use super::node::{Node, last_name};

pub(crate) struct Filter {
    pub name: &'static str,
    pub about: &'static str,
    /// Whether the node, and so all that is in it, is left alone.
    pub(super) hides: fn(&Node) -> bool,
}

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
    Filter { name: "logging", about: "Calls such as `logger.debug(...)`.", hides: is_logging },
    Filter {
        name: "exception-messages",
        about: "The text given to a raised exception, to `warnings.warn` or to an `assert`.",
        hides: is_message,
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

fn is_logging(node: &Node) -> bool {
    let call = match node.this {
        AnyNodeRef::StmtExpr(statement) => statement.value.as_call_expr(),
        AnyNodeRef::ExprCall(call) => Some(call),
        _ => None,
    };
    call.is_some_and(is_logging_call)
}

pub(super) fn is_logging_call(call: &ExprCall) -> bool {
    let Expr::Attribute(method) = &*call.func else { return false };
    let receiver = method.value.as_call_expr().map_or(&*method.value, |call| &call.func);
    let receiver = last_name(receiver).unwrap_or_default().to_lowercase();
    matches!(
        &*method.attr,
        "debug" | "info" | "warning" | "warn" | "error" | "exception" | "critical" | "log"
    ) && (receiver.ends_with("logger") || matches!(receiver.rsplit('_').next(), Some("log" | "logging")))
}

fn is_text(expression: &Expr) -> bool {
    match expression {
        Expr::StringLiteral(_) | Expr::FString(_) => true,
        Expr::BinOp(operation) => is_text(&operation.left) || is_text(&operation.right),
        Expr::Call(ExprCall { func, .. }) => func.as_attribute_expr().is_some_and(|it| is_text(&it.value)),
        _ => false,
    }
}

fn is_message(node: &Node) -> bool {
    let is_this = |it: &Expr| it.range() == node.this.range();
    match node.ancestors {
        [.., AnyNodeRef::StmtAssert(it)] => it.msg.as_deref().is_some_and(is_this),
        [.., outer, AnyNodeRef::ExprCall(call), AnyNodeRef::Arguments(arguments)] => {
            (outer.is_stmt_raise() || last_name(&call.func) == Some("warn"))
                && arguments.args.iter().any(|argument| is_this(argument) && is_text(argument))
        }
        [.., block, AnyNodeRef::StmtAssign(it)] if is_this(&it.value) && is_text(&it.value) => {
            let body = match block {
                AnyNodeRef::StmtIf(it) => &it.body,
                AnyNodeRef::ElifElseClause(it) => &it.body,
                AnyNodeRef::ExceptHandlerExceptHandler(it) => &it.body,
                AnyNodeRef::StmtFunctionDef(it) => &it.body,
                _ => return false,
            };
            let [.., before, Stmt::Raise(raise)] = &body[..] else { return false };
            let Some(Expr::Call(call)) = raise.exc.as_deref() else { return false };
            let is_target = |argument: &Expr| node.text_of(argument) == node.text_of(&it.targets[0]);
            before.range() == it.range && call.arguments.args.iter().any(is_target)
        }
        _ => false,
    }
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
