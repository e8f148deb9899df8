//! What a commit, or an uncommitted edit, did to one file.

use super::Oid;
use super::lines::Hunk;

#[derive(Clone, Debug, Default)]
pub struct FileChange {
    /// Where the file is afterwards, or where it was if it was deleted.
    pub path: String,
    pub renamed_from: Option<String>,
    /// `None` where the file did not exist.
    pub old_blob: Option<Oid>,
    pub new_blob: Option<Oid>,
    /// The whole contents; empty for a file that is binary or over the size limit.
    pub old: Vec<u8>,
    pub new: Vec<u8>,
    /// Blind to whitespace.
    pub hunks: Vec<Hunk>,
}
