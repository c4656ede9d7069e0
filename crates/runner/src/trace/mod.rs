//! One run of the suite with no mutant, which shows what each test reaches and where the suite can be forked.

mod baseline;
mod compiled;
mod facts;
mod instrumented;
mod limits;
mod loaded;
mod outputs;
mod record;
mod starts;
mod whereabouts;

pub use baseline::{establish, trace_once};
pub use facts::{Trace, TracedTest};
pub use instrumented::Instrumented;
use instrumented::Probing;
