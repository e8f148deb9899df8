//! One option as a document gives it: its name, its number, and what is said of it.

use std::sync::LazyLock;

use regex::Regex;

use crate::import::adr::outline::Part;
use crate::import::adr::pattern;
use crate::model::Rejected;
use crate::text::markdown::Item;
use crate::text::sentences::sentences;
use crate::text::vocabulary::{Term, fold, is_made_of};
use crate::text::{one_line, shorten};

const NAME_BYTES: usize = 120;
const REASON_BYTES: usize = 600;

/// A word and a number, as in "Option 2" or "[Alternative B]".
static WORD_AND_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \[? (?: (\p{Latin}+) [\ \#-]+ | (方案|案|选项|選択肢) \ * )
          \(? ( [0-9]{1,2} [a-z]? | [IVX]{2,4} | [A-Z] | (?i: one | two | three | four | five ) ) (?-u:\b) [\])]?",
    )
});
static BARE_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\(?([0-9]{1,2}|[A-Za-z])(?:[.)] |: | [–—-] |[.)]$)"));
static MARK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[(\[（]([^()\[\]]+)[)\]）]|^([^:]+): |(?: [–—-] |: )([^:–—]+)$"));
/// Where a sentence turns from naming an option to judging it.
static JUDGEMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ,?\ (?: but | however | because | yet | although ) \b | ,\ (?: which | since | as | so | this ) \b
        | \ (?: was | were | is | are ) \ (?: also\ )? (?: considered | rejected | evaluated | discarded | ruled\ out )",
    )
});
static PRO_OR_CON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?im)(?:^| )(?:pros?|cons?|(?:dis)?advantages|drawbacks) *(?::|$)|^(?:good|bad), because",
    )
});
static PREDICATE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r",? (?:would|will|could|can|might|is|are|has|requires) |, | \("));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Won,
    Favoured,
    Lost,
}

#[derive(Clone, Debug, Default)]
pub struct Candidate {
    pub name: String,
    /// The 2 of "Option 2", in lower case.
    pub number: Option<String>,
    /// Plain text, a line for each block.
    pub said: String,
    mark: Option<Verdict>,
}

impl Candidate {
    /// From words that are all name, such as a heading.
    pub fn named(name: &str, said: &str) -> Self {
        let said = said.trim_start_matches(is_separator).to_owned();
        let mut candidate = Self { name: one_line(name), said, ..Self::default() };
        candidate.take_marks();
        if let Some((number, rest)) = split_number(&candidate.name) {
            candidate.number = Some(number);
            // "Rule 2" may be all the name that there is.
            if !rest.is_empty() {
                candidate.name = rest.to_owned();
            }
        }
        candidate.name = candidate.name.trim_matches(is_separator).to_owned();
        candidate
    }

    /// From an item or a paragraph, which opens with the name and goes on to speak of it.
    pub fn from_item(item: &Item) -> Self {
        let Some(label) = &item.label else { return Self::from_sentence(&item.text) };
        let mut candidate = Self::named(label, &item.text);
        let is_only_number = split_number(&candidate.name).is_some_and(|(_, rest)| rest.is_empty());
        let verdict = verdict_in(label, Place::Name);
        if is_only_number || is_made_of(&fold(label), &[Term::LOST, Term::OPTION]) {
            let number = candidate.number;
            let mark = candidate.mark.or(verdict);
            candidate = Self::from_sentence(&candidate.said);
            candidate.number = number;
            candidate.mark = candidate.mark.or(mark);
        }
        candidate
    }

    pub fn from_sentence(text: &str) -> Self {
        let start = split_number(text).map_or(0, |(_, rest)| text.len() - rest.len());
        let mut end = start + name_length(&text[start..]);
        // "Pros:" on the next line, with no blank line between, is joined to the name.
        if let Some(label) = PRO_OR_CON.find(&text[start..]) {
            end = end.min(start + label.start());
        }
        // What follows "Option 2:" is its author's own name for it.
        if start == 0
            && let Some(judgement) = JUDGEMENT.find(&text[..end])
        {
            end = judgement.start();
        }
        if end - start > NAME_BYTES {
            let cuts = PREDICATE.find_iter(&text[start..end]).map(|cut| start + cut.start());
            let mut cuts = cuts.filter(|&cut| text[start..cut].matches(' ').count() >= 2);
            end = cuts.next().unwrap_or(end);
        }
        Self::named(&text[..end], &text[end..])
    }

    /// Takes "(chosen)", "Rejected:" and the like out of the name.
    fn take_marks(&mut self) {
        let marked = MARK.captures_iter(&self.name).find_map(|found| {
            let words = found.iter().skip(1).flatten().next()?.as_str();
            Some((verdict_in(words, Place::Name)?, found.get_match().range()))
        });
        if let Some((verdict, range)) = marked {
            self.mark = Some(verdict);
            self.name.replace_range(range, "");
        }
        for (sign, verdict) in [('✅', Verdict::Won), ('✓', Verdict::Won), ('❌', Verdict::Lost)]
        {
            if self.name.contains(sign) {
                self.mark = Some(verdict);
                self.name = self.name.replace(sign, "");
            }
        }
        self.name = self.name.trim().to_owned();
    }

    pub fn add(&mut self, said: &str) {
        self.said = format!("{}\n{said}", self.said).trim().to_owned();
    }

    /// Takes in what another part of the document says of the same option.
    pub fn merge(&mut self, other: &Self) {
        self.add(&other.said);
        self.mark = self.mark.or(other.mark);
    }

    pub fn is_same(&self, other: &Self) -> bool {
        fold(&self.name) == fold(&other.name)
    }

