//! Owns the streams, colour and pager. Data goes to stdout and remarks to stderr.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ExitCode, Stdio};

use anstyle::{AnsiColor, Style};
use miette::{GraphicalReportHandler, GraphicalTheme, Report, Result, miette};
use serde::Serialize;

use super::progress::Progress;
use crate::attach::{self, Attached};
use crate::git::Repo;
use crate::import::adr;
use crate::os::files::IoContext;
use crate::os::platform;
use crate::setup::global::join;
use crate::store::{Problem, ProblemKind, Store};
use crate::text::{one_line, printable, shorten};
use crate::{redact, setup, sync};

/// The fewest columns in which text is still worth reading.
const LEAST_ROOM: usize = 20;

/// What a piece of text is, which decides its colour.
#[derive(Clone, Copy)]
pub enum Role {
    Heading,
    Id,
    Path,
    Faint,
    Good,
    Warning,
    Bad,
    /// The words of a line that changed.
    Marked,
}

pub struct Ui {
    out: BufWriter<Box<dyn Write>>,
    pager: Option<Child>,
    colour: bool,
    /// The columns that text is wrapped to. `None` where a program may be reading.
    width: Option<usize>,
    /// The first failure to write. Later output is dropped.
    failure: Option<io::Error>,
    /// The command changes no decision.
    pub only_reads: bool,
    /// The repository will be set up once it has decisions.
    is_waiting: bool,
}

impl Default for Ui {
    fn default() -> Self {
        let out = BufWriter::with_capacity(1 << 16, Box::new(io::stdout()) as Box<dyn Write>);
        Self {
            out,
            pager: None,
            colour: false,
            width: width(),
            failure: None,
            only_reads: false,
            is_waiting: false,
        }
    }
}

impl Ui {
    /// Opens the repository of the current folder, and says if our hooks have been displaced.
    pub fn open_store(&mut self) -> Result<Store> {
        let store = self.open_store_and_join()?;
        if let Some(displaced) = setup::displaced(&store.git) {
            self.remark(format!("snowball: {displaced}; {}", setup::Report::FIX));
        }
        Ok(store)
    }

    /// Opens the repository of the current folder, and sets it up if `init --global` says so.
    pub fn open_store_and_join(&mut self) -> Result<Store> {
        let store = self.open_store_quietly()?;
        let was_waiting = join::is_waiting(&store.git);
        let store = join::for_command(store);
        self.is_waiting = join::is_waiting(&store.git);
        if was_waiting && !self.is_waiting {
            self.joined();
        }
        if self.only_reads { join::without_files(store) } else { Ok(store) }
    }

    /// Sets the repository up if the command has recorded its first decision.
    pub fn join_after_command(&mut self) {
        if !self.is_waiting || self.only_reads {
            return;
        }
        match Store::open(Path::new(".")).and_then(|store| join::after_recording(&store)) {
            Ok(true) => self.joined(),
            Ok(false) => {}
            Err(error) => self.remark(format!(
                "snowball: cannot set this repository up ({}); run `git snowball init`",
                one_line(&format!("{error:#}"))
            )),
        }
    }

    pub fn joined(&mut self) {
        self.remark("snowball: set up this repository, since it has decisions");
    }

    /// Opens the repository of the current folder, and follows its settings for colour.
    pub fn open_store_quietly(&mut self) -> Result<Store> {
        let store = Store::open(&current_folder()?)?;
        let setting =
            store.git.config().get("color.snowball").or_else(|| store.git.config().get("color.ui"));
        self.colour = match setting.map(|value| value.to_ascii_lowercase()).as_deref() {
            Some("always") => true,
            Some("never" | "false" | "no" | "off" | "0") => false,
            _ => anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
        };
        Ok(store)
    }

    /// As [`Ui::open_store`], brought up to date for reading.
    pub fn settled_store(&mut self) -> Result<Store> {
        let store = self.open_store()?;
        let settled = Progress::during("Catching up", || attach::refresh_and_report(&store))?;
        self.attached(&settled.attached);
        if let Some(trouble) = settled.trouble {
            self.remark(format!(
                "snowball: some decisions may be missing, because catching up failed: {trouble}"
            ));
        }
        self.follow_adrs(&store);
        self.follow_deleted_files(&store);
        Ok(store)
    }

    /// Brings in what commits did to imported ADRs, and says so. A failure spoils no answer.
    pub fn follow_adrs(&mut self, store: &Store) {
        match adr::follow(store) {
            Ok(followed) if followed.added + followed.retired > 0 => self.remark(format!(
                "snowball: ADRs followed their files: {} new, {} updated, {} retired",
                followed.added - followed.replaced,
                followed.replaced,
                followed.retired
            )),
            Ok(_) => {}
            Err(error) => self.remark(format!(
                "snowball: ADRs may be out of date ({}); run `git snowball import` on their folder",
                one_line(&format!("{error:#}"))
            )),
        }
    }

