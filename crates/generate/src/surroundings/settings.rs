//! Another value for a setting, of a kind that the code which reads it is likely to accept.

use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::Extent;
use super::committed::Committed;
use super::stand_ins::StandIns;

static URL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?<scheme>[a-z][a-z0-9+]*://)(?<login>.*@)?(?<host>[^/:?]*)(?<rest>[^?]*)(?<query>\?.*)?$")
        .unwrap()
});
static QUERY_VALUE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([?&])(?:([a-z_]+)=)?([^&]*)").unwrap());
const SECRET_WORDS: [&str; 9] =
    ["pass", "pwd", "secret", "token", "key", "auth", "login", "credential", "salt"];
/// An HTTP client refuses to start if these name no real certificates.
const CERTIFICATES: [&str; 4] = ["SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];
const OPPOSITES: [(&str, &str); 6] =
    [("true", "false"), ("yes", "no"), ("on", "off"), ("1", "0"), ("debug", "info"), ("warning", "error")];

/// A guess, which only ever makes more be altered.
pub(super) fn names_a_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    SECRET_WORDS.iter().any(|it| name.contains(it))
}

pub(super) struct Alterer<'a> {
    pub committed: &'a Committed,
    pub stand_ins: StandIns,
    extent: Extent,
    root: &'a Path,
    /// Holds what altered paths lead to.
    folder: &'a Path,
}

impl<'a> Alterer<'a> {
    pub fn new(committed: &'a Committed, extent: Extent, root: &'a Path, folder: &'a Path) -> Self {
        Self { committed, stand_ins: StandIns::new(), extent, root, folder }
    }

    pub fn setting(&mut self, name: &str, value: &str) -> String {
        if let Some(spared) = self.spared(name, value).filter(|_| self.extent == Extent::PrivateSettings) {
            return spared;
        }
        if let Some(opposite) = opposite(value) {
            return opposite;
        }
        if let Some(url) = URL.captures(value) {
            return self.url(&url);
        }
        let path = Path::new(value);
        match serde_json::from_str(value) {
            Ok(json @ (Value::Object(_) | Value::Array(_))) => self.json(name, json).to_string(),
            _ if path.is_absolute() && path.parent().is_some_and(Path::exists) => self.path(path),
            // This range is reserved for examples, so nothing answers there.
            _ if value.parse::<Ipv4Addr>().is_ok() => {
                format!("192.0.2.{}", 1 + u8::from(value.ends_with('1')))
            }
            _ if name.to_lowercase().ends_with("host") => self.host(value),
            _ => self.stand_ins.of(value),
        }
    }

    /// A value that means the same. It is spelled another way where there is one, which keeps it out of tests.
    fn spared(&self, name: &str, value: &str) -> Option<String> {
        let path = Path::new(value);
        if name.to_lowercase().ends_with("host") && path.is_absolute() && path.is_dir() {
            return Some(format!("{value}/."));
        }
        let is_public = match URL.captures(value) {
            Some(url) => self.committed.has(value) || self.is_made_of_public_words(&url),
            None if CERTIFICATES.contains(&name) => true,
            None if names_a_secret(name) => self.committed.has_secret(name, value),
            None => {
                let is_port = name.to_lowercase().ends_with("port") && value.parse::<u16>().is_ok();
                is_port || self.committed.has(value) || (path.is_relative() && self.root.join(path).exists())
            }
        };
        is_public.then(|| value.into())
    }

    fn is_made_of_public_words(&self, url: &Captures) -> bool {
        let login = url.name("login").map_or("", |it| it.as_str());
        let (port, path) = url["rest"].split_once('/').unwrap_or((&url["rest"], ""));
        let mut words = [login.trim_end_matches('@'), &url["host"]].into_iter().chain(path.split('/'));
        !login.contains(':')
            && url.name("query").is_none()
            && (port.is_empty() || port.trim_start_matches(':').parse::<u16>().is_ok())
            && words.all(|it| it.is_empty() || self.committed.has(it))
    }

    /// No server gets a wrong login, or is asked for another of its databases.
    fn host(&mut self, host: &str) -> String {
        if host.is_empty() { String::new() } else { self.stand_ins.of(host) + ".invalid" }
    }

    /// The scheme and the names of options stay, since they choose a driver and are checked by it.
    fn url(&mut self, url: &Captures) -> String {
        let part = |name| url.name(name).map_or("", |it| it.as_str());
        let [login, rest] = ["login", "rest"].map(|it| self.stand_ins.of_words(part(it)));
        let query = QUERY_VALUE.replace_all(part("query"), |it: &Captures| match it.get(2) {
            Some(name) => format!("{}{}={}", &it[1], name.as_str(), self.stand_ins.of(&it[3])),
            None => self.stand_ins.of_words(&it[0]),
        });
        format!("{}{login}{}{rest}{query}", part("scheme"), self.host(part("host")))
    }

    /// An empty folder for a folder, and an altered copy for a file.
    fn path(&mut self, real: &Path) -> String {
        let stem = self.stand_ins.of(&real.file_stem().unwrap_or_default().to_string_lossy());
        let path = self
            .folder
            .join(stem)
            .with_extension(real.extension().filter(|_| real.is_file()).unwrap_or_default());
        // What can't be made is missing, and that hides the real thing just as well.
        let _ = std::fs::create_dir_all(if real.is_dir() { &path } else { self.folder });
        if real.is_file() && std::fs::File::create_new(&path).is_ok() {
            let bytes = super::ignored::altered(real, self).or_else(|| std::fs::read(real).ok());
            let _ = std::fs::write(&path, bytes.unwrap_or_default());
        }
        path.to_string_lossy().into_owned()
    }

    /// A key that the project never names may be data, such as a token in a table of tokens.
    pub fn key(&mut self, key: &str) -> String {
        if self.committed.has(key) { key.into() } else { self.stand_ins.of(key) }
    }

    pub fn json(&mut self, name: &str, value: Value) -> Value {
        match value {
            Value::Null => Value::Null,
            Value::String(text) => self.setting(name, &text).into(),
            Value::Array(items) => items.into_iter().map(|it| self.json(name, it)).collect(),
            Value::Object(entries) => {
                entries.into_iter().map(|(key, it)| (self.key(&key), self.json(&key, it))).collect()
            }
            Value::Bool(_) | Value::Number(_) => {
                serde_json::from_str(&self.setting(name, &value.to_string())).unwrap_or_default()
            }
        }
    }
}

/// In the same letter case.
fn opposite(value: &str) -> Option<String> {
    let mut both_ways = OPPOSITES.into_iter().flat_map(|(one, other)| [(one, other), (other, one)]);
    let (word, other) = both_ways.find(|(word, _)| value.eq_ignore_ascii_case(word))?;
    Some(match value {
        _ if value == word => other.into(),
        _ if value == word.to_uppercase() => other.to_uppercase(),
        _ => other[..1].to_uppercase() + &other[1..],
    })
}
