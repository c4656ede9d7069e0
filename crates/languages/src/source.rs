use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use encoding_rs::Encoding;
use model::{Edit, Language};
use regex::bytes::Regex;

/// Larger files are refused.
pub const MAX_FILE_BYTES: u64 = 8 << 20;
/// Files whose syntax tree is deeper are refused.
pub const MAX_NESTING: usize = 1000;

/// PEP 263: a comment on the first line, or on the second after a blank line or another comment.
static CODING_LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?-u)\A(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n|\r|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)",
    )
    .expect("the pattern is valid")
});

#[derive(Clone, Copy, Debug)]
enum Codec {
    Utf8,
    /// Apart from the rest, because the web's "latin-1" is windows-1252.
    Latin1,
    Other(&'static Encoding),
}

/// A source file: its bytes on disk, its text, and the way between offsets in the two.
#[derive(Clone, Debug)]
pub struct Source {
    /// Relative to the project's root, with forward slashes.
    pub file: String,
    pub bytes: Vec<u8>,
    /// A byte-order mark is kept, so offsets in UTF-8 files are the same on disk.
    pub text: String,
    codec: Codec,
    line_starts: Vec<usize>,
    disk_line_starts: Vec<usize>,
}

impl Source {
    /// An error is the reason for leaving the file out.
    pub fn read(root: &Path, file: &str) -> Result<Self, String> {
        let path = root.join(file);
        let unreadable = |error| format!("it cannot be read: {error}");
        if path.metadata().map_err(unreadable)?.len() > MAX_FILE_BYTES {
            return Err(format!("it is larger than the limit of {} MiB; split it", MAX_FILE_BYTES >> 20));
        }
        Self::decode(file, std::fs::read(path).map_err(unreadable)?)
    }

    pub fn decode(file: &str, bytes: Vec<u8>) -> Result<Self, String> {
        let codec = match Language::of_file(file) {
            Some(Language::Python | Language::Cython) => declared_codec(&bytes)?,
            // C compilers take any bytes in comments and strings, and Latin-1 keeps each one.
            _ if std::str::from_utf8(&bytes).is_err() => Codec::Latin1,
            _ => Codec::Utf8,
        };
        let text = match codec {
            Codec::Utf8 => String::from_utf8(bytes.clone()).ok(),
            Codec::Latin1 => Some(encoding_rs::mem::decode_latin1(&bytes).into_owned()),
            Codec::Other(encoding) => {
                encoding.decode_without_bom_handling_and_without_replacement(&bytes).map(Into::into)
            }
        };
        let text =
            text.ok_or("its bytes are not valid in its encoding; save it as UTF-8, or add a coding line")?;
        let (line_starts, disk_line_starts) = (line_starts(text.as_bytes()), line_starts(&bytes));
        Ok(Self { file: file.to_owned(), bytes, text, codec, line_starts, disk_line_starts })
    }

    /// Text that is on no disk, whatever coding line it has.
    pub(crate) fn of_text(file: &str, text: String) -> Self {
        let starts = line_starts(text.as_bytes());
        let (file, bytes) = (file.to_owned(), text.clone().into_bytes());
        Self { file, bytes, text, codec: Codec::Utf8, line_starts: starts.clone(), disk_line_starts: starts }
    }

    /// The same file, with other text.
    pub fn with_text(&self, text: String) -> Self {
        let bytes = self.encode(&text);
        let (line_starts, disk_line_starts) = (line_starts(text.as_bytes()), line_starts(&bytes));
        Self { file: self.file.clone(), bytes, text, codec: self.codec, line_starts, disk_line_starts }
    }

    /// The same file, after edits whose offsets are into the text.
    pub fn edited(&self, edits: &[Edit]) -> Self {
        let text = model::splice(self.text.as_bytes(), edits, |text| text.into());
        self.with_text(String::from_utf8(text).expect("edits start and end between characters"))
    }

