//! Asks whether a function and its mutant can end differently.

use ruff_python_ast::comparable::ComparableStmt;
use ruff_python_ast::visitor::transformer::{Transformer, walk_stmt};
use ruff_python_ast::{AnyNodeRef as Node, Expr, Stmt, StmtFunctionDef as Function};
use ruff_text_size::Ranged;

use crate::expressions::{BUILT_INS, Evaluator, Exit, State};
use crate::scope::{Names, Scope, Walk, assigned_in, docstring, nodes};
use crate::statements::Rest;
use crate::terms::{Script, Sort, Value};

/// Z3's own count of its work, which unlike time is the same in every run.
const EFFORT: u32 = 2_000_000;
/// The prover calls itself for each level, for each `elif`, and for each operand of an `and` or a comparison.
const MOST_LEVELS: usize = 60;
const PLAIN_DECORATORS: [&str; 5] = ["staticmethod", "classmethod", "property", "setter", "cached_property"];

/// The mutant is equivalent if Z3 says `unsat` to it.
pub struct Question {
    pub function: String,
    pub script: String,
    /// Whether it takes each argument to have exactly the type of its annotation.
    pub needs_annotations: bool,
}

/// For the texts of a module without a mutant and with it. The one that takes less for granted comes first.
pub fn questions(original: &str, mutated: &str) -> Vec<Question> {
    let [Ok(old), Ok(new)] = [original, mutated].map(ruff_python_parser::parse_module) else {
        return Vec::new();
    };
    let (old, new) = (nodes(old.syntax()), nodes(new.syntax()));
    let Some(pair) = changed_function((original, &old), (mutated, &new)) else { return Vec::new() };
    if !runs_as_written(&old, pair[0]) || !pair.into_iter().all(is_shallow) {
        return Vec::new();
    }
    let taken = assigned_in(old.iter().chain(&new).copied());
    let built_ins =
        BUILT_INS.map(String::from).into_iter().filter(|it| !taken.contains(it) && !taken.contains("*"));
    let (built_ins, pair) = (Names::from_iter(built_ins), pair.map(without_elif));
    let ask = |needs_annotations| {
        let script = script(&pair, &built_ins, needs_annotations)?;
        Some(Question { function: pair[0].name.to_string(), script, needs_annotations })
    };
    let mut questions = Vec::from_iter([false, true].into_iter().filter_map(ask));
    questions.dedup_by(|a, b| a.script == b.script);
    questions
}

fn functions<'a>(nodes: &[Node<'a>]) -> impl DoubleEndedIterator<Item = &'a Function> {
    nodes
        .iter()
        .filter_map(|it| if let Node::StmtFunctionDef(function) = it { Some(*function) } else { None })
}

/// The innermost one whose body holds all of the change.
fn changed_function<'a>(old: (&str, &[Node<'a>]), new: (&str, &[Node<'a>])) -> Option<[&'a Function; 2]> {
    fn outside<'t>(text: &'t str, function: &Function) -> Option<[&'t str; 2]> {
        Some([&text[..function.body.first()?.start().into()], &text[function.end().into()..]])
    }
    functions(old.1).rev().find_map(|function| {
        let around = outside(old.0, function)?;
        let mutant = functions(new.1).find(|it| it.start() == function.start())?;
        (outside(new.0, mutant)? == around).then_some([function, mutant])
    })
}

/// A decorator may compile a function, as numba's do, to integers that wrap. The language's own do not.
fn runs_as_written(module: &[Node], function: &Function) -> bool {
    let around = functions(module).filter(|it| it.range().contains_range(function.range()));
    around.flat_map(|it| it.decorator_list.iter()).all(|decorator| match &decorator.expression {
        Expr::Name(it) => PLAIN_DECORATORS.contains(&it.id.as_str()),
        Expr::Attribute(it) => PLAIN_DECORATORS.contains(&it.attr.as_str()),
        _ => false,
    })
}

