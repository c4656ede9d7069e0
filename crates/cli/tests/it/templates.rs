//! Source that a build generates.

use model::{Run, Verdict};

use crate::harness::{Project, cases, check_case};

cases! {
    a_generator_need_not_say_where_its_lines_come_from = "c/unnumbered-template",
    tempita_is_mutated_in_its_template = "cython/tempita-template",
}

#[test]
fn a_mutant_in_a_template_is_its_edit_in_every_copy() {
    let (project, run) = check_case("c/repeat-template");
    assert!(run.mutants.iter().all(|it| !it.description.contains("`0 + 1`") && !it.edits.is_empty()));
    project.mutascope(&["audit", "--sample", "16"]).expect(0, "");
}

#[test]
fn a_listing_has_the_small_mutants_of_templates() {
    for (case, file, line, becomes) in [
        ("c/repeat-template", "sums.c.src", 18, "return TWICE_@type@(a + b);"),
        ("cython/tempita-template", "scales.pyx.tp", 18, "return value >= {{most}}"),
    ] {
        let project = Project::copy_of(&format!("tests/cases/{case}"));
        let listed: Run = serde_json::from_value(project.json(&["list"], 0)).unwrap();
        assert_eq!(project.mutants_making(&listed, file, line, becomes).len(), 1, "{case}");
    }
}

#[test]
fn a_template_saved_on_windows_beside_its_old_output_gets_the_same_verdicts() {
    let project = Project::copy_of("tests/cases/c/repeat-template");
    project.write("sums.c.src", project.read("sums.c.src").replace('\n', "\r\n"));
    project.shell("make -s");
    let run = project.run(&["--operators", "arithmetic"]);
    assert_eq!(project.verdict(&run, "sums.c.src", 18, "return TWICE_@type@(a + b);"), Verdict::Killed);
    assert!(!run.sources.contains_key("sums.c"));
    // Nothing says what that is made from, so make takes it to be up to date.
    let reason = &run.left_out.iter().find(|it| it.file == "rates.rules").unwrap().reason;
    assert!(reason.contains("does not make rates.c from it again"), "{reason}");
}

#[test]
fn placeholders_may_have_braces() {
    let project = Project::copy_of("tests/cases/c/unnumbered-template");
    project.write(
        "fees.c.in",
        project.read("fees.c.in").replace("@KIND@", "${KIND}").replace("@RATE@", "{{ RATE }}"),
    );
    project.write(
        "Makefile",
        project.read("Makefile").replace("@KIND@", "\\$${KIND}").replace("@RATE@", "{{ RATE }}"),
    );
    let run = project.run(&["--operators=arithmetic"]);
    assert_eq!(project.verdict(&run, "fees.c.in", 4, "return days * {{ RATE }} - 4;"), Verdict::Killed);
}

#[test]
fn a_template_whose_old_output_is_all_that_the_build_uses_is_left_out() {
    let project = Project::copy_of("tests/cases/c/unnumbered-template");
    project.shell("make -s && rm libfees.so");
    project.write("Makefile", "libfees.so:\n\t$(CC) -shared -fPIC fees.c spare.c -o $@\n");
    project.write("spare.c", "int spare(int n) { return n + 1; }\n");
    let run = project.run(&["--operators=arithmetic"]);
    assert!(
        run.left_out.iter().any(|it| it.file == "fees.c.in" && it.reason.contains("does not make fees.c"))
    );
}
