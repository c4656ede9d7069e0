use model::{Activity, Timings};

use crate::words::{counted, printable};

const TESTS_SHOWN: usize = 5;

pub fn timings(timings: &Timings) -> String {
    let line = |it: &Activity| format!("{:>9.2} s {:>8} ×  {}\n", it.seconds, it.times, it.name);
    let mut text = String::from("\nWhere the time went, in all lanes together:\n");
    text.extend(timings.activities.iter().map(line));
    text += "\nThe tests that cost the most, by their time in the trace:\n";
    text.extend(timings.tests.iter().take(TESTS_SHOWN).map(line));
    if !timings.writers.is_empty() {
        text += &format!(
            "\n{} leave state behind, and are run again before the tests that can see it:\n",
            counted(timings.writers.len(), "test")
        );
    }
    for (test, owners) in timings.writers.iter().take(TESTS_SHOWN) {
        let owners: Vec<&str> =
            owners.iter().map(|it| if it.is_empty() { "the process or its files" } else { it }).collect();
        text += &format!("  {test}: {}\n", owners.join(", "));
    }
    printable(&text)
}
