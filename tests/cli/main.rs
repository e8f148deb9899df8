//! Drives the built program against real git, in sealed temporary folders.
#![cfg(unix)]

pub mod project;
pub mod sandbox;

// The main loop
mod bulk;
mod daily_use;
mod layers;
mod main_loop;

// Rewrites
mod living;
mod look_alikes;
mod random_rewrites;
mod rewrites;
mod tracking;
mod twin_files;

// Sharing and durability
mod beside_gc;
mod damage;
mod durability;
mod erasing;
mod forks;
mod format_1;
mod gitea;
mod jj;
mod pushing;
mod sharing;
mod stress;
mod undisturbed;
mod upgraded_clone;

// Setting up
mod history;
mod history_upkeep;
mod hook_managers;
mod import_sessions;
mod import_transcripts;
mod install_script;
mod other_hooks;
mod reference;
mod setup;

// Files and imports
mod finish;
mod import_adrs;
mod import_following;
mod summary;

// Review
mod ci;
mod relevance;
mod restored_lines;
mod reverts;
mod review;
mod site;

// Agents
pub mod agents;
mod lsp;
mod mcp;

// Harnesses
mod adapters;
mod approvals;
mod consent;
mod hook_commands;
mod wiring;

// The monitor
mod monitor;

// Skills and their tools
mod argdown;
mod companion;
mod skills;

// Text
mod check;
mod fuzz;
mod redaction;
