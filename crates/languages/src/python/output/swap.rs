//! One value that the tests were seen to get is swapped for that constant. Of more than 12, a sample is taken.

use model::Run;

use super::value::{Form, Observed, Value};

pub const NAME: &str = "output-swap";
const MOST_SWAPS: usize = 12;

/// The sample is seeded by the function, and is the same on every machine.
pub fn choose<'v>(observed: &'v Observed, constant: &Value, function_id: &str) -> Vec<&'v Value> {
    let can_be_swapped = |it: &&Value| it.form != Form::Opaque && it.label != constant.label;
    let mut values: Vec<&Value> = observed.values.iter().filter(can_be_swapped).collect();
    values.sort_by_cached_key(|it| Run::hash_source(format!("{function_id}{}", it.label).as_bytes()));
    values.truncate(MOST_SWAPS);
    values.sort();
    values
}
