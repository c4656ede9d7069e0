//! One build that holds every native mutant, and plain builds to check it against.

mod backend;
mod builder;
mod c;
mod cython;
pub mod environment;
mod failure;
mod fingerprint;
mod foreign;
mod holes;
mod listing;
mod outside;
mod relink;
mod request;
mod rust;
mod spread;
pub mod stage;
mod stored;
pub mod switch;
mod times;
mod toolchain;
mod unmutated;
mod woven;
mod wrapper;

pub use backend::{build_tooling, needs_build};
pub use builder::{build, latest_output, plain_build};
pub use c::{Sameness, compare_code, sanitizer_libraries};
pub use foreign::{is_a_module_for_tests, is_a_vendored_header};
pub use listing::list;
pub use outside::inputs_outside;
pub use relink::{Relinked, relink};
pub use request::{Artifacts, Build, Placement, Request, SWITCH_FILE, SWITCH_VARIABLE, Switch};
pub use spread::spread;
pub use stage::Replaced;
pub use wrapper::intercept;
