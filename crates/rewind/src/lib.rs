//! Lets one fork run many jobs, each from the memory that the fork had at first.
//!
//! A fork is dear because it must copy each page that it writes, one fault at a time. So at its checkpoint the fork
//! leaves a *keeper* behind: a copy of itself that sleeps, and holds every page as it was. After a job, the pages that
//! the fork no longer shares are read back from the keeper, and `checkpoint` returns again.
//!
//! That undoes only memory. So each system call is looked at, and after one that lasts the fork just ends.
//!
//! This is loaded into the user's interpreter. `crates/workspace/build.rs` builds it with no dependency, not even on a
//! C library, since it can't know which one that interpreter has.

#![no_std]
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod calls;
mod handlers;
mod kernel;
mod memory;
mod state;

use core::arch::naked_asm;

use kernel::{call, *};
use state::{State, state};

/// 0 at first, and one more than the job's status after each [`rewind_to_checkpoint`]. Below 0 where the system does
/// not allow it. A rewind closes all descriptors but the spare ones, which are the caller's copies of them.
///
/// # Safety
/// The process must have one thread, and must call this at most once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn checkpoint(first_spare: usize, spare_count: usize) -> isize {
    // SAFETY: with one thread and no handler running, nothing else uses the state.
    unsafe {
        let Some(state) = State::create(first_spare..first_spare + spare_count) else { return -1 };
        let mask = set_signal_mask(!0);
        let is_ready = mask & signal_bit(SIGSYS) == 0
            && state.handlers.note_stack()
            && calls::prepare(state)
            && memory::survey(state);
        let keeper =
            if is_ready { leave_keeper(&raw mut state.stack_pointer, call(SYS_getpid, [])) } else { -1 };
        let state = state::state();
        state.keeper = keeper;
        set_signal_mask(mask);
        if keeper < 0 {
            return -1;
        }
        calls::watch(state);
        state.status
    }
}

/// Goes back to the checkpoint. If it can't, the process exits with the status.
///
/// # Safety
/// [`checkpoint`] must have succeeded in this process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rewind_to_checkpoint(status: isize) -> ! {
    // SAFETY: no call has started a thread, or the watch would be over. No handler runs while memory is half restored.
    unsafe {
        let state = state();
        if !calls::is_watching(state) {
            exit(status);
        }
        set_signal_mask(!0);
        state.status = status + 1;
        run_on(state.side_stack.as_mut_ptr_range().end, restore)
    }
}

unsafe extern "C" fn restore() -> ! {
    // SAFETY: this runs on the side stack, and needs nothing that is restored.
    unsafe {
        let state = state();
        let others = [[0, state.spare.start - 1], [state.spare.end, u32::MAX as usize]];
        let are_closed = others.iter().all(|&it| call(SYS_close_range, it) == 0);
        if !(are_closed && state.handlers.restore() && memory::restore(state)) {
            exit(state.status - 1);
        }
        resume(state.stack_pointer, state.keeper)
    }
}

/// Gives the keeper's id, now and after each [`resume`]. The keeper writes no memory, not even its stack. It is a
/// sibling, so that a test finds no child that it has not started, and it lets only its `twin` read it.
#[unsafe(naked)]
unsafe extern "C" fn leave_keeper(stack_pointer: *mut usize, twin: isize) -> isize {
    naked_asm!(
        "push rbp; push rbx; push r12; push r13; push r14; push r15",
        "sub rsp, 8; stmxcsr [rsp]; fnstcw [rsp + 4]",
        "mov [rdi], rsp; mov rbx, rsi",
        "mov eax, {clone}; mov edi, {flags}; xor esi, esi; syscall",
        "test rax, rax; jz 2f",
        "mov rdi, rsp; mov rsi, rax; jmp {resume}",
        "2: mov eax, {prctl}; mov edi, {set_ptracer}; mov rsi, rbx; syscall",
        "3: mov eax, {pause}; syscall; jmp 3b",
        clone = const SYS_clone,
        flags = const CLONE_PARENT | CLONE_FILES,
        prctl = const SYS_prctl,
        set_ptracer = const PR_SET_PTRACER,
        pause = const SYS_pause,
        resume = sym resume,
    )
}

/// Returns from [`leave_keeper`], whose stack must be as it was.
#[unsafe(naked)]
unsafe extern "C" fn resume(stack_pointer: usize, keeper: isize) -> ! {
    naked_asm!(
        "mov rsp, rdi; mov rax, rsi",
        "ldmxcsr [rsp]; fldcw [rsp + 4]; add rsp, 8",
        "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp; ret",
    )
}

#[unsafe(naked)]
unsafe extern "C" fn run_on(stack_end: *mut u128, function: unsafe extern "C" fn() -> !) -> ! {
    naked_asm!("mov rsp, rdi; call rsi")
}

#[cfg(standalone)]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    exit(70)
}
