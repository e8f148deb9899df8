//! Everything that differs between Unix and Windows.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// A file that is always empty, and swallows what is written to it.
pub const NULL_FILE: &str = if cfg!(windows) { "nul" } else { "/dev/null" };
/// The POSIX shell, as [`program`] knows it.
pub const SHELL: &str = "sh";

/// Makes a file's contents durable.
pub fn sync_file(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // That asks the drive itself to flush, which macOS cannot do over SMB or FUSE.
        #[cfg(target_os = "macos")]
        Err(error) if is_unsupported(&error) => Ok(rustix::fs::fsync(file)?),
        other => other,
    }
}

/// Makes the names in a folder durable. Windows does that with the file itself.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(windows) {
        return Ok(());
    }
    match sync_file(&File::open(folder)?) {
        // Network file systems leave that to the server.
        #[cfg(unix)]
        Err(error) if is_unsupported(&error) => Ok(()),
        other => other,
    }
}

#[cfg(unix)]
fn is_unsupported(error: &io::Error) -> bool {
    use rustix::io::Errno;
    let refusals = [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOTTY, Errno::INVAL, Errno::NOSYS];
    Errno::from_io_error(error).is_some_and(|code| refusals.contains(&code))
}

/// Makes files that a library wrote durable.
pub fn sync_files(paths: &[PathBuf]) -> io::Result<()> {
    let files = paths.iter().map(|path| open_to_sync(path)).collect::<io::Result<Vec<_>>>()?;
    // This starts all the writes at once, so that one journal commit covers them.
    #[cfg(target_os = "linux")]
    for file in &files {
        let _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
    }
    files.iter().try_for_each(sync_file)
}

#[cfg(unix)]
fn open_to_sync(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// Windows flushes only through a handle that may write, and git's objects are read-only.
#[cfg(windows)]
#[allow(clippy::permissions_set_readonly_false, reason = "it is only an attribute on Windows")]
fn open_to_sync(path: &Path) -> io::Result<File> {
    let before = std::fs::metadata(path)?.permissions();
    let mut writable = before.clone();
    writable.set_readonly(false);
    std::fs::set_permissions(path, writable)?;
    let file = File::options().write(true).open(path);
    std::fs::set_permissions(path, before)?;
    file
}

/// Lets the file be run as a program.
pub fn make_executable(path: &Path) -> io::Result<()> {
    let permissions = std::fs::metadata(path)?.permissions();
    #[cfg(unix)]
    let permissions = {
        use std::os::unix::fs::PermissionsExt;
        std::fs::Permissions::from_mode(permissions.mode() | 0o111)
    };
    std::fs::set_permissions(path, permissions)
}

/// Who may read and write, as the bits of a file's mode.
#[derive(Clone, Copy)]
pub enum Sharing {
    AtLeast(u32),
    Exactly(u32),
}

/// Opens a file or folder to others as git does, whatever the umask was. On Unix only.
pub fn share(path: &Path, sharing: Sharing) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let file = std::fs::metadata(path)?;
        let old = file.permissions().mode() & 0o7777;
        let mut new = match sharing {
            Sharing::AtLeast(bits) => old | bits,
            Sharing::Exactly(bits) => old & !0o777 | bits,
        };
        if old & 0o100 != 0 {
            // Whoever may read it may enter or run it.
            new |= (new & 0o444) >> 2;
        }
        if file.is_dir() && new & 0o060 != 0 {
            // New files then take the folder's group.
            new |= 0o2000;
        }
        if new != old {
            std::fs::set_permissions(path, std::fs::Permissions::from_mode(new))?;
        }
    }
    #[cfg(not(unix))]
    let _ = (path, sharing);
    Ok(())
}

/// Whether git would run the file as a hook.
pub fn is_executable(path: &Path) -> bool {
    std::fs::metadata(path).is_ok_and(|file| {
        #[cfg(unix)]
        if std::os::unix::fs::PermissionsExt::mode(&file.permissions()) & 0o111 == 0 {
            return false;
        }
        file.is_file()
    })
}

/// Cuts the command off from the terminal, so that it cannot prompt and
/// [`kill_tree`] can end it together with its children.
pub fn isolate(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    // SAFETY: `setsid` is async-signal-safe and touches no memory.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            rustix::process::setsid()?;
            Ok(())
        });
    }
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        let flags = CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW;
        std::os::windows::process::CommandExt::creation_flags(command, flags);
    }
    command
}

/// Ends a child that was started under [`isolate`], and all that it started.
pub fn kill_tree(child: &mut Child) {
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(
        rustix::process::Pid::from_child(child),
        rustix::process::Signal::KILL,
    );
    #[cfg(windows)]
    let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &child.id().to_string()]).output();
    let _ = child.kill();
    let _ = child.wait();
}