    /// After an answer that found nothing, says where decisions may be that this clone lacks.
    pub fn hint_at_missing_refs(&mut self, store: &Store) {
        if let Some(hint) = sync::missing_refs_hint(store) {
            self.say(&printable(&hint));
        }
    }

    /// Says that nothing was found, and where else to look.
    pub fn found_nothing(&mut self, store: &Store, sentence: &str) {
        self.say(sentence);
        self.hint_at_missing_refs(store);
    }

    /// Names the damaged files that an answer may lack decisions for. The ledger's entries are left
    /// to `status`, because nobody can mend them.
    pub fn warn_of(&mut self, problems: &[Problem]) {
        const MOST_NAMED: usize = 3;
        let mendable = problems.iter().filter(|problem| problem.kind != ProblemKind::Entry);
        for problem in mendable.take(MOST_NAMED) {
            let problem = one_line(&problem.to_string());
            self.remark(format!("snowball: cannot read {problem}; see `git snowball doctor`"));
        }
    }

    /// Says which records found their commit, so that nothing is published unseen.
    pub fn attached(&mut self, attached: &[Attached]) {
        for on_commit in attached.chunk_by(|a, b| a.commit == b.commit) {
            let titles: Vec<_> =
                on_commit.iter().map(|one| format!("\"{}\"", shorten(&one.title, 80))).collect();
            self.remark(format!(
                "snowball: attached {} to {}",
                titles.join(", "),
                on_commit[0].commit.short()
            ));
        }
    }

    /// Sends the data that follows through git's pager, if a person is reading.
    pub fn page(&mut self, repo: &Repo) {
        let Some(line) = io::stdout().is_terminal().then(|| repo.pager()).flatten() else { return };
        let mut command = platform::shell(&line);
        for (name, value) in [("LESS", "FRX"), ("LV", "-c")]
            .into_iter()
            .filter(|(name, _)| std::env::var_os(name).is_none())
        {
            command.env(name, value);
        }
        // Like git, do without the default pager where it is not installed.
        let is_missing = line == "less"
            && !platform::shell("command -v less")
                .output()
                .is_ok_and(|found| found.status.success());
        if !is_missing && let Ok(mut pager) = command.stdin(Stdio::piped()).spawn() {
            self.flush();
            self.out = BufWriter::new(Box::new(pager.stdin.take().expect("stdin is piped")));
            self.pager = Some(pager);
        }
    }

    /// The text, printable and in the role's colour.
    pub fn paint(&self, role: Role, text: impl Display) -> String {
        let colour = |colour: AnsiColor| colour.on_default();
        let style = match role {
            _ if !self.colour => Style::new(),
            Role::Heading => Style::new().bold(),
            Role::Marked => Style::new().invert(),
            Role::Faint => Style::new().dimmed(),
            Role::Id => colour(AnsiColor::Yellow),
            Role::Path => colour(AnsiColor::Cyan),
            Role::Good => colour(AnsiColor::Green),
            Role::Warning => colour(AnsiColor::Magenta),
            Role::Bad => colour(AnsiColor::Red),
        };
        let text = text.to_string();
        match printable(&text) {
            Cow::Borrowed(_) if style.is_plain() => text,
            text => format!("{style}{text}{style:#}"),
        }
    }

    /// Prints a line of data as it is. Pass other people's text through [`Ui::paint`] or `printable`.
    pub fn line(&mut self, text: impl Display) {
        if self.failure.is_none() {
            self.failure = writeln!(self.out, "{text}").err();
        }
    }

    /// Prints a line after `indent`, wrapped to the terminal. Its later parts come after `hanging`.
    pub fn wrapped(&mut self, indent: &str, hanging: &str, text: &str) {
        let Some(width) = self.width else {
            return self.line(format!("{indent}{text}").trim_end());
        };
        let options = wrapping(width).initial_indent(indent).subsequent_indent(hanging);
        for line in textwrap::wrap(text, options) {
            self.line(line.trim_end());
        }
    }

    /// Prints a sentence of ours, wrapped to the terminal with its paths and commands whole.
    pub fn say(&mut self, text: &str) {
        self.say_hanging("", text);
    }

    /// As [`Ui::say`], with `hanging` before each later part.
    pub fn say_hanging(&mut self, hanging: &str, text: &str) {
        self.line(wrap_message(text, hanging, self.width));
    }

