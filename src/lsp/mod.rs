//! The language server. It translates between the protocol and [`crate::editing`].

mod actions;
mod buffer;
mod client;
mod document;
mod drafts;
mod hover;
mod prose;
mod server;
mod transport;
mod uri;

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use lsp_server::{ErrorCode, Message};

use client::Client;
use server::Server;

/// After so long without a message, typing has paused, and the repositories are looked at.
const PAUSE: Duration = Duration::from_millis(400);

/// Serves one editor on the standard streams. Returns whether it asked for a shutdown before it left.
pub fn serve() -> bool {
    let messages = read_in_background();
    let Some(client) = greet(&messages) else { return false };
    let mut server = Server::new(client);
    let shutdown = loop {
        match next(&messages, &mut server) {
            Some(Message::Request(request)) if request.method == "shutdown" => break Some(request),
            Some(message) if !is_exit(&message) => server.handle(message),
            _ => break None,
        }
    };
    // Before the answer, upon which some editors kill the server.
    server.finish();
    let Some(shutdown) = shutdown else { return false };
    transport::respond(shutdown.id, ());
    for message in messages.iter().take_while(|message| !is_exit(message)) {
        if let Message::Request(request) = message {
            transport::refuse(request.id, ErrorCode::InvalidRequest, "the server has shut down");
        }
    }
    true
}

fn read_in_background() -> Receiver<Message> {
    /// Bounds the memory that an editor which sends whole texts can take up.
    const MOST_WAITING: usize = 16;
    let (sender, messages) = mpsc::sync_channel(MOST_WAITING);
    std::thread::spawn(move || {
        let mut input = std::io::stdin().lock();
        while let Some(message) = transport::read(&mut input) {
            match message {
                Ok(message) => drop(sender.send(message)),
                Err(cause) => transport::refuse_unreadable(&cause),
            }
        }
    });
    messages
}

fn greet(messages: &Receiver<Message>) -> Option<Client> {
    for message in messages.iter().take_while(|message| !is_exit(message)) {
        let Message::Request(request) = message else { continue };
        if request.method == "initialize" {
            let client = Client::of(&request.params);
            transport::respond(request.id, client.greeting());
            return Some(client);
        }
        transport::refuse(request.id, ErrorCode::ServerNotInitialized, "initialize comes first");
    }
    None
}

/// Waits for a message, and meanwhile does what is due. `None` once the editor is gone.
fn next(messages: &Receiver<Message>, server: &mut Server) -> Option<Message> {
    if let Ok(message) = messages.try_recv() {
        return Some(message);
    }
    server.attempt(|server| {
        server.publish();
        Ok(())
    });
    loop {
        match messages.recv_timeout(PAUSE) {
            Ok(message) => return Some(message),
            Err(RecvTimeoutError::Disconnected) => return None,
            Err(RecvTimeoutError::Timeout) => server.attempt(|server| {
                server.rest();
                Ok(())
            }),
        }
    }
}

fn is_exit(message: &Message) -> bool {
    matches!(message, Message::Notification(notification) if notification.method == "exit")
}
