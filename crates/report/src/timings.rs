use model::{Activity, Timings};

use crate::words::printable;

const TESTS_SHOWN: usize = 5;

pub fn timings(timings: &Timings) -> String {
    let line = |it: &Activity| format!("{:>9.2} s {:>8} ×  {}\n", it.seconds, it.times, it.name);
    let mut text = String::from("\nWhere the time went, in all workers together:\n");
    text.extend(timings.activities.iter().map(line));
    text += "\nThe tests that cost the most, by their time in the trace:\n";
    text.extend(timings.tests.iter().take(TESTS_SHOWN).map(line));
    printable(&text)
}
