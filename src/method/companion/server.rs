//! Serves the screen as it is on disk, and takes the clicks.

use std::io::Read;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use miette::{Report, Result};
use tiny_http::{Method, Request, Server};

use super::click::{Click, Clicked};
use super::http::{Door, Reply, refusal, reply};
use super::page::{self, State};
use super::{ADDRESS, Companion, CompanionError, SERVER_LOCK, SHOWING, Showing};
use crate::model::record::MAX_RECORD_BYTES;
use crate::os::files::Lock;
use crate::text::html;

const IDLE_CHECK: Duration = Duration::from_millis(200);

/// Runs until it is stopped or idle.
pub fn serve(companion: Companion) -> Result<()> {
    let alive = Lock::acquire(&companion.folder.join(SERVER_LOCK), Duration::from_secs(2))?;
    let (server, port) = listen().map_err(|error| CompanionError::Listen(error.to_string()))?;
    let site = Arc::new(Site { companion, door: Door::new(port) });
    site.companion.save(ADDRESS, &site.door.address())?;
    loop {
        if let Ok(Some(request)) = server.recv_timeout(IDLE_CHECK) {
            // A client that stalls must not hold up the others, or the end.
            let site = Arc::clone(&site);
            std::thread::spawn(move || site.answer(request));
        }
        if site.is_wanted() {
            continue;
        }
        // Taking a turn would bring back the folder of a repository that has been deleted.
        if !site.companion.folder.exists() {
            return Ok(());
        }
        // A click that is under way holds the turn.
        let _turn = site.companion.turn()?;
        if !site.is_wanted() {
            site.companion.remove(ADDRESS)?;
            drop((server, alive));
            return Ok(());
        }
    }
}

fn listen() -> Result<(Server, u16), Box<dyn std::error::Error + Send + Sync>> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let port = listener.local_addr()?.port();
    Ok((Server::from_listener(listener, None)?, port))
}

struct Site {
    companion: Companion,
    door: Door,
}

impl Site {
    fn is_wanted(&self) -> bool {
        let Ok(Some(Showing { screen, idle })) = self.companion.load(SHOWING) else { return false };
        [self.companion.folder.join(SHOWING), screen].iter().any(|path| {
            let changed = path.metadata().and_then(|file| file.modified());
            changed.is_ok_and(|time| time.elapsed().unwrap_or_else(|ahead| ahead.duration()) < idle)
        })
    }

    fn answer(&self, mut request: Request) {
        let path = self.door.admit(&request);
        let outcome = match (request.method(), path.as_deref()) {
            (_, None) => Ok(refusal(403, "Open the whole address that the agent gave you.")),
            (Method::Get, Some("")) => {
                // Polls do not count as activity, or a forgotten tab would keep the server alive.
                self.companion.touch();
                Ok(reply(200, "text/html", page::frame()))
            }
            (Method::Get, Some("page.css")) => {
                Ok(reply(200, "text/css", [include_str!("page.css"), html::STYLE].concat()))
            }
            (Method::Get, Some("page.js")) => {
                Ok(reply(200, "text/javascript", include_str!("page.js")))
            }
            (Method::Get, Some("mockup.js")) => {
                Ok(reply(200, "text/javascript", include_str!("mockup.js")))
            }
            (Method::Get, Some("screen")) => self.state(&request),
            (Method::Post, Some("choice")) => self.click(&mut request),
            _ => Ok(refusal(404, "There is no such page.")),
        };
        let explain = |error: Report| {
            refusal(422, error.chain().map(ToString::to_string).collect::<Vec<_>>().join(": "))
        };
        let _ = request.respond(outcome.unwrap_or_else(explain));
    }

    fn state(&self, request: &Request) -> Result<Reply> {
        // Taking a turn would bring back the folder of a repository that has been deleted.
        if !self.companion.folder.join(SHOWING).exists() {
            return Ok(refusal(410, "The companion has stopped."));
        }
        let (screen, mut answers) = self.companion.look(&self.companion.turn()?)?;
        let asked = answers.last().expect("a screen that was looked at is remembered");
        let has = request.url().split_once("?has=").map(|(_, version)| version);
        let state = State::of(&screen, asked, has == Some(&screen.version.to_string()));
        Ok(reply(200, "application/json", serde_json::to_string(&state).expect("it is plain data")))
    }

    fn click(&self, request: &mut Request) -> Result<Reply> {
        let body = request.as_reader().take(MAX_RECORD_BYTES as u64);
        let Ok(click) = serde_json::from_reader::<_, Click>(body) else {
            return Ok(refusal(400, "That is not a choice, or its note is over 64 KB."));
        };
        self.companion.touch();
        Ok(match self.companion.click(&click)? {
            Clicked::Recorded => reply(200, "text/plain", "Recorded."),
            Clicked::Outdated => {
                refusal(409, "The screen has just changed. Look again, then choose.")
            }
        })
    }
}
