//! A private copy of the project, and an environment in which Python imports that copy.

mod copy;
mod installed;
mod layout;
mod origin;
mod overlay;

pub(crate) use copy::Workspace;
pub(crate) use layout::{Layout, is_library};
pub(crate) use origin::Origin;
