//! Runs tests against mutants until each has a verdict that would hold in the user's own process.

mod controls;
mod digests;
mod evidence;
mod lane;
mod record;
mod schedule;
mod trial;

pub(crate) use digests::settle_by_compiling;
pub(crate) use lane::Lane;
pub(crate) use record::Record;
pub(crate) use schedule::{judge_all, judge_rebuilt};
pub(crate) use trial::{Bench, Outcome, Trial};
