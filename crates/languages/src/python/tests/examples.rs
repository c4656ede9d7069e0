use model::Class;

use super::{module, mutants, mutated, selection};
use crate::catalog;

fn results(operators: &str, text: &str) -> Vec<String> {
    let module = module(text.as_bytes(), &selection(operators));
    mutants(&module).iter().map(|it| mutated(&module, it)).collect()
}

#[test]
fn each_operator_makes_its_edits_and_keeps_the_grouping() {
    let examples: &[(&str, &str, &[&str])] = &[
        ("arithmetic", "a / b ** c", &["a * b ** c", "a / (b * c)"]),
        ("bitwise", "a | b & c", &["a & (b & c)", "a | (b | c)"]),
        ("augmented", "a //= b", &["a /= b"]),
        ("boundary", "a < b >= c", &["a <= b >= c", "a < b > c"]),
        ("equality", "(a) == (b)", &["(a) != (b)"]),
        ("logical", "a and b and c", &["(a or b) and c", "a and b or c"]),
        ("logical", "a or b or c", &["a and b or c", "(a or b) and c"]),
        ("boolean", "f(True)", &["f(False)"]),
        (
            "number",
            "0xFF, 00, 9_999, .5",
            &["0x100, 00, 9_999, .5", "0xFF, 1, 9_999, .5", "0xFF, 00, 10_000, .5", "0xFF, 00, 9_999, 1.5"],
        ),
        ("not", "not (a or b)", &["(a or b)"]),
        ("membership", "a not  in b", &["a in b"]),
        ("identity", "a is(b)", &["a is not(b)"]),
        ("unary", "return-a", &["return a"]),
        ("string", "f(rb'''a''', f'{b}')", &["f(rb'''XXa''', f'{b}')"]),
        ("condition", "[a for a in b if c]", &["[a for a in b if True]", "[a for a in b if False]"]),
        ("condition", "while (a := b): pass", &[]),
        ("call", "f(); g((yield))", &["pass; g((yield))"]),
        ("return-value", "return a, b", &["return None"]),
        ("loop-control", "break", &["continue"]),
        ("slice", "a[(b):c]", &["a[:c]", "a[(b):]"]),
        ("method", "min(a.lstrip().split())", &["max(a.lstrip().split())", "min(a.rstrip().split())"]),
        ("raise", "raise a from b", &["pass"]),
        (
            "handler",
            "try: a\nexcept B: c\nexcept: d",
            &["try: a\nexcept (): c\nexcept: d", "try: a\nexcept B: c\nexcept (): d"],
        ),
        ("match-arm", "match a:\n case (b): c", &["match a:\n case (b) if False: c"]),
        ("keyword", "def f(a=g(b=1)): g(c=d, **e)", &["def f(a=g(b=1)): g( **e)"]),
        ("keyword", "def f(): raise E(a=b)", &[]),
        ("chain", "(a).b(c).d()", &["(a).b(c)", "(a).d()"]),
        ("chain", "a.b(); c().d(); (e.f)().g", &[]),
        ("lookup", "f(a__lt=b, c__gte=d, c__gt=e, lt=g)", &["f(a__lte=b, c__gte=d, c__gt=e, lt=g)"]),
        ("statement", "a = b; a.c = d", &["a = b; pass"]),
        ("argument-none", "f(a, *b)", &["f(None, *b)"]),
        ("argument-drop", "f(a, b, c=d)", &["f(a, b, )", "f(a,  c=d)"]),
        ("decorator", "@a\ndef f(): pass", &["def f(): pass"]),
    ];
    for (operator, text, wanted) in examples {
        assert_eq!(results(operator, text), *wanted, "{operator}");
    }
}

#[test]
fn bodies_follow_the_return_type() {
    for (annotation, wanted) in [
        ("None", "pass"),
        ("'Optional[Count]'", "return None|return 0|return 1"),
        ("t.Sequence[int] | bytes", "return b\"\"|return b\"A\"|return []"),
        ("Literal['a', 'b']", "return \"\"|return \"A\""),
        ("Widget", "return None"),
        ("Loop", "return None"),
    ] {
        let head = format!(
            "Count = NewType('Count', int)\nLoop = Loop | Loop\ndef f() -> {annotation}:\n 'Kept.'\n "
        );
        let bodies: Vec<String> =
            results("body", &format!("{head}return g()")).iter().map(|it| it.replace(&head, "")).collect();
        assert_eq!(bodies.join("|"), wanted);
    }
    assert_eq!(results("body", "async def f(): yield 1"), ["async def f(): return; yield"]);
}

#[test]
fn a_body_that_is_empty_or_a_literal_is_trivial() {
    let module = module(
        b"def a(): 'Doc.'\ndef b(): ...\ndef c(): return -1, []\ndef d(): return x",
        &selection("body"),
    );
    let classes: Vec<_> = module.functions.iter().map(|(function, _)| function.class).collect();
    assert_eq!(classes, [Some(Class::Trivial), Some(Class::Trivial), Some(Class::Trivial), None]);
}

#[test]
fn each_filter_hides_mutants_until_it_is_switched_off() {
    for (filter, text) in [
        ("annotations", "a: Literal[1] = cast('B', c)"),
        ("docstrings", "'Doc.'"),
        ("type-checking", "if t.TYPE_CHECKING:\n a = 1"),
        ("logging", "self._log.debug('%d', a + 1)"),
        ("exception-messages", "assert a, 'no'"),
        ("forward-references", "class A(Tree['A']): pass"),
        ("logging-guards", "if a > 1:\n log.info(a)"),
        ("stack-levels", "a = warn(b, stacklevel=2)"),
        ("cache-sizes", "@lru_cache(maxsize=2 ** 8)\ndef f(): pass"),
        ("metadata", "__all__ = ['a']"),
        ("word-lists", &format!("a = [{}]", "'b',".repeat(13))),
    ] {
        assert_eq!(results("classic", text), [""; 0], "{filter}");
        let unfiltered = catalog::select(&["classic".into()], &[filter.into()]).unwrap();
        assert!(!mutants(&module(text.as_bytes(), &unfiltered)).is_empty(), "{filter}");
    }
    assert_eq!(results("number,string", "raise E(f'{a + 1} b', 404)"), ["raise E(f'{a + 1} b', 405)"]);
}

#[test]
fn an_alias_is_told_from_a_value_by_what_the_module_imports() {
    let types = "import typing as t\nfrom typing import Literal as L\nA = t.Callable[['B'], 1]\nC = L[2] | D\nE = F | None\n";
    assert_eq!(results("classic", types), [""; 0]);
    for value in [
        "A = B | C",
        "A = Literal[1]",
        "list = b\nA = list[0]",
        "from typing import Annotated\nA = Annotated[int, 1]",
    ] {
        assert!(!results("classic", value).is_empty(), "{value}");
    }
}

#[test]
fn pragmas_cover_a_line_a_block_or_a_range() {
    let text = "a = 1  # pragma: no mutate\nb = '# pragma: no mutate', 2\ndef f():  # pragma: no mutate block\n c = 3\n\nd = 4\n\
                # pragma: no mutate start\ne = 5\n# pragma: no mutate end\ng = 6\n";
    let lines: Vec<usize> =
        mutants(&module(text.as_bytes(), &selection("number,body"))).iter().map(|it| it.line).collect();
    assert_eq!(lines, [2, 6, 10]);
}

#[test]
fn the_reference_page_is_current() {
    let page = include_str!("../../../../../docs/operators.md");
    assert!(page.contains(&catalog::reference()), "docs/operators.md should hold:\n{}", catalog::reference());
}
