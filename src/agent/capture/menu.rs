//! Options that an agent lists in prose, and the user's pick among them.

use serde::{Deserialize, Serialize};

use super::approval::{self, approval};
use super::process::is_about_process;
use super::proposal::closing_question;
use super::wording::{Wording, capitalized, sentences, split_at};
use super::{Captured, question, reason};
use crate::agent::event::{Choice, Question};
use crate::text::{markdown, one_line, shorten};

const DESCRIPTION_BYTES: usize = 400;
/// A question with one of these asks for one item of a list. Other lists are steps or findings.
const ASKS_FOR_ONE: &str = "which|prefer|preference|pick|choose|option|options|approach";
/// The items that are not picked now are only put off.
const ORDERS: &str = "first|next|start";
const AROUND_A_PICK: &str = "option|options|approach|number|the|one|go|with|use|do|take|try|pick|\
    like|prefer|implement|is|for|we|ll";
/// With one of these, the user may mean something else than the option as it was offered.
const QUALIFIERS: &str = "but|not|don|doesn|instead|except|unless|or|option";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Menu {
    /// The sentence that introduces the options.
    lead: String,
    options: Vec<MenuOption>,
    /// The option that the closing question offers to go on with.
    offered: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct MenuOption {
    /// Its number or letter, in lower case.
    key: char,
    label: String,
    description: String,
}

/// A line that opens an option.
struct Opening<'a> {
    line: usize,
    key: char,
    /// It has a letter or the word "Option", so it is no step in a numbered list.
    is_explicit: bool,
    rest: &'a str,
}

impl Menu {
    /// `message` has been made [`reason::readable`].
    pub fn in_message(message: &str) -> Option<Self> {
        let message = markdown::with_short_code_blocks(message, 0);
        let lines: Vec<&str> = message.lines().collect();
        let plain = markdown::plain(&message);
        let closing = closing_question(&sentences(&plain)).unwrap_or_default();
        let asked = Wording::of(closing);

        let (explicit, numbered): (Vec<_>, Vec<_>) =
            lines.iter().enumerate().filter_map(opening).partition(|it| it.is_explicit);
        let mut list = last_list(&explicit);
        if list.is_empty() && asked.has(ASKS_FOR_ONE) {
            list = last_list(&numbered);
        }
        let before = markdown::plain(&lines[..list.first()?.line].join("\n"));
        let mut lead = lead(&before);
        // "Which store should hold the sessions?" names the subject as well after the list.
        if !lead.ends_with('?')
            && topic(&lead).is_none()
            && asked.has("should")
            && asked.opens_with("which|how|where|what|when")
        {
            closing.clone_into(&mut lead);
        }

        let mut options = Vec::new();
        let mut afterword: &[&str] = &[];
        for (index, opening) in list.iter().enumerate() {
            let next = list.get(index + 1).map_or(lines.len(), |next| next.line);
            let mut below = &lines[opening.line + 1..next];
            if index + 1 == list.len() {
                (below, afterword) = below.split_at(own_lines(lines[opening.line], below));
            }
            options.push(option(opening, below));
        }
        add_advice(&mut options, &afterword.join("\n"));
        let labels: Vec<&str> = options.iter().map(|option| option.label.as_str()).collect();
        if asked.has(ORDERS) || labels.contains(&"") || is_about_process(&lead, &labels) {
            return None;
        }
        let is_offered = |option: &MenuOption| asked.has(&format!("option {}", option.key));
        let offered = options.iter().position(is_offered).filter(|_| !asked.has("or|which"));
        Some(Self { lead, options, offered })
    }

    pub fn pick(&self, prompt: &str) -> Option<Captured> {
        let index = match approval(prompt) {
            Some(_) => self.offered?,
            None => self.named_by(prompt)?,
        };
        let choice = |option: &MenuOption| Choice {
            label: option.label.clone(),
            description: option.description.clone(),
        };
        let chosen = &self.options[index];
        // A bare label would not stand alone.
        if chosen.description.is_empty() {
            return None;
        }
        let mut captured = question::capture(&Question {
            text: self.lead.clone(),
            options: self.options.iter().map(choice).collect(),
            answer: vec![chosen.label.clone()],
            ..Question::default()
        })?;
        if !self.lead.ends_with('?') {
            captured.record.context.clear();
            captured.record.title = shorten(&self.title(chosen), 200).into_owned();
        }
        Some(captured)
    }

