//! Finds the ADRs in one file: the file itself, its sections, or none.

use super::fields::Fields;
use super::markup;
use super::name::{Name, first_number};
use super::outline::{Outline, Part, lead};
use super::parts::{Adr, Parts};
use super::title::{self, Title};
use crate::model::{Record, stated};
use crate::text::markdown::{self, Section};
use crate::text::printable;
use crate::text::vocabulary::Term;

/// The ADRs in a file, or what the file is instead. `metadata` is YAML from a file beside it.
pub fn read(path: &str, text: &str, metadata: Option<&str>) -> Result<Vec<Adr>, &'static str> {
    // A no-break space after `#`, easily typed or pasted, would hide the heading.
    // A colour code would hide a number or a status.
    let text = printable(&markdown::normalized(text)).replace('\u{a0}', " ");
    let (front_matter, body) = markdown::front_matter(&text);
    let body = markup::to_markdown(path, body);
    let name = Name::of(path);
    if name.is_template() {
        return Err("a template");
    }
    if !name.is_numbered() {
        let entries = entries(path, &body, &name);
        if !entries.is_empty() {
            return Ok(entries);
        }
    }

    let mut fields = Fields::default();
    for yaml in front_matter.into_iter().chain(metadata) {
        fields.add_yaml(&yaml.replace('\u{a0}', " "));
    }
    fields.add_lines(lead(&body));
    let is_named = fields.get(Term::TITLE).is_some() || fields.named("start date").is_some();
    let body = with_headings(&body);
    let outline = Outline::of(&body, is_named);
    fields.add_sections(&outline);
    let title = match outline.title.as_deref().or(fields.get(Term::TITLE)) {
        Some(heading) => Title::of(&heading.replace("``", "`"), name.number()),
        None => Title::of(&title::from_name(name.text), None),
    };
    let parts = Parts { outline, fields, title };
    if parts.is_template() {
        return Err("a template");
    }
    if name.is_index && metadata.is_none() && !parts.is_more_than_an_index() {
        return Err("an index");
    }
    let is_argued = parts.has(Part::Context) || parts.has(Part::Summary);
    let is_adr = parts.is_decided() || (name.is_numbered() && is_argued);
    if !is_adr {
        return Err("no status and no decision");
    }
    let lacks_status = metadata.is_some() && parts.status_text().is_none();
    let mut adr = parts.into_adr(path, &text, name.number());
    if lacks_status {
        adr.doubts.push("took it as active, since its kep.yaml gives no status".to_owned());
    }
    Ok(vec![adr])
}

/// The decisions of a file that gives each a section, or none if it is not such a file.
fn entries(path: &str, body: &str, name: &Name) -> Vec<Adr> {
    let sections = markdown::sections(body);
    let part = |section: &Section| Part::of(&section.heading).filter(|_| is_bare(section));
    for level in 1..=4 {
        // These make it one ADR, whose subsections are no decisions of their own.
        let own_parts = sections.iter().filter(|section| section.level == level).filter_map(part);
        let own_parts: Vec<_> = own_parts.collect();
        if own_parts.contains(&Part::Decision) && own_parts.contains(&Part::Context)
            || own_parts.iter().any(|part| *part == Part::Field || part.lists_options())
        {
            break;
        }
        let free = sections.iter().filter(|it| it.level == level && part(it).is_none());
        let entries: Vec<_> = free.filter_map(|section| entry(path, section, name)).collect();
        let are_numbered = entries.iter().all(|adr| adr.number.is_some());
        if entries.len() > 1 || entries.len() == 1 && level > 1 && are_numbered {
            return entries;
        }
    }
    Vec::new()
}

/// Whether a heading names its part and no more, unlike "Decision: use cents".
fn is_bare(section: &Section) -> bool {
    section.heading.split_once(':').is_none_or(|(_, rest)| rest.trim().is_empty())
}

fn entry(path: &str, section: &Section, name: &Name) -> Option<Adr> {
    let title = Title::of(&section.heading, None);
    let subsections = markdown::sections(section.body);
    let is_numbered = |heading: &str| {
        Title::of(heading, None).numbering.is_some_and(|it| it.starts_with(char::is_alphabetic))
    };
    // A chapter, such as a year or a topic, that groups entries.
    if !is_numbered(&section.heading) && subsections.iter().any(|it| is_numbered(&it.heading)) {
        return None;
    }
    let body = format!("# Title\n\n{}", with_headings(section.body));
    let outline = Outline::of(&body, false);
    if outline.all(Part::Decision).len() > 1 {
        return None;
    }
    let mut fields = Fields::default();
    fields.add_sections(&outline);
    let mut parts = Parts { outline, fields, title };
    parts.outline.preamble = parts.outline.preamble.trim_start_matches("# Title");
    let is_entry = if name.is_index {
        parts.has(Part::Decision) && parts.is_more_than_an_index()
    } else {
        parts.is_decided() || is_numbered(&section.heading)
    };
    if !is_entry || parts.is_template() {
        return None;
    }
    let numbering = parts.title.numbering.clone().unwrap_or_default();
    let date = stated::date(&numbering);
    let number = if date.is_none() { first_number(&numbering) } else { None };
    let mut adr = parts.into_adr(path, section.body, number);
    adr.is_entry = true;
    adr.record.date = adr.record.date.or(date);
    // The file's name cannot tell its entries apart, so each keeps its number.
    adr.record.tags.splice(0..0, number.map(|number| format!("ADR-{number}")));
    Some(adr)
}

/// The number of an ADR that was imported from a file of decisions.
pub fn entry_number(record: &Record) -> Option<u32> {
    record.tags.first()?.strip_prefix("ADR-")?.parse().ok()
}

fn with_headings(body: &str) -> String {
    let is_part = |section: &Section| {
        let part = Part::of(&section.heading);
        matches!(part, Some(Part::Decision | Part::Context | Part::Summary)) && is_bare(section)
    };
    if markdown::sections(body).iter().any(is_part) {
        body.to_owned()
    } else {
        markup::labels_to_headings(body)
    }
}

#[cfg(test)]
mod tests;
