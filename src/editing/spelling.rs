//! An editor hands over Unicode, while git has a file's own bytes. In a file that is saved as
//! Latin-1 or Shift JIS, every line that is not ASCII would look edited.

use foldhash::HashMap;

use crate::model::lines;

/// The saved bytes of each line that the editor has decoded.
#[derive(Default)]
pub struct Spelling(HashMap<Vec<u8>, Vec<u8>>);

impl Spelling {
    /// Learns from a file and the editor's text of it.
    pub fn of(saved: &[u8], shown: &[u8]) -> Self {
        let mut spelling = Self::default();
        if str::from_utf8(saved).is_err() && lines::count(saved) == lines::count(shown) {
            for (saved, shown) in lines::split(saved).zip(lines::split(shown)) {
                if !shown.is_ascii() {
                    spelling.0.insert(shown.trim_ascii().to_vec(), saved.trim_ascii().to_vec());
                }
            }
        }
        spelling
    }

    /// The text with each line that is still as it was saved in its saved bytes.
    pub fn as_saved(&self, shown: &[u8]) -> Vec<u8> {
        if self.0.is_empty() {
            return shown.to_vec();
        }
        let mut text = Vec::with_capacity(shown.len());
        for line in lines::split(shown) {
            match self.0.get(line.trim_ascii()) {
                Some(saved) => {
                    text.extend_from_slice(saved);
                    text.push(b'\n');
                }
                None => text.extend_from_slice(line),
            }
        }
        text
    }
}
