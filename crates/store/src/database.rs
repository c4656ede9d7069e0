use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use model::{Cache, Context, Dependency, Error, Event, Judgement, Mutant, Proof, Remembered, Result, Run};
use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};

/// Each step takes a database to the next format, whose number the file keeps as `user_version`.
const MIGRATIONS: [&str; 4] = [
    "CREATE TABLE run (json TEXT NOT NULL);
     CREATE TABLE mutant (position INTEGER PRIMARY KEY, json TEXT NOT NULL, judgement TEXT);",
    // The stored run stays. What format 1 kept for reuse rests on guesses, so it goes.
    "DROP TABLE IF EXISTS memo; DROP TABLE IF EXISTS flaky; DROP TABLE IF EXISTS seal;
     CREATE TABLE cache (fingerprint TEXT, scope TEXT);
     INSERT INTO cache VALUES (NULL, NULL);
     CREATE TABLE dependency (name TEXT, is_listed INTEGER, stamp TEXT, PRIMARY KEY (name, is_listed)) WITHOUT ROWID;
     CREATE TABLE verdict (mutant TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;
     CREATE TABLE flaky (test TEXT PRIMARY KEY) WITHOUT ROWID;
     CREATE TABLE earlier_run (json TEXT NOT NULL);
     CREATE TABLE earlier_mutant (position INTEGER PRIMARY KEY, json TEXT NOT NULL, judgement TEXT);
     CREATE TABLE failure (cause TEXT);
     INSERT INTO failure VALUES (NULL);",
    "CREATE TABLE proof (mutant TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;",
    // The verdicts so far have no basis, and so stay only as guesses.
    "ALTER TABLE verdict ADD COLUMN fingerprint TEXT;
     ALTER TABLE verdict ADD COLUMN basis TEXT;
     ALTER TABLE dependency ADD COLUMN digest TEXT;
     ALTER TABLE cache ADD COLUMN test_map TEXT;
     UPDATE cache SET fingerprint = NULL, scope = NULL;",
];
/// A complete run is kept aside for as long as the stored one is not complete.
const KEEP_COMPLETE_RUN: &str = "
    INSERT INTO earlier_mutant SELECT * FROM mutant WHERE (SELECT json ->> 'complete' FROM run);
    INSERT INTO earlier_run SELECT * FROM run WHERE json ->> 'complete';";
const FORGET_EARLIER_RUN: &str = "DELETE FROM earlier_run; DELETE FROM earlier_mutant;";
const FORMAT: u32 = MIGRATIONS.len() as u32;
/// Verdicts are written in batches; a run that is killed loses at most this much of its work.
const WRITE_EVERY: Duration = Duration::from_millis(250);

pub struct Store {
    connection: Connection,
    file: PathBuf,
    unwritten: Vec<(usize, String, Judgement, Option<String>)>,
    unwritten_dependencies: Vec<Dependency>,
    last_write: Instant,
}

type Fallible<T> = std::result::Result<T, Box<dyn std::error::Error>>;

impl Store {
    fn file_in(state: &Path) -> PathBuf {
        state.join("results.sqlite")
    }

    /// The state folder must exist.
    pub fn open(state: &Path) -> Result<Self> {
        let file = Self::file_in(state);
        let open = || -> Fallible<(Connection, u32)> {
            let mut connection = Connection::open(&file)?;
            connection.busy_timeout(Duration::from_secs(30))?;
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let format: u32 = transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
            if format < FORMAT {
                MIGRATIONS[format as usize..].iter().try_for_each(|step| transaction.execute_batch(step))?;
                transaction.pragma_update(None, "user_version", FORMAT)?;
            }
            transaction.commit()?;
            Ok((connection, format))
        };
        let (connection, format) = open().map_err(|cause| unreadable(&file, &*cause))?;
        if format > FORMAT {
            return Err(Error::Usage(format!(
                "{} has format {format}, from a later mutascope; upgrade mutascope, or move that file away",
                file.display()
            )));
        }
        Ok(Self {
            connection,
            file,
            unwritten: Vec::new(),
            unwritten_dependencies: Vec::new(),
            last_write: Instant::now(),
        })
    }

    /// The stored run, if there is one. Reading it makes no file.
    pub fn last_run(state: &Path) -> Result<Option<Run>> {
        Self::run_in(state, "")
    }

    pub fn last_complete_run(state: &Path) -> Result<Option<Run>> {
        match Self::last_run(state)? {
            Some(run) if !run.complete => Self::run_in(state, "earlier_"),
            run => Ok(run),
        }
    }

    /// Why the last `run` has given no verdicts, if it has not. The stored run is then an older one.
    pub fn failure(state: &Path) -> Result<Option<String>> {
        if !Self::file_in(state).exists() {
            return Ok(None);
        }
        let store = Self::open(state)?;
        let cause = store.connection.query_row("SELECT cause FROM failure", [], |row| row.get(0));
        cause.map_err(|cause| unreadable(&store.file, &cause))
    }

    pub fn set_failure(&mut self, cause: Option<&str>) -> Result<()> {
        self.write(|it| Ok(it.execute("UPDATE failure SET cause = ?", [cause]).map(drop)?))
    }

    /// `prefix` starts the names of its tables.
    fn run_in(state: &Path, prefix: &str) -> Result<Option<Run>> {
        if !Self::file_in(state).exists() {
            return Ok(None);
        }
        let mut store = Self::open(state)?;
        store.read(prefix).map_err(|cause| unreadable(&store.file, &*cause))
    }

    fn read(&mut self, prefix: &str) -> Fallible<Option<Run>> {
        let transaction = self.connection.transaction()?;
        let json: Option<String> = transaction
            .query_row(&format!("SELECT json FROM {prefix}run"), [], |row| row.get(0))
            .optional()?;
        let Some(json) = json else { return Ok(None) };
        let mut run: Run = serde_json::from_str(&json)?;
        let mut query =
            transaction.prepare(&format!("SELECT json, judgement FROM {prefix}mutant ORDER BY position"))?;
        for row in
            query.query_map([], |row| Ok((row.get::<_, String>(0)?, row.get::<_, Option<String>>(1)?)))?
        {
            let (mutant, judgement) = row?;
            let judgement = judgement.as_deref().map(serde_json::from_str).transpose()?;
            run.mutants.push(Mutant { judgement, ..serde_json::from_str(&mutant)? });
        }
        run.conclude();
        Ok(Some(run))
    }

    pub fn cache(&self) -> Result<Cache> {
        let read = || -> Fallible<Cache> {
            let connection = &self.connection;
            let (fingerprint, scope, test_map) =
                connection.query_row("SELECT * FROM cache", [], |row| row.try_into())?;
            let mut cache = Cache { fingerprint, scope, test_map, ..Cache::default() };
            for row in connection.prepare("SELECT * FROM dependency")?.query_map([], |row| row.try_into())? {
                let (name, is_listed, stamp, digest) = row?;
                cache.dependencies.push(Dependency { name, is_listed, stamp, digest });
            }
            for row in connection.prepare("SELECT * FROM verdict")?.query_map([], |row| row.try_into())? {
                let (id, json, fingerprint, basis): (String, String, _, _) = row?;
                cache
                    .verdicts
                    .insert(id, Remembered { judgement: serde_json::from_str(&json)?, fingerprint, basis });
            }
            for test in connection.prepare("SELECT * FROM flaky")?.query_map([], |row| row.get(0))? {
                cache.flaky.insert(test?);
            }
            Ok(cache)
        };
        read().map_err(|cause| unreadable(&self.file, &*cause))
    }

    /// Keeps the stored run, but nothing that would let a later one reuse a verdict.
    pub fn forget(&mut self) -> Result<()> {
        let all = "DELETE FROM proof; DELETE FROM verdict; DELETE FROM dependency; UPDATE cache SET test_map = NULL;";
        self.write(|it| Ok(it.execute_batch(all)?))?;
        self.start_cache(None)
    }

    pub fn proofs(&self) -> Result<Vec<Proof>> {
        let read = || -> Fallible<Vec<Proof>> {
            let mut query = self.connection.prepare("SELECT json FROM proof")?;
            let rows = query.query_map([], |row| row.get::<_, String>(0))?;
            rows.map(|json| Ok(serde_json::from_str(&json?)?)).collect()
        };
        read().map_err(|cause| unreadable(&self.file, &*cause))
    }

    pub fn keep(&mut self, proofs: &[Proof]) -> Result<()> {
        self.write(|transaction| {
            let mut insert = transaction.prepare("REPLACE INTO proof VALUES (?, ?)")?;
            proofs
                .iter()
                .try_for_each(|it| Ok(insert.execute([&it.mutant, &serde_json::to_string(it)?]).map(drop)?))
        })
    }

    fn start_cache(&mut self, fingerprint: Option<&str>) -> Result<()> {
        self.write(|transaction| {
            transaction.execute_batch("DELETE FROM dependency WHERE stamp IS NULL; DELETE FROM flaky;")?;
            Ok(transaction
                .execute("UPDATE cache SET fingerprint = ?, scope = NULL", [fingerprint])
                .map(drop)?)
        })
    }

    /// With a fingerprint, only the verdicts that were given under it.
    fn demote_verdicts(&mut self, fingerprint: Option<&str>) -> Result<()> {
        self.write(|transaction| {
            let demote =
                "UPDATE verdict SET fingerprint = NULL, basis = NULL WHERE ?1 IS NULL OR fingerprint = ?1";
            transaction.execute(demote, [fingerprint])?;
            transaction.execute("DELETE FROM dependency WHERE ? IS NULL", [fingerprint])?;
            Ok(())
        })
    }

    /// Replaces the stored run, all at once. With a `scope`, it may stand for the next run that has the same.
    pub fn save(&mut self, run: &Run, scope: Option<&str>) -> Result<()> {
        self.write(|transaction| {
            transaction.execute_batch(if run.complete { FORGET_EARLIER_RUN } else { KEEP_COMPLETE_RUN })?;
            transaction.execute_batch("DELETE FROM run; DELETE FROM mutant;")?;
            transaction
                .execute("INSERT INTO run VALUES (?)", [serde_json::to_string(&run.without_mutants())?])?;
            transaction.execute("UPDATE cache SET scope = ?", [scope])?;
            for (position, mutant) in (0_i64..).zip(&run.mutants) {
                let bare = serde_json::to_string(&Mutant { judgement: None, ..mutant.clone() })?;
                let judgement = mutant.judgement.as_ref().map(serde_json::to_string).transpose()?;
                let mut insert = transaction.prepare_cached("INSERT INTO mutant VALUES (?, ?, ?)")?;
                insert.execute(params![position, bare, judgement])?;
            }
            Ok(())
        })
    }

    /// Keeps what a run in progress finds.
    pub fn note(&mut self, event: &Event) -> Result<()> {
        match *event {
            Event::Planned { run, .. } => return self.save(run, None).and_then(|()| self.set_failure(None)),
            Event::Judged { mutant, id, judgement, basis } => {
                self.unwritten.push((mutant, id.into(), judgement.clone(), basis.map(String::from)))
            }
            Event::Stale(fingerprint) => return self.demote_verdicts(fingerprint),
            Event::Traced(map) => {
                return self.write(|it| Ok(it.execute("UPDATE cache SET test_map = ?", [map]).map(drop)?));
            }
            Event::NewInputs(fingerprint) => return self.start_cache(fingerprint),
            Event::Depends(dependencies) => self.unwritten_dependencies.extend_from_slice(dependencies),
            Event::Flaky(test) => {
                return self.write(|it| Ok(it.execute("REPLACE INTO flaky VALUES (?)", [test]).map(drop)?));
            }
            Event::Stage(_) | Event::Warning(_) | Event::Suspected { .. } | Event::TimeLeft(_) => {
                return Ok(());
            }
        }
        if self.last_write.elapsed() < WRITE_EVERY { Ok(()) } else { self.write(|_| Ok(())) }
    }

    /// One transaction, with all that waits to be written.
    fn write(&mut self, work: impl FnOnce(&Connection) -> Fallible<()>) -> Result<()> {
        let write = || -> Fallible<()> {
            let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for (position, id, judgement, basis) in self.unwritten.drain(..) {
                let json = serde_json::to_string(&judgement)?;
                let mut update =
                    transaction.prepare_cached("UPDATE mutant SET judgement = ? WHERE position = ?")?;
                update.execute(params![json, position as i64])?;
                let keep = "REPLACE INTO verdict VALUES (?, ?, (SELECT fingerprint FROM cache), ?)";
                transaction.prepare_cached(keep)?.execute(params![id, json, basis])?;
            }
            // The first stamp stays, so a file that changes during a run counts as changed.
            for Dependency { name, is_listed, stamp, digest } in self.unwritten_dependencies.drain(..) {
                let mut insert =
                    transaction.prepare_cached("INSERT OR IGNORE INTO dependency VALUES (?, ?, ?, ?)")?;
                insert.execute(params![name, is_listed, stamp, digest])?;
            }
            work(&transaction)?;
            Ok(transaction.commit()?)
        };
        let written = write();
        self.last_write = Instant::now();
        written.cannot(format!("write {}", self.file.display()))
    }
}

fn unreadable(file: &Path, cause: &dyn std::error::Error) -> Error {
    Error::Usage(format!("cannot read {}: {cause}; move that file away, and run again", file.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_format_is_refused_and_left_whole() {
        let folder = tempfile::tempdir().unwrap();
        Store::open(folder.path())
            .unwrap()
            .connection
            .pragma_update(None, "user_version", FORMAT + 1)
            .unwrap();
        let before = std::fs::read(Store::file_in(folder.path())).unwrap();
        assert!(Store::last_run(folder.path()).unwrap_err().to_string().contains("later mutascope"));
        assert_eq!(std::fs::read(Store::file_in(folder.path())).unwrap(), before);
    }

    #[test]
    fn a_damaged_file_is_named() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(Store::file_in(folder.path()), "not a database, but long enough to have a header")
            .unwrap();
        assert!(Store::last_run(folder.path()).unwrap_err().to_string().contains("results.sqlite"));
    }
}
