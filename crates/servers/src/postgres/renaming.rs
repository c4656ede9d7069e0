//! Finds where SQL names a database, and what else it does that the relay must know.

use std::ops::Range;

use crate::sql::{self, Dialect, Kind, Token};
use crate::wire::text;

/// A statement that has one of these may compare a text with a database's name.
const ABOUT_DATABASES: &str = "datname current_database pg_database pg_database_size has_database_privilege \
                               table_catalog catalog_name";
const QUERIES: &str = "select insert update delete with values merge copy table";
/// `DO` blocks within `DO` blocks are read to this depth.
const DEEPEST: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// It is made, dropped or altered.
    Target,
    Template,
    /// A text that may be a database's name.
    Literal,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Reading {
    /// In the order of the text.
    pub names: Vec<(Range<usize>, String, Role)>,
    /// The verbs of statements that change what all databases share, such as roles.
    pub administers: Vec<String>,
    pub is_about_databases: bool,
    /// Whether it may change the database that it runs in.
    pub may_write: bool,
}

impl Reading {
    pub fn of(sql: &[u8]) -> Self {
        let mut reading = Self::default();
        reading.read(sql, 0, 0);
        reading.names.sort_by_key(|it| it.0.start);
        reading
    }

    fn read(&mut self, sql: &[u8], offset: usize, depth: usize) {
        for statement in sql::statements(&sql::tokens(sql, Dialect::Postgres)) {
            let known = self.names.len();
            let mut note = |token: &Token, role| {
                let range = offset + token.range.start..offset + token.range.end;
                self.names.extend(token.name(Dialect::Postgres).map(|name| (range, name, role)));
            };
            let is_about_databases = statement.iter().any(|it| it.is(ABOUT_DATABASES));
            if is_about_databases {
                statement.iter().filter(|it| it.kind == Kind::Text).for_each(|it| note(it, Role::Literal));
            } else if !statement[0].is(QUERIES) {
                find_targets(statement, &mut note);
            }
            let is_a_lookup = is_about_databases && statement[0].is("select");
            let leaves_it_alone =
                statement[0].is("set show begin start commit rollback end discard deallocate");
            self.may_write |=
                !(is_a_lookup || leaves_it_alone || self.names.len() > known && !is_about_databases);
            self.is_about_databases |= is_about_databases;
            if !statement[0].is(QUERIES) {
                self.administers.extend(administrative_verb(statement));
            }
            let runs_code = statement[0].is("do") || depth > 0;
            for code in statement
                .iter()
                .filter(|it| runs_code && depth < DEEPEST && matches!(it.kind, Kind::Body | Kind::Text))
            {
                let quote = (code.range.len() - code.inner.len()).div_ceil(2);
                self.read(code.inner, offset + code.range.start + quote, depth + 1);
            }
        }
    }
}

fn find_targets(statement: &[Token], note: &mut impl FnMut(&Token, Role)) {
    let is_start = |it: &[Token]| it[0].is("create drop alter on in") && it[1].is("database");
    let Some(start) = statement.windows(2).position(is_start) else { return };
    let mut rest = statement[start + 2..].iter().filter(|it| !it.is("if exists ="));
    rest.next().into_iter().for_each(|it| note(it, Role::Target));
    let rest = Vec::from_iter(rest);
    for (index, pair) in rest.windows(2).enumerate() {
        let is_listed = statement[start].is("on") && rest[..=index].iter().step_by(2).all(|it| it.is(","));
        if pair[0].is("template") && statement[start].is("create") {
            note(pair[1], Role::Template);
        } else if (index == 1 && rest[0].is("rename")) || (is_listed && pair[0].is(",")) {
            note(pair[1], Role::Target);
        }
    }
}

fn administrative_verb(statement: &[Token]) -> Option<String> {
    let is_shared = |at: usize| {
        statement[at].is("create drop alter reassign")
            && statement
                .get(at + 1)
                .is_some_and(|it| it.is("role user group tablespace system owned subscription"))
            && statement.get(at + 2).is_none_or(|it| !it.is("mapping"))
    };
    let is_of_roles = statement[0].is("grant revoke") && !statement.iter().any(|it| it.is("on"));
    match (0..statement.len()).find(|&at| is_shared(at)) {
        Some(at) => Some(format!("{} {}", text(statement[at].inner), text(statement[at + 1].inner))),
        None => is_of_roles.then(|| text(statement[0].inner)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(sql: &str) -> Vec<(&str, String, Role)> {
        Reading::of(sql.as_bytes())
            .names
            .into_iter()
            .map(|(range, name, role)| (&sql[range], name, role))
            .collect()
    }

    #[test]
    fn a_database_is_found_wherever_a_statement_names_it() {
        let target = |spelling, name: &str| (spelling, name.to_owned(), Role::Target);
        assert_eq!(names("/* x */ DROP DATABASE IF EXISTS Shop WITH (FORCE)"), [target("Shop", "shop")]);
        assert_eq!(
            names(r#"create database "A""b" template = base"#),
            [target(r#""A""b""#, "A\"b"), ("base", "base".into(), Role::Template)]
        );
        assert_eq!(names("select 1; alter database a rename to b"), [target("a", "a"), target("b", "b")]);
        assert_eq!(names("grant all on database a, b to c, d"), [target("a", "a"), target("b", "b")]);
        assert_eq!(names("do $x$ begin alter database a set b = 1; end $x$"), [target("a", "a")]);
        assert_eq!(
            names("select from pg_database where datname = 'a'"),
            [("'a'", "a".into(), Role::Literal)]
        );
        assert_eq!(
            names("insert into notes values ('drop database a'); select 1 from a join b on database is null"),
            []
        );
    }

    #[test]
    fn only_what_all_databases_share_is_administration() {
        let verbs = |sql: &str| Reading::of(sql.as_bytes()).administers;
        assert_eq!(
            verbs("do $$ begin execute 'drop role a'; end $$; revoke a from b"),
            ["drop role", "revoke"]
        );
        assert!(
            verbs("grant all on a to b; create user mapping for a server b; drop table \"user\"").is_empty()
        );
    }
}
