//! One pass over the suite, with or without probes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use model::Result;

use super::{LastingFixture, Phase, Suite, TracedTest};
use crate::worker::{Collected, Link, Order, Reply, TestReport, Watchdog};
use crate::workspace::Workspace;

pub(super) enum Pass {
    /// With the name and the file of each module that was loaded in the end.
    Finished(Box<Suite>, Vec<(String, String)>),
    /// The process died in this test.
    Died(String),
    /// pytest ended before the tests, with this status and these words.
    Refused(i32, String),
}

pub(super) struct Recorder<'w, 'a> {
    pub workspace: &'w mut Workspace<'a>,
    pub link: Option<Link>,
    pub arguments: &'w [String],
    pub slots: usize,
    /// Whether tests that need nothing of pytest may be called without it.
    pub direct: bool,
}

impl Recorder<'_, '_> {
    /// Runs the whole suite, or of an earlier pass's tests only those given.
    pub fn pass(&mut self, only: Option<(&Suite, &[usize])>) -> Result<Pass> {
        self.workspace.take_hits()?;
        let mut link = match self.link.take().filter(|link| link.depth() > 0) {
            Some(link) => link,
            None => Link::start(self.workspace)?,
        };
        if system::FORK_IS_SAFE {
            link.fork()?;
        }
        let mut changes = Vec::new();
        let pass = self.record(&mut link, only, &mut changes);
        link.unwind(usize::from(system::FORK_IS_SAFE))?;
        changes.extend(self.workspace.take_changes());
        self.workspace.restore(&changes)?;
        self.keep(link)?;
        pass
    }

    /// A worker serves again unless pytest imports the project, whose files will have changed by then.
    pub fn keep(&mut self, mut link: Link) -> Result<()> {
        let serves = link.depth() > 0
            && system::FORK_IS_SAFE
            && modules(&mut link)?.iter().all(|(_, file)| self.in_copy(file).is_none());
        self.link = serves.then_some(link);
        Ok(())
    }

    fn record(
        &mut self,
        link: &mut Link,
        only: Option<(&Suite, &[usize])>,
        changes: &mut Vec<PathBuf>,
    ) -> Result<Pass> {
        let began = Instant::now();
        let mut suite = Suite {
            setters: vec![Vec::new(); self.slots],
            set_early: vec![None; self.slots],
            ..Suite::default()
        };
        let _ = std::fs::write(self.workspace.log(), "");
        self.workspace.clear_progress()?;
        let at_start = modules(link)?;
        suite.loaded_starting = at_start.iter().filter_map(|(_, file)| self.in_copy(file)).collect();
        let at_start: HashSet<String> = at_start.into_iter().map(|(name, _)| name).collect();
        let arguments = self.workspace.pytest_arguments(self.arguments);
        let probes = self.workspace.watches_file().exists();
        match link.ask(&Order::Configure { arguments, probes, explains: true }, None)? {
            Reply::Configured { forkable } => suite.can_fork_configured = forkable,
            other => return self.refusal(&other),
        }
        self.note_early_hits(&mut suite, Phase::Configuring)?;
        suite.loaded_configuring = modules(link)?.iter().filter_map(|(_, file)| self.in_copy(file)).collect();
        let files =
            only.map(|(earlier, tests)| tests.iter().map(|&it| &*earlier.tests[it].collected.file).collect());
        match link.ask(&Order::Collect { files, tests: None }, None)? {
            Reply::Collected { errors, forkable, .. } => {
                (suite.failing, suite.can_fork_collected) = (errors.into_iter().collect(), forkable)
            }
            other => return self.refusal(&other),
        }
        self.note_early_hits(&mut suite, Phase::Collecting)?;
        suite.start_seconds = began.elapsed().as_secs_f64();
        for (name, file) in modules(link)?.into_iter().filter(|(name, _)| !at_start.contains(name)) {
            match self.in_copy(&file) {
                Some(file) => suite.loaded_collecting.push(file),
                None if Path::new(&file).starts_with(&self.workspace.folder) => {}
                None => suite.imports.push(name),
            }
        }
        changes.extend(self.workspace.take_changes());
        let ids =
            only.map(|(earlier, tests)| tests.iter().map(|&it| &earlier.tests[it].collected.key).collect());
        let tests = match link.ask(&Order::Describe { only: ids }, None)? {
            Reply::Tests { tests } => tests,
            other => return Err(other.unexpected()),
        };
        if let Some(died) = self.run_tests(link, &tests, &mut suite, changes)? {
            return Ok(died);
        }
        suite.resident_bytes = system::usage(link.deepest()).unwrap_or_default().resident_bytes;
        let loaded = modules(link)?;
        let standard =
            loaded.iter().find(|(name, _)| name == "os").and_then(|(_, file)| Path::new(file).parent());
        let is_standard = |file: &str| {
            standard.is_some_and(|it| Path::new(file).starts_with(it)) && !file.contains("-packages")
        };
        let late = loaded.iter().filter(|(name, file)| is_standard(file) && !at_start.contains(name));
        suite.imports.extend(late.map(|(name, _)| name.clone()));
        self.note_inputs(&mut suite, loaded.iter().map(|(_, file)| file));
        suite.inputs.outside.retain(|file| !is_standard(&file.to_string_lossy()));
        suite.inputs.has_unseen_readers = suite.tests.iter().any(|test| test.report.starts_programs);
        suite.loaded = loaded.iter().filter_map(|(_, file)| self.in_copy(file)).collect();
        Ok(Pass::Finished(Box::new(suite), loaded))
    }

