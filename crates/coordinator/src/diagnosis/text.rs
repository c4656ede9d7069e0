use std::collections::BTreeMap;
use std::fmt;

use super::{Diagnosis, Tests};

const FILES_SHOWN: usize = 3;
const TESTS_SHOWN: usize = 10;

impl fmt::Display for Tests {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { collected, tried, passed, .. } = self;
        let which = if tried == collected { "all".into() } else { format!("only the first {tried}") };
        write!(out, "{collected} collected, {which} tried, {passed} passed")
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let list = |entries: Vec<String>| (!entries.is_empty()).then(|| entries.join(", "));
        let source = self.source.iter().map(|(language, files)| format!("{files} in {language}"));
        let shared = list(self.shared.iter().cloned().collect());
        let rows = [
            ("Root:", Some(self.root.display().to_string())),
            ("Interpreter:", self.interpreter.clone()),
            ("Source:", list(source.collect())),
            ("Suite:", self.suite.clone()),
            ("Tests:", Some(self.tests.as_ref().map_or("none was seen to run".into(), Tests::to_string))),
            ("Build:", self.build.clone()),
            ("Fence:", Some(self.fence.clone())),
            ("Servers:", list(self.servers.iter().cloned().collect())),
            ("Shared:", shared.map(|it| format!("{it}; mutants will be judged one at a time"))),
            ("Cost:", Some(self.cost.as_ref().map_or("not known".into(), ToString::to_string))),
        ];
        for (name, found) in rows {
            writeln!(out, "{name:13}{}", found.as_deref().unwrap_or("none found"))?;
        }
        self.write_failing_tests(out)?;
        self.write_files_left_out(out)?;
        self.notes.iter().try_for_each(|note| writeln!(out, "\n{note}"))?;
        self.unchecked.iter().try_for_each(|what| writeln!(out, "\nNot checked: {what}"))?;
        self.obstacles.iter().try_for_each(|obstacle| writeln!(out, "\nIn the way: {obstacle}"))?;
        match self.obstacles.is_empty() && self.unchecked.is_empty() {
            true => writeln!(out, "\nNothing was seen to stand in the way."),
            false => Ok(()),
        }
    }
}

impl Diagnosis {
    fn write_failing_tests(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Some(failing) = self.tests.as_ref().map(|it| &it.failing).filter(|it| !it.is_empty()) else {
            return Ok(());
        };
        writeln!(out, "\nTests that fail will be left out:")?;
        for (id, words) in failing.iter().take(TESTS_SHOWN) {
            writeln!(out, "{}", format!("  {id}  {words}").trim_end())?;
        }
        if failing.len() > TESTS_SHOWN { writeln!(out, "  … of {}", failing.len()) } else { Ok(()) }
    }

    fn write_files_left_out(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        self.left_out.iter().for_each(|it| by_reason.entry(&it.reason).or_default().push(&it.file));
        if !by_reason.is_empty() {
            writeln!(out)?;
        }
        by_reason.into_iter().try_for_each(|(reason, files)| {
            writeln!(out, "Not mutated ({reason}): {}", first_files(&files, FILES_SHOWN))
        })
    }
}

pub(super) fn first_files(files: &[&str], most: usize) -> String {
    let more = if files.len() > most { format!(", … of {}", files.len()) } else { String::new() };
    files[..files.len().min(most)].join(", ") + &more
}
