use serde_json::json;

use crate::harness::{Project, shop};

#[test]
fn show_tells_the_three_causes_apart_and_names_a_test_to_extend() {
    let project = shop();
    let run = project.run(&[]);
    for (line, becomes, cause, test) in [
        (12, "return amount - 3", "no test, fixture or import reaches", "test_price"),
        (22, "return age > 18", "no test has `age == 18`", "test_adult"),
        (26, "return min(amount, limit()) + 1", "no assertion sees", "test_capped"),
    ] {
        let id = &project.mutants_making(&run, "prices.py", line, becomes)[0].id;
        project
            .mutascope(&["show", id])
            .expect(0, cause)
            .expect(0, &format!("test to extend: test_prices.py::{test}"));
    }
}

#[test]
fn show_says_only_what_is_known_of_dates_objects_and_code_that_runs_at_import() {
    let code = "import datetime, decimal\nLIMIT = 40\ndef is_due(day, last):\n    return day >= last\n\
        def is_dear(price):\n    return price > decimal.Decimal(5)\n\
        class Rank:\n    def __gt__(self, other):\n        return True\n    __ge__ = __gt__\ndef beats(a, b):\n    return a > b\n";
    let tests = "from datetime import date\nfrom decimal import Decimal\nfrom dues import *\nclass Day(date):\n    pass\n\
        def test_all():\n    assert is_due(Day(2020, 1, 2), date(2020, 1, 1)) and is_dear(Decimal(9)) and beats(Rank(), Rank())\n";
    let project = Project::with(&[("dues.py", code), ("test_dues.py", tests)]);
    let run = project.run(&["--operators=boundary,number"]);
    for (line, becomes, cause) in [
        (4, "return day > last", "no test has `day == last`"),
        (6, "return price >= decimal.Decimal(5)", "never differs"),
        (12, "return a >= b", "it is not known whether"),
        (2, "LIMIT = 41", "it runs only outside the tests"),
    ] {
        let said = project
            .mutascope(&["show", &project.mutants_making(&run, "dues.py", line, becomes)[0].id])
            .expect(0, cause)
            .stdout;
        assert!(
            !said.contains("no assertion sees")
                && said.to_lowercase().contains("tests run it") == (line != 2),
            "{said}"
        );
    }
}

#[test]
fn the_summary_names_the_code_that_no_test_runs() {
    shop()
        .mutascope(&["run"])
        .expect(0, "prices.py:11  fallback  never runs")
        .expect(0, "prices.py:17  price  line 17");
}

#[test]
fn dividing_one_by_one_is_explained_and_a_test_with_no_assertion_is_weak() {
    let project = Project::copy_of("tests/cases/layout/divide");
    project.write(
        "test_blind.py",
        "import shares\ndef test_blind():\n    shares.divide(1, 1)\ndef test_nothing():\n    pass\n",
    );
    let run = project.run(&[]);
    let id = &project.mutants_making(&run, "shares.py", 4, "return a * b")[0].id;
    project.mutascope(&["show", id]).expect(0, "in every test, `a / b` equals `a * b`");
    project.mutascope(&["tests"]).expect(2, "--matrix");
    project.run(&["--matrix"]);
    let strength = project.json(&["tests"], 0);
    assert_eq!(strength["weak"], json!(["test_blind.py::test_blind", "test_blind.py::test_nothing"]));
    assert_eq!(strength["kill_nothing"], json!(["test_blind.py::test_nothing"]));
    assert_eq!(strength["redundant"], json!(["test_blind.py::test_blind"]));
    assert_eq!(strength["minimal_set"].as_array().unwrap().len(), 2);
    assert!(strength["tests"][0]["missed"].as_array().unwrap().contains(&json!(id)));
}

#[test]
fn a_matrix_has_exactly_the_tests_that_fail_in_plain_pytest() {
    let project = shop();
    let more = "import pytest, prices\n@pytest.mark.parametrize('n', range(4))\ndef test_more(n):\n    assert prices.price(n) == 2 * n\n";
    project.write("test_more.py", more);
    let run = project.run(&["--matrix"]);
    let original = project.read("prices.py");
    for (line, becomes) in [(4, "RATE = 3"), (16, "if amount < 1:"), (18, "return amount / RATE")] {
        let mutant = project.mutants_making(&run, "prices.py", line, becomes)[0];
        project.write("prices.py", model::splice(original.as_bytes(), &mutant.edits, |text| text.into()));
        let failed = project.shell("python -B -m pytest -qrf --tb=no | grep ^FAILED | cut -d' ' -f2");
        assert_eq!(mutant.judgement.as_ref().unwrap().killed_by, Vec::from_iter(failed.lines()));
        project.write("prices.py", &original);
    }
    let kills: usize = run.mutants.iter().map(|it| it.judgement.as_ref().unwrap().killed_by.len()).sum();
    assert_eq!(run.tests.iter().map(|it| it.kills.unwrap()).sum::<usize>(), kills);
}
