//! Follows lines across a change. Pure: no I/O.

pub mod keys;
pub mod line_map;
pub mod locate;
pub mod places;
pub mod rewrap;
pub mod version;
