//! Looks at each system call of a job, through Linux's Syscall User Dispatch, which threads and children don't inherit.
//!
//! A call may change files, as in any fork: the controller puts those back. It may open and close descriptors, which
//! the worker puts back. Any call that is not known to leave the rest of the process alone ends the watch, and is then
//! made as if there had been none.

use core::sync::atomic::Ordering::Relaxed;

use crate::kernel::{call, *};
use crate::state::{Span, State, state};

/// Each costs a signal, so that a job with more is better off unwatched.
const MOST_CALLS: usize = 10_000;
const SYSCALL_INSTRUCTION_BYTES: usize = 2;

/// Only if the suite has no use of its own for the signal, and no handler that blocks it.
pub unsafe fn prepare(state: &State) -> bool {
    let ours = SignalAction {
        handler: on_call as *const () as usize,
        // A call that waits can be interrupted by a handler, whose return is a call too.
        flags: SA_SIGINFO | SA_NODEFER | SA_RESTART | SA_RESTORER,
        restorer: return_from_handler as *const () as usize,
        mask: 0,
    };
    let (mut theirs, gate) = (SignalAction::default(), gate());
    // SAFETY: the selector outlives the process's calls, and allows them all until the watch begins.
    unsafe {
        let selector = state.selector.as_ptr() as usize;
        let leaves_it_free = |signal| {
            call(SYS_rt_sigaction, [signal, 0, &raw mut theirs as usize, SIGNAL_MASK_BYTES]) == 0
                && (theirs.handler == 0 || (signal != SIGSYS && theirs.mask & signal_bit(SIGSYS) == 0))
        };
        (1..=SIGNALS).all(leaves_it_free)
            && call(SYS_prctl, [PR_SET_SYSCALL_USER_DISPATCH, DISPATCH_ON, gate.start, gate.len(), selector])
                == 0
            && call(SYS_rt_sigaction, [SIGSYS, &raw const ours as usize, 0, SIGNAL_MASK_BYTES]) == 0
    }
}

pub fn watch(state: &mut State) {
    state.calls_seen = 0;
    state.selector.store(DISPATCH_BLOCK, Relaxed);
}

pub fn is_watching(state: &State) -> bool {
    state.selector.load(Relaxed) == DISPATCH_BLOCK
}

unsafe extern "C" fn on_call(_signal: i32, cause: &SignalCause, context: &mut SignalContext) {
    let SignalContext { rax: number, rdi, rsi, rdx, r10, r8, r9, .. } = *context;
    // SAFETY: the call is the program's own.
    unsafe {
        let is_a_call = cause.code == SYS_USER_DISPATCH;
        if is_a_call && let Some(result) = make(state(), number, [rdi, rsi, rdx, r10, r8, r9]) {
            if number == SYS_sigaltstack {
                // The return from this handler sets the stack to what it finds here.
                call(SYS_sigaltstack, [0, &raw mut context.stack as usize]);
            }
            return context.rax = result as usize;
        }
        state().selector.store(DISPATCH_ALLOW, Relaxed);
        let default = SignalAction::default();
        call(SYS_rt_sigaction, [SIGSYS, &raw const default as usize, 0, SIGNAL_MASK_BYTES]);
        match is_a_call {
            true => context.rip -= SYSCALL_INSTRUCTION_BYTES,
            false => _ = call(SYS_kill, [call(SYS_getpid, []) as usize, SIGSYS]),
        }
    }
}

/// None for a call that would outlast a rewind. It has then not been made.
#[allow(non_upper_case_globals)]
unsafe fn make(state: &mut State, number: usize, arguments: [usize; 6]) -> Option<isize> {
    let [first, second, third, fourth, ..] = arguments;
    // SAFETY: as for `on_call`.
    let make = || unsafe { call(number, arguments) };
    let pages = |start, length: usize| Span {
        start,
        length: length.wrapping_add(PAGE_BYTES - 1) & !(PAGE_BYTES - 1),
    };
    state.calls_seen += 1;
    let is_harmless = match number {
        _ if state.calls_seen > MOST_CALLS => false,
        SYS_mmap if fourth & MAP_FIXED == 0 && !state.mapped.is_full() => {
            return Some(note_mapping(state, make(), pages(0, second)));
        }
        SYS_mremap if fourth == MREMAP_MAYMOVE && state.mapped.remove(pages(first, second)) => {
            let moved = note_mapping(state, make(), pages(0, third));
            if moved < 0 {
                state.mapped.push(pages(first, second));
            }
            return Some(moved);
        }
        // What was there at the checkpoint will be needed again, and nothing may use it meanwhile.
        SYS_munmap if state.areas.all().iter().any(|it| holds(*it, pages(first, second))) => return Some(0),
        SYS_munmap => state.mapped.remove(pages(first, second)),
        SYS_brk => first == 0 || first >= state.heap_end,
        SYS_close => !state.spare.contains(&(first as u32 as usize)),
        SYS_dup2 | SYS_dup3 => !state.spare.contains(&(second as u32 as usize)),
        SYS_fcntl => matches!(second as u32 as usize, F_DUPFD..=F_SETFL | F_DUPFD_CLOEXEC),
        SYS_ioctl => {
            matches!(second as u32 as usize, TCGETS | TCGETS2 | TIOCGWINSZ | FIONBIO | FIONCLEX | FIOCLEX)
        }
        SYS_sigaltstack => true,
        // A handler that blocked our signal would be killed by its first call.
        // SAFETY: the C library passes a structure of its own.
        SYS_rt_sigaction if second != 0 => unsafe {
            (*(second as *const SignalAction)).mask & signal_bit(SIGSYS) == 0
                && state.handlers.note_action(first)
        },
        // With nothing new to set, these only ask.
        SYS_rt_sigaction | SYS_rt_sigprocmask => second == 0,
        SYS_prlimit64 => third == 0,
        _ => HARMLESS.contains(&number),
    };
    is_harmless.then(make)
}

fn holds(area: Span, part: Span) -> bool {
    area.range().contains(&part.start) && part.length <= area.range().end - part.start
}

fn note_mapping(state: &mut State, result: isize, size: Span) -> isize {
    usize::try_from(result).into_iter().for_each(|start| _ = state.mapped.push(Span { start, ..size }));
    result
}
