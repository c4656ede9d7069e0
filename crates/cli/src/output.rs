use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use model::{Context, Error, Result};
use project::Report;
use serde::Serialize;

#[derive(Clone, clap::Args)]
pub struct Output {
    /// Also write the result as JSON; `-` is standard output, and sends the text to standard error
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

impl Output {
    /// Refuses a file that can't be written, or must not be, before any work is done.
    pub fn check(&self) -> Result<()> {
        let Some(file) = self.json.as_deref().filter(|file| *file != Path::new("-")) else { return Ok(()) };
        let folder = file.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
        if file.is_dir() || !folder.is_dir() {
            return Err(Error::Usage(format!(
                "cannot write {}: give --json a file in a folder that exists",
                file.display()
            )));
        }
        Report::Json.may_replace(file, "--json")
    }

    pub fn give(&self, text: &[u8], result: &impl Serialize) -> Result<()> {
        let write_json = |to: &mut dyn Write| {
            let mut to = BufWriter::new(to);
            serde_json::to_writer(&mut to, result)?;
            writeln!(to).and_then(|()| to.flush())
        };
        if self.json.as_deref() == Some(Path::new("-")) {
            let _ = io::stderr().write_all(text);
            return unless_reader_left(write_json(&mut io::stdout()));
        }
        unless_reader_left(io::stdout().write_all(text))?;
        let Some(file) = &self.json else { return Ok(()) };
        let written = std::fs::File::create(file).and_then(|mut it| write_json(&mut it));
        written.map_err(|error| Error::Usage(format!("cannot write {}: {error}", file.display())))
    }
}

/// `-` is standard output.
pub fn write(file: &Path, bytes: &[u8]) -> Result<()> {
    if file == Path::new("-") {
        return unless_reader_left(io::stdout().write_all(bytes));
    }
    std::fs::write(file, bytes).map_err(|error| {
        Error::Usage(format!("cannot write {}: {error}; name a file in a folder that exists", file.display()))
    })
}

/// `mutascope list | head` is no fault.
fn unless_reader_left(written: io::Result<()>) -> Result<()> {
    written
        .or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
        .cannot("write the output")
}