/// Waits for a child started under [`isolate`]. At the deadline it is ended, and `None` returned.
pub fn wait_until(child: &mut Child, deadline: Instant) -> io::Result<Option<ExitStatus>> {
    let began = Instant::now();
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(
            (began.elapsed() / 20).clamp(Duration::from_millis(1), Duration::from_millis(50)),
        );
    }
    kill_tree(child);
    Ok(None)
}

/// While this is held, a child started under [`isolate`] ends when this process does, however it ends.
/// On Unix only.
pub struct Tether(Option<Child>);

impl Tether {
    pub fn to(child: &Child) -> Self {
        if cfg!(windows) {
            return Self(None);
        }
        // Our end of the pipe closes when we die, and then the `read` fails.
        let mut watcher = shell(&format!("read _ || kill -9 -{}", child.id()));
        watcher.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Self(isolate(&mut watcher).spawn().ok())
    }
}

impl Drop for Tether {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(kill_tree);
    }
}

/// On Windows a child gets every handle that this process inherited, whatever its own streams are.
/// A detached one would keep our caller's pipes open, and the caller waiting. Call this first.
pub fn withhold_inherited_handles() {
    #[cfg(windows)]
    {
        use std::os::windows::io::AsRawHandle;

        use windows_sys::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation};
        use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetProcessHandleCount};

        // SAFETY: this only clears a flag, and fails for a value that is no handle.
        let withhold =
            |handle| unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) != 0 };
        withhold(io::stdin().as_raw_handle());
        withhold(io::stdout().as_raw_handle());
        withhold(io::stderr().as_raw_handle());

        // A shell may have passed on copies of those. Handles are small multiples of four.
        let mut open = 0;
        // SAFETY: the pointer is to a live number.
        unsafe { GetProcessHandleCount(GetCurrentProcess(), &raw mut open) };
        let handles = (4..1 << 14).step_by(4).map(|value: usize| value as HANDLE);
        handles.filter(|&handle| withhold(handle)).take(open as usize).for_each(drop);
    }
}

/// This program again, to outlive the caller and hold none of its pipes.
pub fn detached_self(args: &[&str]) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(args).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    isolate(&mut command);
    Ok(command)
}

/// Lets other programs go first, for work that no one is waiting for.
pub fn lower_priority() {
    #[cfg(unix)]
    let _ = rustix::process::nice(10);
}

/// Runs [`detached_self`] in a folder.
pub fn respawn_detached(args: &[&str], folder: &Path) -> io::Result<()> {
    detached_self(args)?.current_dir(folder).spawn().map(drop)
}

/// The file on `PATH` that a shell would start for this name.
pub fn find_program(name: &str) -> Option<PathBuf> {
    // npm and others install batch files.
    let endings: &[&str] = if cfg!(windows) { &[".exe", ".cmd", ".bat"] } else { &[""] };
    for folder in std::env::split_paths(&std::env::var_os("PATH")?) {
        let mut files = endings.iter().map(|ending| folder.join(format!("{name}{ending}")));
        if let Some(file) = files.find(|file| is_executable(file)) {
            return Some(file);
        }
    }
    None
}

/// A command that runs a program by its name. On Windows, `Command::new` finds only an `.exe`.
pub fn program(name: &str) -> Command {
    let found = if !cfg!(windows) {
        None
    } else if name == SHELL {
        find_program(name).or_else(shell_of_git)
    } else {
        find_program(name)
    };
    Command::new(found.unwrap_or_else(|| name.into()))
}

/// Git for Windows brings `sh`, but by default puts only its `cmd` folder on `PATH`.
fn shell_of_git() -> Option<PathBuf> {
    let git = find_program("git")?;
    // The first also puts the shell's usual tools on `PATH`. MinGit has only the second.
    let places = ["bin/sh.exe", "usr/bin/sh.exe"];
    let roots = git.ancestors().skip(2).take(2);
    roots.flat_map(|root| places.map(|place| root.join(place))).find(|file| file.is_file())
}

/// Adds prose as one argument. A batch file cannot be given line breaks, so it gets spaces.
pub fn add_text(command: &mut Command, text: &str) {
    let ending = Path::new(command.get_program()).extension();
    if cfg!(windows) && ending.is_some_and(|ending| ending != "exe") {
        command.arg(text.replace(['\r', '\n'], " "));
    } else {
        command.arg(text);
    }
}

/// A command that runs one POSIX shell line.
pub fn shell(line: &str) -> Command {
    let mut command = program(SHELL);
    command.arg("-c").arg(line);
    command
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_folder_that_its_file_system_cannot_sync_is_no_error() {
        let folder = Path::new("/proc");
        assert!(File::open(folder).unwrap().sync_all().is_err());
        sync_folder(folder).unwrap();
        assert!(sync_folder(&folder.join("missing")).is_err());
    }
}

/// Hands freed memory back to the system. glibc would keep most of it for as long as the process runs.
pub fn release_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        unsafe extern "C" {
            safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}
