//! Which verdicts a change has left standing.
//!
//! Each thing that a test runs or reads is an input, and has a digest of what it holds now. A verdict is stored with
//! the sum of the digests that it rests on, and stands for as long as a new trace gives the same sum.

mod basis;
mod digest;
mod footprint;
mod input;
mod map;
mod names;
mod native;
mod notes;
mod snapshot;
mod values;
mod variables;

pub use basis::{Basis, Grounds, Subject, TestFacts};
pub use footprint::{Excursions, Footprint, Footprints};
pub use input::Input;
pub use map::TestMap;
pub use native::NativeCode;
pub use notes::{Inputs, Sightings};
pub use snapshot::Snapshot;
pub use values::Surroundings;
