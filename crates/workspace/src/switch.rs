use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use model::{Context, Result};

/// The bytes that every process of a workspace shares: probes set them, and native guards read them too.
pub struct SwitchFile(File);

impl SwitchFile {
    pub(crate) fn create(path: &Path, bytes: usize) -> io::Result<Self> {
        let file = File::options().create_new(true).read(true).write(true).open(path)?;
        file.set_len(bytes.max(1) as u64).map(|()| Self(file))
    }

    fn put(&self, at: u32, bytes: &[u8]) -> io::Result<()> {
        (&self.0).seek(SeekFrom::Start(at.into())).and_then(|_| (&self.0).write_all(bytes))
    }

    /// Whether one slot is set, which is then cleared.
    pub fn take_hit(&self, at: u32) -> bool {
        let mut byte = [0];
        let read = (&self.0).seek(SeekFrom::Start(at.into())).and_then(|_| (&self.0).read_exact(&mut byte));
        read.is_ok() && byte != [0] && self.put(at, &[0]).is_ok()
    }

    pub fn set(&mut self, at: u32, value: u8) -> Result<()> {
        self.put(at, &[value]).cannot("switch a mutant")
    }

    /// The slots that are set, in order, which are then cleared.
    pub fn take_hits(&mut self) -> Result<Vec<u32>> {
        let mut bytes = Vec::new();
        self.0.rewind().and_then(|()| self.0.read_to_end(&mut bytes)).cannot("read the trace")?;
        let words = bytes.chunks(64).enumerate().filter(|(_, word)| **word != [0; 64][..word.len()]);
        let set = words.flat_map(|(index, word)| {
            (0..word.len()).filter(|&at| word[at] != 0).map(move |at| index * 64 + at)
        });
        let hits: Vec<u32> = set.map(|it| it as u32).collect();
        if let (Some(&first), Some(&last)) = (hits.first(), hits.last()) {
            self.put(first, &vec![0; (last - first + 1) as usize]).cannot("clear the trace")?;
        }
        Ok(hits)
    }
}
