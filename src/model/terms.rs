//! Words as search sees them.
