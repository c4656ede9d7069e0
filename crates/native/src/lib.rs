//! One build that holds every native mutant, and plain builds to check it against.

mod request;

pub use request::{Artifacts, Build, Placement, Request, SWITCH_VARIABLE, Switch};
