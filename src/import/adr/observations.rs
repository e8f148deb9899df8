//! The earlier snowball's `observations.jsonl`.

use clap::ValueEnum;
use serde::Deserialize;

use crate::model::{Confidence, Kind, Mechanism, Record, stated};
use crate::text::{one_line, shorten};

pub const FILE_NAME: &str = "observations.jsonl";

const TITLE_BYTES: usize = 200;

#[derive(Deserialize)]
struct Line {
    content: String,
    rationale: Option<String>,
    timestamp: Option<String>,
    session_id: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    confidence: Option<String>,
    related_files: Option<Vec<String>>,
    tags: Option<Vec<String>>,
}

/// One line's observation, and the files that it names.
pub fn read(line: &str) -> Result<(Record, Vec<String>), serde_json::Error> {
    let line: Line = serde_json::from_str(line)?;
    let content = one_line(&line.content);
    let mut record = Record::new(shorten(&content, TITLE_BYTES), Mechanism::Import);
    record.kind = Kind::Observation;
    record.why = line.rationale.unwrap_or_default();
    if record.title != content {
        record.context = content;
    }
    record.date = line.timestamp.as_deref().and_then(stated::date);
    record.confidence =
        line.confidence.and_then(|word| Confidence::from_str(word.trim(), true).ok());
    record.tags = line
        .kind
        .map(|kind| kind.to_lowercase())
        .into_iter()
        .chain(line.tags.unwrap_or_default())
        .collect();
    record.source.session = line.session_id;
    Ok((record, line.related_files.unwrap_or_default()))
}
