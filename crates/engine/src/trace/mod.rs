//! One run of the suite with no mutant, which shows what each test reaches and what it leaves behind.

mod baseline;
mod loaded;
mod outputs;
mod record;
mod suite;
mod visibility;

pub(crate) use baseline::{Instrumented, establish};
pub(crate) use suite::{LastingFixture, Phase, Suite, TracedTest};
pub(crate) use visibility::Visibility;
