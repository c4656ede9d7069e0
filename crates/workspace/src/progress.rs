use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use model::{Context, Result};

/// Three numbers come first: how many tests have started, the current one, and how long the notes are.
const NOTES_AT: usize = 12;
const NOTES_LENGTH_AT: u64 = 8;
/// The file takes room on the disk only as far as it has been written.
const FILE_BYTES: usize = 16 << 20;

/// A file in which the worker names the current test, and notes what it runs and reads.
pub struct Progress(File);

impl Progress {
    pub(crate) fn create(path: &Path) -> io::Result<Self> {
        let file = File::options().create_new(true).read(true).write(true).open(path)?;
        file.set_len(FILE_BYTES as u64).map(|()| Self(file))
    }

    fn header(&self) -> [u32; 3] {
        let (mut file, mut bytes) = (&self.0, [[0; 4]; 3]);
        let _ = file.rewind().and_then(|()| file.read_exact(bytes.as_flattened_mut()));
        bytes.map(u32::from_le_bytes)
    }

    pub(crate) fn read(&self) -> [u32; 2] {
        let [started, test, _] = self.header();
        [started, test]
    }

    pub fn clear(&self) -> Result<()> {
        let mut file = &self.0;
        file.rewind().and_then(|()| file.write_all(&[0; NOTES_AT])).cannot("write in .mutascope")
    }

    pub fn has_begun(&self) -> bool {
        self.read()[0] > 0
    }

    pub fn current_test(&self) -> Option<usize> {
        let [started, test] = self.read();
        (started > 0 && test != u32::MAX).then_some(test as usize)
    }

    /// Those since the last call. None if they did not all fit.
    pub fn take_notes(&self) -> Option<String> {
        let (mut file, length) = (&self.0, self.header()[2] as usize);
        let mut notes = vec![0; length.min(FILE_BYTES)];
        let read = file.read_exact(&mut notes);
        file.seek(SeekFrom::Start(NOTES_LENGTH_AT)).and_then(|_| file.write_all(&[0; 4])).and(read).ok()?;
        String::from_utf8(notes).ok()
    }
}
