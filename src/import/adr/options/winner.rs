//! Which of the options won.

use foldhash::HashSet;

use super::candidate::{Candidate, Verdict, numbers, split_number};
use super::prose::sentences;
use crate::text::markdown::{self, plain};
use crate::text::terms::terms;
use crate::text::vocabulary::{Term, fold};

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
            winners = referred_to(options, &self.words);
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
        let chosen = before_contrast(&self.name, Term::RATHER_THAN);
        let signs = [
            if left.len() == 1 && options.len() > 1 { left.clone() } else { Vec::new() },
            having(options, |option| is_within(&fold(&option.name), chosen)),
            having(options, |option| is_within(chosen, &fold(&option.name))),
            having(options, |option| option.verdict() == Some(Verdict::Favoured)),
            self.closest(options, chosen),
            self.closest(
                options,
                &format!("{chosen} {}", before_contrast(&self.title, Term::RATHER_THAN)),
            ),
        ];
        for mut winners in signs {
            winners.retain(|winner| left.contains(winner));
            if !winners.is_empty() {
                return winners;
            }
        }
        Vec::new()
    }

    /// In a list of alternatives, those that only repeat the decision or are recommended.
    pub fn restated(&self, options: &[Candidate]) -> Vec<usize> {
        let chosen = before_contrast(&self.name, Term::RATHER_THAN);
        let title = before_contrast(&self.title, Term::RATHER_THAN);
        let said: HashSet<_> = terms(&format!("{chosen} {title}")).into_iter().collect();
        having(options, |option| match option.verdict() {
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
        let names: Vec<HashSet<_>> =
            options.iter().map(|option| terms(&fold(&option.name)).into_iter().collect()).collect();
        let mut shares = Vec::new();
        for (position, name) in names.iter().enumerate() {
            // A word that all the options have tells nothing.
            let own = name.iter().filter(|term| !names.iter().all(|name| name.contains(*term)));
            let matched = own.clone().filter(|term| said.contains(*term)).count();
            shares.push((matched * 100 / own.count().max(1), position));
        }
        shares.sort_unstable();
        match shares[..] {
            [.., (second, _), (best, position)] if best >= 33 && best * 2 >= second * 3 => {
                vec![position]
            }
            _ => Vec::new(),
        }
    }
}

fn winning_words(decision: &str) -> String {
    // The earlier snowball wrote `Chose **A, B**. Its description.`
    if let Some(bold) = decision.strip_prefix("Chose ")
        && let Some(label) = markdown::paragraph(bold).label
    {
        return label;
    }
    let text = plain(decision);
    let mut lines = text.lines().map(str::trim);
    let mut first = lines.next().unwrap_or_default();
    if let Some((label, named)) = first.split_once([':', '：'])
        && (Term::WON.is_in(&fold(label)) || Term::DECISION.is(&fold(label)))
        && numbers(label).next().is_none()
    {
        if named.trim().is_empty() {
            // A list follows, which may hold several winners.
            first = lines.next().unwrap_or_default();
            let more = lines.take_while(|line| split_number(line).is_some());
            return [first].into_iter().chain(more).collect::<Vec<_>>().join(" and ");
        }
        first = named;
    }
    // The full stop of "2. Poll" ends no sentence.
    let is_number = |sentence: &&str| sentence.len() <= 3;
    let sentence = sentences(first).into_iter().next().filter(|it| !is_number(it)).unwrap_or(first);
    let named = sentence.split(" because").next().unwrap_or(sentence);
    named.trim_matches([' ', '"', '“', '”', '\'', ',', '.']).to_owned()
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

/// The options that a sentence names by number or by place: "option 2", "the second approach".
fn referred_to(options: &[Candidate], sentence: &str) -> Vec<usize> {
    let is_contrasted = |at: usize| Term::RATHER_THAN.is_in(&fold(&sentence[..at]));
    let mut named = Vec::new();
    for (number, at) in numbers(sentence).filter(|(_, at)| !is_contrasted(at.start)) {
        named.push(number);
        // "Options 2, 3 and 5"
        let more =
            sentence[at.end..].split([' ', ',', '+', '&']).filter(|it| !matches!(*it, "" | "and"));
        let is_number = |word: &&str| word.len() <= 2 && !word.contains(char::is_lowercase);
        named.extend(more.take_while(is_number).map(str::to_lowercase));
    }
    named.extend(split_number(sentence).map(|(number, _)| number));
    named.push(sentence.to_lowercase());
    let are_numbered = options.iter().any(|option| option.number.is_some());
    let mut positions = Vec::new();
    for (position, option) in options.iter().enumerate() {
        let own =
            if are_numbered { option.number.clone() } else { Some((position + 1).to_string()) };
        if own.is_some_and(|own| named.contains(&own)) {
            positions.push(position);
        }
    }

    let folded = fold(sentence);
    let folded = before_contrast(&folded, Term::RATHER_THAN);
    let last = options.len().saturating_sub(1);
    let places =
        [("first", 0), ("second", 1), ("third", 2), ("fourth", 3), ("last", last), ("final", last)];
    for (word, position) in places {
        let after = folded.split_once(&format!("{word} ")).map(|(_, after)| after);
        if after.is_some_and(|after| Term::OPTION.opens(after)) && position < options.len() {
            positions.push(position);
        }
    }
    if options.len() == 2 {
        positions.extend(["the former", "the latter"].iter().position(|it| is_within(it, folded)));
    }
    positions
}
