use std::collections::HashMap;

/// Makes the ids of one file. An id depends on what is named, never on its offset or on white space, so
/// it survives edits elsewhere and other line endings. Twins are told apart by the order of asking.
pub struct IdMint {
    file: String,
    twins: HashMap<blake3::Hash, u32>,
}

impl IdMint {
    pub fn new(file: &str) -> Self {
        Self { file: file.to_owned(), twins: HashMap::new() }
    }

    pub fn mint(&mut self, parts: &[&str]) -> String {
        let mut key = self.file.as_bytes().to_vec();
        for part in parts {
            key.push(0);
            key.extend(part.bytes().filter(|byte| !byte.is_ascii_whitespace()));
        }
        let twins = self.twins.entry(blake3::hash(&key)).or_default();
        key.extend(twins.to_le_bytes());
        *twins += 1;
        blake3::hash(&key).to_hex()[..16].to_owned()
    }
}
