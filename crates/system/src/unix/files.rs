use std::collections::HashMap;
use std::fs::{self, File, Metadata, Permissions};
use std::io;
pub use std::os::unix::fs::symlink;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

pub use libc::{O_DIRECTORY, O_NOFOLLOW};
use nix::sys::statvfs::statvfs;
use nix::unistd::{AccessFlags, access};

pub const NOWHERE: &str = "/dev/null";

/// It does not follow a link.
pub fn append_to(file: &Path) -> io::Result<File> {
    File::options().create(true).append(true).custom_flags(O_NOFOLLOW).open(file)
}

pub fn copy_link(from: &Path, to: &Path) -> io::Result<()> {
    symlink(fs::read_link(from)?, to)
}

/// Gives a path the permissions of `like`, and all that its owner needs to change it.
pub fn make_writable(path: &Path, like: &Metadata) -> io::Result<()> {
    let owners = if like.is_dir() { 0o700 } else { 0o600 };
    fs::set_permissions(path, Permissions::from_mode(like.permissions().mode() | owners))
}

/// One that only its owner can look into, with all that leads to it.
pub fn make_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// It fails if there is one already.
pub fn make_new_folder(path: &Path, is_private: bool) -> io::Result<()> {
    fs::DirBuilder::new().mode(if is_private { 0o700 } else { 0o777 }).create(path)
}

pub fn is_ours(file: &Metadata) -> bool {
    file.uid() == nix::unistd::geteuid().as_raw()
}

/// A file, a link or an empty folder.
pub fn remove_entry(path: &Path, metadata: &Metadata) -> io::Result<()> {
    if metadata.is_dir() { fs::remove_dir(path) } else { fs::remove_file(path) }
}

pub fn has_one_name(_path: &Path, metadata: &Metadata) -> bool {
    metadata.nlink() == 1
}

pub fn can_write(path: &Path) -> bool {
    access(path, AccessFlags::W_OK).is_ok()
}

/// Whether files can be made in a folder, and programs and libraries among them be loaded.
pub fn can_hold_programs(folder: &Path) -> bool {
    #[cfg(target_os = "linux")]
    if statvfs(folder).is_ok_and(|it| it.flags().contains(nix::sys::statvfs::FsFlags::ST_NOEXEC)) {
        return false;
    }
    can_write(folder)
}

/// What changes when a file is replaced by one of the same size and time.
pub fn provenance(file: &Metadata) -> String {
    // Installers link one file into many environments, and each link moves its time of change.
    let changed = if file.nlink() == 1 { (file.ctime(), file.ctime_nsec()) } else { (0, 0) };
    format!("{} {changed:?}", file.ino())
}

pub fn free_bytes(place: &Path) -> Option<u64> {
    let disk = statvfs(place).ok()?;
    #[allow(clippy::useless_conversion, reason = "these types differ between systems")]
    Some(u64::from(disk.blocks_available()) * u64::from(disk.fragment_size()))
}

/// A file that comes twice counts once.
pub fn bytes_on_disk(files: impl Iterator<Item = Metadata>) -> u64 {
    let sizes: HashMap<_, u64> = files.map(|it| ((it.dev(), it.ino()), it.blocks() * 512)).collect();
    sizes.values().sum()
}
