//! Which options an ADR turned down, and why.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Tag};
use regex::Regex;

use super::outline::{Outline, Part, lead, words};
use crate::model::Rejected;
use crate::model::markdown::{self, Item};
use crate::model::text::{one_line, shorten};

const MOST_OPTIONS: usize = 20;
const OPTION_BYTES: usize = 200;
const REASON_BYTES: usize = 600;

static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?i)^(?:(?:option|alternative) ([0-9]+|[a-z])\b|([0-9]+|[a-z])[.)] )[\s:.)–—-]*";
    Regex::new(pattern).expect("the pattern is valid")
});

/// `None` where the options are listed but the winner cannot be told: to call the winner
/// rejected would be worse than to say nothing.
pub fn rejected(outline: &Outline, title: &str) -> Option<Vec<Rejected>> {
    let choice = outline.body(Part::Decision).map(choice).unwrap_or_default();
    let considered = outline.body(Part::Options).map(listed).unwrap_or_default();
    let winners = winners(&considered, &choice, title);
    let mut lost: Vec<_> = considered.iter().filter(|o| !winners.contains(o)).cloned().collect();
    let is_undecided = winners.is_empty() && !lost.is_empty();
    if is_undecided {
        lost.clear();
    }
    let others = outline.body(Part::Alternatives).map(listed).unwrap_or_default();
    lost.extend(others.into_iter().filter(|o| !is_marked(o) && name(&o.option) != name(&choice)));
    if is_undecided && lost.is_empty() {
        return None;
    }
    let weighed =
        [Part::ProsAndCons, Part::Options].into_iter().filter_map(|part| outline.body(part));
    let weighed: Vec<_> = weighed.flat_map(subsections).collect();
    let explained = |Rejected { option, reason }| {
        let weighing = weighed.iter().find(|weighing| is_same(&weighing.option, &option));
        let reason = weighing.map_or(&reason, |weighing| &weighing.reason);
        let bare = NUMBERED.replace(&option, "");
        Rejected {
            option: shorten(if bare.is_empty() { &option } else { &bare }, OPTION_BYTES).into(),
            reason: shorten(&one_line(reason), REASON_BYTES).into(),
        }
    };
    Some(lost.into_iter().take(MOST_OPTIONS).map(explained).collect())
}

/// The words that name the winner: X in `Chosen option: "X", because`, or else the first sentence.
fn choice(decision: &str) -> String {
    let bold = markdown::events(decision).find(|(event, _)| *event == Event::Start(Tag::Strong));
    if let Some((_, range)) = bold.filter(|(_, range)| decision[..range.start].trim() == "Chose") {
        return markdown::plain(&decision[range]);
    }
    let text = markdown::plain(decision);
    let first = text.lines().next().unwrap_or_default();
    let named = first.split_once(':').filter(|(lead, _)| words(lead).starts_with("chosen"));
    let text = named.map_or(first, |(_, named)| named);
    let ends = [" because", ". ", " instead of ", " rather than ", " over ", ", not "];
    text[..ends.iter().filter_map(|end| text.find(end)).min().unwrap_or(text.len())]
        .trim_matches([' ', '"', '“', '”', '\'', ','])
        .to_owned()
}

fn winners<'a>(options: &'a [Rejected], choice: &str, title: &str) -> Vec<&'a Rejected> {
    let within = |part: &str, whole: &str| {
        !part.is_empty() && format!(" {whole} ").contains(&format!(" {part} "))
    };
    let shared = |option: &Rejected| {
        let (option, choice) = (name(&option.option), name(choice));
        let count = option.split(' ').filter(|word| within(word, &choice)).count();
        count * 100 / option.split(' ').count()
    };
    let most_shared = options.iter().map(shared).max().unwrap_or(0).max(50);
    let numbered = |option: &Rejected| {
        number(&option.option).is_some_and(|n| within(&format!("option {n}"), &words(choice)))
    };
    // From the surest sign to the weakest.
    let signs: [&dyn Fn(&Rejected) -> bool; 7] = [
        &is_marked,
        &|option| name(&option.option) == name(choice),
        &numbered,
        &|option| within(&name(&option.option), &name(choice)),
        &|option| within(&name(choice), &name(&option.option)),
        &|option| within(&name(&option.option), &words(title)),
        &|option| shared(option) == most_shared,
    ];
    let shown = signs.iter().map(|sign| options.iter().filter(|o| sign(o)).collect::<Vec<_>>());
    shown.into_iter().find(|winners| !winners.is_empty()).unwrap_or_default()
}

