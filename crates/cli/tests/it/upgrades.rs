//! What earlier releases stored still opens. tests/released has their files, and dumps of their databases.

use model::{Run, Verdict};

use crate::harness::{Project, verdicts};

const RELEASES: [&str; 2] = ["database-1", "database-3"];

fn released(name: &str) -> Project {
    let project = Project::copy_of(&format!("tests/released/{name}"));
    project.write(".mutascope/.gitignore", "*\n");
    let database = rusqlite::Connection::open(project.root.join(".mutascope/results.sqlite")).unwrap();
    database.execute_batch(&project.read("results.sql")).unwrap();
    project
}

fn stored(project: &Project) -> Run {
    serde_json::from_value(project.json(&["report"], 0)).unwrap()
}

#[test]
fn a_stored_run_opens_whole_and_its_verdicts_are_judged_again_before_reuse() {
    for project in RELEASES.map(released) {
        let written: Run = serde_json::from_str(&project.read("run.json")).unwrap();
        assert_eq!(stored(&project), written);
        let run = project.run(&["--baseline=run.json"]);
        assert_eq!((run.reused, verdicts(&run)), (0, verdicts(&written)));
        assert!(run.mutants.iter().any(|it| it.verdict() == Some(Verdict::Accepted)));
    }
}

#[test]
fn shards_merge_under_the_ledger() {
    for project in RELEASES.map(released) {
        let whole = verdicts(&stored(&project));
        project.mutascope(&["merge", "shard-1.json", "shard-2.json"]).expect(0, "1 accepted");
        assert_eq!(verdicts(&stored(&project)), whole);
    }
}
