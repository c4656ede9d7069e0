use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use model::{Context, Error, Event, Judgement, Memo, Memory, Mutant, Result, Run, Seal};
use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};

/// Kept in the file as `user_version`. A change to the tables needs a new one, and a migration.
const FORMAT: u32 = 1;
const TABLES: &str = "
    CREATE TABLE run (json TEXT NOT NULL);
    CREATE TABLE mutant (position INTEGER PRIMARY KEY, json TEXT NOT NULL, judgement TEXT);
    CREATE TABLE memo (mutant TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE flaky (test TEXT PRIMARY KEY, digest TEXT NOT NULL);
    CREATE TABLE seal (json TEXT NOT NULL);
";
/// Verdicts are written in batches; a run that is killed loses at most this much of its work.
const WRITE_EVERY: Duration = Duration::from_millis(250);

pub struct Store {
    connection: Connection,
    file: PathBuf,
    unwritten: Vec<(usize, Judgement)>,
    unwritten_memos: Vec<(String, Memo)>,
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
            if format == 0 {
                transaction.execute_batch(TABLES)?;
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
            unwritten_memos: Vec::new(),
            last_write: Instant::now(),
        })
    }

    /// The stored run, if there is one. Reading it makes no file.
    pub fn last_run(state: &Path) -> Result<Option<Run>> {
        if !Self::file_in(state).exists() {
            return Ok(None);
        }
        let mut store = Self::open(state)?;
        store.read().map_err(|cause| unreadable(&store.file, &*cause))
    }

    fn read(&mut self) -> Fallible<Option<Run>> {
        let transaction = self.connection.transaction()?;
        let json: Option<String> =
            transaction.query_row("SELECT json FROM run", [], |row| row.get(0)).optional()?;
        let Some(json) = json else { return Ok(None) };
        let mut run: Run = serde_json::from_str(&json)?;
        let mut query = transaction.prepare("SELECT json, judgement FROM mutant ORDER BY position")?;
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

    /// The seal of the stored run, if that run is whole.
    pub fn seal(&self) -> Result<Option<Seal>> {
        let read = || -> Fallible<_> {
            let json: Option<String> =
                self.connection.query_row("SELECT json FROM seal", [], |row| row.get(0)).optional()?;
            Ok(json.as_deref().map(serde_json::from_str).transpose()?)
        };
        read().map_err(|cause| unreadable(&self.file, &*cause))
    }

    pub fn memory(&self) -> Result<Memory> {
        let pairs = |query: &str| -> rusqlite::Result<Vec<(String, String)>> {
            self.connection.prepare(query)?.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
        };
        let read = || -> Fallible<Memory> {
            let mut memory =
                Memory { flaky: pairs("SELECT * FROM flaky")?.into_iter().collect(), ..Memory::default() };
            for (id, json) in pairs("SELECT * FROM memo")? {
                memory.memos.insert(id, serde_json::from_str(&json)?);
            }
            Ok(memory)
        };
        read().map_err(|cause| unreadable(&self.file, &*cause))
    }

    /// Keeps the stored run, but nothing that would let a later one reuse a verdict.
    pub fn forget(&mut self) -> Result<()> {
        self.write(|transaction| {
            Ok(transaction.execute_batch("DELETE FROM memo; DELETE FROM flaky; DELETE FROM seal;")?)
        })
    }

    /// Replaces the stored run, all at once.
    pub fn save(&mut self, run: &Run, seal: Option<&Seal>) -> Result<()> {
        self.unwritten.clear();
        self.write(|transaction| {
            transaction.execute_batch("DELETE FROM run; DELETE FROM mutant; DELETE FROM seal;")?;
            transaction
                .execute("INSERT INTO run VALUES (?)", [serde_json::to_string(&run.without_mutants())?])?;
            if let Some(seal) = seal {
                transaction.execute("INSERT INTO seal VALUES (?)", [serde_json::to_string(seal)?])?;
            }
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
            Event::Planned { run, .. } => return self.save(run, None),
            Event::Judged { mutant, judgement } => self.unwritten.push((mutant, judgement.clone())),
            Event::Learned { id, memo } => self.unwritten_memos.push((id.into(), memo.clone())),
            Event::Distrusted { test, digest } => {
                return self.write(|it| {
                    Ok(it.execute("REPLACE INTO flaky VALUES (?, ?)", [test, digest]).map(drop)?)
                });
            }
            Event::Stage(_) | Event::Warning(_) => return Ok(()),
        }
        if self.last_write.elapsed() < WRITE_EVERY { Ok(()) } else { self.write(|_| Ok(())) }
    }

    /// One transaction, with all that waits to be written.
    fn write(&mut self, work: impl FnOnce(&Connection) -> Fallible<()>) -> Result<()> {
        let write = || -> Fallible<()> {
            let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for (position, judgement) in self.unwritten.drain(..) {
                let mut update =
                    transaction.prepare_cached("UPDATE mutant SET judgement = ? WHERE position = ?")?;
                update.execute(params![serde_json::to_string(&judgement)?, position as i64])?;
            }
            for (id, memo) in self.unwritten_memos.drain(..) {
                let mut replace = transaction.prepare_cached("REPLACE INTO memo VALUES (?, ?)")?;
                replace.execute([id, serde_json::to_string(&memo)?])?;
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
