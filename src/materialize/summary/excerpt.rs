//! The part of the summary that an agent is given when it starts.

use miette::Result;
use serde::{Deserialize, Serialize};

use super::{
    PHILOSOPHY, Prose, TRADEOFFS, candidates, committed, current_text, derive, digest, document,
};
use crate::model::{Id, Oid};
use crate::recall::Recall;
use crate::store::Store;
use crate::text::{printable, shorten};

/// What the decisions make of the summary. Choosing them is half of a session's start, so it is kept.
#[derive(Serialize, Deserialize)]
struct Derived {
    /// Each with whether its code is gone.
    candidates: Vec<(Id, bool)>,
    digest: String,
    prose: Prose,
    /// The file in HEAD. Knowing it spares most starts from reading any object.
    committed: Option<Oid>,
}

impl Derived {
    fn at(recall: &Recall) -> Result<Self> {
        const MEMO: &str = "summary";
        if let Some(kept) = recall.kept::<Self>(MEMO, |_| true)? {
            let gone = recall
                .staleness()
                .gone_among(&Vec::from_iter(kept.candidates.iter().map(|it| it.0)))?;
            if kept.candidates.iter().all(|(id, is_gone)| gone.contains(id) == *is_gone) {
                return Ok(kept);
            }
        }
        let basis = recall.basis()?;
        let mut sources = candidates(recall)?;
        let gone = recall.staleness().gone(&sources)?;
        let candidates = sources.iter().map(|it| (it.id, gone.contains(&it.id))).collect();
        sources.retain(|source| !gone.contains(&source.id));
        let derived = Self {
            candidates,
            digest: digest(&sources),
            prose: derive::prose(&sources),
            committed: committed(&recall.store.git)?,
        };
        // Forgetting a pending record does not clear the cache, so its words stay out.
        if recall.lists().pending()?.is_empty() {
            recall.keep(MEMO, basis, &derived);
        }
        Ok(derived)
    }
}

/// What an agent should know of the project, in at most `max_bytes`; empty if there is nothing.
/// It is other people's text, which the caller frames.
pub fn excerpt(store: &Store, recall: &Recall, max_bytes: usize) -> Result<String> {
    let derived = Derived::at(recall)?;
    let text = current_text(&store.git, derived.committed)?;
    let is_current = document::digest(&text) == Some(&derived.digest);
    let Prose { tradeoffs, philosophy } = if is_current { Prose::of(&text) } else { derived.prose };
    let theirs = ["PURPOSE", "ARCHITECTURE"].map(|name| (name, document::section(&text, name)));
    let sections = theirs.into_iter().chain([(TRADEOFFS, tradeoffs), (PHILOSOPHY, philosophy)]);
    let sections = sections.filter(|(_, body)| !body.is_empty() && body != derive::NOTHING);
    Ok(fitted(
        sections.map(|(name, body)| format!("## {name}\n{}", printable(&body))).collect(),
        max_bytes,
    ))
}

/// Sections, each a heading and its lines, cut to share `max_bytes` fairly.
fn fitted(mut sections: Vec<String>, max_bytes: usize) -> String {
    // Shortest first, so that a long section gets the room that the others leave.
    let mut by_length: Vec<_> = sections.iter_mut().collect();
    by_length.sort_by_key(|section| section.len());
    let mut room = max_bytes;
    for (sharing, section) in (1..=by_length.len()).rev().zip(by_length) {
        *section = cut(section, (room / sharing).saturating_sub("\n\n".len()));
        room = room.saturating_sub(section.len() + "\n\n".len());
    }
    sections.retain(|section| section.contains('\n'));
    sections.join("\n\n")
}

/// At most `bytes` of the text, ending with a whole line where that loses little.
fn cut(text: &str, bytes: usize) -> String {
    let short = shorten(text, bytes);
    let end = short.rfind('\n').filter(|&end| text.len() > bytes && end > bytes / 2);
    short[..end.unwrap_or(short.len())].trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_keeps_to_its_budget_and_spares_short_sections() {
        let sections =
            vec![format!("## A\n{}", "- 長い行\n".repeat(50)), "## B\nShort.".to_owned()];
        for budget in 0..200 {
            assert!(fitted(sections.clone(), budget).len() <= budget);
        }
        assert_eq!(fitted(sections, 52), "## A\n- 長い行\n- 長い行\n\n## B\nShort.");
    }
}
