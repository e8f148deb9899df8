//! Observations
mod extraction;
