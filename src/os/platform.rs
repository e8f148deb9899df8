//! Everything that differs between Unix and Windows.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// Makes the names in a folder durable. Windows does that with the file itself.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) {
        std::fs::File::open(folder)?.sync_all()?;
    }
    Ok(())
}

/// Makes files that a library wrote durable.
pub fn sync_files(paths: &[PathBuf]) -> io::Result<()> {
    let mut files = Vec::new();
    for path in paths {
        // Windows flushes only through a handle that may write, which git's read-only objects refuse.
        match std::fs::File::options().read(true).write(cfg!(windows)).open(path) {
            Err(error) if cfg!(windows) && error.kind() == io::ErrorKind::PermissionDenied => {}
            file => files.push(file?),
        }
    }
    // This starts all the writes at once, so that one journal commit covers them.
    #[cfg(target_os = "linux")]
    for file in &files {
        let _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
    }
    files.iter().try_for_each(std::fs::File::sync_all)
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
        // Our end of the pipe closes when we die, and then the `read` fails.
        let mut watcher = shell(&format!("read _ || kill -9 -{}", child.id()));
        watcher.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Self(cfg!(unix).then(|| isolate(&mut watcher).spawn().ok()).flatten())
    }
}

impl Drop for Tether {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(kill_tree);
    }
}

/// This program again, to outlive the caller and hold none of its pipes.
pub fn detached_self(args: &[&str]) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(args).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    isolate(&mut command);
    Ok(command)
}

/// Runs [`detached_self`] in a folder.
pub fn respawn_detached(args: &[&str], folder: &Path) -> io::Result<()> {
    detached_self(args)?.current_dir(folder).spawn().map(drop)
}

/// The file that running a program by this name would start.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let name = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    let folders = std::env::var_os("PATH")?;
    std::env::split_paths(&folders)
        .map(|folder| folder.join(&name))
        .find(|file| is_executable(file))
}

/// A command that runs one shell line. Git for Windows brings its own `sh`.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.arg("-c").arg(line);
    command
}
