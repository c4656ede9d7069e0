//! One server, by whichever address it is reached, and the snapshots from which its workers' copies are made.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};

use postgres_protocol::escape::{escape_identifier, escape_literal};
use system::fence::Server;

use super::admin::Admin;
use super::login::{Failure, WRONG_PASSWORD};
use crate::client::Client;
use crate::locked;

const MAINTENANCE_DATABASE: &str = "postgres";
/// Objects with lower numbers come with the server.
const HAS_CONTENTS: &str = "select 1 from (select oid from pg_class union all select oid from pg_proc union all \
    select oid from pg_type union all select oid from pg_namespace union all select oid from pg_extension union all \
    select oid from pg_largeobject_metadata) objects where oid >= 16384 limit 1";
/// A command that is at work has a session that is named as its databases start.
const LEFT_BY_THE_DEAD: &str = "select datname from pg_database where datname ~ '^mutascope_[0-9a-f]{8}_[0-9]+$' \
    and not exists (select from pg_stat_activity where application_name = left(pg_database.datname, 18))";

#[derive(Default)]
pub(crate) struct Clusters(Mutex<HashMap<Server, Arc<Mutex<Cluster>>>>);

/// A database as it was before the run.
#[derive(Clone)]
pub(super) struct Snapshot {
    name: String,
    /// The clause that gives a copy the original's owner, if the user may do that.
    owner: String,
    /// What `ALTER DATABASE ... SET` has set, which a copy does not get: a user or none, and `name=value`.
    pub settings: Vec<Vec<String>>,
}

pub(super) struct Cluster {
    prefix: String,
    /// Tells two addresses of one server.
    started_at: Vec<String>,
    /// One for each user, until one is a superuser.
    admins: Vec<Admin>,
    has_a_superuser: bool,
    name_count: usize,
    /// None for a name that no database had.
    snapshots: HashMap<String, Option<Snapshot>>,
    /// Dropping a database waits for its sessions, so that is put off until they have long ended.
    discarded: Vec<String>,
}

impl Clusters {
    pub(super) fn find(
        &self,
        client: &Client,
        [user, database]: [&str; 2],
        password: &mut dyn FnMut() -> io::Result<Vec<u8>>,
    ) -> Result<Arc<Mutex<Cluster>>, Failure> {
        let is_served = |it: &Cluster| it.has_a_superuser || it.admins.iter().any(|it| it.user == user);
        if let Some(known) = locked(&self.0).get(client.server).filter(|it| is_served(&locked(it))) {
            return Ok(known.clone());
        }
        let prefix = &client.servers.prefix;
        let mut admin = match Admin::open(client.server, [user, MAINTENANCE_DATABASE, prefix], password) {
            Err(failure @ Failure::Refused(_)) if failure.code() != WRONG_PASSWORD => {
                Admin::open(client.server, [user, database, prefix], password)?
            }
            other => other?,
        };
        let started_at = admin.column("select extract(epoch from pg_postmaster_start_time())")?;
        let mut all = locked(&self.0);
        let same = all.values().find(|it| locked(it).started_at == started_at).cloned();
        let shared = same.unwrap_or_else(|| Arc::new(Mutex::new(Cluster::new(prefix, started_at))));
        all.insert(client.server.clone(), shared.clone());
        let mut cluster = locked(&shared);
        if !is_served(&cluster) {
            cluster.has_a_superuser = admin.column("show is_superuser")? == ["on"];
            cluster.discarded.extend(admin.column(LEFT_BY_THE_DEAD)?);
            cluster.admins.push(admin);
        }
        drop(cluster);
        Ok(shared)
    }
}

impl Cluster {
    fn new(prefix: &str, started_at: Vec<String>) -> Self {
        let (admins, snapshots, discarded) = Default::default();
        Self {
            prefix: prefix.into(),
            started_at,
            admins,
            has_a_superuser: false,
            name_count: 0,
            snapshots,
            discarded,
        }
    }

    /// As the first user who may.
    fn query(&mut self, sql: &str) -> Result<Vec<Vec<String>>, Failure> {
        let mut result = Ok(Vec::new());
        for admin in &mut self.admins {
            result = admin.query(sql);
            if result.is_ok() {
                break;
            }
        }
        result
    }

    pub fn new_name(&mut self) -> String {
        self.name_count += 1;
        format!("{}_{}", self.prefix, self.name_count)
    }

    pub fn had(&mut self, database: &str) -> Result<bool, Failure> {
        if let Some(known) = self.snapshots.get(database) {
            return Ok(known.is_some());
        }
        let is_there = !self
            .query(&format!("select from pg_database where datname = {}", escape_literal(database)))?
            .is_empty();
        self.snapshots.extend((!is_there).then(|| (database.into(), None)));
        Ok(is_there)
    }

    /// Makes `name` a copy of a database that the server [`Self::had`].
    pub fn copy(&mut self, database: &str, name: &str) -> Result<Snapshot, Failure> {
        let snapshot = match self.snapshots.get(database) {
            Some(Some(known)) => known.clone(),
            _ => self.take_snapshot(database)?,
        };
        self.snapshots.insert(database.into(), Some(snapshot.clone()));
        self.query(&format!("create database {name} template {} {}", snapshot.name, snapshot.owner))?;
        Ok(snapshot)
    }

    fn take_snapshot(&mut self, database: &str) -> Result<Snapshot, Failure> {
        let (name, which) = (self.new_name(), format!("pg_database.datname = {}", escape_literal(database)));
        let facts = self.query(&format!(
            "select case when pg_has_role(datdba, 'member') then format('owner %I', pg_get_userbyid(datdba)) end, \
             format('encoding %s lc_collate %L lc_ctype %L', encoding, datcollate, datctype), \
             datname = current_database() from pg_database where {which}"
        ))?;
        let [owner, locale, is_current] = facts.concat().try_into().unwrap_or_default();
        // Suites connect to `postgres` to make their own database. Few users may copy it, and it is rarely free.
        let source = match is_current == "t" && self.query(HAS_CONTENTS)?.is_empty() {
            true => format!("template0 {locale}"),
            false => escape_identifier(database),
        };
        self.query(&format!("create database {name} template {source}"))?;
        let settings = self.query(&format!(
            "select (select rolname from pg_roles where pg_roles.oid = setrole), setting from pg_db_role_setting \
             join pg_database on pg_database.oid = setdatabase, unnest(setconfig) setting where {which} and not exists \
             (select from pg_settings where name = split_part(setting, '=', 1) and context <> 'user') order by setrole"
        ))?;
        Ok(Snapshot { name, owner, settings })
    }

    pub fn discard(&mut self, names: Vec<String>) {
        for name in std::mem::replace(&mut self.discarded, names) {
            let drop = format!("drop database if exists {name}");
            let dropped = self.query(&format!("{drop} with (force)")).or_else(|_| {
                // A template can't be dropped, and only version 13 and later end the sessions themselves.
                let _ = self.query(&format!("alter database {name} is_template false"));
                let _ = self.query(&format!(
                    "select pg_terminate_backend(pid) from pg_stat_activity where datname = '{name}'"
                ));
                self.query(&drop)
            });
            tracing::trace!(name, ?dropped, "a private database");
        }
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let own = self
            .query(&format!("select datname from pg_database where datname ~ '^{}_[0-9]+$'", self.prefix));
        self.discard(own.unwrap_or_default().concat());
        self.discard(Vec::new());
    }
}
