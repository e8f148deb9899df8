//! A document's YAML front matter.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::body::Breaks;
use super::{Filed, VERSION};
use crate::model::{
    Anchor, Confidence, Decider, Id, Kind, Mechanism, Oid, Record, Source, Status, stated,
};
use crate::text::markdown;

#[derive(Deserialize)]
struct Front {
    title: Option<String>,
    status: Option<String>,
    date: Option<String>,
    /// MADR before version 4 calls them `deciders`.
    #[serde(rename = "decision-makers", alias = "deciders")]
    decision_makers: Option<Names>,
    snowball: Snowball,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Names {
    One(String),
    Many(Vec<String>),
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Snowball {
    id: Option<Id>,
    nonce: String,
    /// MADR's own `date` is only the day.
    time: Option<DateTime<Utc>>,
    kind: Option<Kind>,
    confidence: Option<Confidence>,
    capture_mechanism: Mechanism,
    session_id: Option<String>,
    source_event_id: Option<Id>,
    source_file: Option<String>,
    evidence: Option<String>,
    decided_by: Option<Decider>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    confirmed: bool,
    supersedes: Vec<Id>,
    replaces: Option<Id>,
    retires: Option<Id>,
    amended: Option<Id>,
    reworded_by: Option<String>,
    confirmed_on: Option<DateTime<Utc>>,
    tags: Vec<String>,
    forbid: Vec<String>,
    argdown_path: Option<String>,
    line_breaks: Option<Breaks>,
    commits: Vec<Oid>,
    anchors: Vec<Anchor>,
}

/// Found without parsing, so that other people's broken YAML is not an error of ours.
pub fn version(yaml: &str) -> Option<&str> {
    let ours = yaml.lines().skip_while(|line| !line.starts_with("snowball:"));
    let value = ours.map(str::trim).find_map(|line| line.strip_prefix("schema_version:"))?;
    Some(value.split(',').next()?.trim_matches([' ', '"', '\'', '}']))
}

pub fn parse(yaml: &str) -> Result<(Filed, Breaks), String> {
    // The parser's default limits are too low for the anchors of a large commit. Aliases, which
    // could make more of a text than it has bytes, keep a limit of their own.
    let most = yaml.len() + 100;
    let budget =
        serde_saphyr::budget!(max_events: 2 * most, max_nodes: most, max_total_scalar_bytes: most);
    let options = serde_saphyr::options!(budget: budget, with_snippet: false);
    let front: Front =
        serde_saphyr::from_str_with_options(yaml, options).map_err(|error| error.to_string())?;
    let ours = front.snowball;
    let status = front.status.map(|text| {
        stated::status(&text).ok_or_else(|| format!("{text:?} is not a status that MADR knows"))
    });
    let date = front.date.map(|text| {
        let time = ours.time.filter(|time| time.date_naive().to_string() == text);
        let exact = time.or_else(|| text.parse().ok()).or_else(|| stated::date(&text));
        exact.ok_or_else(|| format!("{text:?} is not a date such as 2027-01-31"))
    });
    let record = Record {
        nonce: ours.nonce,
        kind: ours.kind.unwrap_or_default(),
        title: front.title.unwrap_or_default(),
        status: status.transpose()?.unwrap_or_default(),
        tags: ours.tags,
        forbid: ours.forbid,
        author: front.decision_makers.and_then(|names| match names {
            Names::One(name) => Some(name),
            Names::Many(names) => (!names.is_empty()).then(|| names.join(", ")),
        }),
        date: date.transpose()?,
        confidence: ours.confidence,
        source: Source {
            mechanism: ours.capture_mechanism,
            session: ours.session_id,
            evidence: ours.evidence,
            file: ours.source_file,
            key: ours.source_event_id,
            decided_by: ours.decided_by,
            confirmed: ours.confirmed,
        },
        argument: ours.argdown_path,
        supersedes: ours.supersedes,
        retires: ours.retires,
        replaces: ours.replaces,
        amended: ours.amended,
        reworded_by: ours.reworded_by,
        confirmed_on: ours.confirmed_on,
        ..Record::default()
    };
    let id = ours.id.ok_or("its front matter has no snowball.id")?;
    let filed =
        Filed { id, record, commits: ours.commits, anchors: ours.anchors, is_overlay: false };
    Ok((filed, ours.line_breaks.unwrap_or(Breaks::Wrapping)))
}

pub fn render(filed: &Filed, breaks: Breaks) -> String {
    let record = filed.record.clone();
    let mut yaml = format!("status: {}\n", word(record.status));
    if let Some(date) = record.date {
        yaml += &format!("date: {}\n", flow(&date.date_naive()));
    }
    if let Some(author) = &record.author {
        yaml += &format!("decision-makers: {}\n", flow(&[author]));
    }
    let ours = Snowball {
        id: Some(filed.id),
        nonce: record.nonce,
        time: record.date,
        kind: Some(record.kind).filter(|&kind| kind != Kind::Decision),
        confidence: record.confidence,
        capture_mechanism: record.source.mechanism,
        session_id: record.source.session,
        source_event_id: record.source.key,
        source_file: record.source.file,
        evidence: record.source.evidence,
        decided_by: record.source.decided_by,
        confirmed: record.source.confirmed,
        supersedes: record.supersedes,
        replaces: record.replaces,
        retires: record.retires,
        amended: record.amended,
        reworded_by: record.reworded_by,
        confirmed_on: record.confirmed_on,
        tags: record.tags,
        forbid: record.forbid,
        argdown_path: record.argument,
        line_breaks: Some(breaks).filter(|&breaks| breaks == Breaks::Kept),
        commits: filed.commits.clone(),
        anchors: Vec::new(),
    };
    let ours = serde_json::to_value(ours).expect("front matter is plain data");
    yaml += "snowball:\n  {";
    for (key, value) in ours.as_object().into_iter().flatten() {
        if !value.is_null() && !value.as_array().is_some_and(Vec::is_empty) {
            yaml += &format!("{key}: {}, ", flow(value));
        }
    }
    // Readers find the version at the start of a line.
    let anchors = flow(&filed.anchors);
    format!("{}\n  schema_version: \"{VERSION}.1\", anchors: {anchors}}}\n", yaml.trim_end())
}

/// The document with another status, and every other byte as it was.
pub fn restate(document: &str, status: Status) -> String {
    let Some(yaml) = markdown::front_matter_range(document) else { return document.to_owned() };
    let ending = if document[..yaml.start].ends_with("\r\n") { "\r\n" } else { "\n" };
    let stated = format!("status: {}{ending}", word(status));
    let mut lines: Vec<_> = document[yaml.clone()].split_inclusive('\n').collect();
    let old = lines.iter().position(|line| line.starts_with("status:")).map(|at| {
        let folded = lines[at + 1..].iter().take_while(|line| line.starts_with(' '));
        at..at + 1 + folded.count()
    });
    lines.splice(old.unwrap_or(0..0), [stated.as_str()]);
    [&document[..yaml.start], &lines.concat(), &document[yaml.end..]].concat()
}

fn word(status: Status) -> &'static str {
    match status {
        Status::Active => "accepted",
        Status::Retired => "deprecated",
        other => other.as_str(),
    }
}

/// A value on one line. JSON is YAML, but for a few characters that YAML wants escaped.
fn flow(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).expect("front matter is plain data");
    let mut yaml = String::with_capacity(json.len());
    for c in json.chars() {
        match c {
            '\u{7f}'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => {
                yaml += &format!("\\u{:04x}", u32::from(c));
            }
            _ => yaml.push(c),
        }
    }
    yaml
}
