//! A line's decisions, or else its history.

use std::collections::VecDeque;
use std::hash::Hash;
use std::sync::mpsc::{self, Receiver, Sender};

use gen_lsp_types::{Contents, Hover, Position, Range};
use indexmap::IndexMap;
use lsp_server::{ErrorCode, RequestId};
use miette::Result;
use xxhash_rust::xxh3::Xxh3;

use super::client::Client;
use super::document::Document;
use super::prose;
use super::transport::{self, describe, guarded};
use crate::editing::Source;
use crate::model::{LineRange, Target};
use crate::os::platform::release_memory;

/// A hover that waits for history.
struct Question {
    id: RequestId,
    source: Source,
    text: Vec<u8>,
    lines: LineRange,
    /// What is said of the decisions around the line.
    around: String,
}

/// Reading a long history may take a second, so it has a thread, and typing does not wait for it.
pub struct Hovers {
    client: Client,
    questions: Sender<Question>,
}

impl Hovers {
    pub fn start(client: Client) -> Self {
        let (questions, waiting) = mpsc::channel();
        std::thread::spawn(move || answer_from_history(&waiting, client));
        Self { client, questions }
    }

    pub fn answer(&self, id: RequestId, document: &Document, position: Position) {
        let Some(file) = &document.file else { return transport::respond(id, ()) };
        let lines = document.buffer.lines_in(Range { start: position, end: position });
        let on_line = file.on_lines(lines);
        let target = Target { path: file.source.path.clone(), lines: Some(lines) };
        let text = prose::decisions(&Vec::from_iter(&on_line), &file.around(lines), &target);
        if !on_line.is_empty() || file.text().is_empty() {
            return respond(id, text, self.client);
        }
        let source = file.source.clone();
        let question = Question { id, source, text: file.text().to_vec(), lines, around: text };
        self.questions.send(question).expect("the thread outlives its sender");
    }
}

fn answer_from_history(waiting: &Receiver<Question>, client: Client) {
    /// The pointer has long left the lines of any hovers before so many.
    const MOST_WAITING: usize = 8;
    let mut queue = VecDeque::new();
    let mut recent = Recent::default();
    while let Some(question) = queue.pop_front().or_else(|| waiting.recv().ok()) {
        queue.extend(waiting.try_iter());
        if queue.len() > MOST_WAITING {
            transport::refuse(
                question.id,
                ErrorCode::ContentModified,
                "later hovers took its place",
            );
            continue;
        }
        match guarded(|| recent.history(&question)) {
            Ok(history) => {
                respond(question.id, prose::sections(vec![history, question.around]), client)
            }
            Err(error) => {
                transport::refuse(question.id, ErrorCode::RequestFailed, describe(&error))
            }
        }
    }
}

/// The last answers, by a hash of all that they depend on. An editor asks again for each word of a line.
#[derive(Default)]
struct Recent(IndexMap<u64, String>);

impl Recent {
    fn history(&mut self, Question { source, text, lines, .. }: &Question) -> Result<String> {
        const MOST_KEPT: usize = 64;
        let mut hasher = Xxh3::new();
        (&source.root, &source.path, source.digest(), text, lines).hash(&mut hasher);
        let key = hasher.digest();
        if let Some(known) = self.0.get(&key) {
            return Ok(known.clone());
        }
        let history = prose::history(&source.history(text, *lines)?);
        release_memory();
        if self.0.len() == MOST_KEPT {
            self.0.shift_remove_index(0);
        }
        self.0.insert(key, history.clone());
        Ok(history)
    }
}

fn respond(id: RequestId, text: String, client: Client) {
    if text.is_empty() {
        return transport::respond(id, ());
    }
    let contents = Contents::MarkupContent(prose::markup(text, client));
    transport::respond(id, Hover { contents, range: None });
}
