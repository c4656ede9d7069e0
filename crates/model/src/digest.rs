use serde::Serialize;

/// A key for a cache. It hashes the JSON of the facts, which unlike `Debug` text is a declared form.
pub fn digest(facts: &impl Serialize) -> String {
    blake3::hash(serde_json::json!(facts).to_string().as_bytes()).to_string()
}
