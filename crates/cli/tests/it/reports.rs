use model::{Mutant, Run};

use crate::harness::{Project, shop};

const HOSTILE: &str = "def tag(n):\r\n    if n > 1:\r\n        return '</script><script>document.title=1</script><!-- ]]> ``` \x1b é😀'\r\n    return '[a](b) {0} &'\r\n";
const PAGE_TESTS: &str = "import page, pytest\n@pytest.mark.parametrize('n', range(2, 10))\ndef test_tag(n):\n    assert page.tag(n) and page.tag(0)\n";

fn reported() -> (Project, Run) {
    let project = shop().needing(&["pytest", "jsonschema", "markdown-it-py", "selenium"]);
    project.write("a <b> & c.py", "def f(n):\n    return n + 1\n");
    project.write("page.py", HOSTILE);
    project.write("test_page.py", PAGE_TESTS);
    project.write("prices.py", project.read("prices.py") + &"# A long file.\n".repeat(800));
    let run =
        project.json(&["run", "--matrix", "--operators=extreme,classic,output", "--fail-on-survivors"], 1);
    let run = serde_json::from_value(run).unwrap();
    (project, run)
}

fn check(project: &Project, script: &str, arguments: &str) {
    project
        .shell(&format!("python '{}/../../tests/reports/{script}' {arguments}", env!("CARGO_MANIFEST_DIR")));
}

#[test]
fn each_format_is_valid_and_keeps_source_as_text() {
    let (project, _) = reported();
    project.shell("for f in text json stryker sarif junit markdown; do $MUTASCOPE report --format $f --output report.$f || exit 1; done");
    check(&project, "check_formats.py", "");
    for format in ["text", "sarif", "stryker", "junit", "markdown", "annotations", "html"] {
        project.mutascope(&["report", "--format", format]).expect(0, "not met (rule: no survivor)");
    }
    project.mutascope(&["completions", "bash"]).expect(0, "--fail-under");
}

#[test]
fn the_page_works_in_chromium_wide_and_narrow_light_and_dark() {
    browse(3000);
}

#[test]
#[ignore = "slow"]
fn the_page_works_with_100_000_mutants() {
    browse(100_000);
}

fn browse(mutants_on_the_large_page: usize) {
    if ["chromedriver", "npm"].iter().any(|it| which::which(it).is_err()) && std::env::var_os("CI").is_none()
    {
        return eprintln!("skipped: it needs chromedriver and npm");
    }
    let (project, mut run) = reported();
    project.shell("$MUTASCOPE report --format html --output small.html");
    let save = |run: &Run, page: &str| {
        store::Store::open(&project.root.join(".mutascope")).unwrap().save(run, None).unwrap();
        project.shell(&format!("$MUTASCOPE report --format html --output {page}"));
    };
    let mut part = Run { complete: false, ..run.clone() };
    part.functions.iter_mut().for_each(|it| it.class = None);
    part.mutants.iter_mut().for_each(|it| it.judgement = None);
    part.mutants[0].edits.clear();
    save(&part, "interrupted.html");
    let originals = run.mutants.clone();
    let copies = originals.iter().cycle().zip(0..mutants_on_the_large_page);
    run.mutants
        .extend(copies.map(|(mutant, number)| Mutant { id: format!("{number:016x}"), ..mutant.clone() }));
    save(&run, "large.html");
    project.shell("$MUTASCOPE run --matrix --operators=boundary --fail-on-survivors page.py; $MUTASCOPE report --format html --output partial.html");
    project.shell("npm install --silent --no-save --no-audit --ignore-scripts --prefix . axe-core@4");
    check(&project, "check_page.py", "");
}
