use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use system::fence::{Disposable, Journal, Server};

use crate::{mysql, postgres, redis};

/// What one command knows of servers. All its workers share this.
pub struct Servers {
    /// Starts the name of all that this command makes on a server.
    pub(crate) prefix: String,
    pub(crate) disposable: Disposable,
    pub(crate) journal: Mutex<Journal>,
    pub(crate) obstacles: PathBuf,
    /// What the unmutated suite has done on each server, and so a mutant may.
    pub(crate) learned: Mutex<HashSet<(Server, String)>>,
    pub(crate) postgres: postgres::Clusters,
    pub(crate) mysql: mysql::Catalogs,
    pub(crate) redis: redis::Keyspaces,
}

impl Servers {
    pub fn new(disposable: Disposable, journal: &Path, obstacles: &Path) -> io::Result<Self> {
        Ok(Self {
            prefix: format!("mutascope_{:08x}", fastrand::u32(..)),
            disposable,
            journal: Mutex::new(Journal::open(journal)?),
            obstacles: obstacles.into(),
            learned: Mutex::default(),
            postgres: Default::default(),
            mysql: Default::default(),
            redis: Default::default(),
        })
    }
}

impl std::fmt::Debug for Servers {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.prefix)
    }
}
