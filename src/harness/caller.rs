//! Remembers what a harness said of its session, for the events that leave it out.
//!
//! Such an event names no project either, so the note is kept in the user's cache folder, under the
//! id of the harness's process.

use std::path::PathBuf;
use std::time::Duration;

use miette::Result;
use serde_json::{Map, Value};

use super::Adapter;
use crate::os::{files, process};

/// A harness that was killed leaves its note behind. Each prompt writes a live one again.
const LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

/// Fills in the adapter's lasting fields, or takes note of them if the payload has them all.
pub fn complete(adapter: &dyn Adapter, payload: &mut Value) -> Result<()> {
    let fields = adapter.lasting_fields();
    if fields.is_empty() {
        return Ok(());
    }
    let Some(members) = payload.as_object_mut() else { return Ok(()) };
    let Some(folder) = folder() else { return Ok(()) };
    let Some(caller) = process::ancestors().find(|process| !process.is_go_between()) else {
        return Ok(());
    };
    let path = folder.join(format!("{}-{}.json", adapter.name(), caller.id));

    let mut given = Map::new();
    for &name in fields {
        if let Some(text) = members.get(name).and_then(super::fields::given) {
            given.insert(name.to_owned(), text.into());
        }
    }
    if given.len() == fields.len() {
        files::replace(&path, Value::from(given).to_string().as_bytes())?;
        // Another harness's hook may be tidying too.
        let _ = files::remove_older(&folder, LIFETIME);
        return Ok(());
    }
    let note = files::read(&path)?.unwrap_or_default();
    members.extend(serde_json::from_slice::<Map<String, Value>>(&note).unwrap_or_default());
    members.extend(given);
    Ok(())
}

fn folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = match chosen.filter(|path| path.is_absolute()) {
        Some(cache) => cache,
        None => std::env::home_dir()?.join(".cache"),
    };
    Some(cache.join("git-snowball/callers"))
}
