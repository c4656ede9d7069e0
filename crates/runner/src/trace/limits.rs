//! The time and the memory that a job gets, from what the trace took.

use engine::TimeLimit;
use workspace::Limits;

use super::Trace;

const SHORT_LIMIT_SECONDS: f64 = 0.03;
/// A slower test varies less for its time, and is suspected of a hang sooner.
const QUICK_TEST_SECONDS: f64 = 0.01;
const LEAST_MEMORY_LIMIT: u64 = 4 << 30;

impl Trace {
    pub(crate) fn with_limits<T>(&self, timeout: f64, limit: TimeLimit, work: impl FnOnce(Limits) -> T) -> T {
        let usual_seconds = |test: Option<usize>| match test.and_then(|test| self.tests.get(test)) {
            // A search may have to set up a fixture that another test did in the trace.
            Some(test) if limit == TimeLimit::Short => {
                let seconds = test.seconds.min(QUICK_TEST_SECONDS + test.seconds / 4.0);
                seconds + test.fixture_seconds + self.slowest_fixture_seconds / 5.0
            }
            Some(test) => test.seconds + test.fixture_seconds + self.slowest_fixture_seconds,
            None => self.seconds_outside_tests,
        };
        let fixed_seconds = if limit == TimeLimit::Full { timeout } else { SHORT_LIMIT_SECONDS.min(timeout) };
        let resident_bytes = LEAST_MEMORY_LIMIT.max(4 * self.resident_bytes);
        let body_seconds = |test: Option<usize>| {
            test.and_then(|it| self.tests.get(it)).map_or(f64::INFINITY, |it| it.body_seconds)
        };
        work(Limits {
            fixed_seconds,
            usual_seconds: &usual_seconds,
            body_seconds: &body_seconds,
            resident_bytes,
        })
    }
}
