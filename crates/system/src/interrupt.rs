//! Ctrl-C and its kin set a flag that every wait polls, so that a run can keep its verdicts.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use model::{Context, Error, Result};
use signal_hook::consts::TERM_SIGNALS;

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// The second signal ends the process at once.
pub fn listen() -> Result<()> {
    for &signal in TERM_SIGNALS {
        signal_hook::flag::register_conditional_shutdown(signal, 130, REQUESTED.clone())
            .and_then(|_| signal_hook::flag::register(signal, REQUESTED.clone()))
            .cannot("listen for signals")?;
    }
    Ok(())
}

pub fn check() -> Result<()> {
    if REQUESTED.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
}
