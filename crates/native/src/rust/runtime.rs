//! The crate `mutascope_switch`, which guarded code calls. It is compiled by the project's own `rustc`,
//! so it keeps to old and stable Rust.

use std::fs::OpenOptions;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU8};

static SWITCH: AtomicPtr<AtomicU8> = AtomicPtr::new(std::ptr::null_mut());

/// Runs as the library loads, before a test can clear the environment.
#[used]
#[cfg_attr(target_vendor = "apple", link_section = "__DATA,__mod_init_func")]
#[cfg_attr(windows, link_section = ".CRT$XCU")]
#[cfg_attr(not(any(windows, target_vendor = "apple")), link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = map_switch;

#[cfg(unix)]
mod system {
    use std::ffi::{CStr, OsStr};
    use std::os::raw::{c_char, c_int, c_long};
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::io::AsRawFd;

    const READ_AND_WRITE: c_int = 3;
    const SHARED: c_int = 1;

    extern "C" {
        fn mmap(at: *mut u8, length: usize, protection: c_int, flags: c_int, file: c_int, offset: c_long) -> *mut u8;
        fn dladdr(address: *const u8, library: *mut [*const c_char; 4]) -> c_int;
    }

    pub unsafe fn library_at(address: *const u8) -> Option<std::path::PathBuf> {
        let mut library = [std::ptr::null(); 4];
        (dladdr(address, &mut library) != 0).then(|| OsStr::from_bytes(CStr::from_ptr(library[0]).to_bytes()).into())
    }

    /// Null if it fails.
    pub unsafe fn map(file: &std::fs::File) -> *mut u8 {
        let length = file.metadata().map_or(0, |metadata| metadata.len() as usize);
        let mapped = mmap(std::ptr::null_mut(), length, READ_AND_WRITE, SHARED, file.as_raw_fd(), 0);
        if mapped as isize == -1 { std::ptr::null_mut() } else { mapped }
    }
}

#[cfg(windows)]
mod system {
    use std::ffi::OsString;
    use std::os::windows::ffi::OsStringExt;
    use std::os::windows::io::AsRawHandle;

    const FROM_ADDRESS_AND_UNCOUNTED: u32 = 6;
    const PAGE_READWRITE: u32 = 4;
    const FILE_MAP_WRITE: u32 = 2;

    #[link(name = "kernel32")]
    extern "system" {
        fn GetModuleHandleExW(flags: u32, address: *const u8, library: *mut usize) -> i32;
        fn GetModuleFileNameW(library: usize, name: *mut u16, room: u32) -> u32;
        fn CreateFileMappingW(file: usize, security: usize, protection: u32, high: u32, low: u32, name: usize) -> usize;
        fn MapViewOfFile(mapping: usize, access: u32, high: u32, low: u32, length: usize) -> *mut u8;
    }

    pub unsafe fn library_at(address: *const u8) -> Option<std::path::PathBuf> {
        let (mut library, mut name) = (0, [0; 4096]);
        (GetModuleHandleExW(FROM_ADDRESS_AND_UNCOUNTED, address, &mut library) != 0).then(|| {
            let length = GetModuleFileNameW(library, name.as_mut_ptr(), name.len() as u32);
            OsString::from_wide(&name[..length as usize]).into()
        })
    }

    /// Null if it fails.
    pub unsafe fn map(file: &std::fs::File) -> *mut u8 {
        let mapping = CreateFileMappingW(file.as_raw_handle() as usize, 0, PAGE_READWRITE, 0, 0, 0);
        MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, 0)
    }
}

/// For a process that was started with an empty environment.
fn switch_above_library() -> Option<PathBuf> {
    let library = unsafe { system::library_at(map_switch as *const u8) }?;
    library.ancestors().map(|folder| folder.join(env!("SWITCH_FILE"))).find(|path| path.exists())
}

extern "C" fn map_switch() {
    let path = std::env::var_os(env!("SWITCH_VARIABLE")).map(PathBuf::from).or_else(switch_above_library);
    if let Some(file) = path.and_then(|path| OpenOptions::new().read(true).write(true).open(path).ok()) {
        SWITCH.store(unsafe { system::map(&file) } as *mut AtomicU8, Relaxed);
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
