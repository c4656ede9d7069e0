//! The Rust and Cython projects of tests/cases, and what happens when they are edited, broken or listed.

use model::{Class, Run, Tag, Verdict};

use crate::harness::{Project, cases, check_case};

cases! {
    #[ignore = "slow"]
    rust_functions_and_methods = "rust/functions-and-methods",
    #[ignore = "slow"]
    rust_const_fn_and_cfg = "rust/const-fn-and-cfg",
    #[ignore = "slow"]
    cython_def_and_cdef = "cython/def-and-cdef",
    #[ignore = "slow"]
    a_pyx_that_is_never_translated_is_not_built = "cython/optional-pyx-never-translated",
}

fn build_log(project: &Project) -> String {
    std::fs::read_to_string(project.root.join(".mutascope/native/guarded.log")).unwrap()
}

fn edit(project: &Project, file: &str, before: &str, after: &str) {
    let text = std::fs::read_to_string(project.root.join(file)).unwrap();
    assert!(text.contains(before));
    project.write(file, text.replace(before, after));
}

#[test]
#[ignore = "slow"]
fn every_verdict_in_a_rust_workspace_is_that_of_the_edit_itself() {
    let (project, run) = check_case("rust/workspace");
    assert!(run.left_out.iter().any(|it| it.file == "core/src/checks.rs"));
    assert!(run.functions.iter().all(|it| it.name != "helper"));
    project.mutascope(&["audit", "--sample", "100"]).expect(0, "");
}

#[test]
fn an_edit_to_one_crate_compiles_no_other_again() {
    let project = Project::copy_of("tests/cases/rust/workspace");
    project.run(&["--operators", "equality"]);
    edit(&project, "src/lib.rs", "given != 0", "0 != given");
    let run = project.run(&["--operators", "equality"]);
    assert_eq!(
        project.verdict(&run, "src/lib.rs", 7, "CHECKS => depot_core::checks_made(0 == given).into(),"),
        Verdict::Killed
    );
    let log = build_log(&project);
    assert!(log.contains("Compiling depot v") && !log.contains("Compiling depot-core"), "{log}");
}

#[test]
fn rust_saved_on_windows_in_a_folder_with_spaces_gets_the_same_verdicts() {
    let project = Project::copy_of("tests/cases/rust/workspace");
    edit(&project, "Cargo.toml", "\"core\"", "\"the core\"");
    std::fs::rename(project.root.join("core"), project.root.join("the core")).unwrap();
    let file = "the core/src/lib.rs";
    edit(&project, file, "\n", "\r\n");
    edit(&project, file, "#![deny", "\u{feff}#![deny");
    let run = project.run(&["--operators", "arithmetic"]);
    assert_eq!(project.verdict(&run, file, 33, "Ok(item - wrapping)"), Verdict::Unviable);
    assert_eq!(project.verdict(&run, file, 27, "Grams(self.0 - other.0)"), Verdict::Killed);
}

#[test]
#[ignore = "slow"]
fn code_that_a_build_script_runs_is_judged_by_rebuilding() {
    let project = Project::copy_of("tests/cases/rust/workspace");
    edit(
        &project,
        "Cargo.toml",
        "[dependencies]",
        "[build-dependencies]\ndepot-core = { path = \"core\" }\n[dependencies]",
    );
    project.write("build.rs", "fn main() { assert_eq!(depot_core::label(10), \"9\"); }");
    let run = project.run(&["--operators", "arithmetic", "core/src/lib.rs"]);
    assert_eq!(project.verdict(&run, "core/src/lib.rs", 69, "format!(\"{}\", count + 1)"), Verdict::Unviable);
}

#[test]
fn rust_that_does_not_compile_is_shown_as_the_user_wrote_it() {
    let project = Project::copy_of("tests/cases/rust/workspace");
    edit(&project, "core/src/lib.rs", "count - 1", "cuont - 1");
    project.mutascope(&["run"]).expect(3, "69 |     format!(\"{}\", cuont - 1)");
}

