use std::fs::{self, File, Metadata};
use std::io::{self, Seek};
use std::os::windows::fs::{FileTypeExt, MetadataExt, symlink_dir, symlink_file};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::{Component, Path, PathBuf, Prefix};
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, GetDiskFreeSpaceExW, GetFileInformationByHandle,
};

use super::handles::{checked, wide};
use crate::RealPath;

pub const NOWHERE: &str = "NUL";
/// `open` has no such flags here.
pub const O_DIRECTORY: i32 = 0;
pub const O_NOFOLLOW: i32 = 0;
/// A virus scanner, or a process that is ending, holds a file for a moment.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

pub fn append_to(file: &Path) -> io::Result<File> {
    if file.is_symlink() {
        return Err(io::Error::other("it is a link"));
    }
    // NUL passes for a terminal, so tests would take other branches than they did with a log.
    if file == Path::new(NOWHERE) {
        let (mut output, input) = io::pipe()?;
        std::thread::spawn(move || io::copy(&mut output, &mut io::sink()));
        return Ok(OwnedHandle::from(input).into());
    }
    // MSYS and Cygwin programs can't write to a file that is open only for appending.
    let mut file = File::options().create(true).write(true).truncate(false).open(file)?;
    file.seek(io::SeekFrom::End(0))?;
    Ok(file)
}

/// Most users may not make symbolic links. Then a junction stands in for one to a folder, and a copy for one
/// to a file.
pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    let (target, link) = (PathBuf::from_iter(target.as_ref().components()), link.as_ref());
    let whole = link.parent().unwrap_or(link).join(&target);
    let made = if whole.is_dir() { symlink_dir(&target, link) } else { symlink_file(&target, link) };
    match made {
        Ok(()) if link.is_symlink() => Ok(()),
        _ if whole.is_dir() => junction::create(whole, link),
        _ => fs::copy(whole, link).map(drop),
    }
}

/// A link must say whether it leads to a folder, and its target may not have been copied yet.
pub fn copy_link(from: &Path, to: &Path) -> io::Result<()> {
    from.real().or_else(|_| fs::read_link(from)).and_then(|target| symlink(target, to))
}

pub fn make_writable(path: &Path, like: &Metadata) -> io::Result<()> {
    let mut permissions = like.permissions();
    #[allow(clippy::permissions_set_readonly_false, reason = "here it is a flag, and gives no one a right")]
    permissions.set_readonly(false);
    fs::set_permissions(path, permissions)
}

/// A file, a link or an empty folder.
pub fn remove_entry(path: &Path, metadata: &Metadata) -> io::Result<()> {
    if metadata.is_file() && metadata.permissions().readonly() {
        make_writable(path, metadata)?;
    }
    let (began, is_folder) = (Instant::now(), metadata.is_dir() || metadata.file_type().is_symlink_dir());
    loop {
        match if is_folder { fs::remove_dir(path) } else { fs::remove_file(path) } {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            Err(_) if began.elapsed() < LOCK_PATIENCE => std::thread::sleep(Duration::from_millis(20)),
            result => return result,
        }
    }
}

pub fn has_one_name(path: &Path, _metadata: &Metadata) -> bool {
    let mut facts = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the file is open, and it only fills the struct.
    let asked = File::open(path)
        .and_then(|it| checked(unsafe { GetFileInformationByHandle(it.as_raw_handle(), &mut facts) }));
    asked.is_ok() && facts.nNumberOfLinks == 1
}

/// On a folder, the read-only flag means something else.
pub fn make_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn can_write(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|it| it.is_dir() || !it.permissions().readonly())
}

/// What changes when a file is replaced by one of the same size and time.
pub fn provenance(file: &Metadata) -> String {
    file.creation_time().to_string()
}

pub fn free_bytes(place: &Path) -> Option<u64> {
    let mut free = 0;
    // SAFETY: the name outlives the call, which only fills the number.
    checked(unsafe { GetDiskFreeSpaceExW(wide(place).as_ptr(), &mut free, null_mut(), null_mut()) })
        .ok()
        .map(|()| free)
}

pub fn bytes_on_disk(files: impl Iterator<Item = Metadata>) -> u64 {
    files.map(|it| it.len()).sum()
}

/// Every file has a name here, and is counted by it.
pub fn files_being_written(_process: u32) -> Vec<Metadata> {
    Vec::new()
}

/// The real path that a process means, in the case that it has on disk. `None` where there is no such folder.
pub fn resolve(_process: u32, path: &Path, follows_last: bool) -> Option<PathBuf> {
    if matches!(path.components().next(), Some(Component::Prefix(it)) if matches!(it.kind(), Prefix::DeviceNS(_)))
    {
        return Some(path.as_os_str().to_ascii_lowercase().into());
    }
    let beside = || Some(path.parent()?.real().ok()?.join(path.file_name()?));
    let real = if follows_last || !path.is_symlink() { path.real().ok().or_else(beside) } else { beside() }?;
    // A long path keeps its `\\?\`, and must still be seen to lie in a folder whose own path is short.
    Some(real.to_string_lossy().trim_start_matches(r"\\?\").into())
}

pub fn can_hold_programs(folder: &Path) -> bool {
    folder.is_dir()
}

/// It fails if there is one already. Each user's temporary folder is private here.
pub fn make_new_folder(path: &Path, _is_private: bool) -> io::Result<()> {
    fs::create_dir(path)
}

pub fn is_ours(_file: &Metadata) -> bool {
    true
}
