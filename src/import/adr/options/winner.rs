//! Which of the options won.

use std::sync::LazyLock;

use foldhash::HashSet;
use regex::Regex;

use super::candidate::{Candidate, Verdict, numbers, split_number};
use super::prose::sentences;
use crate::import::adr::pattern;
use crate::text::markdown::{self, Block, plain};
use crate::text::terms::terms;
use crate::text::vocabulary::{Term, fold};

static BRACKETED_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^| )(?:\(?([0-9]|[A-Z])\)|#([1-9])\b)"));

/// A sentence whose main verb is negated, unlike "Use SQLite, not Redis".
static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[^,;:(—]{0,80}\b(?:is|are|will|shall|should|do|does|decided|chose) (?:not|against)\b",
    )
});

/// What a document says of its winner.
pub struct Choice<'a> {
    /// X in `Chosen option: "X", because`, or else the decision's first sentence.
    words: String,
    /// The same, folded and cut before any "instead of".
    name: String,
    title: String,
    document: &'a str,
}

impl<'a> Choice<'a> {
    pub fn of(decision: &str, title: &str, document: &'a str) -> Self {
        let words = winning_words(decision);
        let name = fold(split_number(&words).map_or(&words, |(_, rest)| rest));
        Self { name, words, title: fold(title), document }
    }

    /// The options named in any sentence that says something was chosen.
    fn announced(&self, options: &[Candidate]) -> Vec<usize> {
        let document = plain(self.document);
        let announces = |sentence: &&str| {
            let folded = fold(sentence);
            let label = sentence.split_once(':').map(|(label, _)| fold(label));
            (label.is_some_and(|label| Term::DECISION.is(&label)) || Term::WON.is_in(&folded))
                && !Term::LOST.is_in(&folded)
                && !folded.starts_with("if ")
                && !Term::NOT.is_in(before_contrast(&folded, Term::WON))
        };
        let announcements = sentences(&document).into_iter().filter(announces);
        announcements.flat_map(|sentence| referred_to(options, sentence)).collect()
    }

    /// The positions of the winners, by signs that leave no doubt.
    pub fn sure_winners(&self, options: &[Candidate]) -> Vec<usize> {
        let marked = having(options, |option| option.verdict() == Some(Verdict::Won));
        let mut winners = having(options, |option| fold(&option.name) == self.name);
        if winners.is_empty() && !Term::LOST.is_in(&self.name) {
            winners = self.words.lines().flat_map(|line| referred_to(options, line)).collect();
        }
        if winners.is_empty() && marked.is_empty() {
            winners = self.announced(options);
        }
        winners.extend(marked);
        winners
    }

    /// The winners of a list that must hold one, by the first sign that shows any.
    pub fn likely_winners(&self, options: &[Candidate]) -> Vec<usize> {
        let left = having(options, |option| option.verdict() != Some(Verdict::Lost));
        // The decision names its winner by a number that could not be matched, so its other words
        // may be about a loser.
        let is_numbered = !first_numbers(&self.words).is_empty();
        let chosen = if is_numbered { "" } else { before_contrast(&self.name, Term::RATHER_THAN) };
        // A title may name the winner or only the question, so it never counts alone.
        let title =
            if chosen.is_empty() { "" } else { before_contrast(&self.title, Term::RATHER_THAN) };
        let signs = [
            if left.len() == 1 && options.len() > 1 { left.clone() } else { Vec::new() },
            having(options, |option| is_within(&fold(&option.name), chosen)),
            having(options, |option| is_within(chosen, &fold(&option.name))),
            having(options, |option| option.verdict() == Some(Verdict::Favoured)),
            self.closest(options, chosen),
            self.closest(options, &format!("{chosen} {title}")),
        ];
        for mut winners in signs {
            winners.retain(|winner| left.contains(winner));
            if !winners.is_empty() {
                return winners;
            }
        }
        Vec::new()
    }

