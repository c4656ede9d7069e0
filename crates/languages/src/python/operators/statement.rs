//! An assignment to an attribute or an item, an augmented one, a `del` of an item, or an `assert`
//! → `pass`.

use ruff_python_ast::{AnyNodeRef, Expr};

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    // Without its assignment a name may stop being local, which changes code that is far away.
    let binds_no_name = |target: &Expr| target.is_attribute_expr() || target.is_subscript_expr();
    let deletable = match node.this {
        AnyNodeRef::StmtAssign(it) => it.targets.iter().all(binds_no_name),
        AnyNodeRef::StmtDelete(it) => it.targets.iter().all(binds_no_name),
        AnyNodeRef::StmtAnnAssign(it) => it.value.is_some() && binds_no_name(&it.target),
        AnyNodeRef::StmtAugAssign(_) | AnyNodeRef::StmtAssert(_) => true,
        _ => false,
    };
    Vec::from_iter(deletable.then(|| node.discard(node.this, "pass")).flatten())
}
