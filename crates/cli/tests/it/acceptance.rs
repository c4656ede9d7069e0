use model::Verdict;

use crate::harness::shop;

const SURVIVOR: &str = "return age > 18";

#[test]
fn an_accepted_survivor_leaves_the_score_until_its_function_changes() {
    let project = shop();
    let run = project.run(&[]);
    let [survivor, killed] =
        [SURVIVOR, "return None"].map(|it| project.mutants_making(&run, "prices.py", 22, it)[0].id.clone());
    project.mutascope(&["accept", &killed, "--reason", "no"]).expect(2, "is killed");
    project.shell(&format!("$MUTASCOPE accept {survivor} --reason 'nobody is \"18\"'"));
    project.write(
        "mutascope-accepted.toml",
        format!("\u{feff}# ours\n{}", project.read("mutascope-accepted.toml")).replace('\n', "\r\n"),
    );
    project.shell(&format!("$MUTASCOPE accept {survivor} --reason again"));
    assert!(project.read("mutascope-accepted.toml").contains("# ours"));
    project.edit("prices.py", "RATE = 2\n\n", "RATE = 1 + 1\n\n");
    assert_eq!(project.verdict(&project.run(&[]), "prices.py", 22, SURVIVOR), Verdict::Accepted);
    project.edit("prices.py", "is_adult(age):", "is_adult(age=0):");
    let run = project.run(&[]);
    assert_eq!(project.verdict(&run, "prices.py", 22, SURVIVOR), Verdict::Survived);
    assert!(run.notes[0].contains("has lapsed"));
    project.edit("mutascope-accepted.toml", "format = 1", "format = 2");
    project.mutascope(&["run"]).expect(2, "later mutascope");
}

#[test]
#[ignore = "slow"]
fn evidence_counts_only_while_it_tells_the_control_apart() {
    let project = shop();
    let run = project.run(&[]);
    let [survivor, control] =
        [SURVIVOR, "return None"].map(|it| project.mutants_making(&run, "prices.py", 22, it)[0].id.clone());
    let accept =
        ["accept", &survivor, "--reason", "same plan", "--control", &control, "--evidence", "python plan.py"];
    for (plan, refusal) in [
        ("print('the same, whatever the code')", "same with the control"),
        ("import prices; print(prices.is_adult(18))", "differs with the mutant"),
        ("import os; print(os.urandom(8))", "from run to run"),
    ] {
        project.write("plan.py", plan);
        project.mutascope(&accept).expect(2, refusal);
    }
    project.write("plan.py", "import prices; print(prices.is_adult(40))");
    assert!(project.command(&accept).output().unwrap().status.success());
    assert_eq!(project.verdict(&project.run(&["prices.py"]), "prices.py", 22, SURVIVOR), Verdict::Accepted);
    project.write("plan.py", "print('blind now')");
    assert_eq!(project.verdict(&project.run(&["prices.py"]), "prices.py", 22, SURVIVOR), Verdict::Survived);
}
