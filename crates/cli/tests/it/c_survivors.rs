//! What is said of native mutants beside whether the tests notice them.

use model::{Sanitized, Verdict};

use crate::harness::Project;

fn library(source: &str, makefile: &str, check: &str) -> Project {
    let tests = format!(
        "import ctypes, os\nlibrary = ctypes.CDLL(os.path.abspath('libfees.so'))\ndef test_it():\n    assert {check}\n"
    );
    Project::with(&[("fees.c", source), ("Makefile", makefile), ("test_fees.py", &tests)])
}

const MAKEFILE: &str = "libfees.so: fees.c\n\tcc -shared -fPIC fees.c -o libfees.so\n";

#[test]
fn a_survivor_with_the_originals_code_is_equivalent_and_two_with_one_code_are_one_entry() {
    let source = "int fee(int age)\n{\n    int spare = age + 7;\n    if (age < 18)\n        return 2;\n    return 5;\n}\n";
    let project = library(source, MAKEFILE, "library.fee(3) == 2 and library.fee(40) == 5");
    let run = project.run(&["--operators=arithmetic,boundary,number"]);
    assert_eq!(project.verdict(&run, "fees.c", 3, "int spare = age - 7;"), Verdict::Equivalent);
    let [wider, higher] =
        ["if (age <= 18)", "if (age < 19)"].map(|it| project.mutants_making(&run, "fees.c", 4, it)[0]);
    assert!(wider.is_missed() && higher.is_missed());
    assert_eq!((&wider.insight.same_code_as, higher.insight.same_code_as.as_ref()), (&None, Some(&wider.id)));
    project.mutascope(&["report"]).expect(0, "1 survivor,");
}

#[test]
fn two_mutants_that_undo_each_other_are_not_equivalent() {
    let source = "static inline __attribute__((always_inline)) int down(int n) { return n - 2; }\n\
                  static inline __attribute__((always_inline)) int up(int n) { return down(n) + 2; }\n\
                  int fee(int n) { return up(n); }\n";
    let project = library(source, MAKEFILE, "library.fee(9)");
    let run = project.run(&["--operators=arithmetic"]);
    assert_eq!(Vec::from_iter(run.mutants.iter().map(|it| it.verdict())), [Some(Verdict::Survived); 2]);
}

#[test]
fn sanitizers_tell_a_leak_from_an_overrun_and_from_neither_and_change_no_verdict() {
    let source = "#include <stdlib.h>\nchar *volatile kept;\nint fee(int n)\n{\n    kept = malloc(n);\n    kept[n - 1] = 0;\n    \
                  free(kept);\n    return n > 1;\n}\n";
    let project = library(source, MAKEFILE, "all(library.fee(4) for _ in range(20))");
    let run = project.run(&["--sanitize", "--operators=arithmetic,boundary,call"]);
    for (line, becomes, found) in [
        (6, "kept[n + 1] = 0;", Sanitized::Overruns),
        (7, ";", Sanitized::Leaks),
        (8, "return n >= 1;", Sanitized::Clean),
    ] {
        let mutant = project.mutants_making(&run, "fees.c", line, becomes)[0];
        assert_eq!(
            (mutant.verdict(), mutant.insight.sanitizers),
            (Some(Verdict::Survived), Some(found)),
            "{becomes}"
        );
    }
    project.mutascope(&["show", &project.mutants_making(&run, "fees.c", 7, ";")[0].id]).expect(0, "it leaks");
}

#[test]
fn code_that_is_compiled_around_the_wrapper_is_skipped_and_not_called_unbuilt() {
    let makefile = "libfees.so:\n\tenv -i PATH=/usr/bin:/bin sh -c 'cc -shared -fPIC fees.c -o libfees.so'\n";
    let project = library("int fee(int n) { return n + 1; }\n", makefile, "library.fee(1) == 2");
    project.mutascope(&["run"]).expect(3, "where mutascope can't see");
}

#[test]
fn a_mutant_in_a_program_that_the_build_runs_gets_a_build_of_its_own() {
    let makefile =
        "libfees.so:\n\tcc table.c -o table && ./table > table.h\n\tcc -shared -fPIC fees.c -o libfees.so\n";
    let project =
        library("#include \"table.h\"\nint fee(void) { return RATE; }\n", makefile, "library.fee() == 5");
    project.write(
        "table.c",
        "#include <stdio.h>\nint main(void) { return printf(\"#define RATE %d\\n\", 3 + 2) < 0; }\n",
    );
    let run = project.run(&["--operators=arithmetic"]);
    assert!(matches!(&run.mutants[..], [mutant] if mutant.is_killed()));
}

#[test]
fn a_test_that_guards_fail_still_kills_on_plain_builds() {
    let source =
        "int fee(int age)\n{\n    return age < 18 ? 2 : 5;\n}\nint unused(int n)\n{\n    return n > 1;\n}\n";
    // As a limit on time or stack would, but always.
    let check = "library.fee(3) == 2 and b'mmap' not in open('libfees.so', 'rb').read()";
    let project = library(source, MAKEFILE, check);
    project.write("test_more.py", "def test_more():\n    assert 1 + 1 == 2\n");
    let run = project.run(&["--operators=boundary,number"]);
    assert_eq!(project.verdict(&run, "fees.c", 3, "return age < 18 ? 3 : 5;"), Verdict::Killed);
    assert_eq!(project.verdict(&run, "fees.c", 3, "return age <= 18 ? 2 : 5;"), Verdict::Survived);
    assert_eq!(project.verdict(&run, "fees.c", 7, "return n >= 1;"), Verdict::NotCovered);
    project.mutascope(&["run", "--operators=boundary"]).expect(0, "Guards fail test_fees.py::test_it");
}

#[test]
fn code_that_puns_types_keeps_the_one_build() {
    // gcc sees that the two overlap only while the index is a constant, which with a guard it is not.
    let source = "long fee(short n)\n{\n    long whole[2] = {0, 0};\n    short *parts = (short *)whole;\n    \
                  parts[0] = n;\n    return whole[0];\n}\n";
    let project = library(source, &MAKEFILE.replace("cc ", "gcc -O2 "), "library.fee(7) == 7");
    let run = project.run(&["--operators=number"]);
    assert_eq!(project.verdict(&run, "fees.c", 6, "return whole[1];"), Verdict::Killed);
    assert!(!project.root.join(".mutascope/native/unguarded").exists());
}

#[test]
fn each_language_has_a_line_and_one_that_is_not_judged_is_a_warning_that_fails_a_gate() {
    let project = library("int fee(int n) { return n + 1; }\n", MAKEFILE, "library.fee(1) == 2");
    project.write("rates.cpp", "int rate(int n) { return n * 2 + 1; }\n");
    let outcome = project.mutascope(&["run", "--operators=arithmetic"]);
    outcome
        .expect(0, "  C:       1 judged\n  C++:     0 judged, 2 not built\n")
        .expect(0, "no C++ could be judged: the build does not compile this file.")
        .expect(0, "or set `build-command`");
    project
        .mutascope(&["run", "--operators=arithmetic", "--fail-under=50"])
        .expect(1, "No C++ could be judged");
    project
        .mutascope(&["run", "--operators=arithmetic", "--fail-under=50", "--language=c"])
        .expect(0, "100.0%");
    project.mutascope(&["run", "--operators=arithmetic", "--sample=1"]).expect(0, "not sampled");
}