    /// Whether one of the options only repeats the decision, or is recommended.
    pub fn is_among(&self, options: &[Candidate]) -> bool {
        let chosen = before_contrast(&self.name, Term::RATHER_THAN);
        let title = before_contrast(&self.title, Term::RATHER_THAN);
        let said: HashSet<_> = terms(&format!("{chosen} {title}")).into_iter().collect();
        options.iter().any(|option| match option.verdict() {
            Some(verdict) => verdict != Verdict::Lost,
            None => {
                let name = fold(&option.name);
                let is_negated = Term::NOT.is_in(&name) || name.starts_with("don t");
                !is_negated && terms(&name).iter().all(|term| said.contains(term))
            }
        })
    }

    /// The option whose own words the text has clearly more of than any other's.
    fn closest(&self, options: &[Candidate], text: &str) -> Vec<usize> {
        let said: HashSet<_> = terms(text).into_iter().collect();
        let words_of = |option: &Candidate| {
            let name = option.name.split(" (").next().unwrap_or_default();
            HashSet::from_iter(terms(&fold(name)))
        };
        let names: Vec<_> = options.iter().map(words_of).collect();
        // A name that is there whole may have no word of its own, as "schema" beside "shared schema".
        let whole =
            names.iter().enumerate().filter(|(_, name)| !name.is_empty() && name.is_subset(&said));
        let whole: Vec<_> = whole.map(|(position, _)| position).collect();
        let mut scores = Vec::new();
        for (position, name) in names.iter().enumerate() {
            // A word that two options have tells nothing.
            let is_own =
                |term: &&String| names.iter().filter(|name| name.contains(*term)).count() == 1;
            let own = name.iter().filter(is_own);
            let matched = own.clone().filter(|term| said.contains(*term)).count();
            scores.push(Score { percent: matched * 100 / own.count().max(1), matched, position });
        }
        scores.sort_unstable_by_key(|score| score.percent);
        if !whole.is_empty() {
            // Two claims to have won are no answer.
            let is_rival = |score: &Score| score.matched > 1 && !whole.contains(&score.position);
            return if scores.iter().any(is_rival) { Vec::new() } else { whole };
        }
        let Some(best) = scores.pop() else { return Vec::new() };
        // One word in three, and half as many again as any other option has.
        let beats =
            |other: &Score| best.percent * 2 >= other.percent * 3 && best.matched >= other.matched;
        if best.percent >= 33 && !scores.is_empty() && scores.iter().all(beats) {
            return vec![best.position];
        }
        Vec::new()
    }
}

/// How many of an option's own words a text has.
struct Score {
    percent: usize,
    matched: usize,
    position: usize,
}

fn winning_words(decision: &str) -> String {
    const LABEL_WORDS: usize = 4;
    const SENTENCES_AFTER_A_DENIAL: usize = 2;
    // The earlier snowball wrote `Chose **A, B**. Its description.`
    if let Some(bold) = decision.strip_prefix("Chose ")
        && let Some(label) = markdown::paragraph(bold).label
    {
        return label;
    }
    // A quotation at the top is a later note.
    let blocks = markdown::blocks(decision);
    let start = blocks.iter().find(|(block, _)| !matches!(block, Block::Other));
    let text = plain(&decision[start.map_or(0, |(_, range)| range.start)..]);
    let mut lines = text.lines().map(str::trim);
    let mut first = lines.next().unwrap_or_default();
    if let Some((label, named)) = first.split_once([':', '：'])
        && (Term::WON.is_in(&fold(label)) || Term::DECISION.is(&fold(label)))
        && label.split(' ').count() <= LABEL_WORDS
        && numbers(label).next().is_none()
    {
        if named.trim().is_empty() {
            // A list follows, which may hold several winners.
            first = lines.next().unwrap_or_default();
            let more = lines.take_while(|line| split_number(line).is_some());
            return [first].into_iter().chain(more).collect::<Vec<_>>().join("\n");
        }
        // What follows the label is a name, whatever it denies.
        let named = named.split(" because").next().unwrap_or(named);
        return unquoted(
            sentences(named).into_iter().next().filter(|it| !is_number(it)).unwrap_or(named),
        );
    }
    // "We will not use Redis" names a loser, and the winner comes after.
    let later = lines.flat_map(sentences).take(SENTENCES_AFTER_A_DENIAL);
    let mut affirming = sentences(first).into_iter().chain(later).filter(|it| !DENIAL.is_match(it));
    let sentence = match affirming.next() {
        Some(sentence) if is_number(&sentence) => first,
        Some(sentence) => sentence,
        None => "",
    };
    // "Since Redis is large, we take SQLite"
    let sentence = match sentence.split_once(", ") {
        Some((reason, rest)) if Term::RATHER_THAN.opens(&fold(reason)) => rest,
        _ => sentence,
    };
    unquoted(sentence.split(" because").next().unwrap_or(sentence))
}

