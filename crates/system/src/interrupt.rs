//! Ctrl-C and its kin set a flag that every wait polls, so that a run can keep its verdicts.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use model::{Context, Error, Result};
use signal_hook::consts::TERM_SIGNALS;

/// Signals this close together are one request: `timeout` sends one to the process, and one to its group.
const ONE_REQUEST: Duration = Duration::from_millis(200);

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static CANCELLED: AtomicBool = AtomicBool::new(false);
static IS_HEEDED: AtomicBool = AtomicBool::new(false);
static DEADLINE: Mutex<Option<Instant>> = Mutex::new(None);

/// A later signal ends the process at once.
pub fn listen() -> Result<()> {
    let is_impatient = Arc::new(AtomicBool::new(false));
    for &signal in TERM_SIGNALS {
        signal_hook::flag::register_conditional_shutdown(signal, 130, is_impatient.clone())
            .and_then(|_| signal_hook::flag::register(signal, REQUESTED.clone()))
            .cannot("listen for signals")?;
    }
    std::thread::spawn(move || {
        while !is_impatient.load(Ordering::Relaxed) {
            let was_requested = REQUESTED.load(Ordering::Relaxed);
            std::thread::sleep(ONE_REQUEST);
            is_impatient.store(was_requested, Ordering::Relaxed);
        }
    });
    crate::os::when_asked_to_end(|| REQUESTED.store(true, Ordering::Relaxed)).cannot("listen for signals")
}

/// From then on, every wait ends as if at a signal.
pub fn set_deadline(deadline: Option<Instant>) {
    *DEADLINE.lock().unwrap_or_else(PoisonError::into_inner) = deadline;
}

/// The same from now until it is taken back, whatever the deadline.
pub fn cancel(is_cancelled: bool) {
    CANCELLED.store(is_cancelled, Ordering::Relaxed);
}

/// Whether a signal has come.
pub fn is_requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

pub fn check() -> Result<()> {
    let is_late =
        DEADLINE.lock().unwrap_or_else(PoisonError::into_inner).is_some_and(|it| it <= Instant::now());
    if is_late || (is_requested() && !IS_HEEDED.load(Ordering::Relaxed)) || CANCELLED.load(Ordering::Relaxed)
    {
        Err(Error::Interrupted)
    } else {
        Ok(())
    }
}

/// Whether a signal has come. If so, waits go on from now, so that the caller can finish what it wants to keep.
pub fn heed() -> bool {
    let is_requested = is_requested();
    IS_HEEDED.store(is_requested, Ordering::Relaxed);
    is_requested
}
