use std::fs;

use model::{Class, Run, Tag, Verdict};

use crate::harness::{Project, check_case};

const SURVIVOR: &str = "return age <= 18 ? 2 : 5;";
const KILLED: &str = "return age < 18 ? 2 : 6;";

fn library() -> Project {
    let project = Project::copy_of("tests/cases/c/make-library");
    project.write("fees.c", "int rate(int);\nint fee(int age, int days) { return rate(age) * days + 4; }\n");
    project
}

/// Builds with a command of the user's, which takes its compiler from `CC`.
fn commanded() -> Project {
    let project = library();
    fs::remove_file(project.root.join("Makefile")).unwrap();
    let command = "$CC -fPIC -c fees.c && $CC -fPIC -c rates.c && $CC -shared fees.o rates.o -o libfees.so";
    project.write("pyproject.toml", format!("[tool.mutascope]\nbuild-command = '{command}'\n"));
    project
}

fn run_with_compiler(project: &Project, compiler: &str) -> Run {
    let mut command = project.command(&["run", "--json", "-"]);
    let output = command.env("CC", compiler).env("CCACHE_DIR", project.outside("ccache")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn verdicts(project: &Project, run: &Run) -> [Verdict; 2] {
    [SURVIVOR, KILLED].map(|line| project.verdict(run, "rates.c", 3, line))
}

#[test]
fn clang_and_ccache_give_the_same_verdicts_as_gcc() {
    let project = commanded();
    let clang = which::which("clang").unwrap();
    for compiler in ["gcc", "ccache gcc", &format!("ccache {}", clang.display())] {
        let run = run_with_compiler(&project, compiler);
        assert_eq!(verdicts(&project, &run), [Verdict::Survived, Verdict::Killed], "{compiler}");
    }
}

#[test]
fn a_second_run_compiles_only_the_file_that_changed() {
    let project = commanded();
    let (compiler, log) = (project.outside("logging-cc"), project.outside("compiles"));
    let script = format!(
        "#!/bin/sh\ncase \" $* \" in *' -c '*) echo $* >> {};; esac\nexec gcc \"$@\"\n",
        log.display()
    );
    fs::write(&compiler, script).unwrap();
    project.shell(&format!("chmod +x {compiler:?}"));
    let compiles = || {
        fs::write(&log, "").unwrap();
        let run = run_with_compiler(&project, compiler.to_str().unwrap());
        // The others compare survivors' object code.
        let log = fs::read_to_string(&log).unwrap();
        let for_the_build = log.lines().filter(|it| !it.ends_with("-fno-lto -c unit.i -o unit.o")).count();
        (for_the_build, verdicts(&project, &run))
    };
    assert_eq!(compiles(), (2, [Verdict::Survived, Verdict::Killed]));
    assert_eq!(compiles(), (0, [Verdict::Survived, Verdict::Killed]));
    assert_eq!(fs::read_to_string(&log).unwrap(), "");
    project.write("fees.c", "int rate(int);\nint fee(int age, int days) { return rate(age) * 0 + 14; }\n");
    assert_eq!(compiles(), (1, [Verdict::Survived; 2]));
}

#[test]
fn what_the_users_own_build_left_is_not_taken_for_ours() {
    let project = library();
    assert!(project.activate(std::process::Command::new("make")).output().unwrap().status.success());
    assert_eq!(verdicts(&project, &project.run(&[])), [Verdict::Survived, Verdict::Killed]);
}

#[test]
#[ignore = "slow"]
fn audit_agrees_with_every_c_verdict() {
    let project = library();
    project.run(&[]);
    project.mutascope(&["audit", "--sample", "8"]).expect(0, "8");
}

#[test]
fn a_failed_build_shows_the_compilers_words_at_the_users_line() {
    let project = library();
    project.write("rates.c", "int rate(int age)\n{\n    return age < adult ? 2 : 5;\n}\n");
    project
        .mutascope(&["run"])
        .expect(3, "rates.c:3:18: error:")
        .expect(3, "adult")
        .expect(3, "build-command");
}

#[test]
#[ignore = "slow"]
fn a_build_requirement_that_cannot_be_had_is_named() {
    let project = Project::copy_of("tests/cases/c/in-tree-backend");
    project.write("pyproject.toml", "[build-system]\nrequires = ['setuptools<0']\n");
    project.mutascope(&["run"]).expect(3, "cannot get what the build requires (setuptools<0)");
}

#[test]
fn a_listing_needs_no_build_and_marks_trivial_and_unreferenced_functions() {
    let project = library();
    project.write("Makefile", "libfees.so:\n\tfalse -shared\n");
    project.write(
        "spare.c",
        "typedef long count;\ncount spare(count n) { return n + 1; }\nvoid idle(void) {}\n",
    );
    let listed: Run =
        serde_json::from_str(&project.mutascope(&["list", "--json", "-"]).expect(0, "").stdout).unwrap();
    let function = |name: &str| listed.functions.iter().find(|function| function.name == name).unwrap();
    assert_eq!(function("idle").class, Some(Class::Trivial));
    assert_eq!((&function("spare").tags, &function("rate").tags), (&vec![Tag::Unreferenced], &vec![]));
    assert_eq!(project.mutants_making(&listed, "spare.c", 2, "count spare(count n) { return 1; }").len(), 1);
}

#[test]
fn a_listing_has_the_ids_that_a_run_has() {
    let project = library();
    let ids = |run: Run| run.mutants.into_iter().map(|mutant| mutant.id).collect::<Vec<_>>();
    let listed =
        serde_json::from_str(&project.mutascope(&["list", "--json", "-"]).expect(0, "").stdout).unwrap();
    assert_eq!(ids(listed), ids(project.run(&[])));
}

#[test]
fn generated_files_and_deep_nesting_are_left_out_with_a_reason() {
    let project = library();
    project.write("notes.txt", "n + 1\n");
    project.mutascope(&["run", "notes.txt"]).expect(2, "no `#line` directive");
    project.write("rates.c", "#line 7 \"rates.y\"\nint rate(int age) { return age < 18 ? 2 : 5; }\n");
    project.write("deep.c", format!("int deep = {}1{};\n", "(".repeat(2000), ")".repeat(2000)));
    let run = project.run(&["rates.c", "deep.c", "fees.c"]);
    for (file, words) in [("rates.c", "#line"), ("deep.c", "nests deeper")] {
        assert!(
            run.left_out.iter().any(|it| it.file == file && it.reason.contains(words)),
            "{:?}",
            run.left_out
        );
        assert!(run.mutants.iter().all(|mutant| mutant.file != file));
    }
}

#[test]
fn a_constant_costs_a_compile_and_a_link_and_no_build() {
    let project = library();
    project.write(
        "rates.c",
        "enum { ADULT = 5, SPARE = 7 };\nint rate(int age) { return age < 18 ? 2 : ADULT; }\n",
    );
    let rules = "export CPATH = extra\nlibfees.so:\n\t$(CC) -fPIC -Werror -c fees.c\n\t\
                 $(CC) -fPIC -include only.h -c rates.c\n\tar rcs librates.a rates.o\n\t$(CC) -shared fees.o -L. -lrates -o libfees.so\n";
    project.write("Makefile", rules);
    project.write("extra/only.h", "");
    let run = project.run(&["--operators", "number"]);
    let verdict = |becomes| project.verdict(&run, "rates.c", 1, becomes);
    assert_eq!(verdict("enum { ADULT = 6, SPARE = 7 };"), Verdict::Killed);
    assert_eq!(verdict("enum { ADULT = 5, SPARE = 8 };"), Verdict::Survived);
    assert!(!project.root.join(".mutascope/native/plain.log").exists());
}

#[test]
fn a_headers_constant_is_not_hidden_by_its_neighbour() {
    let project = library();
    project.write("flags.h", "enum { BASE = 4,\nEXTRA = 1 };\n");
    let rate = "int rate(int age) { return age < 18 ? 2 : (BASE | EXTRA) & 5; }\n";
    project.write("rates.c", format!("#include \"flags.h\"\n{rate}"));
    project.write("test_a.py", "def test_nothing():\n    pass\n");
    for files in [&["flags.h", "rates.c"][..], &["flags.h"]] {
        let run = project.run(&[&["--no-cache", "--operators=number"], files].concat());
        assert_eq!(project.verdict(&run, "flags.h", 1, "enum { BASE = 5,"), Verdict::Survived);
        assert_eq!(project.verdict(&run, "flags.h", 2, "EXTRA = 2 };"), Verdict::Killed);
    }
}

#[test]
#[ignore = "slow"]
fn constants_that_survive_share_runs_and_a_far_test_still_kills() {
    let project = library();
    let spares = |file: &str| String::from_iter((0..8).map(|it| format!("static int {file}_{it}[7];\n")));
    let rate = "const int LIMIT = 9;\nint rate(int age) { return age < 18 ? 2 : 5; }\n";
    project.write("rates.c", rate.to_owned() + &spares("rate"));
    project.write("idle.c", spares("idle") + "void idle(void) {}\n");
    project.write("Makefile", "libfees.so:\n\t$(CC) -fPIC -shared fees.c rates.c idle.c -o libfees.so\n");
    let far = "import ctypes, pathlib, time\n\ndef test_limit():\n    \
               library = ctypes.CDLL(str(pathlib.Path('libfees.so').resolve()))\n    \
               assert ctypes.c_int.in_dll(library, 'LIMIT').value == 9\n\ndef test_slow():\n    time.sleep(4)\n";
    project.write("test_far.py", far);
    let output =
        project.command(&["run", "--operators=number", "rates.c", "idle.c", "-vv", "--json", "-"]).output();
    let output = output.unwrap();
    let run: Run = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(project.verdict(&run, "rates.c", 1, "const int LIMIT = 10;"), Verdict::Killed);
    let spares = Vec::from_iter(run.mutants.iter().filter(|it| it.function.is_none() && !it.is_killed()));
    assert!(spares.len() >= 16 && spares.iter().all(|it| it.verdict() == Some(Verdict::Survived)));
    let log = String::from_utf8_lossy(&output.stderr);
    let alone = log.matches("running the suite with one mutant").count();
    assert!((1..spares.len() / 2).contains(&alone), "{log}");
    assert!(!project.root.join(".mutascope/native/plain.log").exists());
}

#[test]
fn a_constant_is_judged_in_the_library_that_the_tests_load() {
    for rules in [
        "$(CC) -fPIC -shared fees.c rates.c -o whole.so\n\tstrip -o libfees.so whole.so",
        "$(CC) -fPIC -c rates.c\n\t$(CC) -shared rates.o -o other.so\n\tar rcs librates.a rates.o\n\t\
         $(CC) -fPIC -shared fees.c -L. -l:librates.a -o libfees.so",
    ] {
        let project = library();
        project.write("rates.c", "enum { ADULT = 5 };\nint rate(int age) { return ADULT; }\n");
        project.write("Makefile", format!("libfees.so:\n\t{rules}\n"));
        let run = project.run(&["--operators=number", "rates.c"]);
        assert_eq!(project.verdict(&run, "rates.c", 1, "enum { ADULT = 6 };"), Verdict::Killed, "{rules}");
    }
}

#[test]
fn a_compiler_is_seen_by_its_path_and_in_a_folder_of_the_builds_own() {
    let gcc = which::which("gcc").unwrap();
    let compile = format!("{} -fPIC -shared fees.c rates.c -o", gcc.display());
    for recipe in [
        format!("{compile} libfees.so"),
        format!(
            "here=$$PWD; cd $$(mktemp -d) && cp \"$$here\"/*.c . && {compile} \"$$here/libfees.so\" && rm *.c"
        ),
    ] {
        let mut project = library();
        let spaced = project.root.with_file_name("the fees");
        fs::rename(&project.root, &spaced).unwrap();
        project.root = spaced;
        project.write("Makefile", format!("libfees.so:\n\t{recipe}\n"));
        let run = project.run(&["--operators=boundary,number", "rates.c"]);
        assert_eq!(verdicts(&project, &run), [Verdict::Survived, Verdict::Killed], "{recipe}");
    }
}

#[test]
fn a_constant_in_pasted_text_is_judged_by_pasting_it_again() {
    let project = library();
    project.write(
        "rates.c",
        "\r\nenum { ADULT = 5 };\r\nint rate(int age)\r\n{\r\n    return age < 18 ? 2 : ADULT;\r\n}",
    );
    project.write(
        "Makefile",
        "libfees.so:\n\tcat fees.c rates.c > all.c\n\t$(CC) -fPIC -shared all.c -o libfees.so\n",
    );
    let run = project.run(&["--operators=boundary,number", "rates.c"]);
    assert_eq!(project.verdict(&run, "rates.c", 2, "enum { ADULT = 6 };"), Verdict::Killed);
    assert_eq!(project.verdict(&run, "rates.c", 5, "return age <= 18 ? 2 : ADULT;"), Verdict::Survived);
}

#[test]
#[ignore = "slow"]
fn a_precompiled_header_is_mutated_and_an_edit_to_it_is_compiled() {
    let (project, _) = check_case("c/meson-precompiled-header");
    project.edit("pch/common.h", "grams <= 100", "grams <= 20");
    let run = project.run(&["--operators=boundary"]);
    assert_eq!(project.verdict(&run, "pch/common.h", 5, "if (grams < 20)"), Verdict::Killed);
}

#[test]
fn code_that_is_not_built_says_why() {
    let project = library();
    let branches = "#ifndef GUARD\nint used;\n#ifdef __GNUC__\nint taken;\n#else\n#if 1\nint other(int n) { return n + 1; }\n\
                    #endif\n#endif\n#if defined(FREE) && \\\n    FREE\nint gift(int n) { return n - 1; }\n#endif\n#endif\n";
    project.write("rates.c", project.read("rates.c") + branches);
    project.write("spare.c", "int spare(int n) { return n * 2; }\n");
    let run = project.run(&["--operators=arithmetic"]);
    for (name, reason) in [
        ("other", "it is under the `#else` of `#ifdef __GNUC__`"),
        ("gift", "it is under `#if defined(FREE) && FREE`"),
        ("spare", "the build does not compile this file"),
    ] {
        let mutant = run.mutants.iter().find(|it| it.function.as_deref() == Some(name)).unwrap();
        assert_eq!(mutant.judgement, Some(model::Judgement::because(Verdict::NotBuilt, reason)));
        assert_eq!(run.functions.iter().find(|it| it.name == name).unwrap().reason.as_deref(), Some(reason));
    }
}
