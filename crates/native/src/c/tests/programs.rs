use model::{Class, Tag};

use super::bench::Bench;

const C: &str = include_str!("hazards.c");
const CPP: &str = include_str!("hazards.cpp");
const FLOW: &str = include_str!("flow.c");
const ALL: &str = "extreme,arithmetic,augmented,bitwise,boundary,equality,logical,boolean,number,not";

fn check_c(compiler: &str) {
    let bench = Bench::new("hazards.c", C.as_bytes(), compiler, ALL);
    for (line, fate) in [
        ("int small = next() <= limit;", "switch"),
        ("small += LARGER(next() - 1, limit);", "switch"),
        ("int flipped = byte;", "switch"),
        ("if (pointer)", "switch"),
        ("printf(\"%d \", real);", "rebuild"),
        ("return flipped + (total_t) + byte;", "absent"),
        ("long length = end + start;", "unviable"),
        ("return length + *(start - 1);", "switch"),
        ("static const int rates[] = {6, 10};", "rebuild"),
        ("static int start = 8;", "rebuild"),
        ("char buffer[2 / 4];", "rebuild"),
        ("case 4:", "rebuild"),
        ("SHOW(which + start);", "rebuild"),
        ("return (a || b) && c;", "switch"),
        ("return a && b || c;", "switch"),
        ("side /= 2;", "not-built"),
        ("return ({ int sum = a+ +b; sum; });", "switch"),
    ] {
        assert_eq!(bench.fate_of(line), fate, "{line}");
    }
    for (function, bodies) in [
        ("once_each", &["return 0;", "return 1;"][..]),
        ("get_width", &["return 0;", "return 1;"]),
        ("shade", &["return 0;", "return 1;"]),
        ("old_style", &["return 0;", "return 1;"]),
        ("square", &["return (box){0};"]),
        ("same", &["return NULL;"]),
        ("chosen", &["return NULL;"]),
        ("initial", &["return 'A';", "return '\\0';"]),
        ("nothing", &[]),
    ] {
        assert_eq!(bench.bodies(function), bodies, "{function}");
    }
    assert_eq!([bench.function("nothing").class, bench.function("name").class], [Some(Class::Trivial); 2]);
    assert!(bench.check_against_edits() > 35);
}

fn check_cpp(compiler: &str) {
    let bench = Bench::new("hazards.cpp", CPP.as_bytes(), compiler, ALL);
    for (line, fate) in [
        ("Money(int cents, int fee) : cents_(cents - fee) {}", "switch"),
        ("int operator()(int times = 3) const { return cents_ * times; }", "switch"),
        ("struct Shelf { int depth = 31; };", "switch"),
        ("template <typename T> T Pair<T>::first() const { return a + b; }", "switch"),
        ("constexpr int doubled(int value) { return value / 2; }", "rebuild"),
        ("static int *missing(int *given) { return given == 0 ? given : 0; }", "switch"),
        ("static int *missing(int *given) { return given != 1 ? given : 0; }", "unviable"),
        ("auto gap = left + right;", "rebuild"),
        ("bool less = left <= right;", "unviable"),
        ("const int cells = 5;", "rebuild"),
        ("unsigned char narrow[] = {1, 3};", "switch"),
        ("auto limit = [](int value) { return value - 1; };", "rebuild"),
        ("auto note = [&] { base += 1; };", "switch"),
    ] {
        assert_eq!(bench.fate_of(line), fate, "{line}");
    }
    for (function, bodies) in [
        ("shop::Money::~Money", &["empty"][..]),
        ("shop::Money::operator+", &["return Money({}, {});"]),
        ("shop::Money::operator+=", &["return *this;"]),
        ("shop::Money::operator()", &["return 0;", "return 1;"]),
        ("shop::Money::operator[]", &["return 0;", "return 1;"]),
        ("shop::Money::operator bool", &["return false;", "return true;"]),
        (
            "shop::Money::cents",
            &["static const int mutant = 0; return mutant;", "static const int mutant = 1; return mutant;"],
        ),
        ("Pair::first", &["return 0;", "return 1;"]),
        ("either", &["return {};"]),
        ("halved", &["return 0.0;", "return 1.0;"]),
        ("shelf", &["auto original = [&] { … }; return decltype(original())();"]),
        ("size", &["return static_cast<Size>(0);", "return static_cast<Size>(1);"]),
        ("lambdas::<lambda>", &["return false;", "return true;", "empty"]),
    ] {
        assert_eq!(bench.bodies(function), bodies, "{function}");
    }
    assert_eq!(bench.function("shop::Money::Money").class, Some(Class::Trivial));
    assert!(bench.check_against_edits() > 55);
}

#[test]
fn c_mutants_keep_the_meaning_of_their_edits_under_gcc() {
    check_c("gcc -O2 -std=gnu89 -Wall -Werror");
}

#[test]
fn c_mutants_keep_the_meaning_of_their_edits_under_clang() {
    check_c("clang -O2 -Wall -Werror");
}

#[test]
fn cpp_mutants_keep_the_meaning_of_their_edits_under_gcc() {
    check_cpp("g++ -std=c++17");
}

#[test]
fn cpp_mutants_keep_the_meaning_of_their_edits_under_clang() {
    check_cpp("clang++ -std=c++17");
}

