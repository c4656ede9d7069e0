use serde::{Deserialize, Serialize};

/// That a mutant changes nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proof {
    pub mutant: String,
    pub reason: String,
    /// Whether it holds only if each argument has exactly the type of its annotation.
    pub needs_annotations: bool,
    /// A digest of the code that it is about.
    #[serde(default)]
    pub code: String,
}

impl Proof {
    pub const IF_ANNOTATIONS_HOLD: &str =
        "it changes nothing if each argument has exactly the type of its annotation";
}
