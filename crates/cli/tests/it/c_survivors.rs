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
    let compiler = which::which("cc").unwrap();
    let makefile = MAKEFILE.replace("\tcc", &format!("\t{}", compiler.display()));
    let project = library("int fee(int n) { return n + 1; }\n", &makefile, "library.fee(1) == 2");
    project.mutascope(&["run"]).expect(3, "a compiler's full path");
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