#[test]
fn a_function_that_is_compiled_as_c_and_as_cpp_has_bodies_that_both_switch() {
    let program = "#include <stdio.h>
typedef struct { int low, high; } range;
typedef enum { COLD, MILD, HOT } weather;
typedef int lanes __attribute__((vector_size(16)));
static range around(int middle) { range it = {middle - 1, middle + 1}; return it; }
static weather feel(int degrees) { return degrees > 25 ? HOT : MILD; }
static lanes twice(lanes given) { return given + given; }
int main(void) {
    lanes some = {1, 2, 3, 4};
    printf(\"%d %d %d\", around(5).high, (int) feel(30), twice(some)[1]);
    return 0;
}
";
    for compilers in [["gcc", "g++"], ["clang -x c++", "clang"]] {
        let bench = Bench::in_units("both.c", program.as_bytes(), &compilers, "extreme");
        assert_eq!(bench.bodies("around"), ["return (range){0};"]);
        assert_eq!(bench.bodies("feel"), ["return (weather)0;", "return (weather)1;"]);
        assert_eq!(bench.bodies("twice"), ["return (lanes){0};"]);
        assert_eq!(bench.check_against_edits(), 4);
    }
}

#[test]
fn a_template_s_body_is_switched_though_only_one_unit_refuses_a_better_one() {
    let program = "#include <cstdio>
template <class T> struct Box { EXPLICIT Box() : size(0) {} T size; };
template <class T> Box<T> packed(T size) { Box<T> it; it.size = size; return it; }
template <class T> T same(T given) { return given; }
int main() { std::printf(\"%d\", same(packed(3)).size); }
";
    let compilers = ["clang++ -DEXPLICIT=explicit", "clang++ -DEXPLICIT="];
    let bench = Bench::in_units("boxes.cpp", program.as_bytes(), &compilers, "extreme");
    assert_eq!([bench.bodies("packed"), bench.bodies("same")], [["return Box<T>();"], ["return T();"]]);
    assert_eq!(bench.check_against_edits(), 2);
}

#[test]
fn mutants_of_what_runs_keep_the_meaning_of_their_edits() {
    let operators =
        "condition,call,statement,loop-control,match-arm,return-value,increment,error-check,refcount";
    for compiler in ["gcc -std=c89", "clang -x c++"] {
        let program = if compiler.contains("c++") { format!("extern \"C\" {FLOW}") } else { FLOW.into() };
        let bench = Bench::new("flow.c", program.as_bytes(), compiler, operators);
        for line in [
            "if (value > 2) ; else note(2);",
            "return total- --value;",
            "case 1: ;",
            "switch (value) { ; note(8); }",
            "if (step == value) break;",
            "if (branches(value) < 0) ;",
            "if (branches(value) < 0) { ; return -1; }",
            "if (branches(value) < 0) { Py_DECREF(&cells[0]); return 0; }",
        ] {
            assert_eq!(bench.fate_of(line), "switch", "{line}");
        }
        assert!(bench.check_against_edits() > 28);
    }
}

#[test]
fn guards_pass_the_oldest_and_strictest_standards() {
    let program = b"int printf(const char *, ...);\nstatic int f(int a) { int b; b = a + 1; return b; }\n\
                    int main(void) { printf(\"%d\", f(4)); return 0; }\n";
    let bench = Bench::new("strict.c", program, "gcc -std=c89 -pedantic-errors -Wall -Werror -flto", ALL);
    assert_eq!(bench.check_against_edits(), 4);
    let program = [b"extern \"C\" ", &program[..]].concat();
    let bench = Bench::new("strict.cpp", &program, "g++ -std=c++98 -pedantic-errors -Wall -Werror", ALL);
    assert_eq!(bench.check_against_edits(), 4);
}

#[test]
fn a_file_as_people_save_it_has_the_same_mutants() {
    let ids = |bytes: &[u8]| {
        let bench = Bench::new("hazards.c", bytes, "gcc", ALL);
        assert_eq!(bench.fate_of("return (a || b) && c;"), "switch");
        let mutants = bench.build.inventory.mutants.iter();
        mutants
            .map(|mutant| (mutant.id.clone(), bench.build.placements.contains_key(&mutant.id)))
            .collect::<Vec<_>>()
    };
    let clean = ids(C.as_bytes());
    assert_eq!(ids(format!("\u{feff}{}", C.replace('\n', "\r\n").replace("    ", "\t")).as_bytes()), clean);
    assert_eq!(ids(&[b"/* caf\xe9 */\n", C.as_bytes()].concat()), clean);
}

#[test]
fn standard_types_get_their_own_bodies() {
    let program = b"#include <optional>\n#include <string>\n#include <vector>\n#include <cstdlib>
        using Name = std::string;
        struct Locked { Locked() = delete; Locked(const Locked &) = delete; };
        Name name(int n) { return std::to_string(n); }
        std::optional<long> found(int n) { if (n) return n; return std::nullopt; }
        std::vector<std::vector<int>> grid(int n) { return {{n}}; }
        const Locked &locked(const Locked *all) { return *all; }
        void release(char *text, int *cells) { if (text) std::free(text); delete[] cells; }
        int main() {}\n";
    let bench = Bench::new("types.cpp", program, "g++ -std=c++20", "extreme");
    assert_eq!(bench.bodies("name"), ["return \"\";", "return \"A\";"]);
    assert_eq!(bench.bodies("found"), ["return 0;", "return 1;", "return {};"]);
    assert_eq!(bench.bodies("grid"), ["return {};"]);
    assert_eq!(bench.function("locked").class, Some(Class::Unclassed));
    assert!(bench.function("locked").reason.as_ref().unwrap().contains("deleted"));
    assert_eq!(bench.function("release").tags, [Tag::CleanUp]);
    assert_eq!(bench.function("name").tags, []);
}
