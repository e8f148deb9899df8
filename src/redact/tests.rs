use super::*;

const TUNING: &str = include_str!("../../tests/data/redaction/tuning.txt");
const HELD_OUT: &str = include_str!("../../tests/data/redaction/held-out.txt");

/// Each case is drawn this often, since its random parts decide what the rules see.
const DRAWS: usize = 20;

/// A labelled line with its random parts filled in.
struct Case {
    text: String,
    /// The pieces that must go, and the pieces around them, which must stay.
    secret: Vec<String>,
    plain: Vec<String>,
}

impl Case {
    fn draw(line: &str, random: &mut fastrand::Rng) -> Self {
        let pieces = line.split(['⟨', '⟩']).enumerate();
        let filled: String = pieces
            .map(|(index, piece)| match index % 2 {
                0 => piece.replace('⏎', "\n"),
                _ => random_text(piece, random),
            })
            .collect();
        let pieces: Vec<_> = filled.split(['«', '»', '‹', '›']).map(str::to_owned).collect();
        let alternate = |skip| pieces.iter().skip(skip).step_by(2).cloned().collect();
        Self { text: pieces.concat(), plain: alternate(0), secret: alternate(1) }
    }
}

fn random_text(recipe: &str, random: &mut fastrand::Rng) -> String {
    const ALL: &[u8] = b"+/abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    let Some((kind, length)) = recipe.split_at_checked(1) else { return String::new() };
    let alphabet = match kind {
        "a" => &ALL[2..64],
        "A" => &ALL[28..64],
        "b" => &ALL[..64],
        "d" => &ALL[54..64],
        "u" => &ALL[2..],
        "h" => b"0123456789abcdef",
        _ => panic!("unknown recipe {recipe}"),
    };
    let pick = |_| char::from(*random.choice(alphabet).unwrap());
    (0..length.parse().unwrap()).map(pick).collect()
}

#[derive(Debug, Default)]
struct Score {
    caught: usize,
    missed: usize,
    /// Cases that lost text which was not secret.
    damaged: usize,
}

impl Score {
    fn of(name: &str, set: &str) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let mut score = Self::default();
        let lines: Vec<_> = set.lines().filter(|line| !line.starts_with("# ")).collect();
        for line in &lines {
            let errors = score.missed + score.damaged;
            (0..DRAWS).for_each(|_| score.add(&Case::draw(line, &mut random)));
            if let wrong @ 1.. = score.missed + score.damaged - errors {
                println!("{name}: {wrong} wrong in {DRAWS} draws: {line}");
            }
        }
        let (precision, recall) = (score.precision(), score.recall());
        println!(
            "{name}: {} cases, {score:?}, precision {precision:.3}, recall {recall:.3}",
            lines.len()
        );
        score
    }

    fn add(&mut self, case: &Case) {
        let result = redact(&case.text);
        assert_eq!(redact(&result), result, "redacting again changed it");
        for secret in &case.secret {
            // Any eight characters in a row that survive are a leak.
            let chars: Vec<char> = secret.chars().collect();
            let mut pieces = chars.windows(chars.len().min(8)).map(String::from_iter);
            let elsewhere = |piece: &str| case.plain.iter().any(|plain| plain.contains(piece));
            let leaks = pieces.any(|piece| result.contains(&piece) && !elsewhere(&piece));
            *if leaks { &mut self.missed } else { &mut self.caught } += 1;
        }
        self.damaged += usize::from(!case.plain.iter().all(|plain| result.contains(plain)));
    }

    fn precision(&self) -> f64 {
        self.caught as f64 / (self.caught + self.damaged) as f64
    }

    fn recall(&self) -> f64 {
        self.caught as f64 / (self.caught + self.missed) as f64
    }
}

#[test]
fn accuracy_on_the_labelled_sets() {
    let (tuning, held_out) = (Score::of("tuning", TUNING), Score::of("held out", HELD_OUT));
    assert!(tuning.precision() >= 0.98 && tuning.recall() >= 0.98);
    assert!(held_out.precision() >= 0.9 && held_out.recall() >= 0.8);
}

/// Shows what redaction does to other people's text, for `docs/redaction.md`.
#[test]
#[ignore = "reads texts, separated by NUL, from standard input"]
fn changes_to_the_texts_on_standard_input() {
    let mut bytes = Vec::new();
    std::io::Read::read_to_end(&mut std::io::stdin(), &mut bytes).unwrap();
    let input = String::from_utf8_lossy(&bytes);
    let texts: Vec<_> = input.split_terminator('\0').collect();
    let mut changed = 0;
    for text in &texts {
        let result = redact(text);
        assert_eq!(redact(&result), result, "redacting again changed it");
        changed += usize::from(result != *text);
        for (before, after) in text.lines().zip(result.lines()).filter(|(a, b)| a != b) {
            println!("- {before}\n+ {after}");
        }
    }
    println!("{changed} of {} texts changed", texts.len());
}

#[test]
fn the_text_around_a_secret_stays() {
    let text = "Log in at db://app:tiger@db/prod with PASSWORD=tiger from /home/ada/bin.";
    let expected = "Log in at db://app:[redacted]@db/prod with PASSWORD=[redacted] from ~/bin.";
    assert_eq!(redact(text), expected);
}

#[test]
fn a_route_needs_no_word_beside_it_to_be_kept() {
    for text in ["Cache /home/feed for a minute", "Open /home/settings/email.", "See /Users/search"]
    {
        assert_eq!(redact(text), text);
    }
    assert_eq!(redact("In /home/ada, and /home/feed/.ssh"), "In ~, and ~/.ssh");
}

#[test]
fn prose_is_not_copied() {
    assert!(matches!(redact("The token is refreshed on each pass."), Cow::Borrowed(_)));
}

/// Quadratic work on these would hold the suite up for minutes.
#[test]
fn repeated_cues_are_read_once() {
    let cues =
        ["sk-", "eyJ-", "token=", "token:\"", "a://", "a:@tcp(", "/home", "-p ", "pass_", " "];
    let more =
        ["-----BEGIN PRIVATE KEY-----", "|password", "user a / ", "*:", "密码", "Passwort: "];
    for cue in cues.into_iter().chain(more) {
        let text = cue.repeat(60_000 / cue.len());
        let result = redact(&text);
        assert_eq!(redact(&result), result);
    }
}
