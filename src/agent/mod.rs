pub mod shell;
pub mod skills;

pub mod event;
pub mod headless;
pub mod session;
