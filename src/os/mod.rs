//! Files, locks and processes. Everything that differs between platforms is in [`platform`],
//! [`process`] and [`tuning`].

pub mod files;
pub mod input;
pub mod platform;
pub mod process;
pub mod running;
pub mod terminal;
pub mod tuning;

/// What a thread returns. If it panicked, so does this one.
pub fn joined<T>(thread: std::thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
