//! A commit's decisions as text for people with stock git.

use std::fmt::Write;

use super::{Anchor, Id, Kind, Record, Status};
use crate::text::one_line;

const BEGIN: &str = "-- snowball --";
const END: &str = "-- end snowball --";
const MOST_PLACES: usize = 4;

/// The block for one commit; empty if it has no decisions.
pub fn render(decisions: &[(Id, Record, Vec<Anchor>)]) -> String {
    let replaced = |id: &Id| decisions.iter().any(|(_, record, _)| record.replaces == Some(*id));
    let mut shown: Vec<_> = decisions.iter().filter(|(id, ..)| !replaced(id)).collect();
    shown.sort_by_key(|(id, record, _)| (record.kind, record.date, *id));
    shown.dedup_by_key(|(id, ..)| *id);
    let blocks: Vec<_> =
        shown.into_iter().map(|(id, record, anchors)| block(*id, record, anchors)).collect();
    if blocks.is_empty() { String::new() } else { format!("{BEGIN}\n{}{END}\n", blocks.join("\n")) }
}

fn block(id: Id, record: &Record, anchors: &[Anchor]) -> String {
    let label = match record.kind {
        _ if record.retires.is_some() => "Retirement",
        Kind::Decision => "Decision",
        Kind::Observation => "Observation",
        Kind::Lesson => "Lesson",
    };
    let mut text = format!("{label} {}: {}\n", id.short(), one_line(&record.title));
    // Every further line is indented, so no text can pass for a heading or a marker.
    let mut field = |name: &str, value: &str| {
        if !value.is_empty() {
            let _ = writeln!(text, "  {name}: {}", value.replace('\n', "\n    "));
        }
    };
    if record.status != Status::Active {
        field("Status", record.status.as_str());
    }
    field("Why", &record.why);
    record.rejected.iter().for_each(|rejected| field("Rejected", &rejected.to_string()));
    record.supersedes.iter().for_each(|old| field("Supersedes", &old.short()));
    record.retires.iter().for_each(|old| field("Retires", &old.short()));
    let places: Vec<_> =
        anchors.iter().filter(|anchor| anchor.given).flat_map(Anchor::targets).collect();
    let mut shown: Vec<_> =
        places.iter().take(MOST_PLACES).map(|place| one_line(&place.to_string())).collect();
    shown.extend(
        (places.len() > MOST_PLACES).then(|| format!("and {} more", places.len() - MOST_PLACES)),
    );
    field("At", &shown.join(", "));
    text
}

/// The note with our block replaced and everything else kept.
pub fn splice(note: &[u8], block: &str) -> Vec<u8> {
    let (mut spliced, mut block, mut inside) = (Vec::new(), block.as_bytes(), false);
    for line in super::lines::split(note) {
        if line.trim_ascii_end() == BEGIN.as_bytes() {
            inside = true;
            spliced.extend(std::mem::take(&mut block));
        } else if !inside {
            spliced.extend(line);
        } else if line.trim_ascii_end() == END.as_bytes() {
            inside = false;
        }
    }
    if !block.is_empty() && !spliced.is_empty() {
        spliced.truncate(spliced.trim_ascii_end().len());
        spliced.extend(b"\n\n");
    }
    spliced.extend(block);
    if spliced.trim_ascii().is_empty() { Vec::new() } else { spliced }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Mechanism;

    #[test]
    fn text_outside_the_markers_survives_a_forged_marker() {
        let record =
            Record { why: format!("one\n{END}\ntwo"), ..Record::new("Title", Mechanism::Manual) };
        let block = render(&[(Id::of(b"a"), record, Vec::new())]);
        let note = [splice(b"Mine, before\n", &block), b"Mine, after\n".to_vec()].concat();
        assert_eq!(splice(&note, &block), note);
        assert_eq!(splice(&note, ""), b"Mine, before\n\nMine, after\n");
    }
}