fn is_marked(option: &Rejected) -> bool {
    let text = format!("{} {}", option.option, shorten(&option.reason, 16)).to_lowercase();
    ["(chosen", "(selected", "(accepted", "(this ", "✅"].iter().any(|mark| text.contains(mark))
}

fn name(option: &str) -> String {
    words(&NUMBERED.replace(option, ""))
}

fn number(option: &str) -> Option<String> {
    Some(NUMBERED.captures(option)?.iter().skip(1).flatten().next()?.as_str().to_lowercase())
}

fn is_same(one: &str, other: &str) -> bool {
    name(one) == name(other) || number(one).is_some_and(|n| Some(n) == number(other))
}

/// The options of a section: its list, its table's rows, or its subsections.
fn listed(section: &str) -> Vec<Rejected> {
    let mut options: Vec<_> = markdown::items(lead(section)).into_iter().map(item).collect();
    if options.is_empty() {
        options = subsections(section);
    }
    if options.is_empty() {
        let rows = section.lines().filter_map(|line| line.trim().strip_prefix('|')).skip(2);
        let cells = rows.filter_map(|row| row.split_once('|'));
        options.extend(cells.map(|(option, rest)| Rejected {
            option: markdown::plain(option),
            reason: markdown::plain(rest.trim_end_matches('|').rsplit('|').next().unwrap_or(rest)),
        }));
    }
    options.retain(|option| !matches!(&*words(&option.option), "" | "none" | "n a"));
    options
}

fn item(Item { label, text }: Item) -> Rejected {
    let is_whole = |label: &String| !name(label).is_empty();
    let (option, reason) = match label {
        Some(label) if is_whole(&label) => (label, text.as_str()),
        label => {
            let start = NUMBERED.find(&text).map_or(0, |number| number.end());
            let ends = ["\n", " — ", " – ", " - ", " -- ", ": ", ". "];
            let end = ends.iter().filter_map(|end| text[start..].find(end)).min();
            let (option, reason) = text.split_at(end.map_or(text.len(), |end| start + end));
            (format!("{} {option}", label.unwrap_or_default()), reason)
        }
    };
    Rejected {
        option: option.trim().trim_end_matches([':', '.']).to_owned(),
        reason: reason.trim_start_matches([' ', '\n', '—', '–', '-', ':', '.']).to_owned(),
    }
}

/// Each subsection as an option. Its reason is what is said against it, or else all that is said.
fn subsections(text: &str) -> Vec<Rejected> {
    let sections = markdown::sections(text);
    let level = sections.iter().map(|section| section.level).min();
    let option = |section: &markdown::Section| {
        let said = markdown::plain(section.body);
        let against = said.lines().filter_map(|line| {
            let leads = ["Bad, because", "Bad:", "Con:", "Cons:", "Rejected because", "Rejected:"];
            leads.iter().find_map(|lead| line.strip_prefix(lead))
        });
        let against: Vec<_> = against.map(|line| line.trim().trim_end_matches('.')).collect();
        let reason = if against.iter().all(|line| line.is_empty()) {
            said.clone()
        } else {
            against.join("; ")
        };
        Rejected { option: section.heading.clone(), reason }
    };
    sections.iter().filter(|section| Some(section.level) == level).map(option).collect()
}
