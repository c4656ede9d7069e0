//! Tells where a long stage has got to, so that one that hangs names the cause.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use model::{Context, Error, Result};

/// For a thread that may analyse source: syntax trees are walked by recursion.
pub const STACK_BYTES: usize = 256 << 20;
const EVERY: Duration = Duration::from_secs(15);

pub fn with_news<T: Send>(
    mut say: impl FnMut(&str) -> Result<()>,
    stage: &str,
    news: impl Fn() -> String,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    say(stage)?;
    let (sender, receiver) = mpsc::channel();
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn_scoped(scope, move || drop(sender.send(work()))).cannot("start a thread")?;
        loop {
            match receiver.recv_timeout(EVERY) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Timeout) => say(&format!("{stage}: {}", news()))?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::Internal(format!("{stage}: its thread panicked")));
                }
            }
        }
    })
}
