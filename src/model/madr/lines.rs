//! Observations, lessons and retirements, one JSON object a line.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Filed, MadrError, VERSION, is_ours};
use crate::model::{Anchor, Id, Oid, Record};

#[derive(Serialize, Deserialize)]
struct Line {
    schema_version: String,
    id: Id,
    #[serde(flatten)]
    record: Record,
    #[serde(default)]
    commits: Vec<Oid>,
    #[serde(default)]
    anchors: Vec<Anchor>,
}

pub fn render_lines(filed: &[Filed]) -> String {
    let line = |Filed { id, record, commits, anchors }| {
        let line = Line { schema_version: format!("{VERSION}.0"), id, record, commits, anchors };
        serde_json::to_string(&line).expect("a record is plain data") + "\n"
    };
    filed.iter().cloned().map(line).collect()
}

pub fn parse(file: &str, text: &str) -> Result<Vec<Filed>, MadrError> {
    let mut filed = Vec::new();
    let mut broken = None;
    for (number, text) in (1..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty()) {
        let malformed =
            |error: &dyn Display| MadrError::malformed(file, format!("line {number}: {error}"));
        match serde_json::from_str::<Value>(text) {
            Ok(value) if is_ours(file, value["schema_version"].as_str())? => {
                let Line { id, record, commits, anchors, .. } =
                    serde_json::from_value(value).map_err(|error| malformed(&error))?;
                let record = record.inert();
                if record.title.is_empty() {
                    return Err(malformed(&"it has no title"));
                }
                filed.push(Filed { id, record, commits, anchors });
            }
            Ok(_) => {}
            Err(error) => broken = broken.or(Some(malformed(&error))),
        }
    }
    // A broken line matters only in a file of ours.
    broken.filter(|_| !filed.is_empty()).map_or(Ok(filed), Err)
}

/// The file without the lines of these records.
pub fn without_lines(text: &str, ids: &[Id]) -> String {
    let holds_one = |line: &str| {
        let line = serde_json::from_str::<Line>(line.trim_start_matches('\u{feff}'));
        line.is_ok_and(|line| ids.contains(&line.id))
    };
    text.split_inclusive('\n').filter(|line| !holds_one(line)).collect()
}
