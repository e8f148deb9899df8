//! The decision files that `finish` writes.
