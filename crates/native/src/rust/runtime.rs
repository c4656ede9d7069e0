//! The crate `mutascope_switch`, which guarded code calls. It is compiled by the project's own `rustc`,
//! so it keeps to old and stable Rust.

use std::ffi::{CStr, OsStr};
use std::fs::OpenOptions;
use std::os::raw::{c_char, c_int, c_long};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::io::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU8};

const READ_AND_WRITE: c_int = 3;
const SHARED: c_int = 1;

static SWITCH: AtomicPtr<AtomicU8> = AtomicPtr::new(std::ptr::null_mut());

/// Runs as the library loads, before a test can clear the environment.
#[used]
#[cfg_attr(target_vendor = "apple", link_section = "__DATA,__mod_init_func")]
#[cfg_attr(not(target_vendor = "apple"), link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = map_switch;

extern "C" {
    fn mmap(
        at: *mut u8,
        length: usize,
        protection: c_int,
        flags: c_int,
        file: c_int,
        offset: c_long,
    ) -> *mut AtomicU8;
    fn dladdr(address: *const u8, library: *mut [*const c_char; 4]) -> c_int;
}

/// For a process that was started with an empty environment.
fn switch_above_library() -> Option<PathBuf> {
    let mut library = [std::ptr::null(); 4];
    if unsafe { dladdr(map_switch as *const u8, &mut library) } == 0 {
        return None;
    }
    let library = Path::new(OsStr::from_bytes(unsafe { CStr::from_ptr(library[0]) }.to_bytes()));
    library.ancestors().map(|folder| folder.join(env!("SWITCH_FILE"))).find(|path| path.exists())
}

extern "C" fn map_switch() {
    let path = std::env::var_os(env!("SWITCH_VARIABLE")).map(PathBuf::from).or_else(switch_above_library);
    if let Some(file) = path.and_then(|path| OpenOptions::new().read(true).write(true).open(path).ok()) {
        let length = file.metadata().map_or(0, |metadata| metadata.len() as usize);
        let mapped =
            unsafe { mmap(std::ptr::null_mut(), length, READ_AND_WRITE, SHARED, file.as_raw_fd(), 0) };
        if mapped as isize != -1 {
            SWITCH.store(mapped, Relaxed);
        }
    }
}

/// Records that a site ran, in the byte after its state, and tells whether its mutant is on.
pub fn on(state: usize) -> bool {
    let bytes = SWITCH.load(Relaxed);
    !bytes.is_null()
        && unsafe {
            (*bytes.add(state + 1)).store(1, Relaxed);
            (*bytes.add(state)).load(Relaxed) != 0
        }
}
