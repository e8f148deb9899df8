pub mod block;
mod report;

pub use report::{Finding, Outcome, Report};