#[test]
#[ignore = "slow"]
fn cython_guards_keep_the_meaning_of_c() {
    let (_, run) = check_case("cython/c-semantics");
    let freeing = run.mutants.iter().filter(|it| it.tags.contains(&Tag::CleanUp));
    assert_eq!(freeing.map(|it| it.function.as_deref()).collect::<Vec<_>>(), [Some("Basket.__dealloc__"); 2]);
}

#[test]
#[ignore = "slow"]
fn shipped_c_is_made_again_from_its_source_and_the_fallback_is_named() {
    let (project, run) = check_case("cython/shipped-c");
    assert_eq!(
        run.notes,
        ["`_fee` has a Python fallback. The tests used only the native code (1 of 1 functions)."]
    );
    project.mutascope(&["audit", "--native", "--sample", "2"]).expect(0, "");
    edit(&project, "toll/_fee.pyx", "return base", "return bsae");
    project.mutascope(&["run"]).expect(3, "toll/_fee.pyx:3:");
}

#[test]
fn rust_and_cython_are_listed_with_no_compiler() {
    for (case, trivial) in [("rust/workspace", "core/src/grade.rs"), ("cython/shipped-c", "toll/_fee.pyx")] {
        let project = Project::copy_of(&format!("tests/cases/{case}"));
        project
            .write(trivial, if case.starts_with("rust") { "fn lonely() {}" } else { "cdef lonely(): pass" });
        let listed = project.command(&["list", "--json", "-"]).env("PATH", "").output().unwrap();
        let run: Run = serde_json::from_slice(&listed.stdout).unwrap();
        let lonely = run.functions.iter().find(|it| it.name == "lonely").unwrap();
        assert_eq!((lonely.class, &lonely.tags[..]), (Some(Class::Trivial), &[Tag::Unreferenced][..]));
    }
}

#[test]
#[ignore = "slow"]
fn python_that_cython_compiles_is_judged_by_rebuilding() {
    let setup = "from Cython.Build import cythonize\nfrom setuptools import setup\nsetup(name='p', ext_modules=cythonize('fast.py'))\n";
    let project = Project::with(&[
        ("setup.py", setup),
        ("fast.pxd", "cpdef int twice(int n)\n"),
        ("fast.py", "def twice(n):\n    return n * 2\ndef spare(n):\n    return n + 1\n"),
        ("plain.py", "from fast import twice\ndef quadruple(n):\n    return twice(twice(n))\n"),
        ("test_it.py", "from plain import quadruple\ndef test_it():\n    assert quadruple(3) == 12\n"),
    ]);
    let run = project.needing(&["pytest", "setuptools", "cython"]).run(&["--operators=arithmetic"]);
    assert_eq!(
        Vec::from_iter(run.mutants.iter().map(|it| it.verdict())),
        [Some(Verdict::Killed), Some(Verdict::NotCovered)]
    );
}

#[test]
#[ignore = "slow"]
fn a_build_that_runs_cython_only_where_it_is_installed_gets_it_and_keeps_its_directives() {
    let project = Project::copy_of("tests/cases/cython/shipped-c");
    let choice = "try:\n    from Cython.Build import cythonize\n\
                  \x20   modules = cythonize('toll/_fee.pyx', compiler_directives={'cdivision': True})\n\
                  except ImportError:\n    modules = [Extension('toll._fee', ['toll/_fee.c'])]\n";
    project.write("setup.py", format!("from setuptools import Extension, setup\n{choice}setup(name='toll', packages=['toll'], ext_modules=modules)\n"));
    let run = project.run(&["--operators", "arithmetic", "toll/_fee.pyx"]);
    // Only C's division of integers gives an integer.
    assert_eq!(project.verdict(&run, "toll/_fee.pyx", 2, "cdef int base = 2 / axles"), Verdict::Killed);
}
