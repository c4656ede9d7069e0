use serde_json::{Value, json};

use crate::harness::Project;

fn project() -> Project {
    Project::with(&[]).needing(&["pytest", "z3-solver"])
}

#[track_caller]
fn decide(project: &Project, text: &str, is_sufficient: bool) -> Value {
    project.write("regime.toml", text);
    project.json(&["regime", "regime.toml"], i32::from(!is_sufficient))
}

#[test]
fn constants_suffice_for_two_values_and_not_for_three() {
    let (project, constants) = (project(), "[regime]\na = { constant = 'a' }\nb = { constant = 'b' }\n");
    decide(&project, &format!("\u{feff}values = ['a', 'b']\r\n{constants}"), true);
    let answer =
        decide(&project, &format!("values = ['a', 'b', 'c']\n{constants}c = {{ constant = 'c' }}"), false);
    assert_eq!(answer["missing_guards"], json!(["a", "b", "c"]));
    project.shell("$MUTASCOPE regime regime.toml --project shown; cd shown && pytest -q | grep '3 passed'");
}

#[test]
fn division_and_remainders_of_negative_integers_mean_what_they_do_in_python() {
    let project = project();
    for condition in [
        "x // 3 == -2",
        "x % -4 == -1",
        "(x - 1) // -5 == 2",
        "-x % 7 // 2 == 1 and not x % 2",
        "2 * x // 3 in (-3, 4)",
    ] {
        let condition = format!("-30 < x < 30 and {condition}");
        let moved = project.shell(&format!("python -c 'print([x for x in range(-30, 30) if {condition}])'"));
        let question = |regime: &str| {
            format!(
                "values = 'integers'\n[regime]\np = {{ moves = {regime} }}\n[target]\ng = {{ moves = '{condition}' }}"
            )
        };
        decide(&project, &question(&moved), true);
        let (first, rest) = moved[1..].split_once(',').unwrap();
        let answer = decide(&project, &question(&format!("[{rest}")), false);
        assert_eq!(answer["counterexample"]["value"].to_string(), first);
    }
}

#[test]
fn nothing_finite_suffices_on_the_integers() {
    let project = project();
    let answer = decide(
        &project,
        "values = 'integers'\n[regime]\nzero = { moves = 'x == 0' }\nrest = { constant = 0 }",
        false,
    );
    assert_eq!(
        (answer["counterexample"]["suite"].as_array().unwrap().len(), &answer["more_guards_missing"]),
        (1, &json!(true))
    );
    project.shell("$MUTASCOPE regime regime.toml --project shown; cd shown && pytest -q | grep '3 passed'");
    decide(&project, "values = 'integers'\n[regime]\nguards = true", true);
}

#[test]
fn what_is_outside_the_forms_is_refused_with_the_reason() {
    let project = project();
    for (text, reason) in [
        ("values = 'integers'\n[regime]\np = { moves = 'x * x > 4' }", "not linear"),
        ("values = 'integers'\n[regime]\np = { moves = 'x % (2 - 2) > 4' }", "divides by zero"),
        ("values = 'strings'\n[regime]", "undecidable"),
        ("values = ['a', 'b']\n[regime]\np = { moves = ['a'] }\n[oracle]\na = 1", "where values go"),
        ("values = ['a']\n[regime]\np = { constant = 'z' }", "not in `values`"),
    ] {
        project.write("regime.toml", text);
        project.mutascope(&["regime", "regime.toml"]).expect(2, reason);
    }
}