    /// "There are two ways to keep sessions:" gives "Keep sessions: SQLite". With no subject, the
    /// options that lost show what the choice was about.
    fn title(&self, chosen: &MenuOption) -> String {
        if let Some(topic) = topic(&self.lead) {
            return format!("{topic}: {}", chosen.label);
        }
        let name =
            |option: &MenuOption| option.label.split(" (").next().unwrap_or_default().to_owned();
        let lost: Vec<_> = self.options.iter().filter(|it| *it != chosen).map(name).collect();
        format!("{}, rather than: {}", capitalized(&name(chosen)), lost.join("; "))
    }

    /// The option that the prompt's first clause names, after any "yes", with nothing else in it.
    fn named_by(&self, prompt: &str) -> Option<usize> {
        if prompt.len() > approval::MAX_REPLY_BYTES || prompt.contains('?') {
            return None;
        }
        // In lower case, "SQLite" is one word.
        let prompt = prompt.to_lowercase();
        let clauses = prompt.split([',', '.', ';', '(', ')', '\n']).map(Wording::of);
        let mut clauses = clauses.skip_while(|clause| clause.is_only(&approval::WORDS));
        let first = clauses.next()?;
        let keys = self.options.iter().map(|option| option.key).filter(char::is_ascii_digit);
        let keys: Vec<String> = keys.map(String::from).collect();
        if clauses.any(|later| later.has(QUALIFIERS) || keys.iter().any(|key| later.has(key))) {
            return None;
        }
        let is_named = |name: &str| {
            let mut known = approval::WORDS.to_vec();
            known.extend([AROUND_A_PICK, name]);
            !name.is_empty() && first.has(name) && first.is_only(&known)
        };
        self.options.iter().position(|option| {
            is_named(&option.key.to_string())
                || is_named(Wording::of(&option.label.to_lowercase()).as_str())
        })
    }
}

/// Reads `2. X`, `- Option B: X`, `## Option 2 - X`, `| **B. X** |` and the like.
fn opening<'a>((line, text): (usize, &&'a str)) -> Option<Opening<'a>> {
    if text.starts_with([' ', '\t']) {
        return None;
    }
    let bare = text.trim_start_matches(['#', '-', '*', '|', ' ']);
    let named = ["Option ", "Approach "].iter().find_map(|word| bare.strip_prefix(word));
    let mut characters = named.unwrap_or(bare).chars();
    let key = characters.next().filter(|key| matches!(key, '1'..='9' | 'A'..='H'))?;
    let rest = characters.as_str();
    let marks: &[&str] = match named {
        Some(_) => &[":", ".", ")", " —", " –", " -", " (", "**"],
        None => &[". ", ") ", ".**", ")**"],
    };
    marks.iter().any(|mark| rest.starts_with(mark)).then(|| Opening {
        line,
        key: key.to_ascii_lowercase(),
        is_explicit: named.is_some() || key.is_ascii_uppercase(),
        rest,
    })
}

/// The last run of two or more that counts up from 1 or A.
fn last_list<'a, 'b>(openings: &'b [Opening<'a>]) -> &'b [Opening<'a>] {
    let mut lists = openings.chunk_by(|one, next| one.key as u32 + 1 == next.key as u32);
    lists.rfind(|list| list.len() > 1 && matches!(list[0].key, '1' | 'a')).unwrap_or_default()
}

fn topic(lead: &str) -> Option<String> {
    let lead = format!(" {lead}");
    let (_, rest) = split_at(&lead, &[" ways to ", " ways of ", " approaches to ", " for "])?;
    rest.split([',', ':']).next().map(capitalized)
}

/// The question that the options answer, or else the words that introduce them.
fn lead(before: &str) -> String {
    let nearest: Vec<&str> = sentences(before).into_iter().rev().take(3).collect();
    if let Some(question) = nearest.iter().find(|sentence| sentence.ends_with('?')) {
        // Without a label such as "Next question:".
        return question.rsplit(": ").next().unwrap_or(question).to_owned();
    }
    nearest.first().filter(|it| it.ends_with(':')).copied().unwrap_or_default().to_owned()
}

/// How many of the lines below the last option are its own, and not the rest of the message.
fn own_lines(opening: &str, below: &[&str]) -> usize {
    let is_item = !opening.starts_with(['#', '*']);
    let blank = below.iter().take_while(|line| !is_item && line.trim().is_empty()).count();
    blank + below[blank..].iter().take_while(|line| !line.trim().is_empty()).count()
}

