//! The time and the memory that a job gets, from what the trace took.

use engine::Patience;
use workspace::Limits;

use super::Trace;

const SHORT_PATIENCE_SECONDS: f64 = 0.08;
const LEAST_MEMORY_LIMIT: u64 = 4 << 30;

impl Trace {
    pub(crate) fn with_limits<T>(
        &self,
        timeout: f64,
        patience: Patience,
        work: impl FnOnce(Limits) -> T,
    ) -> T {
        let usual_seconds = |test: Option<usize>| match test.and_then(|test| self.tests.get(test)) {
            // A hunt may have to set up a fixture that another test did in the trace.
            Some(test) if patience == Patience::Short => {
                test.seconds + test.fixture_seconds + self.slowest_fixture_seconds / 5.0
            }
            Some(test) => test.seconds + test.fixture_seconds + self.slowest_fixture_seconds,
            None => self.seconds_outside_tests,
        };
        let fixed_seconds =
            if patience == Patience::Long { timeout } else { SHORT_PATIENCE_SECONDS.min(timeout) };
        let resident_bytes = LEAST_MEMORY_LIMIT.max(4 * self.resident_bytes);
        work(Limits { fixed_seconds, usual_seconds: &usual_seconds, resident_bytes })
    }
}
