//! Settings that make a short process quicker, and change no result.

use std::thread::JoinHandle;

/// Has a short process reuse its freed memory. By default glibc hands large blocks back to the
/// system, and faulting them in again is a twenty-fifth of a first review or a commit's hook.
/// It also grows a thread's heap a page at a time, with a system call for each.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for setting in [libc::M_MMAP_THRESHOLD, libc::M_TRIM_THRESHOLD, libc::M_TOP_PAD] {
        // SAFETY: it only sets a number in the allocator, under that one's own lock.
        unsafe { libc::mallopt(setting, 16 << 20) };
    }
}

/// SQLite counts the memory that it uses, under one lock for all threads. Nothing reads that count.
///
/// # Safety
///
/// No other thread may be in SQLite.
pub unsafe fn stop_counting_sqlite_memory() {
    // SAFETY: this option takes one `int`, and the caller rules out a race.
    unsafe { rusqlite::ffi::sqlite3_config(rusqlite::ffi::SQLITE_CONFIG_MEMSTATUS, 0_i32) };
}

/// Starts a thread whose work takes only a few milliseconds.
///
/// In a virtual machine, Linux often leaves a new thread waiting behind its parent for that long
/// while another core is idle. Moving it there takes a seventh off a `search`.
pub fn spawn_on_another_core<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> JoinHandle<T> {
    let thread = std::thread::spawn(work);
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    move_off_this_core(&thread);
    thread
}

/// Bars the thread from this core, which moves it, and at once lifts the bar. Where there is no
/// other core, that fails and changes nothing.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn move_off_this_core<T>(thread: &JoinHandle<T>) {
    use std::os::unix::thread::JoinHandleExt;

    const BYTES: usize = size_of::<libc::cpu_set_t>();
    // SAFETY: a set of cores is plain bits, and each call gets its true size. The handle keeps the
    // thread's id valid.
    unsafe {
        let mut allowed: libc::cpu_set_t = std::mem::zeroed();
        let Ok(this_core) = usize::try_from(libc::sched_getcpu()) else { return };
        if this_core >= BYTES * 8 || libc::sched_getaffinity(0, BYTES, &mut allowed) != 0 {
            return;
        }
        let mut others = allowed;
        libc::CPU_CLR(this_core, &mut others);
        libc::pthread_setaffinity_np(thread.as_pthread_t(), BYTES, &others);
        libc::pthread_setaffinity_np(thread.as_pthread_t(), BYTES, &allowed);
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::sync::mpsc;

    use super::*;

    fn allowed_cores() -> String {
        let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
        status.lines().find(|line| line.starts_with("Cpus_allowed_list")).unwrap().to_owned()
    }

    #[test]
    fn a_moved_thread_and_its_parent_may_still_use_every_core() {
        let before = allowed_cores();
        let (moved, waiting) = mpsc::channel();
        let thread = spawn_on_another_core(move || waiting.recv().map(|()| allowed_cores()));
        moved.send(()).unwrap();
        assert_eq!(thread.join().unwrap().unwrap(), before);
        assert_eq!(allowed_cores(), before);
    }
}