/// The full stop of "2. Poll" ends no sentence.
fn is_number(sentence: &&str) -> bool {
    sentence.len() <= 3
}

fn unquoted(name: &str) -> String {
    name.trim_matches([' ', '"', '“', '”', '\'', ',', '.']).to_owned()
}

fn before_contrast(folded: &str, contrast: Term) -> &str {
    contrast.split(folded).map_or(folded, |(before, _)| before)
}

fn having(options: &[Candidate], holds: impl Fn(&Candidate) -> bool) -> Vec<usize> {
    (0..options.len()).filter(|&position| holds(&options[position])).collect()
}

fn is_within(part: &str, whole: &str) -> bool {
    !part.is_empty() && format!(" {whole} ").contains(&format!(" {part} "))
}

/// The numbers that a sentence gives first, as in "options 2 and 3" or "choose (2)". Later ones
/// are as a rule those that the winner is compared with.
fn first_numbers(sentence: &str) -> Vec<String> {
    let sentence = sentence.replace('`', "");
    let worded = numbers(&sentence).next();
    let bracketed = BRACKETED_NUMBER.captures(&sentence).and_then(|found| {
        Some((found.get(1).or(found.get(2))?.as_str().to_lowercase(), found.get_match().range()))
    });
    let first = worded.into_iter().chain(bracketed).min_by_key(|(_, at)| at.start);
    let mut named = Vec::from_iter(split_number(&sentence).map(|(number, _)| number));
    let Some((number, at)) = first else { return named };
    if Term::RATHER_THAN.is_in(&fold(&sentence[..at.start])) {
        return named;
    }
    named.push(number);
    for word in sentence[at.end..].split([' ', ',', '+', '&']) {
        let word = word.trim_matches(['(', ')', '.']);
        if (1..=2).contains(&word.len()) && !word.contains(char::is_lowercase) {
            named.push(word.to_lowercase());
        } else if !matches!(word, "" | "and") && !Term::OPTION.is(&fold(word)) {
            break;
        }
    }
    named
}

/// The options that a sentence names by number or by place: "option 2", "the second approach".
fn referred_to(options: &[Candidate], sentence: &str) -> Vec<usize> {
    let mut named = first_numbers(sentence);
    named.push(sentence.to_lowercase());
    let mut positions =
        having(options, |option| option.number.as_ref().is_some_and(|own| named.contains(own)));

    let folded = fold(sentence);
    let folded = before_contrast(&folded, Term::RATHER_THAN);
    let last = options.len().saturating_sub(1);
    let places =
        [("first", 0), ("second", 1), ("third", 2), ("fourth", 3), ("last", last), ("final", last)];
    for (word, position) in places {
        // One word may stand between, as in "the first, simpler approach".
        let after = folded.split_once(&format!("the {word} ")).map_or("", |(_, after)| after);
        if after.split(' ').take(2).any(|word| Term::OPTION.is(word)) && position < options.len() {
            positions.push(position);
        }
    }
    if options.len() == 2 {
        positions.extend(["the former", "the latter"].iter().position(|it| is_within(it, folded)));
    }
    positions
}
