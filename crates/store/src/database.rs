use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use model::{Context, Error, Judgement, Mutant, Result, Run};
use rusqlite::{Connection, OptionalExtension, params};

/// Kept in the file as `user_version`. A change to the tables needs a new one, and a migration.
const FORMAT: u32 = 1;
const TABLES: &str = "
    CREATE TABLE run (json TEXT NOT NULL);
    CREATE TABLE mutant (position INTEGER PRIMARY KEY, json TEXT NOT NULL, judgement TEXT);
";
/// Verdicts are written in batches; a run that is killed loses at most this much of its work.
const WRITE_EVERY: Duration = Duration::from_millis(250);

pub struct Store {
    connection: Connection,
    file: PathBuf,
    unwritten: Vec<(usize, Judgement)>,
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
            let transaction = connection.transaction()?;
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
        Ok(Self { connection, file, unwritten: Vec::new(), last_write: Instant::now() })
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
        run.classify_functions();
        Ok(Some(run))
    }

    /// Replaces the stored run, all at once.
    pub fn save(&mut self, run: &Run) -> Result<()> {
        self.unwritten.clear();
        let mut save = || -> Fallible<()> {
            let transaction = self.connection.transaction()?;
            transaction.execute_batch("DELETE FROM run; DELETE FROM mutant;")?;
            transaction
                .execute("INSERT INTO run VALUES (?)", [serde_json::to_string(&run.without_mutants())?])?;
            for (position, mutant) in (0_i64..).zip(&run.mutants) {
                let bare = serde_json::to_string(&Mutant { judgement: None, ..mutant.clone() })?;
                let judgement = mutant.judgement.as_ref().map(serde_json::to_string).transpose()?;
                transaction
                    .prepare_cached("INSERT INTO mutant VALUES (?, ?, ?)")?
                    .execute(params![position, bare, judgement])?;
            }
            Ok(transaction.commit()?)
        };
        save().cannot(format!("write {}", self.file.display()))
    }

    /// Gives a verdict to a mutant of the saved run.
    pub fn record(&mut self, position: usize, judgement: &Judgement) -> Result<()> {
        self.unwritten.push((position, judgement.clone()));
        if self.last_write.elapsed() < WRITE_EVERY {
            return Ok(());
        }
        self.last_write = Instant::now();
        let mut write = || -> Fallible<()> {
            let transaction = self.connection.transaction()?;
            for (position, judgement) in self.unwritten.drain(..) {
                let mut update =
                    transaction.prepare_cached("UPDATE mutant SET judgement = ? WHERE position = ?")?;
                update.execute(params![serde_json::to_string(&judgement)?, position as i64])?;
            }
            Ok(transaction.commit()?)
        };
        write().cannot(format!("write {}", self.file.display()))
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
