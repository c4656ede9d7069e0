use model::Mutant;
use serde_json::Value;

use crate::harness::Project;

#[test]
fn sarif_of_a_sample_or_of_many_survivors_is_what_github_takes() {
    let project = Project::with(&[
        ("ages.py", "def is_adult(age):\n    return age >= 18\n"),
        ("test_ages.py", "import ages\ndef test_adult():\n    ages.is_adult(30)\n"),
    ]);
    let sarif = || {
        let text = project.mutascope(&["report", "--format=sarif"]).stdout;
        serde_json::from_str::<Value>(&text).unwrap()["runs"][0].clone()
    };
    project.run(&["--operators=boundary"]);
    assert_eq!(sarif()["automationDetails"], Value::Null);
    let mut run: model::Run =
        serde_json::from_value(project.json(&["run", "--operators=classic", "--sample=1"], 0)).unwrap();
    assert_eq!(sarif()["invocations"][0]["executionSuccessful"], true);
    assert_eq!(sarif()["automationDetails"]["id"], "mutascope-sample/");

    let survivor = run.mutants.iter().find(|it| it.is_missed()).unwrap().clone();
    run.mutants =
        (0..5001).map(|number| Mutant { id: format!("{number:016x}"), ..survivor.clone() }).collect();
    store::Store::open(&project.root.join(".mutascope")).unwrap().save(&run, None).unwrap();
    let many = sarif();
    assert_eq!(many["results"].as_array().unwrap().len(), 5000);
    assert!(many["invocations"].to_string().contains("the first 5000 of 5001"));
}
