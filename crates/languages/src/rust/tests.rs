use model::{Class, Family, Tag, Verdict};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tree_sitter::Node;

use super::syntax::{Text, parse, parts};
use super::{Index, RustFile};
use crate::woven::testing::{as_saved_on_windows, classes, everything, ids, last_bodies, mutated_lines};
use crate::woven::{Complaint, Ruling};
use crate::{MAX_NESTING, Source};

fn try_analyse(text: &str) -> Result<RustFile, String> {
    let source = Source::decode("src/lib.rs", text.into()).unwrap();
    let index = Index::new(std::slice::from_ref(&source));
    RustFile::analyse(source, &index, &everything())
}

fn analyse(text: &str) -> RustFile {
    let file = try_analyse(text).unwrap();
    let woven = file.weave(0).text;
    assert!(!parse(&woven).unwrap().root_node().has_error(), "{woven}");
    file
}

#[test]
fn bodies_follow_the_resolved_return_type() {
    let types = "type Fallible<T> = Result<T, Fault>; use std::string::String as Name; struct Id(u32);
        #[derive(Clone, Default)] struct Tally { n: u8 } enum Side { At(f64), Left, Right }
        struct Node<T> { value: T, next: Option<Box<Node<T>>> }";
    for (returned, bodies) in [
        ("()", &[""][..]),
        ("char", &["'\\0'", "'A'"]),
        ("&'a str", &["\"\"", "\"A\""]),
        ("PyResult<Option<bool>>", &["Ok(None)", "Ok(Some(false))", "Ok(Some(true))"]),
        ("Fallible<Id>", &["Ok(Id(0))"]),
        ("Name", &["String::new()", "String::from(\"A\")"]),
        ("(usize, Vec<i8>)", &["(0, Vec::new())", "(1, Vec::new())"]),
        ("Tally", &["Default::default()"]),
        ("Side", &["Side::Left", "Side::Right"]),
        ("Node<f32>", &["Node { value: 0.0, next: None }"]),
        ("Py<PyAny>", &["py.None()"]),
        ("Bound<'a, PyDict>", &["pyo3::types::PyDict::new(py)"]),
        ("Box<dyn Iterator<Item = u8> + 'a>", &["Box::new(std::iter::empty())"]),
    ] {
        let file = analyse(&format!("{types} fn f(py: Python<'a>) -> {returned} {{ work() }}"));
        assert_eq!(last_bodies(&file.draft), bodies, "{returned}");
    }
}

#[test]
fn self_and_associated_types_are_resolved() {
    let file = analyse(
        "struct S(bool); impl Iterator for S { type Item = Self; fn next(&mut self) -> Option<Self::Item> { go() } }",
    );
    assert_eq!(last_bodies(&file.draft), ["None", "Some(S(false))"]);
    assert_eq!(classes(&file.draft), [("S::next", None)]);
}

#[test]
fn a_default_is_never_replaced_by_a_call_of_itself() {
    let file = analyse("struct S(u8); impl Default for S { fn default() -> Self { S(seven()) } }");
    let spellings: Vec<_> = file.draft.candidates[0].spellings.iter().map(|it| &it.edits[0].text).collect();
    assert_eq!(spellings, ["S(0)"]);
}

#[test]
fn some_classes_need_no_test() {
    let file = analyse(
        "fn a() {} fn b() -> PyResult<&str> { Ok(\"x y\") } fn c() -> String { \"n\".to_string() }
         fn d() -> ! { panic!() } fn e() -> u8 { 1 + two() }",
    );
    let (trivial, unclassed) = (Some(Class::Trivial), Some(Class::Unclassed));
    assert_eq!(
        classes(&file.draft),
        [("a", trivial), ("b", trivial), ("c", trivial), ("d", unclassed), ("e", None)]
    );
}

#[test]
fn only_a_function_that_just_frees_is_clean_up() {
    let file = analyse(
        "impl Drop for A { fn drop(&mut self) { if !self.0.is_null() { drop(unsafe { Box::from_raw(self.0) }); } } }
         impl Drop for B { fn drop(&mut self) { self.flush(); drop(self.take()); } }",
    );
    let tags: Vec<_> = file.draft.routines.iter().map(|it| it.function.tags.clone()).collect();
    assert_eq!(tags, [vec![Tag::CleanUp], vec![]]);
}

#[test]
fn code_for_rusts_own_tests_is_left_alone() {
    let file = analyse(
        "#[cfg(test)] mod tests { fn a() { b(1) } } #[test] fn c() { b(1) } #[cfg(all(unix, test))] fn d() { b(1) }
         #[cfg(not(test))] fn e() {} #[cfg(any(test, unix))] fn f() {}",
    );
    assert_eq!(classes(&file.draft).iter().map(|it| it.0).collect::<Vec<_>>(), ["e", "f"]);
    assert!(file.draft.candidates.is_empty());
}

#[test]
fn what_the_compiler_works_out_needs_a_rebuild() {
    let file = analyse(
        "const A: u8 = 1;\nenum E { V = 3 }\nconst fn c(x: u8) -> u8 { !x }\nfn f() { g([y; 5], t.0); }\n\
         static L: Lazy<u8> = Lazy::new(|| 7);",
    );
    let rebuilt = [
        "const A: u8 = 2;",
        "enum E { V = 4 }",
        "const fn c(x: u8) -> u8 { x }",
        "fn f() { g([y; 6], t.0); }",
    ];
    assert_eq!(mutated_lines(&file.draft, false), rebuilt);
    let switched = ["fn f() { if false { g([y; 5], t.0); } }", "static L: Lazy<u8> = Lazy::new(|| 8);"];
    assert_eq!(mutated_lines(&file.draft, true), switched);
}