fn is_shallow(function: &Function) -> bool {
    let walk = Walk::of(function);
    let width = |node: &Node| match node {
        Node::StmtIf(it) => it.elif_else_clauses.len(),
        Node::ExprBoolOp(it) => it.values.len(),
        Node::ExprCompare(it) => it.ops.len(),
        _ => 0,
    };
    walk.deepest + walk.nodes.iter().map(width).max().unwrap_or(0) <= MOST_LEVELS
}

fn without_elif(function: &Function) -> Function {
    struct Nesting;
    impl Transformer for Nesting {
        fn visit_stmt(&self, statement: &mut Stmt) {
            if let Stmt::If(outer) = statement
                && let Some(test) = outer.elif_else_clauses.first_mut().and_then(|it| it.test.take())
            {
                let mut inner = outer.clone();
                (*inner.test, inner.body) = (test, inner.elif_else_clauses.remove(0).body);
                outer.elif_else_clauses.truncate(1);
                outer.elif_else_clauses[0].body = [Stmt::If(inner)].into_iter().collect();
            }
            walk_stmt(self, statement);
        }
    }
    let mut function = function.clone();
    Nesting.visit_body(&mut function.body);
    function
}

fn script([old, new]: &[Function; 2], built_ins: &Names, trusts_annotations: bool) -> Option<String> {
    let scope = Scope::of(old).filter(|it| Scope::of(new).as_ref() == Some(it))?;
    if docstring(old).map(ComparableStmt::from) != docstring(new).map(ComparableStmt::from) {
        return None;
    }
    let sort_of = |name: &str| {
        let parameter = old.parameters.iter_non_variadic_params().find(|it| it.name().as_str() == name);
        let annotation =
            parameter.and_then(|it| it.annotation()?.as_name_expr()).filter(|_| trusts_annotations);
        match annotation.map(|it| it.id.as_str()) {
            Some("int") => Sort::Int,
            Some("bool") => Sort::Bool,
            _ => Sort::Object,
        }
    };
    let mut script = Script::default();
    let state = State {
        world: script.unknown(Sort::World),
        variables: scope.own.iter().map(|it| (it.clone(), script.unknown(sort_of(it)))).collect(),
        bound: scope.own.iter().filter(|it| old.parameters.includes(it)).cloned().collect(),
        exit: Exit::Running.value(),
        result: Value::new(Sort::Int, 0),
    };
    let unbound = state.variables.iter().filter(|(name, _)| !state.bound.contains(*name));
    let empty = unbound.map(|(_, it)| it.clone()).collect();
    let mut evaluator = Evaluator { script, state, built_ins: built_ins.clone(), empty, is_guarded: false };
    let (rest, ends_function) = evaluator.descend(&old.body, &new.body)?;
    let start = evaluator.state.clone();
    let [one, other] = [0, 1].map(|side| {
        match rest {
            Rest::Blocks(blocks) => evaluator.run(blocks[side]),
            Rest::Conditions(tests) => {
                let test = evaluator.truth(tests[side]);
                evaluator.state.exit =
                    evaluator.script.choice(&test, &Exit::Running.value(), &Exit::Broke.value());
            }
        }
        if ends_function {
            evaluator.unless_left(|it| it.leave_with(None));
        }
        std::mem::replace(&mut evaluator.state, start.clone())
    });
    evaluator.script.assume(&format!("(not {})", are_alike(&one, &other, evaluator.is_guarded)));
    Some(format!("(set-option :rlimit {EFFORT})\n{}\n(check-sat)\n", evaluator.script.text()))
}

fn are_alike(one: &State, other: &State, is_guarded: bool) -> String {
    let equal = |a: &Value, b: &Value| format!("(= {} {})", a.boxed(), b.boxed());
    let variables =
        String::from_iter(one.variables.iter().map(|(name, it)| equal(it, &other.variables[name])));
    let has_left =
        format!("(and {} (or {} {}))", !is_guarded, one.has(Exit::Returned), one.has(Exit::Raised));
    let results = format!("(or {} {})", one.has(Exit::Running), equal(&one.result, &other.result));
    let courses =
        format!("(= {} {}) (= {} {})", one.world.term, other.world.term, one.exit.term, other.exit.term);
    format!("(and {courses} {results} (or {has_left} (and true {variables})))")
}
