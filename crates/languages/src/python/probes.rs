//! The copy of a module that the trace runs. Its probes set bytes, called slots, in a shared file through
//! three built-in names that `worker/probes.py` provides. They add no name to the module.

use std::collections::HashMap;

use model::Edit;
use ruff_python_ast::token::Tokens;
use ruff_python_ast::{AnyNodeRef, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};
use serde::Serialize;

use super::node::{Infection, Subject, operator_between};
use crate::Source;

/// An expression whose operands are looked at, to learn which mutants would change its value.
#[derive(Clone, Debug, Serialize)]
pub struct Watch {
    /// The expression, in terms of `a` and `b`.
    pub original: String,
    /// The operands that can be used again with no effect: `numbers`, `scalars`, `truths` or `any`.
    pub operands: &'static str,
    /// For each condition, the slot to set when it holds or can't be worked out, and one to set only when it holds.
    pub variants: Vec<(u32, u32, String)>,
}

/// What the trace can tell of a mutant's value.
#[derive(Clone, Debug)]
pub struct Infected {
    /// Set when it would have differed at all, and when `==` would have seen that.
    pub slot: u32,
    pub unequal: u32,
    /// Set when it was seen to differ, and not merely could not be compared.
    pub witnessed: Option<u32>,
    /// What the tests lack if it never does.
    pub lack: String,
    /// Whether no input could make it differ, if none of the tests' does.
    pub is_conclusive: bool,
}

#[derive(Clone, Debug)]
struct Insertion {
    range: TextRange,
    /// Orders insertions at one offset, so that they nest.
    rank: i64,
    /// `§` stands for the slot, which is known only when all files are laid out.
    text: String,
    slot: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Probes {
    pub slots: u32,
    insertions: Vec<Insertion>,
    reached: HashMap<(TextRange, bool), u32>,
    /// For each slot of a probe of reach, the place of its first insertion.
    first_insertions: HashMap<u32, usize>,
    watches: HashMap<TextRange, Watch>,
}

/// Of what wraps one node, a statement's probe is outermost.
const STATEMENT: i64 = 3;
const RETURNED: i64 = 2;
const REACHED: i64 = 1;
const WATCHED: i64 = 0;

impl Probes {
    pub(super) fn allot(&mut self, count: u32) -> u32 {
        self.slots += count;
        self.slots - count
    }

    fn wrap(&mut self, range: TextRange, layer: i64, slot: u32, open: String, close: String) {
        let size = i64::from(u32::from(range.len())) * 4 + layer;
        for (at, rank, text) in [(range.start(), -size, open), (range.end(), i64::MIN + size, close)] {
            self.insertions.push(Insertion { range: TextRange::empty(at), rank, text, slot });
        }
    }

    /// The slot that is set just before a statement or an expression runs.
    pub(super) fn before(&mut self, node: AnyNodeRef, source: &Source) -> u32 {
        let key = (node.range(), node.is_statement());
        if let Some(&slot) = self.reached.get(&key) {
            return slot;
        }
        let slot = self.allot(1);
        self.reached.insert(key, slot);
        self.first_insertions.insert(slot, self.insertions.len());
        if !node.is_statement() {
            self.wrap(node.range(), REACHED, slot, "(__m__(§,1) or (".into(), "))".into());
        } else {
            let gap = if is_compound(node) { new_line(source, node) } else { "; ".into() };
            self.wrap(node.range(), STATEMENT, slot, format!("__m__(§,1){gap}"), String::new());
        }
        slot
    }

    /// Records the kind of a returned value in the slots from `first`.
    pub(super) fn returned(&mut self, statement: TextRange, value: Option<&Expr>, first: u32) {
        match value {
            Some(value) => self.wrap(value.range(), RETURNED, first, " __r__(§,(".into(), "))".into()),
            None => self.wrap(statement, RETURNED, first, String::new(), " __r__(§,None)".into()),
        }
    }

    /// Records that a function ran past its last statement.
    pub(super) fn fell_through(&mut self, body: &[Stmt], first: u32, source: &Source) {
        let (Some(head), Some(last)) = (body.first(), body.last()) else { return };
        let gap = gap_after(head, last, source);
        self.wrap(
            head.range().cover(last.range()),
            STATEMENT,
            first,
            String::new(),
            format!("{gap}__r__(§,None)"),
        );
    }

    pub(super) fn infection(&mut self, infection: Infection, tokens: &Tokens) -> Infected {
        let (slot, range) = (self.allot(1), infection.expression.range());
        if !self.watches.contains_key(&range) {
            let (operation, operands) = match infection.expression {
                _ if infection.subject != Subject::Value => (None, "any"),
                AnyNodeRef::ExprBinOp(it) => (Some((&*it.left, it.op.as_str(), &*it.right)), "numbers"),
                AnyNodeRef::ExprCompare(it) => {
                    let operator = it.ops[0].as_str();
                    let operands = if operator.starts_with("is") { "any" } else { "scalars" };
                    (Some((&*it.left, operator, &it.comparators[0])), operands)
                }
                _ => (None, "truths"),
            };
            self.wrap(range, WATCHED, slot, " __w__[§]((".into(), "))".into());
            let original = operation.map_or("a".into(), |(left, operator, right)| {
                let range = operator_between(tokens, left.range(), right.range());
                self.insertions.push(Insertion { range, rank: 0, text: "),(".into(), slot });
                format!("a {operator} b")
            });
            self.watches.insert(range, Watch { original, operands, variants: Vec::new() });
        }
        let witnessed = (infection.subject == Subject::Value).then(|| self.allot(1));
        let unequal = infection.unequal.map(|condition| (self.allot(1), condition));
        let infected = Infected {
            slot,
            unequal: unequal.as_ref().map_or(slot, |it| it.0),
            witnessed,
            lack: infection.lack,
            is_conclusive: infection.subject == Subject::FixedCallee,
        };
        if let Some(watch) = self.watches.get_mut(&range) {
            let conditions = [(slot, infection.differs)].into_iter().chain(unequal);
            let witness = |slot| witnessed.filter(|_| slot == infected.unequal).unwrap_or(slot);
            watch.variants.extend(conditions.map(|(slot, condition)| (slot, witness(slot), condition)));
        }
        infected
    }

