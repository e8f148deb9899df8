//! Messages on the standard streams.
//!
//! They are framed here and not by `lsp_server`, whose reader ends at the first one that it cannot
//! parse, and allocates whatever length a header claims.

use std::fmt::Display;
use std::io::{self, BufRead, Read, Write};
use std::sync::atomic::{AtomicI32, Ordering};

use gen_lsp_types::{MessageType, ShowMessageParams};
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use regex::{Captures, Regex};
use serde::Serialize;
use serde_json::{Value, json};

use crate::text::printable;

const MAX_MESSAGE_BYTES: u64 = 64 << 20;
const MAX_HEADER_BYTES: u64 = 4096;

/// The next message, or why it cannot be read. `None` at the end of the input.
pub fn read(input: &mut impl BufRead) -> Option<Result<Message, String>> {
    let length = read_headers(input)?;
    let mut body = input.take(length);
    if length > MAX_MESSAGE_BYTES {
        io::copy(&mut body, &mut io::sink()).ok()?;
        return Some(Err("a message is over the limit of 64 MB".to_owned()));
    }
    let mut bytes = Vec::new();
    body.read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let message = serde_json::from_str(&text);
    let message = message.or_else(|_| serde_json::from_str(&without_lone_surrogates(&text)));
    Some(message.map_err(|error| format!("a message is not JSON-RPC: {error}")))
}

/// Returns the length of the body. Whatever else comes first is passed over, so that the message
/// after a broken one is found.
fn read_headers(input: &mut impl BufRead) -> Option<u64> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input.take(MAX_HEADER_BYTES).read_until(b'\n', &mut line).ok()? == 0 {
            return None;
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = value.trim().parse().ok();
        } else if line.trim().is_empty() && length.is_some() {
            return length;
        }
    }
}

/// An editor's string may hold half of a character, which Rust's cannot. To drop that edit would
/// put every later one in the wrong place.
fn without_lone_surrogates(json: &str) -> String {
    let escapes = r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(?<lone>\\ud[89a-f]..)";
    let mend = |found: &Captures<'_>| match found.name("lone") {
        Some(_) => r"\ufffd".to_owned(),
        None => found[0].to_owned(),
    };
    Regex::new(escapes).expect("the pattern is valid").replace_all(json, mend).into_owned()
}

/// A failure to write means that the editor is gone, which the reader finds out too.
fn send(message: impl Into<Message>) {
    let _ = message.into().write(&mut io::stdout().lock());
}

pub fn notify(method: &str, params: impl Serialize) {
    send(Notification::new(method.to_owned(), params));
}

pub fn request(method: &str, params: impl Serialize) -> RequestId {
    static NEXT: AtomicI32 = AtomicI32::new(1);
    let id = RequestId::from(NEXT.fetch_add(1, Ordering::Relaxed));
    send(Request::new(id.clone(), method.to_owned(), params));
    id
}

pub fn respond(id: RequestId, result: impl Serialize) {
    send(Response::new_ok(id, result));
}

pub fn refuse(id: RequestId, code: ErrorCode, cause: impl Display) {
    send(Response::new_err(id, code as i32, printable(&cause.to_string()).into_owned()));
}

/// Answers a message whose id is not known, for which `lsp_server` has no type.
pub fn refuse_unreadable(cause: &str) {
    let error = json!({ "code": ErrorCode::ParseError as i32, "message": cause });
    let body = json!({ "jsonrpc": "2.0", "id": Value::Null, "error": error }).to_string();
    let mut output = io::stdout().lock();
    let _ = write!(output, "Content-Length: {}\r\n\r\n{body}", body.len());
    let _ = output.flush();
}

/// Tells the person.
pub fn show(kind: MessageType, text: &str) {
    // VS Code makes a link of `[text](command:...)` in a message, which a title could spell.
    let message = format!("snowball: {}", printable(text).replace("](", "] ("));
    notify("window/showMessage", ShowMessageParams { kind, message });
}

/// An error's cause and next step.
pub fn describe(error: &miette::Report) -> String {
    match error.help() {
        Some(help) => format!("{error:#}; {help}"),
        None => format!("{error:#}"),
    }
}

/// Runs some work. A panic in it becomes an error, so that the server goes on.
pub fn guarded<T>(work: impl FnOnce() -> miette::Result<T>) -> miette::Result<T> {
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)) {
        Ok(result) => result,
        Err(_) => miette::bail!(
            help = "the editor's log of this server says where",
            "a bug in git-snowball stopped this"
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        let error = guarded::<()>(|| panic!("on purpose")).unwrap_err();
        assert!(describe(&error).contains("a bug in git-snowball"));
    }

    #[test]
    fn only_half_characters_are_replaced() {
        assert_eq!(
            without_lone_surrogates(r"\ud83d\ude00 \uD83D \\ud83d \ude00"),
            r"\ud83d\ude00 \ufffd \\ud83d \ufffd"
        );
    }
}
