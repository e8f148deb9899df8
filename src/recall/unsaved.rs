//! Questions about a text that is neither in the work tree nor in a commit.

use miette::Result;

use super::locate::Locator;
use super::{Filter, Places};
use crate::model::Decision;

impl Places<'_> {
    /// What [`Self::why`] would say of a whole file, if it had this text.
    pub fn in_text(&self, path: &str, text: &[u8], filter: &Filter) -> Result<Vec<Decision>> {
        let locator = Locator::new(&self.recall.revision, filter.all);
        let matches = self.recall.revision.cache.reading(|| locator.in_file(path, text))?;
        locator.save();
        self.decisions_with(vec![matches], filter)
    }
}
