//! The development method that produces decisions. The memory below works without it.

mod advisor;
pub mod companion;
pub mod dispatch;
pub mod health;
pub mod lessons;
pub mod skills;
pub mod workflow;

pub use advisor::Method;
