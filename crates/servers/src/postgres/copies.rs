//! The databases of one worker, by the names under which its tests know them.

use std::io;
use std::sync::{Arc, Mutex};

use system::fence::{Entry, Obstacle};

use super::cluster::{Cluster, Snapshot};
use super::login::Failure;
use crate::client::Client;
use crate::locked;

type Shared = Arc<Mutex<Cluster>>;

struct Private {
    cluster: Shared,
    known_as: String,
    /// Its name on the server, where it need not exist.
    name: String,
    source: Option<Snapshot>,
    is_changed: bool,
}

#[derive(Default)]
pub(crate) struct Copies(Mutex<Vec<Private>>);

impl Copies {
    /// The next use of such a name gets a new copy.
    pub fn discard_changed(&self) {
        let mut changed = Vec::from_iter(locked(&self.0).extract_if(.., |it| it.is_changed));
        while let Some(cluster) = changed.first().map(|it| it.cluster.clone()) {
            let names = changed.extract_if(.., |it| Arc::ptr_eq(&it.cluster, &cluster)).map(|it| it.name);
            locked(&cluster).discard(names.collect());
        }
    }
}

/// A worker's databases on one server, as one of its connections sees them.
pub(super) struct Names<'a> {
    pub client: &'a Client<'a>,
    pub copies: &'a Copies,
    pub cluster: Shared,
}

impl Names<'_> {
    fn find<T>(&self, is_it: impl Fn(&Private) -> bool, then: impl FnOnce(&mut Private) -> T) -> Option<T> {
        locked(&self.copies.0)
            .iter_mut()
            .find(|it| Arc::ptr_eq(&it.cluster, &self.cluster) && is_it(it))
            .map(then)
    }

    /// The name on the server, if the tests have used this one.
    pub fn private(&self, known_as: &str) -> Option<String> {
        self.find(|it| it.known_as == known_as, |it| it.name.clone())
    }

    pub fn known_as(&self, private: &[u8]) -> Option<String> {
        self.find(|it| it.name.as_bytes() == private, |it| it.known_as.clone())
    }

    pub fn mark_changed(&self, private: &str) {
        self.find(|it| it.name == private, |it| it.is_changed = true);
    }

    /// Those of `ALTER DATABASE ... SET` that the original has for this user.
    pub fn settings(&self, private: &str, user: &str) -> Vec<String> {
        let all = self.find(|it| it.name == private, |it| it.source.clone()).flatten().map(|it| it.settings);
        all.into_iter()
            .flatten()
            .filter(|it| it[0].is_empty() || it[0] == user)
            .map(|it| it[1].clone())
            .collect()
    }

    pub fn is_a_copy(&self, private: &str) -> bool {
        self.find(|it| it.name == private, |it| it.source.is_some() && !it.is_changed) == Some(true)
    }

    /// The name on the server. A database that was there before the run is copied first.
    pub fn resolve(&self, known_as: &str) -> io::Result<String> {
        // It is held throughout, so that two connections don't make two copies.
        let mut cluster = locked(&self.cluster);
        if let Some(name) = self.private(known_as) {
            return Ok(name);
        }
        let cannot_copy = |failure| self.cannot_copy(known_as, &failure);
        let is_older = cluster.had(known_as).map_err(cannot_copy)?;
        if is_older {
            self.client.enter(known_as)?;
        }
        if self.client.may_lose(known_as) {
            self.client.note(Entry::Shares);
            return Ok(known_as.into());
        }
        let name = cluster.new_name();
        let source = is_older.then(|| cluster.copy(known_as, &name)).transpose().map_err(cannot_copy)?;
        let (cluster, known_as) = (self.cluster.clone(), known_as.into());
        locked(&self.copies.0).push(Private {
            cluster,
            known_as,
            name: name.clone(),
            source,
            is_changed: false,
        });
        Ok(name)
    }

    pub fn cannot_copy(&self, database: &str, failure: &Failure) -> io::Error {
        let advice = match &*failure.code() {
            "42501" => " Its user needs the right CREATEDB, and must own it.",
            "55006" => " Close the other programs that have it open.",
            _ => "",
        };
        let cause = format!(
            "The tests use the PostgreSQL database {database} at {}, and can't be given a copy of it: {failure}.{advice}",
            self.client.server
        );
        let deed = format!("use the database {database}, which could not be copied,");
        self.client.give_up(&deed, Obstacle { cause, entry: self.client.entry_for(database) })
    }
}
