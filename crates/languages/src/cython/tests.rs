use model::{Class, Tag};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::outline::outline;
use super::{CythonFile, Index};
use crate::woven::testing::{as_saved_on_windows, classes, everything, ids, last_bodies, mutated_lines};
use crate::{MAX_NESTING, Source};

fn source(text: &str) -> Source {
    Source::decode("fast.pyx", text.into()).unwrap()
}

fn try_analyse(text: &str) -> Result<CythonFile, String> {
    CythonFile::analyse(source(text), &Index::new(&[source(text)]), &everything())
}

fn analyse(text: &str) -> CythonFile {
    let file = try_analyse(text).unwrap();
    outline(&source(&file.weave(0, ("", "site")).text)).unwrap();
    file
}

#[test]
fn bodies_follow_the_resolved_return_type() {
    let types = "ctypedef unsigned long count\nctypedef struct Spot:\n    double x\n    char *name\n\
                 cdef enum Side:\n    LEFT = 1, RIGHT\nctypedef fused real:\n    float\n    double\n";
    for (returned, bodies) in [
        ("void", &["pass"][..]),
        ("inline bint", &["return False", "return True"]),
        ("count", &["return 0", "return 1"]),
        ("real", &["return 0.0", "return 1.0"]),
        ("cnp.float32_t", &["return 0.0", "return 1.0"]),
        ("const char*", &["return b\"\"", "return b\"A\""]),
        ("int *", &["return NULL"]),
        ("Spot", &["return Spot(0.0, NULL)"]),
        ("Side", &["return Side.LEFT", "return Side.RIGHT"]),
        ("(int, double)", &["return (0, 0.0)"]),
        ("vector[int]", &["return vector[int]()"]),
        ("double[:, ::1]", &["return None"]),
        ("dict", &["return {}"]),
    ] {
        let file = analyse(&format!("{types}cdef {returned} f(int a) noexcept nogil:\n    return work(a)\n"));
        assert_eq!(last_bodies(&file.draft), bodies, "{returned}");
    }
}

#[test]
fn a_function_with_no_type_takes_that_of_what_it_returns() {
    for (body, bodies) in [
        ("work()", &["pass"][..]),
        ("yield a", &["yield from ()"]),
        ("return a < b", &["return False", "return True"]),
        ("total = a * 0.5; return total", &["return 0.0", "return 1.0"]),
        ("return <long>b", &["return 0", "return 1"]),
        ("return [b] if a else [a]", &["return []"]),
        ("return b.anything()", &["return None"]),
    ] {
        assert_eq!(last_bodies(&analyse(&format!("def f(int a, b):\n    {body}\n")).draft), bodies, "{body}");
    }
}

#[test]
fn functions_are_named_classed_and_tagged() {
    let file = analyse(
        "cdef extern from 'x.h':\n    int outside(int)\ncdef class Box:\n    cdef int declared(self)\n\
         \x20   def __dealloc__(self):\n        free(self.p)\n        self.p = NULL\n\
         \x20   property size:\n        def __get__(self): return -1\n\
         def spared():  # pragma: no mutate block\n    return one() + 1\n",
    );
    let expected = [
        ("Box.__dealloc__", None),
        ("Box.size.__get__", Some(Class::Trivial)),
        ("spared", Some(Class::Unclassed)),
    ];
    assert_eq!(classes(&file.draft), expected);
    assert_eq!(file.draft.routines[0].function.tags, [Tag::CleanUp]);
    assert!(file.draft.candidates.iter().all(|it| it.home.routine != Some(2)));
}

#[test]
fn cythons_own_syntax_is_not_taken_for_operators() {
    for (before, after) in [
        ("p = <unsigned char*>&x[i]", &[][..]),
        ("cdef char *a, **b", &[]),
        ("n = sizeof(int*)", &[]),
        ("with cython.boundscheck(False): pass", &[]),
        ("b = <int>x < <int>y", &["b = <int>x <= <int>y"]),
        ("b = not <bint>f(&x)", &["b = <bint>f(&x)"]),
        ("n = 9UL", &["n = 10UL"]),
        ("cdef int a = x + y, *b = &z", &["cdef int a = x - y, *b = &z"]),
        ("for i from a <= i < b: pass", &["for i from a < i < b: pass", "for i from a <= i <= b: pass"]),
        ("print 1 + 1; y = a is b", &["print 1 + 1; y = a is not b"]),
    ] {
        let draft = analyse(&format!("def f():\n    {before}\n")).draft;
        assert_eq!(mutated_lines(&draft, true), after, "{before}");
        assert_eq!(mutated_lines(&draft, false), [""; 0], "{before}");
    }
}

#[test]
fn a_guard_that_could_change_the_meaning_gives_way_to_a_rebuild() {
    let file = analyse(
        "DEF N = 1\ncdef int table[8]\ncdef f(int a, int b, double d, floating v):\n    cdef int sum\n    c = a * b\n    e = a * d\n\
         \x20   if floating is float: pass\n    for i in prange(a):\n        sum += b\n",
    );
    let rebuilt =
        ["DEF N = 2", "cdef int table[9]", "c = a / b", "if floating is not float: pass", "sum -= b"];
    assert_eq!(mutated_lines(&file.draft, false), rebuilt);
    assert_eq!(mutated_lines(&file.draft, true), ["e = a / d"]);
}

#[test]
fn each_branch_of_a_build_condition_has_its_own_marker() {
    let draft = analyse("IF A:\n    def f(): g()\nELSE:\n    def f(): h()\n").draft;
    assert_eq!(draft.conditions, ["", "IF A:\n ", "IF A:\n pass\nELSE:\n "]);
    let functions = draft.inventory(|marker| marker != draft.marker(1)).functions;
    assert_eq!(functions.iter().map(|it| it.class).collect::<Vec<_>>(), [Some(Class::NotBuilt), None]);
}

#[test]
fn ids_survive_other_line_endings_and_edits_elsewhere() {
    let text = "def f(int a):\n    cdef int b = \\\n        a + 1\n    return b\n";
    let moved = as_saved_on_windows(&format!("cdef int unused\n{text}"));
    assert_eq!(ids(&analyse(&moved).draft), ids(&analyse(text).draft));
}

#[test]
fn bad_files_are_refused_with_the_reason() {
    assert!(
        try_analyse(&format!("x = 1{}", " + 1".repeat(50 * MAX_NESTING))).err().unwrap().contains("nested")
    );
    assert_eq!(
        try_analyse("x = 1\nf(\n").err().unwrap(),
        "it does not parse: line 2: a bracket has no partner"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_jumble_of_tokens_is_read_or_refused(
        start in prop::sample::select(&["", "cdef ", "def f", "cdef int f(", "cdef:\n ", "def f():\n ", "cdef enum E:\n ", "if "][..]),
        tokens in prop::collection::vec(prop::sample::select(&[
            "cdef ", "for ", "in ", "return ", "not ", "x", "é", "1", "=", "*", "<", ">", "&", ",", ":", ";", "()", "(1)", "[2]", ")",
            "\n", "\n ", " ", "'s'", "+=", "sizeof",
        ][..]), 0..10),
    ) {
        if let Ok(file) = try_analyse(&format!("{start}{}", tokens.concat())) {
            prop_assert!(file.weave(0, ("", "site")).text.contains(&file.draft.marker(0)));
            for mutant in file.draft.inventory(|_| true).mutants {
                prop_assert_ne!(&file.draft.source.apply(&mutant.edits), &file.draft.source.bytes);
            }
        }
    }
}
