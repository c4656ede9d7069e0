use std::collections::HashSet;

use model::{Strength, TestStatus};

use crate::words::{counted, printable};

pub fn strength(strength: &Strength) -> String {
    let mut tests: Vec<_> = strength.tests.iter().filter(|it| it.status == TestStatus::Passed).collect();
    let unrelated: HashSet<&String> = strength.unrelated.iter().collect();
    tests.retain(|it| !unrelated.contains(&it.id));
    tests.sort_by_key(|it| std::cmp::Reverse((it.unique_kills, it.kills)));
    let mut text = String::from(" kills  unique  missed  test\n");
    text.extend(
        tests.iter().map(|it| {
            format!("{:>6}  {:>6}  {:>6}  {}\n", it.kills, it.unique_kills, it.missed.len(), it.id)
        }),
    );
    let by_crashes =
        tests.iter().filter(|it| it.kills > 0 && it.kills_by_checks == 0).map(|it| it.id.clone()).collect();
    let lists = [
        ("Weak, and kills nothing", &strength.kill_nothing),
        ("Weak: no check of its own ever fails, so it kills only what raises, crashes or hangs", &by_crashes),
        ("Redundant: all of these together could go with no kill lost", &strength.redundant),
        ("A small set that keeps every kill", &strength.minimal_set),
    ];
    let partial_lists = [("Runs the mutated code, and kills none of it", &strength.kill_nothing), lists[3]];
    let lists = if strength.is_partial { &partial_lists[..] } else { &lists };
    for (title, ids) in lists.iter().filter(|(_, ids)| !ids.is_empty()) {
        text += &format!("\n{title} ({}):\n", counted(ids.len(), "test"));
        text.extend(ids.iter().map(|id| format!("  {id}\n")));
    }
    text += &match strength.is_partial {
        true => format!(
            "\nThis run mutated only part of the project, of which {} ran nothing. Any test may be a good test of the \
             rest, so delete none because of this.\n",
            counted(unrelated.len(), "other test")
        ),
        false => {
            "\nThis holds for the mutants of the last run; a test may guard code that was not mutated.\n"
                .into()
        }
    };
    printable(&text)
}
