//! What earlier runs have left, and how much of it still holds.

use std::collections::HashMap;

use model::{Cache, Dependency, Event, Result};
use reuse::TestMap;

use crate::fingerprint;
use crate::judging::Coordinator;
use crate::session::{Listener, Session, Start};
use crate::standing::{Recalled, Standing};

pub(crate) struct Memory {
    pub cache: Cache,
    pub test_map: TestMap,
    /// Of the settings, and of those with all files and variables. None where nothing can be reused.
    fingerprints: Option<(String, String)>,
    /// A file on which all verdicts rest, such as one outside the project, that is not as it was.
    changed: Option<String>,
    /// Whether the suite has used something of which that can't be known.
    is_volatile: bool,
}

impl Memory {
    pub fn read(start: &Start, mut cache: Cache) -> Self {
        let fingerprints = fingerprint::of_settings(start)
            .map(|it| (it.clone(), fingerprint::of_inputs(start, &it, &start.snapshot)));
        let test_map: TestMap =
            cache.test_map.take().and_then(|it| serde_json::from_str(&it).ok()).unwrap_or_default();
        let changed = cache.dependencies.iter().find(|it| fingerprint::has_changed(it)).map(|it| &it.name);
        let changed = changed.or(test_map.new_file(&start.snapshot)).cloned();
        tracing::debug!(?changed, "looked at the cache");
        if changed.is_some() {
            cache.verdicts.values_mut().for_each(|it| it.basis = None);
        }
        Self {
            test_map,
            is_volatile: cache.dependencies.iter().any(|it| it.stamp.is_none()),
            changed,
            fingerprints,
            cache,
        }
    }

    fn fingerprint(&self) -> Option<&String> {
        self.fingerprints.as_ref().map(|it| &it.1)
    }

    /// As in the last run.
    pub fn is_all_the_same(&self) -> bool {
        self.changed.is_none()
            && !self.is_volatile
            && self.fingerprint().is_some_and(|it| self.cache.fingerprint.as_ref() == Some(it))
    }

    pub fn dependencies(&self) -> &[Dependency] {
        if self.changed.is_none() { &self.cache.dependencies } else { &[] }
    }

    /// By a mutant's id, the test that killed it last.
    pub fn killers(&self) -> HashMap<String, String> {
        let verdicts = self.cache.verdicts.iter();
        verdicts.filter_map(|(id, it)| Some((id.clone(), it.judgement.killed_by.first()?.clone()))).collect()
    }

    /// Gives the run the verdicts that stand, and has the new ones stored with what they rest on.
    pub fn recall<'a>(
        &mut self,
        coordinator: &mut Coordinator<'a, '_, '_>,
        session: &mut Session<'a>,
    ) -> Result<Vec<Recalled>> {
        if self.changed.is_some() {
            (coordinator.listener)(Event::Stale(None))?;
        }
        if !self.is_all_the_same() {
            (coordinator.listener)(Event::NewInputs(self.fingerprint().map(String::as_str)))?;
        }
        let tests = session.context.names.iter().enumerate().filter(|_| self.is_all_the_same());
        tests
            .filter(|(_, id)| self.cache.flaky.contains(*id))
            .for_each(|(test, _)| session.scheduler.distrust(test));
        let mut used = coordinator.dependencies.news();
        used.extend(coordinator.dependencies.among(&session.context.trace.opened));
        (coordinator.listener)(Event::Depends(&used))?;
        let Some((settings, fingerprint)) = &self.fingerprints else {
            return Ok(vec![Recalled::Unknown; coordinator.run.mutants.len()]);
        };
        let is_volatile = self.is_volatile || used.iter().any(|it| it.stamp.is_none());
        let clock = session.context.clock;
        let mut standing = clock.time("finding what has changed", || {
            Standing::new(session, settings.clone(), &used, is_volatile)
        });
        let same = Some(fingerprint).filter(|_| !is_volatile);
        let recalled = standing.recall(
            &self.cache,
            &self.test_map,
            same,
            (&mut coordinator.run, &coordinator.places),
            &mut session.scheduler,
        );
        for mutant in coordinator.run.mutants.iter_mut().filter(|it| it.insight.judged_again.is_some()) {
            self.changed
                .iter()
                .for_each(|file| mutant.insight.judged_again = Some(format!("{file} has changed")));
        }
        (coordinator.listener)(Event::Traced(&serde_json::json!(standing.test_map()).to_string()))?;
        self.cache.verdicts = HashMap::new();
        coordinator.rest_on(standing, &recalled);
        Ok(recalled)
    }

    /// Copies are made and mended from the user's files, so one that was saved meanwhile may have got in.
    pub fn check_inputs(&self, start: &Start, listener: Listener) -> Result<()> {
        let Some((settings, fingerprint)) = &self.fingerprints else { return Ok(()) };
        if fingerprint::of_inputs(start, settings, &fingerprint::snapshot(&start.origin)) == *fingerprint {
            return Ok(());
        }
        listener(Event::Stale(Some(fingerprint)))?;
        listener(Event::NewInputs(None))
    }
}
