use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    pub name: String,
    pub times: usize,
    pub seconds: f64,
}

/// Where a run's time went. Each list has the costliest first, and adds up the time of all workers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timings {
    pub activities: Vec<Activity>,
    /// An estimate: how often each test ran, by its time in the trace.
    pub tests: Vec<Activity>,
}
