//! `core.sharedRepository`, for the files that we keep in the git folder.

use std::path::PathBuf;

use super::Repo;
use crate::os::platform::{self, Sharing};

/// When dropped, gives all in our folders the permissions that git gives its own files there.
///
/// SQLite and other programs make files there too, so this is done in one place, afterwards.
/// In a repository that is not shared it does nothing.
pub struct SharedFolders {
    folders: [PathBuf; 2],
    sharing: Option<Sharing>,
}

impl Repo {
    pub fn shared_folders(&self) -> SharedFolders {
        SharedFolders {
            folders: ["snowball", "snowball-hooks"].map(|name| self.common_dir.join(name)),
            sharing: self.sharing(),
        }
    }

    /// gix reads this setting too, but does not make the result public.
    pub(super) fn sharing(&self) -> Option<Sharing> {
        const KEY: &str = "core.sharedRepository";
        const GROUP: Sharing = Sharing::AtLeast(0o660);
        const EVERYBODY: Sharing = Sharing::AtLeast(0o664);
        let value = self.config().get(KEY).unwrap_or_default();
        match (value.as_str(), u32::from_str_radix(&value, 8)) {
            ("group", _) | (_, Ok(1)) => Some(GROUP),
            ("all" | "world" | "everybody", _) | (_, Ok(2)) => Some(EVERYBODY),
            (_, Ok(mode)) if mode & 0o600 == 0o600 => Some(Sharing::Exactly(mode & 0o666)),
            _ if self.config().boolean(KEY) == Some(true) => Some(GROUP),
            _ => None,
        }
    }
}

impl Drop for SharedFolders {
    fn drop(&mut self) {
        let Some(sharing) = self.sharing else { return };
        for entry in self.folders.iter().flat_map(walkdir::WalkDir::new).flatten() {
            if !entry.path_is_symlink() {
                // This fails on another user's file, which that user's commands see to.
                let _ = platform::share(entry.path(), sharing);
            }
        }
    }
}
