//! What must outlast a rewind. It lies in a shared mapping, and only private ones are restored.

use core::ops::Range;
use core::sync::atomic::{AtomicPtr, AtomicU8, Ordering::Relaxed};

use crate::handlers::Handlers;
use crate::kernel::{call, *};

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Span {
    pub start: usize,
    pub length: usize,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start..self.start + self.length
    }
}

pub struct Spans<const MOST: usize> {
    count: usize,
    all: [Span; MOST],
}

impl<const MOST: usize> Spans<MOST> {
    pub fn all(&self) -> &[Span] {
        &self.all[..self.count]
    }

    pub fn is_full(&self) -> bool {
        self.count == MOST
    }

    /// False if there is no room.
    pub fn push(&mut self, span: Span) -> bool {
        self.all.get_mut(self.count).map(|it| *it = span).inspect(|()| self.count += 1).is_some()
    }

    /// The same, but one that follows on from the last only lengthens that.
    pub fn join(&mut self, span: Span) -> bool {
        match self.all[..self.count].last_mut().filter(|last| last.range().end == span.start) {
            Some(last) => last.length += span.length,
            None => return self.push(span),
        }
        true
    }

    /// False unless it has just this one.
    pub fn remove(&mut self, span: Span) -> bool {
        let Some(place) = self.all().iter().rposition(|it| *it == span) else { return false };
        self.count -= 1;
        self.all[place] = self.all[self.count];
        true
    }

    pub fn clear(&mut self) {
        self.count = 0;
    }
}

/// It starts as zeros.
pub struct State {
    /// The kernel reads this at each system call.
    pub selector: AtomicU8,
    pub calls_seen: usize,
    /// The descriptors that a job must leave alone.
    pub spare: Range<usize>,
    pub keeper: isize,
    pub stack_pointer: usize,
    /// What `checkpoint` returns.
    pub status: isize,
    pub handlers: Handlers,
    pub heap_end: usize,
    /// The mappings that the job has made.
    pub mapped: Spans<256>,
    /// What was private and writable at the checkpoint.
    pub areas: Spans<4096>,
    /// Pages that are about to be read from the keeper. One call takes this many spans.
    pub written: Spans<1024>,
    pub buffer: [u64; 1024],
    pub side_stack: [u128; 512],
}

static STATE: AtomicPtr<State> = AtomicPtr::new(core::ptr::null_mut());

impl State {
    pub unsafe fn create(spare: Range<usize>) -> Option<&'static mut Self> {
        let (access, kind) = (PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS);
        // SAFETY: the mapping is new, and zeros are a value of each field.
        unsafe {
            let address = call(SYS_mmap, [0, size_of::<Self>(), access, kind, usize::MAX, 0]);
            STATE.store(usize::try_from(address).ok()? as *mut Self, Relaxed);
            state().spare = spare;
            Some(state())
        }
    }
}

/// # Safety
/// It must have been created, and no earlier result may be used afterwards.
pub unsafe fn state() -> &'static mut State {
    // SAFETY: as the caller has promised.
    unsafe { &mut *STATE.load(Relaxed) }
}
