use crate::harness::Project;

#[test]
fn the_workers_own_tests_pass() {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    let pytest = "python -B -m pytest -q -p no:cacheprovider";
    let said = Project::with(&[])
        .needing(&["pytest", "z3-solver"])
        .shell(&format!("PYTHONPATH='{root}/worker' {pytest} '{root}/tests/worker'"));
    assert!(said.contains(" passed"), "{said}");
}