    fn run_tests(
        &mut self,
        link: &mut Link,
        tests: &[Collected],
        suite: &mut Suite,
        changes: &mut Vec<PathBuf>,
    ) -> Result<Option<Pass>> {
        let mut hits: Vec<Vec<u32>> = vec![Vec::new(); tests.len()];
        let mut fixture_hits: HashMap<usize, Vec<u32>> = HashMap::new();
        let mut lasting = BTreeMap::new();
        let mut reply = link.ask(&Order::Trace { direct: self.direct }, None)?;
        loop {
            let (current, set) = (suite.tests.len(), self.workspace.take_hits()?);
            match reply {
                Reply::Fixture { number: Some(number) } => {
                    fixture_hits.entry(number).or_default().extend(set)
                }
                Reply::Fixture { number: None } => hits[current].extend(set),
                Reply::Test(report) => {
                    hits[current].extend(set);
                    for (number, name, seconds) in report.lasting_fixtures.iter().cloned() {
                        let fixture =
                            LastingFixture { name, first_user: current, seconds, slots: Vec::new() };
                        lasting.insert(number, fixture);
                    }
                    for (number, first) in &report.ended_fixtures {
                        // Every test that ran while a fixture lived may have seen what its code did.
                        let set = fixture_hits.remove(number).unwrap_or_default();
                        hits[*first..=current].iter_mut().for_each(|hits| hits.extend(&set));
                        lasting.entry(*number).and_modify(|it| it.slots = set);
                    }
                    let report = self.with_file_writes(report, changes);
                    suite.tests.push(TracedTest {
                        collected: tests[current].clone(),
                        report,
                        is_opaque: false,
                    });
                }
                Reply::Traced { patterns, opened, listed } => {
                    suite.inputs.listed = listed.iter().filter_map(|it| self.in_project(it)).collect();
                    self.note_inputs(suite, opened.iter());
                    break suite.patterns = patterns;
                }
                Reply::Ended { .. } => {
                    let test =
                        Watchdog::current_test(&self.workspace.progress_file()).and_then(|it| tests.get(it));
                    return test
                        .map_or_else(|| self.refusal(&reply), |it| Ok(Pass::Died(it.id.clone())))
                        .map(Some);
                }
                other => return Err(other.unexpected()),
            }
            reply = link.ask(&Order::Resume, None)?;
        }
        suite.left_files = changes.iter().map(|path| self.workspace.relative(path).to_owned()).collect();
        suite.lasting_fixtures = lasting.into_values().collect();
        for (test, slots) in (0..).zip(hits) {
            for slot in slots {
                let setters = &mut suite.setters[slot as usize];
                setters.extend((setters.last() != Some(&test)).then_some(test));
            }
        }
        Ok(None)
    }

    fn with_file_writes(&mut self, mut report: TestReport, changes: &mut Vec<PathBuf>) -> TestReport {
        let written = self.workspace.take_changes();
        report.wrote_files |= self.workspace.could_be_read_later(&written);
        if report.wrote_files && !report.wrote.iter().any(String::is_empty) {
            report.wrote.push(String::new());
        }
        changes.extend(written);
        report
    }

    fn note_early_hits(&mut self, suite: &mut Suite, phase: Phase) -> Result<()> {
        for slot in self.workspace.take_hits()? {
            suite.set_early[slot as usize].get_or_insert(phase);
        }
        Ok(())
    }

    fn note_inputs<'f>(&self, suite: &mut Suite, files: impl Iterator<Item = &'f String>) {
        for file in files {
            let is_passing = ["/dev/", "/proc/", "/sys/"].iter().any(|it| file.starts_with(it))
                || file.ends_with(".pyc")
                || self.workspace.owns(file.as_ref());
            match self.in_project(file) {
                Some(file) => drop(suite.inputs.opened.insert(file)),
                None => suite.inputs.outside.extend((!is_passing).then(|| file.into())),
            }
        }
    }

    /// A test may name the original as well as the copy.
    fn in_project(&self, file: &str) -> Option<String> {
        let origin = self.workspace.origin;
        let is_copied = !origin.tree.not_copied.iter().any(|it| Path::new(file).starts_with(it));
        let in_original = Path::new(file).strip_prefix(&origin.root).ok().filter(|_| is_copied);
        self.in_copy(file).or(in_original.and_then(Path::to_str).map(String::from))
    }

    fn in_copy(&self, file: &str) -> Option<String> {
        let path = Path::new(file);
        let path = if path.starts_with(self.workspace.folder.join("site")) {
            path.canonicalize().ok()?
        } else {
            path.into()
        };
        Some(path.strip_prefix(&self.workspace.copy).ok()?.to_str()?.to_owned())
    }

    fn refusal(&self, reply: &Reply) -> Result<Pass> {
        let Reply::Ended { status, .. } = reply else { return Err(reply.unexpected()) };
        let said = std::fs::read(self.workspace.log()).unwrap_or_default();
        Ok(Pass::Refused(*status, self.workspace.as_the_user_knows_it(&String::from_utf8_lossy(&said))))
    }
}

fn modules(link: &mut Link) -> Result<Vec<(String, String)>> {
    match link.ask(&Order::Modules, None)? {
        Reply::Modules { loaded } => Ok(loaded),
        other => Err(other.unexpected()),
    }
}
