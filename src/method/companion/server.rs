//! Serves the screen as it is on disk, and turns a click into a decision.

use std::io::Read;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use miette::{Report, Result};
use serde::Deserialize;
use serde_json::json;
use tiny_http::{Method, Request, Server};

use super::http::{Door, Reply, refusal, reply};
use super::{
    ADDRESS, CHOICE, Choice, Companion, CompanionError, PATIENCE, SERVER_LOCK, SHOWING, Screen,
    Showing,
};
use crate::agent::capture::Captured;
use crate::agent::session::Session;
use crate::attach::{self, Place};
use crate::model::Id;
use crate::model::record::MAX_RECORD_BYTES;
use crate::model::record::PROCESS_TAG;
use crate::os::files::Lock;
use crate::redact::redact;
use crate::store::Store;
use crate::text::one_line;

const IDLE_CHECK: Duration = Duration::from_millis(200);

/// Runs until it is stopped or idle.
pub fn serve(companion: Companion) -> Result<()> {
    let alive = Lock::acquire(&companion.folder.join(SERVER_LOCK), Duration::from_secs(2))?;
    let (server, port) = listen().map_err(|error| CompanionError::Listen(error.to_string()))?;
    let site = Arc::new(Site { companion, door: Door::new(port), choices: Mutex::default() });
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
        let _no_click_under_way = site.choices();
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
    /// Every click so far, oldest first.
    choices: Mutex<Vec<Choice>>,
}

#[derive(Deserialize)]
struct Click {
    version: String,
    option: String,
    #[serde(default)]
    note: String,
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
                Ok(reply(200, "text/html", include_str!("page.html")))
            }
            (Method::Get, Some("page.css")) => Ok(reply(200, "text/css", include_str!("page.css"))),
            (Method::Get, Some("page.js")) => {
                Ok(reply(200, "text/javascript", include_str!("page.js")))
            }
            (Method::Get, Some("screen")) => self.state(),
            (Method::Post, Some("choice")) => self.click(&mut request),
            _ => Ok(refusal(404, "There is no such page.")),
        };
        let explain = |error: Report| {
            refusal(422, error.chain().map(ToString::to_string).collect::<Vec<_>>().join(": "))
        };
        let _ = request.respond(outcome.unwrap_or_else(explain));
    }

    fn state(&self) -> Result<Reply> {
        let screen = self.screen()?;
        let chosen = standing(&self.choices(), &screen).map(|choice| choice.option.clone());
        Ok(reply(200, "application/json", json!({"screen": screen, "chosen": chosen}).to_string()))
    }

    fn click(&self, request: &mut Request) -> Result<Reply> {
        let body = request.as_reader().take(MAX_RECORD_BYTES as u64);
        let Ok(click) = serde_json::from_reader::<_, Click>(body) else {
            return Ok(refusal(400, "That is not a choice, or its note is over 64 KB."));
        };
        let screen = self.screen()?;
        let chosen = screen.options.iter().find(|option| option.title == click.option);
        let Some(chosen) = chosen.filter(|_| click.version == screen.version) else {
            return Ok(refusal(409, "The options have just changed. Look again, then choose."));
        };
        let note = redact(&one_line(&click.note)).into_owned();
        let mut choices = self.choices();
        let earlier = standing(&choices, &screen);
        let repeats = |it: &Choice| it.option == chosen.title && ["", &it.note].contains(&&*note);
        if !earlier.is_some_and(repeats) {
            let mut captured = screen.decision(chosen, &note);
            captured.record.supersedes.extend(earlier.map(|choice| choice.id));
            let id = self.record(captured)?;
            let question = screen.question.title.clone();
            let choice = Choice { question, option: chosen.title.clone(), note, id };
            choices.push(choice.clone());
            let _turn = self.companion.turn()?;
            self.companion.save(CHOICE, &choice)?;
        }
        self.companion.touch();
        Ok(reply(200, "text/plain", "Recorded."))
    }

    /// Placed as an answer in the conversation would be, if an agent's session is known here.
    fn record(&self, Captured { mut record, process, terms }: Captured) -> Result<Id> {
        let store = Store::open(&self.companion.work_dir)?;
        if let Some(mut session) =
            Session::latest(&store.folder(), store.git.work_dir()?, PATIENCE)?
        {
            session.conversation.chose(&record.title);
            session.save()?;
            record.source.session = Some(session.id.clone());
        }
        record.tags.extend(process.then(|| PROCESS_TAG.to_owned()));
        let place = match record.source.session.clone() {
            _ if process => Place::Nowhere,
            Some(id) => Place::Session { id, terms },
            None => Place::Inferred,
        };
        Ok(attach::record(&store, attach::authored(&store, record), place)?.id)
    }

    fn screen(&self) -> Result<Screen> {
        let showing: Showing = self.companion.load(SHOWING)?.ok_or(CompanionError::NotRunning)?;
        Screen::read(&showing.screen)
    }

    fn choices(&self) -> MutexGuard<'_, Vec<Choice>> {
        self.choices.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The answer that this screen already has. The same words over other options are a new question.
fn standing<'a>(choices: &'a [Choice], screen: &Screen) -> Option<&'a Choice> {
    let last = choices.iter().rfind(|choice| choice.question == screen.question.title)?;
    screen.options.iter().any(|option| option.title == last.option).then_some(last)
}