    /// The two insertions of the one probe that sets a slot from [`Self::before`]; the second may be empty.
    pub fn reach(&self, slot: u32, base: u32) -> Option<[Edit; 2]> {
        let first = *self.first_insertions.get(&slot)?;
        let edit =
            |it: &Insertion| Edit::replace(it.range.into(), it.text.replace('§', &(base + slot).to_string()));
        Some([edit(&self.insertions[first]), edit(&self.insertions[first + 1])])
    }

    /// The file with its probes, and its watches by their first slot; slots are counted from `base`.
    pub fn instrument(&self, source: &Source, base: u32) -> (Vec<u8>, Vec<(u32, Watch)>) {
        let mut insertions: Vec<&Insertion> = self.insertions.iter().collect();
        insertions.sort_by_key(|it| (it.range.start(), it.rank));
        let follows_word = |it: &Insertion| {
            let start = usize::from(it.range.start());
            source.text[..start].ends_with(|letter: char| letter.is_alphanumeric())
        };
        let edits: Vec<Edit> = (insertions.iter())
            .map(|it| {
                // A leading space parts a probe from a keyword, but would be indentation elsewhere.
                let text = if follows_word(it) { &it.text } else { it.text.trim_start_matches(' ') };
                Edit::replace(it.range.into(), text.replace('§', &(base + it.slot).to_string()))
            })
            .collect();
        let text = model::splice(source.text.as_bytes(), &edits, |text| text.into());
        let watches = self.watches.values().cloned().map(|mut watch| {
            watch.variants.iter_mut().for_each(|it| (it.0, it.1) = (it.0 + base, it.1 + base));
            (watch.variants[0].0, watch)
        });
        (source.encode(&String::from_utf8_lossy(&text)), watches.collect())
    }
}

/// What comes between a block's last statement and one more.
pub(super) fn gap_after(head: &Stmt, last: &Stmt, source: &Source) -> String {
    if is_compound(last.into()) { new_line(source, head.into()) } else { "; ".into() }
}

fn new_line(source: &Source, like: AnyNodeRef) -> String {
    format!("{}{}", source.newline(), source.indent(like.start().into()))
}

pub(super) fn is_compound(node: AnyNodeRef) -> bool {
    use AnyNodeRef::*;
    matches!(
        node,
        StmtFunctionDef(_)
            | StmtClassDef(_)
            | StmtIf(_)
            | StmtFor(_)
            | StmtWhile(_)
            | StmtWith(_)
            | StmtTry(_)
            | StmtMatch(_)
    )
}

/// The innermost node around the end of `path` that can take a probe, and that may run when the code
/// around it does not, or at another time.
pub(super) fn probe_point<'a>(path: &[AnyNodeRef<'a>]) -> Option<AnyNodeRef<'a>> {
    let open = path.iter().position(shows_its_text).unwrap_or(path.len());
    path[..open].windows(2).rev().find_map(|pair| {
        let (parent, child) = (pair[0], pair[1]);
        let is_child = |it: &Expr| it.range() == child.range();
        let stands_apart = match parent {
            _ if child.is_statement() => true,
            _ if !child.is_expression() || child.is_expr_starred() => false,
            AnyNodeRef::ExprBoolOp(it) => !is_child(&it.values[0]),
            AnyNodeRef::ExprIf(it) => !is_child(&it.test),
            AnyNodeRef::Comprehension(it) => !is_child(&it.target),
            AnyNodeRef::StmtAssert(it) => !is_child(&it.test),
            AnyNodeRef::StmtWhile(_)
            | AnyNodeRef::ExprLambda(_)
            | AnyNodeRef::ExprListComp(_)
            | AnyNodeRef::ExprSetComp(_)
            | AnyNodeRef::ExprDictComp(_)
            | AnyNodeRef::ExprGenerator(_)
            | AnyNodeRef::ElifElseClause(_)
            | AnyNodeRef::MatchCase(_) => true,
            _ => false,
        };
        stands_apart.then_some(child)
    })
}

/// Code whose source text can be seen at run time, or that must stay a literal, takes no probe.
pub(super) fn shows_its_text(node: &AnyNodeRef) -> bool {
    match node {
        AnyNodeRef::InterpolatedElement(element) => element.debug_text.is_some(),
        AnyNodeRef::ExprTString(_) | AnyNodeRef::Parameter(_) => true,
        _ => node.is_pattern(),
    }
}
