//! Puts back how signals are handled. pytest sets handlers as it starts, and so does each `asyncio.run`.

use crate::kernel::{call, *};

pub struct Handlers {
    /// A bit for each signal whose action a job has changed.
    changed: u64,
    actions: [SignalAction; SIGNALS],
    stack: SignalStack,
}

impl Handlers {
    pub fn note_stack(&mut self) -> bool {
        // SAFETY: the kernel writes one such structure.
        unsafe { call(SYS_sigaltstack, [0, &raw mut self.stack as usize]) == 0 }
    }

    /// Before a signal's action is changed. False for one that can't be put back.
    pub fn note_action(&mut self, signal: usize) -> bool {
        let Some(action) = self.actions.get_mut(signal.wrapping_sub(1)).filter(|_| signal != SIGSYS) else {
            return false;
        };
        if self.changed & signal_bit(signal) == 0 {
            self.changed |= signal_bit(signal);
            // SAFETY: the kernel writes one such structure.
            unsafe { call(SYS_rt_sigaction, [signal, 0, &raw mut *action as usize, SIGNAL_MASK_BYTES]) };
        }
        true
    }

    pub fn restore(&mut self) -> bool {
        let changed = core::mem::take(&mut self.changed);
        let mut actions = (1..).zip(&self.actions).filter(|it| changed & signal_bit(it.0) != 0);
        // SAFETY: the process had these at its checkpoint, to which it is going back.
        unsafe {
            call(SYS_sigaltstack, [&raw const self.stack as usize, 0]) == 0
                && actions.all(|(signal, action)| {
                    call(SYS_rt_sigaction, [signal, &raw const *action as usize, 0, SIGNAL_MASK_BYTES]) == 0
                })
        }
    }
}
