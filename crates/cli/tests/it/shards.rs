use model::Run;

use crate::harness::{Project, shop, verdicts};

/// Each shard runs in a project of its own, as on another machine.
fn shard(project: &Project, share: &str, change: impl Fn(&Project)) -> String {
    let (machine, file) =
        (shop(), project.outside(&format!("{}-{}.json", share.replace('/', "of"), fastrand::u32(..))));
    change(&machine);
    machine.mutascope(&["run", "--shard", share, "--json", file.to_str().unwrap()]).expect(0, "Shard");
    file.to_str().unwrap().into()
}

#[test]
fn merged_shards_are_one_run_and_a_faulty_set_is_refused_by_name() {
    let project = shop();
    let [a, b, c] = ["1/3", "2/3", "3/3"].map(|share| shard(&project, share, |_| {}));
    let merged: Run = serde_json::from_value(project.json(&["merge", &c, &a, &b], 0)).unwrap();
    project.mutascope(&["show", &merged.mutants[0].id]).expect(0, "killed");
    project.mutascope(&["merge", &a, &b, &c, "--fail-under", "99"]).expect(1, "under 99%");
    let whole = project.run(&[]);
    assert_eq!((verdicts(&merged), &merged.functions), (verdicts(&whole), &whole.functions));

    project.mutascope(&["merge", &a, &c]).expect(2, "shard 2/3 is missing");
    project.mutascope(&["merge", &a, &b, &c, &b]).expect(2, "repeats shard 2/3");
    let other = shard(&project, "2/3", |it| it.edit("test_prices.py", "is_adult(30)", "is_adult(18)"));
    project.mutascope(&["merge", &a, &other, &c]).expect(2, &other).expect(2, "their source");
    std::fs::write(&b, &std::fs::read(&b).unwrap()[..900]).unwrap();
    project.mutascope(&["merge", &a, &b, &c]).expect(2, &format!("{b} is truncated"));
    project.mutascope(&["run", "--shard", "1/3", "--fail-under", "1"]).expect(1, "One shard meets no gate");
    project.mutascope(&["run", "--shard", "0/3"]).expect(2, "K/N");
}

#[test]
fn a_test_that_one_shard_found_flaky_kills_nothing_in_the_others() {
    let project = shop();
    let [a, b] = ["1/2", "2/2"].map(|share| shard(&project, share, |_| {}));
    let (test, mut second) =
        ("test_prices.py::test_adult", serde_json::from_slice::<Run>(&std::fs::read(&b).unwrap()).unwrap());
    second.tests.iter_mut().filter(|it| it.id == test).for_each(|it| it.status = model::TestStatus::Flaky);
    std::fs::write(&b, serde_json::to_vec(&second).unwrap()).unwrap();
    let merged: Run = serde_json::from_value(project.json(&["merge", &a, &b], 0)).unwrap();
    let mut own = merged.mutants.iter().filter(|it| it.function.as_deref() == Some("is_adult"));
    assert!(
        own.clone().all(|it| !it.is_killed()) && own.any(|it| it.verdict() == Some(model::Verdict::Flaky))
    );
}
