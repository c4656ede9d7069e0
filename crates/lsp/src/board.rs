//! The stored run's findings, at the places that they have now in the editor.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use languages::Source;
use model::{Result, Run};
use project::Project;
use report::{Marker, Sources};
use serde_json::{Value, json};
use similar::{DiffOp, TextDiff};
use store::Store;

/// After this, a diff takes the rest of a file for changed.
const DIFF_TIME: Duration = Duration::from_millis(200);
const WARNING: u8 = 2;
const HINT: u8 = 4;

/// A file as the run knew it.
struct Judged {
    text: String,
    markers: Vec<Marker>,
}

pub(crate) struct Board {
    pub project: Project,
    pub run: Run,
    stamp: Option<(u64, SystemTime)>,
    files: BTreeMap<PathBuf, Judged>,
    /// The text of each file that the editor has open.
    pub buffers: HashMap<PathBuf, String>,
}

fn plain(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

impl Board {
    pub fn new(project: Project) -> Self {
        Self { project, run: Run::default(), stamp: None, files: BTreeMap::new(), buffers: HashMap::new() }
    }

    /// Reads the store if it has been written, and gives the files whose diagnostics may have changed.
    pub fn renew(&mut self) -> Result<BTreeSet<PathBuf>> {
        let state = self.project.state();
        let stamp =
            state.join("results.sqlite").metadata().ok().and_then(|it| Some((it.len(), it.modified().ok()?)));
        if std::mem::replace(&mut self.stamp, stamp) == stamp {
            return Ok(BTreeSet::new());
        }
        // While a run goes on, what the last one found says more than its first few verdicts.
        let run = match Store::last_complete_run(&state)? {
            Some(run) => run,
            None => Store::last_run(&state)?.unwrap_or_default(),
        };
        if run == self.run {
            return Ok(BTreeSet::new());
        }
        let mut earlier = std::mem::take(&mut self.files);
        let changed = Vec::from_iter(earlier.keys().cloned());
        let sources = Sources { root: &self.project.root, run: &run };
        for (source, markers) in report::markers(&sources) {
            self.files.insert(self.path_of(&source.file), Judged { text: plain(&source.text), markers });
        }
        // A file that has been saved since the run can't be read as it was, but may have been read before.
        for (file, _) in run.sources.iter().filter(|(file, hash)| self.run.sources.get(*file) == Some(hash)) {
            let path = self.path_of(file);
            if let Some(mut judged) = earlier.remove(&path).filter(|_| sources.read(file).is_err()) {
                let is_open = |id: &String| {
                    run.mutants
                        .iter()
                        .any(|it| it.is_missed() && (it.id == *id || it.function_id.as_ref() == Some(id)))
                };
                judged.markers.retain(|it| is_open(&it.id));
                self.files.insert(path, judged);
            }
        }
        self.run = run;
        Ok(changed.into_iter().chain(self.files.keys().cloned()).collect())
    }

    fn path_of(&self, file: &str) -> PathBuf {
        system::Base::alone(&self.project.root).path(file)
    }

    /// A marker moves with its line, and goes when that line is edited.
    pub fn diagnostics(&self, path: &Path) -> Vec<(&Marker, Value)> {
        let Some(judged) = self.files.get(path) else { return Vec::new() };
        let on_disk = || Source::read(path.parent()?, path.file_name()?.to_str()?).ok().map(|it| it.text);
        let Some(text) = self.buffers.get(path).cloned().or_else(on_disk).map(|it| plain(&it)) else {
            return Vec::new();
        };
        let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(&judged.text, &text);
        let line_now = |line: usize| {
            diff.ops().iter().find_map(|it| match *it {
                DiffOp::Equal { old_index, new_index, len }
                    if (old_index..old_index + len).contains(&(line - 1)) =>
                {
                    Some(line - 1 - old_index + new_index)
                }
                _ => None,
            })
        };
        let diagnostic = |marker: &Marker| {
            let line = line_now(marker.line)?;
            let [start, end] =
                [marker.columns.start, marker.columns.end].map(|it| json!({"line": line, "character": it}));
            Some(json!({
                "range": {"start": start, "end": end},
                "severity": if marker.is_incidental { HINT } else { WARNING },
                "code": marker.kind,
                "source": "mutascope",
                "message": marker.message,
                "data": {"id": marker.id},
            }))
        };
        judged.markers.iter().filter_map(|it| Some((it, diagnostic(it)?))).collect()
    }
}
