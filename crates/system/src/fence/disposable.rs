//! The servers, databases and files that the user has said may be lost.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::rights::name;
use crate::RealPath;

/// Each pattern is a name as the fence spells it, in which one `*` may stand for any text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Disposable(Vec<String>);

impl Disposable {
    /// The error is an entry that names nothing.
    pub fn new(entries: &[String]) -> Result<Self, &String> {
        let spellings = entries.iter().map(|entry| spellings(entry).ok_or(entry));
        Ok(Self(spellings.collect::<Result<Vec<_>, _>>()?.concat()))
    }

    pub fn covers(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| match pattern.split_once('*') {
            Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
            None => name == pattern,
        })
    }
}

/// The fence knows only numeric addresses and real paths.
fn spellings(entry: &str) -> Option<Vec<String>> {
    if entry.matches('*').count() > 1 {
        return None;
    }
    let from_home = entry.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    let path = from_home.as_deref().unwrap_or(Path::new(entry));
    if path.is_absolute() {
        let (there, real) = path.ancestors().find_map(|it| Some((it, it.real().ok()?)))?;
        return Some(vec![name(
            &real.iter().chain(path.strip_prefix(there).ok()?).collect::<std::path::PathBuf>(),
        )]);
    }
    if entry.starts_with('@') || entry == "*" {
        return Some(vec![entry.into()]);
    }
    let (server, database) = entry.split_at(entry.find('/').unwrap_or(entry.len()));
    let (host, port) = server.rsplit_once(':').filter(|(_, it)| *it == "*" || it.parse::<u16>().is_ok())?;
    let addresses = (host.trim_matches(['[', ']']), 0).to_socket_addrs().into_iter().flatten();
    let spell = |it: SocketAddr| format!("{}{port}{database}", it.to_string().trim_end_matches('0'));
    Some(addresses.map(spell).chain([entry.into()]).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_covers_what_it_names_and_no_more() {
        let entries = ["localhost:6379/15", "10.0.0.10:*", "127.0.0.1:3306/test_*"].map(String::from);
        let disposable = Disposable::new(&entries).unwrap();
        for name in ["127.0.0.1:6379/15", "10.0.0.10:80", "127.0.0.1:3306/test_shop"] {
            assert!(disposable.covers(name), "{name}");
        }
        for name in ["127.0.0.1:6379", "127.0.0.1:6379/1", "10.0.0.1:80", "127.0.0.1:3306/shop"] {
            assert!(!disposable.covers(name), "{name}");
        }
    }

    #[test]
    fn an_entry_with_no_port_or_a_relative_path_is_refused() {
        for entry in ["localhost", "data/notes.db", "redis://localhost:6379", "*:*"] {
            assert!(Disposable::new(&[entry.into()]).is_err(), "{entry}");
        }
    }
}
