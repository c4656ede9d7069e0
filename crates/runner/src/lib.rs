//! Runs the scheduler's jobs, and the trace, in real pytest processes. `worker/` is the other end.

mod clock;
mod compiling;
mod context;
mod ending;
mod host;
mod lazy;
mod link;
mod protocol;
mod runner;
mod trace;
mod trailer;

pub use clock::Clock;
pub use compiling::{Compiled, compile_mutants};
pub use context::{Change, Context};
pub use lazy::LazyRunner;
pub use runner::Runner;
pub use trace::{Instrumented, Trace, TracedTest, establish, trace_once};
pub use trailer::{Lead, Trailer, Trailing};