#[test]
fn edits_read_as_a_user_would_have_to_type_them() {
    for (before, after) in [
        ("n as usize <= m", &["(n as usize) < m"][..]),
        ("a**b", &["a/ *b"]),
        ("a<=-b", &["a< -b"]),
        ("start..*end", &[]),
        (
            "[0xFFu16, 1_000, 2.5f32]",
            &["[0x100u16, 1_000, 2.5f32]", "[0xFFu16, 1001, 2.5f32]", "[0xFFu16, 1_000, 3.5f32]"],
        ),
        ("format!(\"{}\", a + b)", &["format!(\"{}\", a - b)"]),
        ("assert!(a == b)", &["assert!(a != b)"]),
        ("stringify!(a + b)", &[]),
        ("if let Some(x) = y && z { }", &[]),
    ] {
        assert_eq!(mutated_lines(&analyse(&format!("fn f() {{\n{before}\n}}")).draft, true), after);
    }
}

#[test]
fn a_guard_leaves_the_text_of_an_assertion_as_it_is() {
    assert!(analyse("fn f() { assert!(a + 1 < b); }").weave(0).text.contains("{ assert!(a + 1 < b) }"));
}

#[test]
fn an_error_costs_only_the_guard_that_it_is_in() {
    let mut file = analyse("fn f() -> u8 { g(a + b, c * d) }");
    let weave = file.weave(0);
    let at = |text: &str, intrinsic| {
        let start = weave.text.find(text).unwrap();
        Complaint {
            spans: std::iter::once(start..start + text.len()).collect(),
            message: "no".into(),
            intrinsic,
        }
    };
    assert_eq!(file.draft.rule(&weave, &[at("c / d", false)]), [Ruling::Rebuild(3)]);
    assert_eq!(file.draft.rule(&weave, &[at("u8", false)]), [Ruling::Rebuild(2), Ruling::Rebuild(3)]);
    for ruling in file.draft.rule(&weave, &[at("u8", false), at("a - b", true)]) {
        file.draft.obey(&ruling);
    }
    let verdicts: Vec<_> =
        file.draft.candidates.iter().map(|it| (it.switched, it.mutant.verdict())).collect();
    assert_eq!(verdicts, [(true, None), (true, None), (true, Some(Verdict::Unviable)), (true, None)]);
}

#[test]
fn ids_survive_other_line_endings_and_edits_elsewhere() {
    let text = "fn f(a: u8) -> u8 {\n    a\n        + 1\n}\n";
    let moved = as_saved_on_windows(&format!("fn new() {{}}\n{text}"));
    assert_eq!(ids(&analyse(&moved).draft), ids(&analyse(text).draft));
}

#[test]
fn bad_files_are_refused_with_the_reason() {
    let deep = format!("fn f() -> bool {{ {}a }}", "!".repeat(100 * MAX_NESTING));
    assert!(try_analyse(&deep).err().unwrap().contains("nests deeper"));
    assert_eq!(try_analyse("// A table.\n[1, 2]").err().unwrap(), "line 2 does not parse as a Rust item");
}

#[test]
fn what_the_parser_cannot_read_costs_only_itself() {
    let file = try_analyse("impl ~ 7 ~ {}\nfn f() -> u8 {\nlet S { #[cfg(x)] a } = s;\na + b\n}").unwrap();
    assert_eq!(last_bodies(&file.draft), ["0", "1"]);
    assert_eq!(mutated_lines(&file.draft, true), ["a - b"]);
}

#[test]
fn comparisons_are_not_taken_for_generic_arguments() {
    let file = analyse("fn f() {\nif a < b || c > (d) { }\n}");
    assert_eq!(
        file.draft
            .candidates
            .iter()
            .filter(|it| ["boundary", "logical"].contains(&&*it.mutant.operator))
            .count(),
        3
    );
}

#[test]
fn code_that_is_turned_off_stays_for_its_types() {
    let file =
        analyse("fn f() -> bool {\nloop { break; }\nmatch a { A => return b, _ => {} }\nwhile c {}\n}");
    let lines = mutated_lines(&file.draft, true);
    for line in [
        "loop { continue; }",
        "match a { A if false => return b, _ => {} }",
        "match a { A => return  if true { false } else { b }, _ => {} }",
        "while  false && (c) {}",
    ] {
        assert!(lines.iter().any(|it| it == line), "{line} in {lines:?}");
    }
}

/// The tree of an expression, without its operators and brackets.
fn grouping(text: Text, node: Node) -> String {
    let inner: Vec<String> = parts(node).into_iter().map(|part| grouping(text, part)).collect();
    match node.kind() {
        "binary_expression" => format!("({})", inner.join(" ")),
        _ if inner.is_empty() => text.of(node).to_owned(),
        _ => inner.concat(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_swapped_operator_keeps_the_grouping(
        operators in prop::collection::vec(prop::sample::select(&["+", "-", "*", "%", "&", "|", "^", ">>", "&&", "||"][..]), 1..7),
    ) {
        let tree_of = |text: &str| grouping(Text::whole(text), parse(text).unwrap().root_node());
        let text = format!("fn f() {{ a {} z }}", operators.join(" b "));
        let file = analyse(&text);
        let small: Vec<_> = file.draft.inventory(|_| true).mutants.into_iter().filter(|it| it.family == Family::Classic).collect();
        prop_assert_eq!(small.len(), operators.len());
        for mutant in small {
            let mutated = String::from_utf8(file.draft.source.apply(&mutant.edits)).unwrap();
            prop_assert_eq!(tree_of(&mutated), tree_of(&text), "{}", mutated);
        }
    }
}