    /// False for "Pros", "None", a question, or a remark such as "It is slow".
    pub fn is_an_option(&self) -> bool {
        const PRONOUNS: [&str; 6] = ["it", "its", "this", "these", "they", "there"];
        let name = fold(&self.name);
        let is_label = [Term::AGAINST, Term::REMARK, Term::WON, Term::LOST, Term::FAVOURED];
        let is_label = [&is_label[..], &[Term::OPTION, Term::OPTIONS, Term::FILLER]].concat();
        let is_one_letter = name.len() == 1;
        (is_one_letter || !is_made_of(&name, &is_label))
            && Part::of(&self.name).is_none()
            && !PRONOUNS.iter().any(|word| name.starts_with(&format!("{word} ")))
            && !self.name.ends_with('?')
    }

    pub fn has_pros_or_cons(&self) -> bool {
        PRO_OR_CON.is_match(&self.said)
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.mark.or_else(|| verdict_in(&self.said, Place::Prose))
    }

    pub fn into_rejected(self) -> Rejected {
        Rejected {
            option: shorten(&self.name, NAME_BYTES).into(),
            reason: shorten(&one_line(&objections(&self.said)), REASON_BYTES).into(),
        }
    }
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || "—–-:：.。,;|→".contains(c)
}

/// The number that a text opens with, and the rest.
pub fn split_number(text: &str) -> Option<(String, &str)> {
    let worded = numbers(text).next().filter(|(_, range)| range.start == 0);
    let (number, end) = match worded {
        Some((number, range)) => (number, range.end),
        None => {
            let found = BARE_NUMBER.captures(text)?;
            (found[1].to_lowercase(), found[0].len())
        }
    };
    Some((number, text[end..].trim_start_matches(is_separator)))
}

/// Each "Option 2" in a text: the number, and where the words stand.
pub fn numbers(text: &str) -> impl Iterator<Item = (String, std::ops::Range<usize>)> {
    WORD_AND_NUMBER.captures_iter(text).filter_map(|found| {
        let word = fold(found.get(1).or(found.get(2))?.as_str());
        let is_option = Term::OPTION.is(&word) || word == "options";
        let number = found[3].to_lowercase();
        let spelled =
            (1..).zip(["one", "two", "three", "four", "five"]).find(|(_, word)| *word == number);
        let number = spelled.map_or(number, |(digit, _)| u8::to_string(&digit));
        is_option.then(|| (number, found.get_match().range()))
    })
}

/// How much of the text is a name: up to a dash, colon or full stop outside code and brackets.
fn name_length(text: &str) -> usize {
    const ENDS: [&str; 12] =
        [" — ", "—", " – ", " - ", " -- ", " | ", " → ", " -> ", ": ", "; ", "：", "。"];
    let sentence = sentences(text).next().unwrap_or(text);
    let mut in_code = false;
    let mut brackets = 0_u32;
    for (at, c) in text.char_indices() {
        match c {
            '\n' => return at,
            '`' => in_code = !in_code,
            _ if in_code => {}
            '(' => brackets += 1,
            ')' => brackets = brackets.saturating_sub(1),
            _ if brackets > 0 => {}
            _ if ENDS.iter().any(|end| text[at..].starts_with(end)) => return at,
            '.' | '?' | '!' if at + 1 >= sentence.len() && text[at + 1..].starts_with(' ') => {
                return at + 1;
            }
            _ => {}
        }
    }
    text.len()
}

#[derive(PartialEq)]
enum Place {
    Name,
    Prose,
}

/// The verdict in a clause that says nothing else, such as "Chosen." or "We rejected it because".
fn verdict_in(text: &str, place: Place) -> Option<Verdict> {
    let harmless = [Term::FILLER, Term::OPTION, Term::DECISION];
    for clause in text.split_inclusive(|c| "\n.,;:()[]|—–。，：（）".contains(c)) {
        let folded = fold(clause);
        let says = |term: Term| {
            let (before, after) = term.split(&folded)?;
            is_made_of(before, &harmless).then_some(after)
        };
        if says(Term::LOST).is_some() {
            return Some(Verdict::Lost);
        }
        // "Chosen: another one" closes a list of options, and is not said of the last.
        if place == Place::Prose && clause.ends_with([':', '：']) {
            continue;
        }
        let is_all = |after: &str| is_made_of(after, &harmless) || after.starts_with("because");
        let is_self_reference = place == Place::Prose && folded.starts_with("this adr");
        if says(Term::WON).is_some_and(is_all) && !is_self_reference {
            return Some(Verdict::Won);
        }
        if says(Term::FAVOURED).is_some_and(is_all) {
            return Some(Verdict::Favoured);
        }
    }
    None
}

/// What is said against an option under labels such as "Cons:", or else all that is said of it.
fn objections(said: &str) -> String {
    let mut against = Vec::new();
    let mut under_label = false;
    for line in said.lines() {
        let labelled =
            [", because", " because", ":", "："].iter().filter_map(|end| line.split_once(end));
        let (label, rest) = labelled.min_by_key(|(label, _)| label.len()).unwrap_or((line, ""));
        let label = fold(label);
        let rest = rest.trim_start_matches(is_separator);
        let is_against = Term::AGAINST.is(&label) || Term::LOST.is(&label);
        if is_against || Term::REMARK.is(&label) || Part::of(&label).is_some() {
            under_label = is_against && rest.is_empty();
            if is_against && !rest.is_empty() {
                against.push(rest);
            }
        } else if let Some(crossed) = line.strip_prefix('❌') {
            against.push(crossed);
        } else if under_label {
            against.push(line);
        }
    }
    if against.is_empty() {
        return said.to_owned();
    }
    let against: Vec<_> = against.iter().map(|line| line.trim().trim_end_matches('.')).collect();
    against.join("; ")
}
