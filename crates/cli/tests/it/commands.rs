use model::{Class, Run, Verdict};

use crate::harness::Project;

pub fn fees() -> Project {
    let source = "LIMIT = 9\r\ndef fee(n):\r\n    return n + 1\r\ndef is_big(n):\r\n    return n > LIMIT\r\n";
    let tests = "from fees import *\ndef test_fee():\n    assert fee(2) == 3\n    is_big(2)\n";
    Project::with(&[("fees.py", source), ("test_fees.py", tests)])
}

#[test]
fn the_example_has_a_pseudo_tested_function_in_each_language() {
    let run = Project::copy_of("example").run(&["--operators=extreme"]);
    let pseudo_tested = run.functions.iter().filter(|it| it.class == Some(Class::PseudoTested));
    assert_eq!(Vec::from_iter(pseudo_tested.map(|it| &*it.name)), ["is_oversize", "around"]);
}

#[test]
fn the_summary_leads_with_a_pseudo_tested_function_its_source_and_its_tests() {
    let text = fees().mutascope(&["run"]).expect(0, "Likely to survive: fees.py:5  `>` → `>=`").stdout;
    let wanted = [
        "1 pseudo-tested function",
        "fees.py:4  is_big",
        "return n > LIMIT",
        "body → `return True`",
        "test_fees.py::test_fee",
        "Score:",
    ];
    let places: Vec<usize> = wanted.iter().map(|words| text.find(words).expect(words)).collect();
    assert!(places[0] == 0 && places.is_sorted(), "{text}");
}

#[test]
fn a_long_docstring_does_not_hide_the_code_of_a_pseudo_tested_function() {
    let source = format!("def is_big(n):\n    '''\n{}    '''\n    return n > 9\n", "    Prose.\n".repeat(20));
    let tests = "from fees import *\ndef test_it():\n    is_big(2)\n";
    Project::with(&[("fees.py", &source), ("test_fees.py", tests)])
        .mutascope(&["run", "--operators=extreme"])
        .expect(0, "1 | def is_big(n):\n        | …\n     24 |     return n > 9\n");
}

