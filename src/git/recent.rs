//! Keeps the objects that were read last, for commands that read the same ones again and again.

use super::Repo;

impl Repo {
    /// Worth its copying only where many files are traced through the same commits and trees.
    pub fn keep_recent_objects(&mut self) {
        const BYTES: usize = 2 << 20;
        self.gix.object_cache_size_if_unset(BYTES);
    }
}
