//! The supervisor's side of the fence.

use std::io;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::guard::Guard;
use super::{Fence, Mode, hooks, kernel};
use crate::tree;

#[derive(Clone)]
pub(crate) struct Keeper {
    guard: Arc<Mutex<Guard>>,
    /// Whether the kernel shows each call, new processes among them.
    is_shown_calls: bool,
}

impl Keeper {
    /// Starts the command inside the fence.
    pub fn start(fence: Fence, command: Command) -> io::Result<(Self, Child)> {
        let (mode, socket) = (fence.mode, fence.socket.clone());
        let is_shown_calls = mode != Mode::Watch && kernel::shows_calls();
        let keeper = Self { guard: Arc::new(Mutex::new(Guard::new(fence)?)), is_shown_calls };
        let judge = keeper.clone();
        let rule = move |process, call| judge.guard().rule(process, call);
        tree::remove(&socket)?;
        // What the kernel imposes holds for a thread and its children, so this one is given up to it.
        let inside = || {
            let confinement = (mode == Mode::Enforce).then(|| {
                let guard = keeper.guard();
                kernel::Confinement::new(&guard.fence.own, &guard.rights)
            });
            if is_shown_calls {
                kernel::show_calls(mode == Mode::Learn, rule)?;
            } else {
                hooks::serve(&socket, rule)?;
            }
            match confinement {
                Some(confinement) => confinement?.impose(command)?.spawn(),
                None => { command }.spawn(),
            }
        };
        let child = std::thread::scope(|scope| scope.spawn(inside).join());
        Ok((keeper, child.map_err(|_| io::Error::other("the fence could not be set up"))??))
    }

    fn guard(&self) -> MutexGuard<'_, Guard> {
        self.guard.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn may_go_on(&self) -> bool {
        self.guard().may_go_on(!self.is_shown_calls)
    }

    pub fn put_back(&self) {
        self.guard().put_back()
    }
}