#[test]
fn show_explains_a_mutant_and_its_patch_applies() {
    let project = fees();
    let run = project.run(&[]);
    let mutant = project.mutants_making(&run, "fees.py", 5, "return n >= LIMIT")[0];
    project
        .mutascope(&["show", &mutant.id[..7]])
        .expect(0, "+    return n >= LIMIT")
        .expect(0, "no test has `n == LIMIT`");
    project.mutascope(&["show", mutant.function_id.as_ref().unwrap()]).expect(0, "pseudo-tested");
    project.mutascope(&["show", ""]).expect(2, "several ids");
    project.mutascope(&["show", "zzz"]).expect(2, "no id starts with");
    std::fs::write(project.outside("patch"), project.mutascope(&["show", "--patch", &mutant.id]).stdout)
        .unwrap();
    assert!(
        project
            .activate(std::process::Command::new("git"))
            .arg("apply")
            .arg(project.outside("patch"))
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(
        std::fs::read_to_string(project.root.join("fees.py")).unwrap().ends_with("    return n >= LIMIT\r\n")
    );
    project.mutascope(&["show", "--patch", &mutant.id]).expect(2, "has changed");
}

#[test]
fn list_is_provisional_until_a_run_has_seen_what_functions_return() {
    let project = fees();
    project.mutascope(&["list"]).expect(0, "provisional").expect(0, "body → `return None`");
    assert!(!project.root.join(".mutascope").exists());
    let ids = |run: Run| Vec::from_iter(run.mutants.into_iter().map(|it| it.id));
    let judged = ids(project.run(&[]));
    assert_eq!(ids(serde_json::from_str(&project.mutascope(&["list", "--json=-"]).stdout).unwrap()), judged);
}

#[test]
fn audit_finds_a_planted_wrong_verdict() {
    let project = fees();
    let mut run = project.run(&["--operators=arithmetic,boundary"]);
    project.mutascope(&["audit"]).expect(0, "Checked 2 verdicts with plain runs: 0 wrong");
    run.mutants.iter_mut().for_each(|it| it.judgement = Some(model::Judgement::of(Verdict::Survived)));
    store::Store::open(&project.root.join(".mutascope")).unwrap().save(&run, None).unwrap();
    project
        .mutascope(&["audit"])
        .expect(1, "`+` → `-`: survived, and in a plain run it fails")
        .expect(1, "1 wrong");
}

#[test]
fn fail_under_is_a_gate() {
    let project = fees();
    project
        .mutascope(&["run", "--operators=arithmetic,boundary", "--fail-under=50", "--timings"])
        .expect(0, "Where the time went");
    project
        .mutascope(&["run", "--operators=arithmetic,boundary", "--fail-under=51"])
        .expect(1, "is under 51%");
}

#[test]
fn no_import_time_skips_only_what_runs_at_import() {
    let project = fees();
    let run = project.run(&["--operators=number", "--no-import-time"]);
    assert_eq!(
        Vec::from_iter(run.mutants.iter().filter_map(model::Mutant::verdict)),
        [Verdict::Skipped, Verdict::Killed]
    );
}

#[test]
fn a_test_command_judges_by_its_exit_status_and_needs_no_pytest() {
    let project = fees().needing(&[]);
    let run = project.run(&[
        "--operators=arithmetic,boundary",
        "--test-command",
        "python -c 'import fees; exit(fees.fee(2) != 3)'",
    ]);
    assert_eq!(
        Vec::from_iter(run.mutants.iter().filter_map(model::Mutant::verdict)),
        [Verdict::Killed, Verdict::NotCovered]
    );
    project.mutascope(&["run", "--test-command=true"]).expect(3, "runs none of the code");
    project.mutascope(&["run", "--test-command=false"]).expect(3, "exits with 1");
}

#[test]
fn the_compiler_settles_equivalent_and_unviable_mutants() {
    let source =
        "def pick(n):\n    match n:\n        case {1: a, 2: b}:\n            return a\n    return -0\n";
    let project = Project::with(&[
        ("picks.py", source),
        ("test_picks.py", "import picks\ndef test_it():\n    picks.pick(0)\n"),
    ]);
    let run = project.run(&["--operators=number,unary"]);
    assert_eq!(project.verdict(&run, "picks.py", 3, "case {2: a, 2: b}:"), Verdict::Unviable);
    assert_eq!(project.verdict(&run, "picks.py", 5, "return 0"), Verdict::Equivalent);
}

#[test]
fn mutmuts_paths_and_exclusions_are_honoured() {
    let files = [("a/x.py", "X = 1\n"), ("a/skip.py", "X = 1\n"), ("b/y.py", "Y = 1\n")];
    for settings in [
        ("setup.cfg", "[mutmut]\npaths_to_mutate =\n    a/\ndo_not_mutate = *skip.py\n"),
        ("pyproject.toml", "[tool.mutmut]\npaths_to_mutate = ['a']\ndo_not_mutate = ['*skip.py']\n"),
        ("pyproject.toml", "[tool.mutascope]\ninclude = ['a/**']\nexclude = ['skip.py']\n"),
    ] {
        let project = Project::with(&[&files[..], &[settings]].concat());
        project.mutascope(&["list"]).expect(0, "a/x.py:1").expect(0, "1 mutant in");
    }
}

#[test]
fn an_in_tree_back_end_is_left_out_unless_it_lies_in_the_product() {
    let files =
        ["shop/__init__.py", "packaging/hooks/__init__.py", "builder.py"].map(|file| (file, "X = 1\n"));
    for (backend, path, listed) in [
        ("hooks.all:api", "./packaging", "(not part of the product): packaging/hooks/__init__.py"),
        ("builder", ".", "(not part of the product): builder.py"),
        ("shop.build", ".", "3 mutants in"),
    ] {
        let project = Project::with(&files);
        project.write(
            "pyproject.toml",
            format!("[build-system]\nbuild-backend = '{backend}'\nbackend-path = ['{path}']\n"),
        );
        project.mutascope(&["list"]).expect(0, listed);
    }
}

#[test]
fn tests_and_vendored_and_generated_code_are_left_out_and_named() {
    let files =
        ["shop/tools/a.py", "shop/__init__.py", "shop/_vendor/six.py", "tests/help.py", "docs/conf.py"]
            .map(|file| (file, "X = 1\n"));
    let project = Project::with(&files);
    project.write("shop/api_pb2.py", "# Generated by the protocol buffer compiler.  DO NOT EDIT!\nX = 1\n");
    let outcome =
        project.mutascope(&["list"]).expect(0, "2 mutants in").expect(0, "(vendored): shop/_vendor/six.py");
    outcome.expect(0, "(generated): shop/api_pb2.py").expect(0, "(test code): tests/help.py");
    project.mutascope(&["list", "shop/_vendor"]).expect(0, "six.py:1");
}
