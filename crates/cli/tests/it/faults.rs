use crate::harness::shop;

#[test]
#[ignore = "slow"]
fn each_way_for_a_fault_to_be_dead_is_told() {
    let edit =
        |find: &str, replace: &str| format!("file = 'prices.py'\nfind = '{find}'\nreplace = '{replace}'");
    let swap = |with: &str| format!("object = 'prices:is_adult'\nwith = 'doubles.{with}'");
    let faults = [
        (edit("age >= 18", "True"), "test_adult", "caught"),
        (swap("always"), "test_adult", "caught"),
        (edit("age >= 21", "True"), "test_adult", "does-not-apply"),
        (edit("age >= 18", "age >="), "test_adult", "does-not-apply"),
        (swap("gone"), "test_adult", "does-not-apply"),
        (swap("is_adult"), "test_adult", "changes-nothing"),
        (edit("age >= 18", "(age >= 18)"), "test_adult", "changes-nothing"),
        (edit("amount + 3", "0"), "test_price", "not-reached"),
        (swap("always"), "test_price", "not-reached"),
        (edit("age >= 18", "age > 18"), "test_adult", "stays-green"),
        (swap("always"), "test_renamed", "tests-fail-anyway"),
    ];
    let project = shop();
    project.mutascope(&["faults"]).expect(2, "no fault is declared");
    project.write("doubles.py", "from prices import is_adult\ndef always(age):\n    return True\n");
    let table = |(fault, test, name): &(String, &str, &str)| {
        format!("[[tool.mutascope.faults]]\nname = '{name}'\ntests = ['test_prices.py::{test}']\n{fault}\n")
    };
    project.write("pyproject.toml", faults.iter().map(table).collect::<String>());
    let found = project.json(&["faults"], 1);
    let outcomes = found["faults"].as_array().unwrap().iter().map(|it| it["outcome"].as_str().unwrap());
    assert_eq!(Vec::from_iter(outcomes), faults.each_ref().map(|it| it.2));
    project.write("pyproject.toml", table(&faults[0]));
    project.mutascope(&["faults"]).expect(0, "0 dead");
}
