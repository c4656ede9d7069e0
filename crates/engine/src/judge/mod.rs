//! Runs tests against mutants until each has a verdict that would hold in the user's own process.

mod attempt;
mod chance;
mod controls;
mod digests;
mod docket;
mod evidence;
mod lane;
mod matrix;
mod record;
mod schedule;
mod stages;
mod taint;
mod trial;

pub(crate) use docket::{Case, Docket, Give};
pub(crate) use lane::Lane;
pub(crate) use record::Record;
pub(crate) use trial::{Bench, Outcome, Trial};
