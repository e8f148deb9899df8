//! The files that a decision was made on.

use std::cell::OnceCell;

use super::proposal::Unread;
use super::words::Words;
use crate::model::paths::{Class, classify};
use crate::model::target::is_within;

/// Few options get far enough to need them, so they are fetched only then.
pub struct Home<'a> {
    list_paths: &'a dyn Fn() -> Vec<String>,
    read: &'a dyn Fn(&str) -> Option<String>,
    paths: OnceCell<Vec<String>>,
    code: OnceCell<Vec<(Class, Unread)>>,
}

impl<'a> Home<'a> {
    /// `list_paths` gives the files and folders that the decision is anchored in, and `read` a
    /// file's text as it was then.
    pub fn new(
        list_paths: &'a dyn Fn() -> Vec<String>,
        read: &'a dyn Fn(&str) -> Option<String>,
    ) -> Self {
        Self { list_paths, read, paths: OnceCell::new(), code: OnceCell::new() }
    }

    pub(super) fn governs(&self, file: &str) -> bool {
        self.paths().iter().any(|path| is_within(file, path))
    }

    /// The code that carried the decision out, file by file.
    pub(super) fn code(&self, only_tests: bool) -> impl Iterator<Item = &Words> {
        const MOST_FILES: usize = 16;
        let code = self.code.get_or_init(|| {
            let running = self.paths().iter().filter(|path| !classify(path).is_inert());
            let read =
                |path: &String| Some((classify(path), Unread::file(path, (self.read)(path)?)));
            running.take(MOST_FILES).filter_map(read).collect()
        });
        let wanted = code.iter().filter(move |(class, _)| !only_tests || *class == Class::Test);
        wanted.map(|(_, file)| file.words())
    }

    fn paths(&self) -> &[String] {
        self.paths.get_or_init(self.list_paths)
    }
}
