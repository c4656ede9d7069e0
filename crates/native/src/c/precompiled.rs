//! Precompiled headers. The wrapper reads a header's text, since that is where its guards go.

use std::path::Path;

use model::Result;
use system::RealPath;

use super::command::inputs;
use crate::stored;

pub fn is_made_by(words: &[String]) -> bool {
    output(words).is_some_and(|it| it.ends_with(".gch") || it.ends_with(".pch"))
}

fn output(words: &[String]) -> Option<&String> {
    words.windows(2).find(|it| it[0] == "-o").map(|it| &it[1])
}

/// gcc takes `name.h.gch` for `name.h` even where there is no such header, and meson relies on that. So one
/// is put there that leads to the real one.
pub fn leave_a_way_to_the_text(words: &[String]) -> Result<()> {
    let place = output(words).and_then(|it| it.strip_suffix(".gch")).map(Path::new).filter(|it| !it.exists());
    let header = inputs(words).first().and_then(|it| system::slashed(&Path::new(it).real().ok()?));
    let Some((place, header)) = place.zip(header) else { return Ok(()) };
    stored::save_bytes(&Path::new(".").join(place), format!("#include \"{header}\"\n").as_bytes())
}
