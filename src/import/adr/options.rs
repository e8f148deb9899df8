//! Which options an ADR turned down, and why.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Tag};
use regex::Regex;

use super::outline::{Outline, Part, lead, words};
use crate::model::Rejected;
use crate::text::markdown::{self, Item};
use crate::text::{one_line, shorten};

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

/// The options of a section: its numbered bold lines, its list, its subsections or its table's rows.
fn listed(section: &str) -> Vec<Rejected> {
    let mut options = bold_lines(section);
    if options.is_empty() {
        options.extend(markdown::items(lead(section)).into_iter().map(item));
    }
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

/// Lines such as `**Option 2: Polling**`, which stand in for headings.
fn bold_lines(section: &str) -> Vec<Rejected> {
    let is_option =
        |line: &&str| line.strip_prefix("**").is_some_and(|rest| NUMBERED.is_match(rest));
    let lines: Vec<_> = section.lines().collect();
    let option = |(at, line): (usize, &&str)| {
        let said =
            lines[at + 1..].iter().take_while(|line| !is_option(line) && !line.starts_with('#'));
        let said = said.copied().collect::<Vec<_>>().join("\n");
        let Rejected { option, reason } = item(markdown::items(&format!("- {line}")).pop()?);
        Some(Rejected { option, reason: objection(&format!("{reason}\n\n{said}")) })
    };
    lines.iter().enumerate().filter(|(_, line)| is_option(line)).filter_map(option).collect()
}

fn item(Item { label, text }: Item) -> Rejected {
    let is_separator = |c| " \n—–-:.".contains(c);
    let (option, reason) = match label {
        Some(label) if !name(&label).is_empty() => (label, text),
        Some(number) => split(&format!("{number} {}", text.trim_start_matches(is_separator))),
        None => split(&text),
    };
    Rejected {
        option: option.trim().trim_end_matches([':', '.']).to_owned(),
        reason: reason.trim_start_matches(is_separator).to_owned(),
    }
}

/// An option's name, and what is said after it.
fn split(text: &str) -> (String, String) {
    let start = NUMBERED.find(text).map_or(0, |number| number.end());
    let ends = ["\n", " — ", " – ", " - ", " -- ", ": ", ". "];
    let ends = ends.iter().flat_map(|end| text[start..].match_indices(end).take(8));
    let is_outside_code = |&at: &usize| text[..at].matches('`').count().is_multiple_of(2);
    let end = ends.map(|(at, _)| start + at).filter(is_outside_code).min();
    let (option, reason) = text.split_at(end.unwrap_or(text.len()));
    (option.to_owned(), reason.to_owned())
}

fn subsections(text: &str) -> Vec<Rejected> {
    let sections = markdown::sections(text);
    let level = sections.iter().map(|section| section.level).min();
    let outermost = sections.into_iter().filter(|section| Some(section.level) == level);
    outermost
        .map(|section| Rejected { option: section.heading, reason: objection(section.body) })
        .collect()
}

/// What is said against an option, or else all that is said of it.
fn objection(text: &str) -> String {
    let said = markdown::plain(text);
    let leads = ["Bad, because", "Bad:", "Con:", "Cons:", "Rejected because", "Rejected:"];
    let against =
        said.lines().filter_map(|line| leads.iter().find_map(|lead| line.strip_prefix(lead)));
    let against: Vec<_> = against.map(|line| line.trim().trim_end_matches('.')).collect();
    if against.iter().all(|line| line.is_empty()) { said.clone() } else { against.join("; ") }
}
