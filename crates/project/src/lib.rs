//! What is learned about the user's project and environment without running any of its code.

mod baseline;
mod changes;
mod django;
mod earlier_tests;
mod files;
mod gates;
mod interpreter;
mod launch;
mod moves;
mod pyproject;
mod reports;
mod settings;
mod sources;
mod surroundings;
mod test_names;
mod tree;

pub use changes::Changes;
pub use earlier_tests::EarlierTests;
pub use files::{BUILDS_FOLDER, Project};
pub use gates::Gates;
pub use interpreter::Interpreter;
pub use launch::{Entry, Launch};
pub use pyproject::declared_name;
pub use reports::Report;
pub use settings::{Fault, Sample, Settings};
pub use sources::{Sources, choose_sources, is_test_code};
pub use surroundings::steers_pytest;
pub use tree::Tree;
