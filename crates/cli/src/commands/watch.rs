use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, SystemTime};

use model::{Error, Event, LEDGER_FILE, Result, Run};
use project::{Gates, Project, Report, Settings, Tree};
use report::{Progress, Sources, counted};
use system::interrupt;

use crate::arguments::Watch;
use crate::output;

const LOOK_EVERY: Duration = Duration::from_millis(80);

/// The size and the time of each file and folder. A folder's time shows that a file has come or gone.
struct Stamps {
    tree: Tree,
    files: BTreeMap<String, Option<(u64, SystemTime)>>,
    folders: Vec<Option<(u64, SystemTime)>>,
}

fn stamp(tree: &Tree, name: &str) -> Option<(u64, SystemTime)> {
    let facts = std::fs::metadata(tree.base.path(name)).ok()?;
    Some((facts.len(), facts.modified().ok()?))
}

impl Stamps {
    fn take(project: &Project, settings: &Settings) -> Result<Self> {
        let tree = project.tree(&settings.paths)?;
        // Editors keep files of their own beside those that are open.
        let is_scratch = |name: &str| name.starts_with(['.', '#']) || name.ends_with('~');
        let matters = |it: &&String| {
            !it.rsplit('/').next().is_some_and(is_scratch)
                && *it != LEDGER_FILE
                && !Report::saved_as(&tree.base.path(it))
        };
        let files = tree.files.iter().filter(matters).map(|it| (it.clone(), stamp(&tree, it))).collect();
        Ok(Self { folders: Self::of_folders(&tree), files, tree })
    }

    fn of_folders(tree: &Tree) -> Vec<Option<(u64, SystemTime)>> {
        tree.folders.iter().map(String::as_str).chain([""]).map(|it| stamp(tree, it)).collect()
    }

    /// Whether a file has been saved, added or removed since the last call.
    fn renew(&mut self, project: &Project, settings: &Settings) -> Result<bool> {
        let is_the_same = self.files.iter().all(|(file, old)| stamp(&self.tree, file) == *old);
        if is_the_same && Self::of_folders(&self.tree) == self.folders {
            return Ok(false);
        }
        let old = std::mem::replace(self, Self::take(project, settings)?);
        Ok(old.files != self.files)
    }
}

pub fn watch(project: &Project, arguments: Watch) -> Result<bool> {
    let mut settings = arguments.settings(project)?;
    settings.selection()?;
    let mut stamps = Stamps::take(project, &settings)?;
    let mut judged_code = Arc::new(stamps.tree.read_code());
    loop {
        let code = Arc::new(stamps.tree.read_code());
        settings.before_edits = Some(judged_code.clone());
        match round(project, &settings, &mut stamps) {
            _ if interrupt::is_requested() => return Err(Error::Interrupted),
            Ok(None) => continue,
            Ok(Some(text)) => {
                judged_code = code;
                output::write("-".as_ref(), text.as_bytes())?;
            }
            // The next edit may well mend it.
            Err(Error::CannotJudge(cause) | Error::Usage(cause)) => {
                Progress::default().say(&format!("error: {cause}"))
            }
            Err(error) => return Err(error),
        }
        Progress::default().say("Watching for edits; Ctrl-C stops");
        while !stamps.renew(project, &settings)? {
            interrupt::check()?;
            std::thread::sleep(LOOK_EVERY);
        }
    }
}

/// Gives what to show, or None if another edit has cut it short.
fn round(project: &Project, settings: &Settings, stamps: &mut Stamps) -> Result<Option<String>> {
    let ((going, ended), mut judged) = (mpsc::channel::<()>(), HashSet::new());
    let (run, is_edited) = std::thread::scope(|scope| {
        let looking = scope.spawn(move || {
            while ended.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
                if stamps.renew(project, settings)? {
                    interrupt::cancel(true);
                    return Ok(true);
                }
            }
            Ok::<_, Error>(false)
        });
        let run = super::run::judge(project, settings, (&Gates::default(), false), &mut |event| {
            if let Event::Judged { id, .. } = event {
                judged.insert(id.to_string());
            }
        });
        drop(going);
        (run, looking.join())
    });
    interrupt::cancel(false);
    if is_edited?? { Ok(None) } else { Ok(Some(what_is_new(project, run?, &judged))) }
}

fn what_is_new(project: &Project, mut run: Run, judged: &HashSet<String>) -> String {
    let missed = run.mutants.iter().filter(|it| it.is_missed()).count();
    run.mutants.retain(|it| judged.contains(&it.id));
    let functions: HashSet<&String> = run.mutants.iter().flat_map(|it| &it.function_id).collect();
    run.functions.retain(|it| functions.contains(&it.id));
    run.left_out.clear();
    let summary = if judged.is_empty() {
        String::new()
    } else {
        report::summary(&Sources { root: &project.root, run: &run })
    };
    format!(
        "{summary}Judged {}. Of all judged so far, the tests miss {missed}.\n",
        counted(judged.len(), "mutant")
    )
}
