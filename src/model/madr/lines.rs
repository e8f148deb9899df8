//! Observations, lessons, retirements and changes to imported decisions, one JSON object a line.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Contents, Filed, MadrError, VERSION, is_ours};
use crate::model::{Anchor, Id, Oid, Record};

#[derive(Serialize, Deserialize)]
struct Line {
    schema_version: String,
    id: Id,
    #[serde(default, rename = "overlay")]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_overlay: bool,
    #[serde(flatten)]
    record: Record,
    #[serde(default)]
    commits: Vec<Oid>,
    #[serde(default)]
    anchors: Vec<Anchor>,
}

pub fn render_lines(filed: &[Filed]) -> String {
    let line = |Filed { id, record, commits, anchors, is_overlay }| {
        let line = Line {
            schema_version: format!("{VERSION}.0"),
            id,
            record,
            commits,
            anchors,
            is_overlay,
        };
        serde_json::to_string(&line).expect("a record is plain data") + "\n"
    };
    filed.iter().cloned().map(line).collect()
}

/// Every line that can be read, whatever is wrong with the others.
pub fn read(file: &str, text: &str) -> Contents {
    let mut contents = Contents::default();
    let mut has_line_of_ours = false;
    for (number, text) in (1..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty()) {
        let malformed =
            |cause: String| MadrError::malformed(file, format!("line {number}: {cause}"));
        let record = match serde_json::from_str::<Value>(text) {
            Err(_) => Err(malformed("it is not JSON".into())),
            Ok(value) => {
                let is_ours = is_ours(file, value["schema_version"].as_str());
                if matches!(is_ours, Ok(false)) {
                    continue;
                }
                has_line_of_ours = true;
                is_ours.and_then(|_| record_in(value).map_err(malformed))
            }
        };
        match record {
            Ok(record) => contents.records.push(record),
            Err(damage) => _ = contents.damage.get_or_insert(damage),
        }
    }
    // A broken line matters only in a file of ours.
    if has_line_of_ours { contents } else { Contents::default() }
}

fn record_in(line: Value) -> Result<Filed, String> {
    let Line { id, record, commits, anchors, is_overlay, .. } =
        serde_json::from_value(line).map_err(|error| error.to_string())?;
    let record = record.inert();
    if record.title.is_empty() {
        return Err("it has no title".into());
    }
    Ok(Filed { id, record, commits, anchors, is_overlay })
}

/// The file without the lines of these records.
pub fn without_lines(text: &str, ids: &[Id]) -> String {
    let holds_one = |line: &str| {
        let line = serde_json::from_str::<Line>(line.trim_start_matches('\u{feff}'));
        line.is_ok_and(|line| ids.contains(&line.id))
    };
    text.split_inclusive('\n').filter(|line| !holds_one(line)).collect()
}