    /// How many columns are left beside `taken` ones, if text is wrapped at all.
    pub fn room_after(&self, taken: usize) -> Option<usize> {
        Some(self.width?.saturating_sub(taken).max(LEAST_ROOM))
    }

    /// As much of a plain line as fits beside `taken` columns of other text.
    pub fn fitted(&self, text: &str, taken: usize) -> String {
        let room = self.room_after(taken).unwrap_or(usize::MAX);
        if textwrap::core::display_width(text) <= room {
            return text.to_owned();
        }
        format!("{}…", textwrap::wrap(text, wrapping(room - 1))[0])
    }

    /// Prints a value as one line of JSON.
    pub fn json(&mut self, value: &impl Serialize) {
        self.line(serde_json::to_string(value).expect("output is plain data"));
    }

    /// Tells the user something that is not the command's data.
    pub fn remark(&mut self, text: impl Display) {
        self.flush();
        let text = wrap_message(&printable(&text.to_string()), "  ", remark_width());
        let _ = writeln!(io::stderr(), "{text}");
    }

    /// Asks the person at the terminal. Anything but a yes is a no.
    pub fn confirm(&mut self, question: &str) -> Result<bool> {
        self.remark(format!("{question} [y/N]"));
        let mut answer = String::new();
        io::stdin().read_line(&mut answer).doing("read", Path::new("the answer"))?;
        Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
    }

    /// Shows the lines of a record from which a secret or a home directory was taken.
    pub fn redacted(&mut self, lines: &[String]) {
        if let Some(notice) = redact::notice(lines) {
            self.remark(format!("snowball: {notice}"));
        }
    }

    pub fn flush(&mut self) {
        if self.failure.is_none() {
            self.failure = self.out.flush().err();
        }
    }

    /// Whether output is being dropped, as after the pager was closed.
    pub fn has_lost_its_reader(&self) -> bool {
        self.failure.is_some()
    }

    /// Closes the streams, reports an error, and picks the exit code.
    pub fn finish(mut self, outcome: Result<ExitCode>) -> ExitCode {
        self.flush();
        drop(self.out);
        if let Some(mut pager) = self.pager {
            let _ = pager.wait();
        }
        let outcome = match self.failure {
            Some(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(miette!("cannot write the output: {error}"))
            }
            _ => outcome,
        };
        outcome.unwrap_or_else(|error| {
            let _ = io::stderr().write_all(diagnostic(&error).as_bytes());
            ExitCode::FAILURE
        })
    }
}

/// Like git, it lets `COLUMNS` outrank the terminal.
pub fn width() -> Option<usize> {
    let given = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let measured = || Some(usize::from(terminal_size::terminal_size_of(io::stdout())?.0.0));
    given.or_else(measured).map(|width: usize| width.max(2 * LEAST_ROOM))
}

/// Remarks are wrapped only for a person. A hook's standard output is not the terminal.
fn remark_width() -> Option<usize> {
    let (terminal_size::Width(columns), _) = terminal_size::terminal_size_of(io::stderr())?;
    Some(usize::from(columns).max(2 * LEAST_ROOM))
}

/// Breaks no word, and nothing between backticks, so that a path or a command can be copied.
pub fn wrap_message(text: &str, hanging: &str, width: Option<usize>) -> String {
    const UNBROKEN_SPACE: &str = "\u{a0}";
    let Some(width) = width else { return text.to_owned() };
    let mut pieces: Vec<_> = text.split('`').map(str::to_owned).collect();
    // The last piece has no closing backtick.
    let closed = pieces.len() - 1;
    for quoted in pieces[..closed].iter_mut().skip(1).step_by(2) {
        *quoted = quoted.replace(' ', UNBROKEN_SPACE);
    }
    let options = wrapping(width).break_words(false).subsequent_indent(hanging);
    let glued = pieces.join("`");
    let lines: Vec<_> = glued.split('\n').map(|line| textwrap::fill(line, &options)).collect();
    lines.join("\n").replace(UNBROKEN_SPACE, " ")
}

/// Only at blanks, so that paths and flags stay whole.
fn wrapping<'a>(width: usize) -> textwrap::Options<'a> {
    textwrap::Options::new(width)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
}

pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().doing("find", Path::new("the current folder"))
}

fn diagnostic(error: &Report) -> String {
    let mut text = String::new();
    let theme = if io::stderr().is_terminal() {
        GraphicalTheme::unicode_nocolor()
    } else {
        GraphicalTheme::none()
    };
    let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false);
    let _ = handler.render_report(&mut text, error.as_ref());
    // Errors quote their input.
    wrap_message(&printable(&text), "    ", remark_width())
}
