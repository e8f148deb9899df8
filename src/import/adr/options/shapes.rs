//! The shapes in which a section sets out its options.

use super::candidate::{Candidate, numbers};
use super::prose;
use crate::import::adr::outline::lead;
use crate::text::markdown::{self, Block, plain};
use crate::text::vocabulary::{Term, fold};

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    List,
    Table,
    BoldParagraphs,
    Prose,
}

/// The options of a section that is about options.
pub fn candidates(section: &str) -> Vec<Candidate> {
    let opening = lead(section);
    let (shape, mut listed) = in_blocks(opening);
    let mut headed = numbered(section);
    if headed.is_empty() {
        headed = subsections(section);
    }
    match shape {
        _ if headed.is_empty() => listed,
        Some(Shape::List | Shape::Table) if add_details(&mut listed, &headed) => listed,
        // "We considered X, but it has these flaws:", and a subsection for each flaw.
        Some(Shape::Prose) if introduces_reasons(&plain(opening)) => {
            let last = listed.len() - 1;
            listed[last].add(&plain(&section[opening.len()..]));
            listed
        }
        _ => headed,
    }
}

/// Only the options that a paragraph or an item puts forward in so many words.
pub fn put_forward(section: &str) -> Vec<Candidate> {
    let mut passages = Vec::new();
    for (block, range) in markdown::blocks(section) {
        match block {
            Block::Paragraph => passages.push(&section[range]),
            Block::List(items) => passages.extend(items),
            _ => {}
        }
    }
    passages.into_iter().filter_map(|passage| prose::put_forward(&plain(passage))).collect()
}

/// Adds what is said in `details` to the options that it speaks of. False if they are of others.
pub fn add_details(listed: &mut [Candidate], details: &[Candidate]) -> bool {
    let is_parallel = listed.len() == details.len();
    let mut matched = 0;
    for (position, candidate) in listed.iter_mut().enumerate() {
        let by_name = details.iter().find(|detail| detail.is_same(candidate));
        let by_number =
            details.iter().find(|it| it.number.is_some() && it.number == candidate.number);
        let by_position = if is_parallel { details.get(position) } else { None };
        if let Some(detail) = by_name.or(by_number).or(by_position) {
            candidate.merge(detail);
            matched += 1;
        }
    }
    matched * 2 >= details.len()
}

/// Headings and paragraphs that open with "Option 2" or the like, at whatever level.
pub fn numbered(text: &str) -> Vec<Candidate> {
    let is_numbered = |text: &str| numbers(text).next().is_some_and(|(_, at)| at.start <= 4);
    let sections = markdown::sections(text);
    let headed = sections.iter().filter(|section| is_numbered(&section.heading));
    let level = headed.clone().map(|section| section.level).min();
    let headed = headed.filter(|section| Some(section.level) == level);
    let mut candidates: Vec<_> = headed.map(from_section).collect();
    if !candidates.is_empty() {
        return candidates;
    }
    let mut is_open = false;
    for (block, range) in markdown::blocks(text) {
        let source = &text[range];
        let item = markdown::paragraph(source);
        // Without bold, only a colon tells "Option 2: poll" from "Option 2 is slower".
        let is_label = item.text.split_once(':').is_some_and(|(label, _)| label.len() < 16);
        let opening = item.label.as_deref().unwrap_or(if is_label { &item.text } else { "" });
        match (block, candidates.last_mut()) {
            (Block::Paragraph, _) if is_numbered(opening) => {
                candidates.push(Candidate::from_item(&item));
                is_open = true;
            }
            (Block::Heading, _) => is_open = false,
            (_, Some(last)) if is_open => last.add(&plain(source)),
            _ => {}
        }
    }
    candidates
}

pub fn subsections(text: &str) -> Vec<Candidate> {
    let sections = markdown::sections(text);
    let level = sections.iter().map(|section| section.level).min();
    let outermost = sections.iter().filter(|section| Some(section.level) == level);
    let sums_up = |candidate: &Candidate| {
        let name = fold(&candidate.name);
        name.contains("alternatives")
            || ["comparison", "why ", "summary", "decision ", "evaluation "]
                .iter()
                .any(|it| name.starts_with(it))
    };
    outermost.map(from_section).filter(|it| it.is_an_option() && !sums_up(it)).collect()
}

fn from_section(section: &markdown::Section) -> Candidate {
    let said = plain(section.body);
    let candidate = Candidate::named(&section.heading, &said);
    let is_only_number = numbers(&candidate.name).any(|(_, at)| at.len() == candidate.name.len());
    if !is_only_number || said.is_empty() {
        return candidate;
    }
    let mut named = prose::put_forward(&said).unwrap_or_else(|| Candidate::from_sentence(&said));
    named.merge(&Candidate::named(&section.heading, ""));
    named.number = candidate.number;
    named
}

