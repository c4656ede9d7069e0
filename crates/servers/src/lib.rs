//! Stands between the tests and each server that they did not start, so that nothing there is lost.
//! The fence hands over their connections. docs/services.md has the rules.

mod client;
mod mysql;
mod postgres;
mod redis;
mod registry;
mod relay;
mod sql;
mod wire;

pub use registry::Servers;
pub use relay::Relay;

/// No lock here guards anything that a panic could leave half changed.
fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
