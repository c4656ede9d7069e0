use super::{Findings, Headers};
use crate::{Source, catalog};

fn analyse(file: &str, text: &str) -> Result<Findings, String> {
    let source = Source::decode(file, text.into()).unwrap();
    let selection = catalog::select(&["extreme".into(), "classic".into()], &[]).unwrap();
    Headers::new([&source]).analyse(&source, None, &selection)
}

/// The text after each mutant of one operator.
fn edited(file: &str, text: &str, operator: &str) -> Vec<String> {
    let changes =
        analyse(file, text).unwrap().changes.into_iter().filter(|change| change.operator == operator);
    changes
        .map(|change| {
            String::from_utf8(model::splice(text.as_bytes(), &change.edits, |text| text.into())).unwrap()
        })
        .collect()
}

#[test]
fn a_number_keeps_its_radix_and_suffix() {
    for (before, after) in [
        ("9u", "10u"),
        ("0xFFUL", "0x100UL"),
        ("017", "020"),
        ("1.5f", "2.5f"),
        ("1e2", "101.0"),
        ("1'000", "1001"),
    ] {
        assert_eq!(edited("a.cpp", &format!("auto a = {before};"), "number"), [format!("auto a = {after};")]);
    }
}

#[test]
fn numbers_whose_mutants_are_the_same_program_or_none_are_left_alone() {
    let text = "void f(int a[4]) { assert(a[0]); while (1) switch (*a) { case 0x1: case 2: return; } }";
    assert_eq!(edited("a.c", text, "number"), [text.replace("case 2", "case 3")]);
}

#[test]
fn stream_operators_are_not_shifts() {
    let text = "int f(int a) { out << a << (a << a); return bool(out << \"a\" << a); }";
    assert_eq!(edited("a.cpp", text, "bitwise"), [text.replace("(a << a)", "(a >> a)")]);
}

#[test]
fn an_emptied_body_keeps_the_directives_that_the_file_needs() {
    let text = "#if A\nvoid f(int a) {\n#else\nvoid f(long a) {\n#endif\n  g(a);\n}\n";
    assert_eq!(edited("a.c", text, "body"), ["#if A\nvoid f(int a) {\n#else\n#endif\n}\n"]);
}

#[test]
fn only_functions_that_do_nothing_but_free_are_clean_up() {
    let text = "void a(T *t) { if (t->p) PyMem_Free(t->p); Py_XDECREF(t->o); t->o = NULL; }
                void b(T *t) { free(t->p); t->count = 3; }
                void c(T *t) { flush(t); free(t); }
                void d(T *t) { t->o = NULL; }";
    let routines = analyse("a.c", text).unwrap().routines;
    assert_eq!(
        routines.iter().map(|routine| routine.clean_up).collect::<Vec<_>>(),
        [true, false, false, false]
    );
}

#[test]
#[ignore = "slow"]
fn macros_that_double_without_end_are_given_up() {
    let doubling: String = (0..60).map(|n| format!("#define M{n} M{0} M{0}\n", n + 1)).collect();
    let findings = analyse("a.c", &format!("{doubling}int f(int a) {{ M0; return a + a; }}")).unwrap();
    assert_eq!(findings.routines[0].name, "f");
}

#[test]
fn any_jumble_of_tokens_gives_edits_that_lie_in_the_file() {
    let pieces: Vec<&str> = "int|auto|f|T|(|)|(|)|{|}|{|}|;|;|,|<|>|>>|&&|+|!|*|&|=|1|0x|'|\"é|::|~|operator|return|typedef|using|\
        template|class|case|:|[|]|->|sizeof|__attribute__|decltype|\n#if A\n|\n#else\n|\n#endif\n|\n#define f(T) T ## f # T\n|\
        \n#define T(\n|\\\n|/*|*/|int f(int a) {|[&] {|std::optional<".split('|').collect();
    let mut random = fastrand::Rng::with_seed(3);
    let mut changes = 0;
    for round in 0..1500 {
        let jumble: Vec<&str> = (0..random.usize(1..30)).map(|_| *random.choice(&pieces).unwrap()).collect();
        let text = if round % 3 == 0 {
            format!("int g(int a) {{ a = {}; }}", jumble.join(" "))
        } else {
            jumble.join(" ")
        };
        for change in analyse(["a.c", "a.cpp"][round % 2], &text).unwrap().changes {
            assert!(change.edits.iter().all(|edit| text.get(edit.start..edit.end).is_some()), "{text}");
            changes += 1;
        }
    }
    assert!(changes > 200, "only {changes} mutants");
}
