//! `~/.local/share/opencode/opencode.db`, which has all sessions. Each major version has its tables.

use std::path::{Path, PathBuf};

use miette::{IntoDiagnostic, Result};
use rusqlite::{Connection, OpenFlags, Row};
use serde_json::{Value, json};

use super::{home, recording};
use crate::agent::observe::past::{Listed, Recording};
use crate::harness::opencode;

pub fn list(_: &[PathBuf]) -> Vec<Listed> {
    let Some(data) = home("XDG_DATA_HOME", ".local/share") else { return Vec::new() };
    let path = data.join("opencode/opencode.db");
    ["session_v2", "session"].iter().flat_map(|table| sessions(&path, table)).flatten().collect()
}

pub fn read(listed: &Listed) -> Result<Recording> {
    let database = open(&listed.path).into_diagnostic()?;
    let messages = match messages_of_version_2(&database, &listed.part) {
        Ok(messages) if !messages.is_empty() => messages,
        _ => messages_of_version_1(&database, &listed.part).into_diagnostic()?,
    };
    let model = messages.iter().rev().find_map(opencode::model_of);
    Ok(Recording { model, ..recording(opencode::dialogue(&messages)) })
}

fn open(path: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

fn sessions(path: &Path, table: &str) -> rusqlite::Result<Vec<Listed>> {
    let listed = |row: &Row<'_>| {
        let (own, parent, cwd): (String, Option<String>, String) = row.try_into()?;
        let is_subagent = parent.is_some();
        let listed = Listed::new(path, parent.unwrap_or(own.clone()), cwd);
        Ok(Listed { part: own, is_subagent, ..listed })
    };
    let database = open(path)?;
    let mut query = database.prepare(&format!("SELECT id, parent_id, directory FROM {table}"))?;
    query.query_map([], listed)?.collect()
}

/// As OpenCode gives them to a plugin.
fn messages_of_version_1(database: &Connection, session: &str) -> rusqlite::Result<Vec<Value>> {
    let mut parts = database.prepare("SELECT data FROM part WHERE message_id = ? ORDER BY id")?;
    let message = |row: &Row<'_>| {
        let (id, info): (String, String) = row.try_into()?;
        let parts = parts.query_map([id], |row| row.get(0).map(object))?;
        let parts = parts.collect::<rusqlite::Result<Vec<_>>>()?;
        Ok(json!({ "info": object(info), "parts": parts }))
    };
    let query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id";
    database.prepare(query)?.query_map([session], message)?.collect()
}

fn messages_of_version_2(database: &Connection, session: &str) -> rusqlite::Result<Vec<Value>> {
    let message = |row: &Row<'_>| {
        let (kind, data): (String, String) = row.try_into()?;
        let mut message = object(data);
        message["type"] = kind.into();
        Ok(message)
    };
    let query = "SELECT type, data FROM session_message WHERE session_id = ? ORDER BY seq";
    database.prepare(query)?.query_map([session], message)?.collect()
}

/// An empty one for anything else.
fn object(text: String) -> Value {
    Value::Object(serde_json::from_str(&text).unwrap_or_default())
}
