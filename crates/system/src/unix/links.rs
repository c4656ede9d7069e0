use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

/// The kernel's own limit.
const MOST_LINKS: usize = 40;

/// The real path that `process` means. `None` where the system would find no folder to look in.
pub fn resolve(process: u32, path: &Path, follows_last: bool) -> Option<PathBuf> {
    let parts = |path: &Path| Vec::from_iter(path.iter().rev().map(OsString::from));
    let (mut pending, mut real, mut links) = (parts(path), PathBuf::new(), 0);
    while let Some(part) = pending.pop() {
        if part == ".." {
            real.pop();
        } else if (part == "self" || part == "thread-self") && real == Path::new("/proc") {
            real.push(process.to_string());
        } else if part != "." {
            real.push(part);
            match fs::read_link(&real) {
                Ok(target) if follows_last || !pending.is_empty() => {
                    links += 1;
                    real.pop();
                    pending.extend(Some(parts(&target)).filter(|_| links <= MOST_LINKS)?);
                }
                Err(error) if error.kind() != std::io::ErrorKind::InvalidInput && !pending.is_empty() => {
                    return None;
                }
                _ => {}
            }
        }
    }
    Some(real)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::RealPath;

    #[test]
    fn a_path_resolves_as_the_system_resolves_it() {
        let scratch = tempfile::tempdir().unwrap();
        // So deep that no `..` leads out to other programs' files.
        let top = scratch.path().real().unwrap().join("1/2/3/4/5");
        fs::create_dir_all(top.join("a/b")).unwrap();
        for (target, link) in [("a/b", "down"), ("..", "a/up"), ("round", "round"), ("gone", "a/b/a")] {
            crate::symlink(target, top.join(link)).unwrap();
        }
        let mut chance = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let names =
                (0..chance.usize(1..6)).map(|_| chance.choice(["a", "b", "down", "up", "round", ".."]));
            let path = top.join(PathBuf::from_iter(names.flatten()));
            let ours = resolve(0, &path, true).filter(|it| it.exists());
            assert_eq!(ours, path.real().ok(), "{path:?}");
        }
        assert_eq!(resolve(0, &top.join("down/a"), false), Some(top.join("a/b/a")));
    }
}