    pub fn encode(&self, text: &str) -> Vec<u8> {
        match self.codec {
            Codec::Utf8 => text.as_bytes().to_vec(),
            Codec::Latin1 => encoding_rs::mem::encode_latin1_lossy(text).into_owned(),
            Codec::Other(encoding) => encoding.encode(text).0.into_owned(),
        }
    }

    /// The number, from 1, of the line that holds an offset into the text.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    pub fn line_on_disk(&self, offset: usize) -> usize {
        self.disk_line_starts.partition_point(|&start| start <= offset)
    }

    /// The offset into the text of one into the bytes on disk.
    pub fn text_offset(&self, on_disk: usize) -> usize {
        let line = self.line_on_disk(on_disk);
        let (start, wanted) = (self.line_starts[line - 1], on_disk - self.disk_line_starts[line - 1]);
        if matches!(self.codec, Codec::Utf8) {
            return on_disk;
        }
        let mut ends = (start..self.text.len()).filter(|&at| self.text.is_char_boundary(at));
        ends.find(|&at| self.encode(&self.text[start..at]).len() >= wanted).unwrap_or(self.text.len())
    }

    /// A line's range in the text, without its ending.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let start = self.line_starts.get(line - 1).copied().unwrap_or(self.text.len());
        let next = self.line_starts.get(line).copied().unwrap_or(self.text.len());
        start..start + self.text[start..next].trim_end_matches(['\r', '\n']).len()
    }

    pub fn line_text(&self, line: usize) -> &str {
        self.text[self.line_range(line)].trim_start_matches('\u{feff}')
    }

    /// The white space that starts the line that holds an offset.
    pub fn indent(&self, offset: usize) -> &str {
        let line = self.line_text(self.line(offset));
        &line[..line.len() - line.trim_start().len()]
    }

    /// The line ending that the file uses.
    pub fn newline(&self) -> &str {
        self.line_starts.get(1).map_or("\n", |&second| &self.text[self.line_range(1).end..second])
    }

    /// Turns an edit of the text into the same edit of the bytes on disk.
    pub fn on_disk(&self, edit: &Edit) -> Edit {
        Edit::replace(self.disk_offset(edit.start)..self.disk_offset(edit.end), edit.text.clone())
    }

    fn disk_offset(&self, offset: usize) -> usize {
        if matches!(self.codec, Codec::Utf8) {
            return offset;
        }
        let line = self.line(offset) - 1;
        self.disk_line_starts[line] + self.encode(&self.text[self.line_starts[line]..offset]).len()
    }

    /// The file's bytes after edits whose offsets are on disk.
    pub fn apply(&self, edits: &[Edit]) -> Vec<u8> {
        model::splice(&self.bytes, edits, |text| self.encode(text))
    }
}

fn declared_codec(bytes: &[u8]) -> Result<Codec, String> {
    let Some(declared) = CODING_LINE.captures(bytes) else { return Ok(Codec::Utf8) };
    let name = String::from_utf8_lossy(&declared[1]).to_lowercase().replace('_', "-");
    let is =
        |base: &&str| name.strip_prefix(*base).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
    if ["utf-8", "utf8", "ascii", "us-ascii"].iter().any(is) {
        return Ok(Codec::Utf8);
    }
    if ["latin-1", "latin1", "l1", "iso-8859-1", "iso8859-1", "iso-latin-1"].iter().any(is) {
        return Ok(Codec::Latin1);
    }
    let web_name = match name.as_str() {
        "cp932" => "shift-jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        "latin9" => "iso-8859-15",
        "mac-roman" | "macroman" => "macintosh",
        other => other,
    };
    Encoding::for_label(web_name.as_bytes())
        .filter(|encoding| encoding.is_ascii_compatible())
        .map(Codec::Other)
        .ok_or_else(|| format!("its encoding `{name}` is not supported; save it as UTF-8"))
}

fn line_starts(bytes: &[u8]) -> Vec<usize> {
    let ends_line =
        |&at: &usize| bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
    std::iter::once(0).chain((0..bytes.len()).filter(ends_line).map(|at| at + 1)).collect()
}