/// The first block that names options sets the shape. Blocks of another shape speak of the
/// option before them.
fn in_blocks(text: &str) -> (Option<Shape>, Vec<Candidate>) {
    let mut shape = None;
    let mut candidates: Vec<Candidate> = Vec::new();
    let mut before = String::new();
    let blocks = markdown::blocks(text);
    for (block, range) in &blocks {
        let source = &text[range.clone()];
        let said = plain(source);
        let (found_shape, found) = match block {
            Block::List(items) if introduces_options(&before, items) => (Shape::List, list(items)),
            Block::Table(rows) => (Shape::Table, table(rows)),
            Block::Paragraph => paragraph(source, blocks.len() == 1),
            _ => (Shape::Prose, Vec::new()),
        };
        if !found.is_empty() && shape.is_none_or(|shape| shape == found_shape) {
            shape = Some(found_shape);
            candidates.extend(found);
        } else if let Some(last) = candidates.last_mut()
            && matches!(shape, Some(Shape::BoldParagraphs | Shape::Prose))
        {
            last.add(&said);
        }
        before = said;
    }
    (shape, candidates)
}

fn paragraph(source: &str, stands_alone: bool) -> (Shape, Vec<Candidate>) {
    let item = markdown::paragraph(source);
    if item.label.is_some() {
        let candidate = Some(Candidate::from_item(&item)).filter(Candidate::is_an_option);
        return (Shape::BoldParagraphs, candidate.into_iter().collect());
    }
    match prose::put_forward(&item.text) {
        Some(candidate) => (Shape::Prose, vec![candidate]),
        None if stands_alone => (Shape::Prose, prose::run_in(&item.text)),
        None => (Shape::Prose, Vec::new()),
    }
}

/// Whether a list after these words is of options, and not of reasons, steps or requirements.
fn introduces_options(before: &str, items: &[&str]) -> bool {
    let Some(last) = prose::sentences(before).pop() else { return true };
    let last = fold(last);
    let is_labelled = |item: &&str| markdown::items(item).iter().all(|item| item.label.is_some());
    if introduces_reasons(before) || last.contains("criteria") || last.contains("requirement") {
        return false;
    }
    [Term::OPTIONS, Term::ALTERNATIVES, Term::LOST].iter().any(|term| term.is_in(&last))
        || last.contains("considered")
        || items.iter().all(is_labelled)
}

fn introduces_reasons(text: &str) -> bool {
    let Some(last) = prose::sentences(text).pop() else { return false };
    let words = fold(last);
    let is_of_several = Term::OPTIONS.is_in(&words) || words.contains("alternatives");
    last.ends_with(':')
        && !is_of_several
        && (Term::AGAINST.is_in(&words) || words.ends_with("because") || words.ends_with("reasons"))
}

pub fn list(items: &[&str]) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for source in items {
        let Some(item) = markdown::items(source).pop() else { continue };
        let in_prose = if item.label.is_none() { prose::put_forward(&item.text) } else { None };
        let mut candidate = in_prose.unwrap_or_else(|| Candidate::from_item(&item));
        if source.trim_start().starts_with(|c: char| c.is_ascii_digit()) {
            candidate.number.get_or_insert((candidates.len() + 1).to_string());
        }
        candidates.push(candidate);
    }
    candidates.retain(Candidate::is_an_option);
    candidates
}

/// A row for each option, or a column if the rows are criteria.
pub fn table(rows: &[Vec<String>]) -> Vec<Candidate> {
    let [header, body @ ..] = rows else { return Vec::new() };
    let corner = header.first().map(|cell| fold(cell)).unwrap_or_default();
    let is_number = |row: &Vec<String>| row.first().is_some_and(|cell| cell.len() <= 2);
    let name_column = usize::from(body.iter().all(is_number));
    let is_about_one = |cell: &String| {
        let cell = fold(cell);
        Term::AGAINST.is_in(&cell) || Term::REMARK.is_in(&cell) || Term::RATIONALE.is_in(&cell)
    };
    let rows_are_criteria = name_column == 0
        && (corner.is_empty() || Term::REMARK.is(&corner))
        && !header.iter().skip(1).any(is_about_one);
    if rows_are_criteria {
        return header.iter().skip(1).map(|name| Candidate::named(name, "")).collect();
    }
    let mut candidates = Vec::new();
    for row in body.iter().filter(|row| row.len() > name_column) {
        let cells = header.iter().zip(row).skip(name_column + 1);
        let mut said: Vec<_> = cells.map(|(label, cell)| format!("{label}: {cell}")).collect();
        if said.len() == 1 {
            said = vec![row[name_column + 1].clone()];
        }
        let name = match name_column {
            0 => row[0].clone(),
            _ => format!("{}) {}", row[0], row[1]),
        };
        candidates.push(Candidate::named(&name, &said.join("\n")));
    }
    candidates.retain(Candidate::is_an_option);
    candidates
}
