//! Keeps a progress display off the terminal while a program of the user's may prompt there.

use std::sync::{Mutex, PoisonError};

/// Erases what is drawn. The lock is held for as long as the terminal is lent.
static DRAWN: Mutex<Option<Box<dyn FnOnce() + Send>>> = Mutex::new(None);

/// Calls `draw`, unless the terminal is lent. `erase` undoes it before the next loan.
pub fn draw_if_free(draw: impl FnOnce(), erase: impl FnOnce() + Send + 'static) {
    if let Ok(mut drawn) = DRAWN.try_lock() {
        draw();
        *drawn = Some(Box::new(erase));
    }
}

/// Runs something that may prompt, on a clear terminal.
pub fn lend<T>(run: impl FnOnce() -> T) -> T {
    let mut drawn = DRAWN.lock().unwrap_or_else(PoisonError::into_inner);
    drawn.take().into_iter().for_each(|erase| erase());
    run()
}
