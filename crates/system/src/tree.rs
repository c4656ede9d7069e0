//! Copies of a project's files. Tests may have put a link anywhere in one, and nothing here follows it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::{Base, RealPath, os, symlink};

/// With two more names of 255 bytes, this is still under macOS's limit of 1,024 for a path.
const DEEP_BYTES: usize = 256;

/// Copies one file or link, with its time, over whatever is at `to`. The copy can always be written.
pub fn copy_entry(from: &Path, to: &Path) -> io::Result<()> {
    if let Some(folder) = to.parent() {
        fs::create_dir_all(folder)?;
    }
    let metadata = fs::symlink_metadata(from)?;
    if metadata.is_symlink() {
        return remove(to).and_then(|()| os::copy_link(from, to));
    }
    if !is_plain(to) {
        remove(to)?;
    }
    // A new file shares its blocks with the original, where the file system can.
    fs::copy(from, to)?;
    os::make_writable(to, &metadata)?;
    File::options().write(true).open(to)?.set_modified(metadata.modified()?)
}

/// A link to something inside `project` leads to the same place inside `copy`, so that a write through it
/// can't reach the original; any other link keeps its target.
pub fn copy_project_file(project: &Base, copy: &Base, file: &str) -> io::Result<()> {
    let (from, to) = (project.path(file), copy.path(file));
    clear_way(&copy.top, &to)?;
    copy_entry(&from, &to)?;
    if from.is_symlink()
        && let Ok(target) = from.real()
    {
        remove(&to)?;
        symlink(project.name(&target).map_or(target, |name| copy.path(&name)), &to)?;
    }
    Ok(())
}

/// Puts links to the originals in a copy, where it has nothing of their name.
pub fn link_to_project(project: &Base, copy: &Base, names: &[String]) -> io::Result<()> {
    names.iter().filter(|name| !copy.path(name).exists()).try_for_each(|name| {
        clear_way(&copy.top, &copy.path(name)).and_then(|()| symlink(project.path(name), copy.path(name)))
    })
}

/// Removes a file, link or folder, even one that a test made read-only, or nested past the longest path that the
/// system takes. A missing one is no error.
pub fn remove(path: &Path) -> io::Result<()> {
    let mut lifted = 0;
    // A deep folder is moved to the top, where its paths are short again, and is removed from there.
    let mut lift = |folder: &Path| {
        let mut places = std::iter::repeat_with(|| {
            lifted += 1;
            path.join(lifted.to_string())
        });
        let place = places.find(|it| fs::symlink_metadata(it).is_err()).unwrap_or_default();
        fs::rename(folder, &place).map(|()| place)
    };
    let Some(top) = remove_unless_folder(path)? else { return Ok(()) };
    let mut waiting = vec![(path.to_owned(), top)];
    while let Some((folder, metadata)) = waiting.last().cloned() {
        let mut inner = Vec::new();
        for entry in fs::read_dir(&folder).map_err(naming(&folder))? {
            let entry = entry?.path();
            inner.extend(remove_unless_folder(&entry)?.map(|it| (entry, it)));
        }
        if inner.is_empty() {
            os::remove_entry(&folder, &metadata).map_err(naming(&folder))?;
            waiting.pop();
        }
        for (entry, metadata) in inner {
            let is_deep = entry.as_os_str().len() > path.as_os_str().len() + DEEP_BYTES;
            waiting.push((if is_deep { lift(&entry).map_err(naming(&entry))? } else { entry }, metadata));
        }
    }
    Ok(())
}

/// A folder is only made ready to be emptied.
fn remove_unless_folder(path: &Path) -> io::Result<Option<fs::Metadata>> {
    match fs::symlink_metadata(path) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error),
        Ok(metadata) if metadata.is_dir() => os::make_writable(path, &metadata).map(|()| Some(metadata)),
        Ok(metadata) => os::remove_entry(path, &metadata).map(|()| None),
    }
    .map_err(naming(path))
}

fn naming(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// The first of the folders between `base` and `path` that is a link, or anything else but a folder.
pub fn obstacle<'p>(base: &Path, path: &'p Path) -> Option<&'p Path> {
    let between: Vec<&Path> = path.ancestors().skip(1).take_while(|it| it.starts_with(base)).collect();
    between.into_iter().rev().find(|it| !is_folder(it))
}

/// Makes real folders of all that lies between `base` and `path`.
pub fn clear_way(base: &Path, path: &Path) -> io::Result<()> {
    while let Some(folder) = obstacle(base, path) {
        remove(folder).and_then(|()| fs::create_dir(folder))?;
    }
    Ok(())
}

/// A link to a folder is none.
pub fn is_folder(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|it| it.is_dir())
}

/// Whether it is a file that can be written, with no effect on any other.
fn is_plain(path: &Path) -> bool {
    fs::symlink_metadata(path)
        .is_ok_and(|it| it.is_file() && !it.permissions().readonly() && os::has_one_name(path, &it))
}

/// Opens an empty file at `path`. A plain file that is there keeps its identity and its permissions.
pub fn create(path: &Path) -> io::Result<File> {
    if !is_plain(path) {
        remove(path)?;
    }
    File::create(path)
}

pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    if !is_plain(path) {
        return create(path)?.write_all(bytes.as_ref());
    }
    // ext4 sends a file to the disk at once if it is emptied and then written again.
    let mut file = File::options().write(true).open(path)?;
    file.write_all(bytes.as_ref()).and_then(|()| file.set_len(bytes.as_ref().len() as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_nested_past_the_longest_path_are_removed() {
        let scratch = tempfile::tempdir().unwrap();
        let [top, outer] = ["top", "outer"].map(|it| scratch.path().join(it));
        fs::create_dir(&top).unwrap();
        for level in 0..1500 {
            fs::create_dir(&outer).unwrap();
            fs::write(outer.join("1"), "").unwrap();
            fs::rename(&top, outer.join("d".repeat(2 + level % 200))).unwrap();
            fs::rename(&outer, &top).unwrap();
        }
        remove(&top).unwrap();
        assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);
    }
}
