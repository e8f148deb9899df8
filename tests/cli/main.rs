//! Drives the built program against real git, in sealed temporary folders.
#![cfg(unix)]

pub mod project;
pub mod sandbox;

// The main loop

// Rewrites

// Sharing and durability

// Setting up

// Files and imports

// Review

// Agents

// Harnesses

// The monitor

// Skills and their tools
mod argdown;
mod skills;

// Text