/// Where the agent goes on to argue for one option, its reasons belong to that option.
fn add_advice(options: &mut [MenuOption], afterword: &str) {
    let mut named = options.iter_mut().filter(|option| is_named_in(option.key, afterword));
    let (Some(option), None) = (named.next(), named.next()) else { return };
    // The sentence that names the option is about the conversation, up to its dash.
    let mut argument = String::new();
    for line in afterword.lines() {
        match split_at(line, &[" - ", " — ", " – "]) {
            Some((naming, rest)) if is_named_in(option.key, naming) => {
                argument.push_str(&capitalized(rest.trim_end_matches('?')));
                argument.push_str(if rest.ends_with('?') { "?" } else { "." });
            }
            _ => argument.push_str(line),
        }
        argument.push('\n');
    }
    let mut reasons = reason::statements(&argument);
    reasons.retain(|reason| !Wording::of(reason).has("option"));
    let advice = reason::opening(&reasons, DESCRIPTION_BYTES);
    option.description = format!("{} {advice}", option.description).trim().to_owned();
}

/// As "option B", or by its key alone in bold.
fn is_named_in(key: char, text: &str) -> bool {
    let lower = text.to_lowercase();
    Wording::of(text).has(&format!("option {key}"))
        || lower.contains(&format!("**{key}**"))
        || lower.contains(&format!("**{key})**"))
}

fn option(opening: &Opening, below: &[&str]) -> MenuOption {
    let punctuation = ['*', ':', '.', ')', '—', '–', '-', '|', ' '];
    let rest = opening.rest.replace("(Recommended)", "").replace("(recommended)", "");
    let rest = rest.trim_start_matches(punctuation);
    let (label, beside) = split_at(rest, &["**", " - ", " — ", " – ", " |"]).unwrap_or((rest, ""));
    let beside = beside
        .trim_start_matches(punctuation)
        .trim_end_matches(['|', ' '])
        .replace(" | ", "; ")
        .replace("**", "");
    let mut statements = reason::statements(&below.join("\n"));
    if !beside.is_empty() {
        statements.insert(0, format!("{}.", capitalized(&one_line(&beside))));
    }
    MenuOption {
        key: opening.key,
        label: one_line(label.trim_end_matches([':', '.', '?', ' '])),
        description: reason::opening(&statements, DESCRIPTION_BYTES),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIST: &str = "There are two ways to keep sessions:\n\n1. **Redis** - another server\n\
        2. **SQLite** - one file\n\nWhich do you prefer?";
    const TABLE: &str = "When is a receipt printed?\n\n| Option | Cost |\n|--|--|\n\
        | **A. At once (Recommended)** | Holds up the till |\n| **B. In batches** | Is late |\n\n\
        Shall I go on with Option A?";
    const HEADINGS: &str = "For rounding, I see:\n\n## Option 1: Each line\nThe lines then add up.\n\n\
        ## Option 2: The total\nIt loses less than a cent.\n\nThoughts?";

    fn picked(message: &str, prompt: &str) -> Option<String> {
        let record = Menu::in_message(message)?.pick(prompt)?.record;
        Some(format!("{} / {} / not {}", record.title, record.why, record.rejected[0].option))
    }

    #[test]
    fn a_pick_names_one_option_and_rejects_the_others() {
        for prompt in ["2", "option 2", "Yes, let's go with 2.", "sqlite please", "2. Add a test"] {
            let expected = "Keep sessions: SQLite / One file. / not Redis";
            assert_eq!(picked(LIST, prompt).as_deref(), Some(expected), "{prompt}");
        }
        for prompt in ["A.", "yes"] {
            let expected =
                "When is a receipt printed? At once / Holds up the till. / not In batches";
            assert_eq!(picked(TABLE, prompt).as_deref(), Some(expected), "{prompt}");
        }
        let expected = "Rounding: The total / It loses less than a cent. / not Each line";
        assert_eq!(picked(HEADINGS, "I like option 2").as_deref(), Some(expected));
    }

    #[test]
    fn the_agents_case_for_an_option_is_part_of_its_reason() {
        let message = "How are prices kept?\n\nA) **Floats** - simple\nB) **Cents** - whole\n\n\
            I lean to **B)** - sums of floats drift over a day. Thoughts?";
        let expected =
            "How are prices kept? Cents / Whole. Sums of floats drift over a day. / not Floats";
        assert_eq!(picked(message, "b").as_deref(), Some(expected));
    }

    #[test]
    fn anything_more_or_less_than_a_pick_is_left_alone() {
        for prompt in ["yes", "3", "1 and 2", "2, but in memory", "2?", "Option 1 doesn't work"] {
            assert_eq!(picked(LIST, prompt), None, "{prompt}");
        }
    }

    #[test]
    fn steps_and_findings_are_no_options() {
        for closing in ["Shall I fix these?", "Which should I fix first?"] {
            let message = format!("I found:\n\n1. A leak\n2. A race\n\n{closing}");
            assert_eq!(Menu::in_message(&message), None, "{closing}");
        }
    }
}
