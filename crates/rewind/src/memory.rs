//! Finds the pages that a job has written, and puts back what they held.

use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::kernel::{call, *};
use crate::state::{Span, State};

/// Each rewind looks at all of it. A sanitizer reserves terabytes.
const MOST_BYTES: usize = 2 << 30;
/// Bits of an entry of `/proc/self/pagemap`.
const EXCLUSIVE: u64 = 1 << 56;
const OF_A_FILE: u64 = 1 << 61;
const SWAPPED: u64 = 1 << 62;

/// Only a restored page clears it, so it shows whether this kernel tells which pages were written.
static IS_RESTORING: AtomicBool = AtomicBool::new(false);

/// Notes the private, writable areas. Each line of the list starts as in `7f00-7f80 rw-p`.
pub unsafe fn survey(state: &mut State) -> bool {
    let (mut bounds, mut field, mut access, mut fits) = ([0; 2], 0, 0u32, true);
    // SAFETY: the kernel writes no more than the buffer holds, and any bytes may be read as such.
    let is_whole = unsafe {
        let (list, buffer) = (open(c"/proc/self/maps"), state.buffer.as_mut_ptr());
        state.heap_end = call(SYS_brk, [0]) as usize;
        let last_read = loop {
            let length = call(SYS_read, [list, buffer as usize, size_of_val(&state.buffer)]);
            if length <= 0 {
                break length;
            }
            for &byte in core::slice::from_raw_parts(buffer.cast::<u8>(), length as usize) {
                match (field, byte) {
                    (_, b'\n') => {
                        let area = Span { start: bounds[0], length: bounds[1] - bounds[0] };
                        fits &= !matches!(access.to_be_bytes(), [_, b'w', _, b'p']) || state.areas.join(area);
                        (bounds, field, access) = ([0; 2], 0, 0);
                    }
                    (0, b'-') | (1 | 2, b' ') => field += 1,
                    (0 | 1, _) => {
                        bounds[field] =
                            bounds[field] << 4 | char::from(byte).to_digit(16).unwrap_or(0) as usize
                    }
                    (2, _) => access = access << 8 | u32::from(byte),
                    _ => {}
                }
            }
        };
        call(SYS_close, [list]);
        last_read == 0
    };
    is_whole && fits && state.areas.all().iter().map(|it| it.length).sum::<usize>() <= MOST_BYTES
}

/// False if memory may now be neither as it was nor as the job left it.
pub unsafe fn restore(state: &mut State) -> bool {
    IS_RESTORING.store(true, Relaxed);
    // SAFETY: only the job has used what is unmapped, and the caller runs on the side stack.
    unsafe {
        state.mapped.all().iter().for_each(|it| _ = call(SYS_munmap, [it.start, it.length]));
        state.mapped.clear();
        let pages = open(c"/proc/self/pagemap");
        let is_restored = call(SYS_brk, [state.heap_end]) as usize == state.heap_end
            && (0..state.areas.all().len()).all(|area| find_written(state, pages, state.areas.all()[area]))
            && read_back(state);
        call(SYS_close, [pages]);
        is_restored && !IS_RESTORING.load(Relaxed)
    }
}

/// The keeper shares each page until it is written. One that is swapped out may have been.
unsafe fn find_written(state: &mut State, pages: usize, area: Span) -> bool {
    let mut start = area.start;
    while start < area.range().end {
        let count = ((area.range().end - start) / PAGE_BYTES).min(state.buffer.len());
        let (into, bytes) = (state.buffer.as_mut_ptr() as usize, count * size_of::<u64>());
        // SAFETY: the buffer holds that many entries.
        if unsafe { call(SYS_pread64, [pages, into, bytes, start / PAGE_BYTES * size_of::<u64>()]) }
            != bytes as isize
        {
            return false;
        }
        for index in 0..count {
            let entry = state.buffer[index];
            if entry & SWAPPED != 0 || entry & (EXCLUSIVE | OF_A_FILE) == EXCLUSIVE {
                // SAFETY: as for this function.
                if state.written.is_full() && !unsafe { read_back(state) } {
                    return false;
                }
                state.written.join(Span { start, length: PAGE_BYTES });
            }
            start += PAGE_BYTES;
        }
    }
    true
}

unsafe fn read_back(state: &mut State) -> bool {
    let spans = state.written.all();
    let (list, count, bytes) = (spans.as_ptr() as usize, spans.len(), spans.iter().map(|it| it.length).sum());
    // SAFETY: a span is laid out as an `iovec`, and the keeper has the same addresses.
    let read = unsafe { call(SYS_process_vm_readv, [state.keeper as usize, list, count, list, count, 0]) };
    state.written.clear();
    usize::try_from(read) == Ok(bytes)
}
