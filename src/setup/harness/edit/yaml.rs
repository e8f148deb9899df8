//! Adds top-level keys to YAML as a marked block.

use serde_json::{Map, Value};

use super::marked::{self, Comment};
use super::{Edit, Obstacle, unparsable};

pub fn merge(text: &str, keys: &str) -> Edit {
    let theirs = parse(text)?;
    // A key that the user has set stands.
    let unset =
        |line: &&str| line.split_once(':').is_some_and(|(key, _)| !theirs.contains_key(key));
    let body: String = keys.split_inclusive('\n').filter(unset).collect();
    let merged = marked::append(text, &body, Comment::HASH);
    // Nothing can follow a flow mapping or an end-of-document mark.
    parse(&merged)?;
    Ok(merged)
}

fn parse(text: &str) -> Result<Map<String, Value>, Obstacle> {
    let keys: Option<_> = serde_saphyr::from_str(text).map_err(unparsable)?;
    Ok(keys.unwrap_or_default())
}
