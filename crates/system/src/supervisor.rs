//! The process between the controller and each command: it keeps the fence, and leaves nothing running.

use std::ffi::OsString;
use std::io;
use std::time::Duration;

use crate::fence::{Fence, Keeper};
use crate::os::Supervision;

/// The first argument with which mutascope runs itself as a supervisor.
pub const SUPERVISE_ARGUMENT: &str = "__supervise";
pub(crate) const LOOK_EVERY: Duration = Duration::from_millis(20);

/// Runs `CONTROLLER_PID FENCE PROGRAM ARGUMENT...`, and returns its status once it and all that it started
/// are gone. They are killed when the controller asks, or dies: it can't clean up after SIGKILL itself.
pub fn supervise(arguments: &[OsString]) -> i32 {
    let [controller, fence, program, arguments @ ..] = arguments else { return 2 };
    let Ok(fence) = serde_json::from_slice::<Option<Fence>>(fence.as_encoded_bytes()) else { return 2 };
    let Ok(controller) = controller.to_string_lossy().parse() else { return 2 };
    let run = || -> io::Result<i32> {
        let (supervision, mut command) =
            (Supervision::begin(controller)?, Supervision::command(program, arguments));
        let (keeper, child) = match fence {
            Some(fence) => Keeper::start(fence, command).map(|(keeper, child)| (Some(keeper), child))?,
            None => (None, command.spawn()?),
        };
        let watcher = keeper.clone();
        let status = supervision.see_through(child, move || watcher.as_ref().is_none_or(Keeper::may_go_on));
        keeper.iter().for_each(Keeper::put_back);
        Ok(status)
    };
    run().unwrap_or_else(|error| {
        eprintln!("cannot start {}: {error}", program.display());
        127
    })
}
