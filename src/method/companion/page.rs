//! The page's HTML, and the state that its script asks for.

use maud::{DOCTYPE, Markup, html};
use serde::Serialize;

use super::answers::Asked;
use super::screen::{Part, Screen, Section};
use crate::model::Id;

/// The sandbox forbids new tabs, so a link does nothing and the mock-up stays in view.
const MOCKUP_HEAD: &str = "<!doctype html><base target=_blank><style>html, body { height: 100% } \
    body { margin: 0; font: 14px system-ui, sans-serif }</style>";

/// `page.js` reads this.
#[derive(Serialize)]
pub struct State {
    /// The same for every revision of a question.
    key: Id,
    version: Id,
    title: String,
    /// Left out if the page has this version already.
    html: Option<String>,
    answer: Option<AnswerState>,
}

#[derive(Serialize)]
struct AnswerState {
    question: String,
    option: String,
    position: Option<usize>,
    note: String,
    /// It was given on this very version of the screen.
    current: bool,
    /// It may have been the answer to another question.
    in_doubt: bool,
}

impl State {
    pub fn of(screen: &Screen, asked: &Asked, page_has_it: bool) -> Self {
        let answer = asked.answer.as_ref().map(|answer| AnswerState {
            question: answer.choice.question.clone(),
            option: answer.choice.option.clone(),
            position: answer.position,
            note: answer.choice.note.clone(),
            current: answer.clicked.version == screen.version,
            in_doubt: asked.is_in_doubt(),
        });
        Self {
            key: asked.key,
            version: screen.version,
            title: screen.question.title.clone(),
            html: if page_has_it { None } else { Some(content(screen).0) },
            answer,
        }
    }
}

/// What stays while the screens change.
pub fn frame() -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Snowball companion" }
                link rel="icon" href="data:,";
                link rel="stylesheet" href="page.css";
                script type="module" src="page.js" {}
            }
            body {
                main {
                    div #screen {}
                    noscript { "This page needs JavaScript." }
                }
                footer {
                    p #problem role="alert" {}
                    p #status role="status" {}
                    label #doubt hidden {
                        input #keep type="checkbox";
                        " That was another question: keep both choices"
                    }
                    form #reason hidden {
                        label for="note" { "Your reason, if you want it kept with your choice" }
                        input #note maxlength="2000" autocomplete="off";
                        button #save hidden { "Save reason" }
                    }
                }
                dialog #enlarged aria-labelledby="enlarged-title" {
                    div {
                        h2 #enlarged-title {}
                        button #close type="button" { "Close" }
                    }
                    div #stage tabindex="0" {}
                }
            }
        }
    }
}

fn content(screen: &Screen) -> Markup {
    html! {
        header { h1 { (screen.question.title) } (parts(&screen.question)) }
        div.options {
            @for option in &screen.options {
                article {
                    h2 { (option.title) }
                    (parts(option))
                    button.choose type="button" { "Choose “" (option.title) "”" }
                }
            }
        }
    }
}

fn parts(section: &Section) -> Markup {
    let count = section.parts.iter().filter(|part| matches!(part, Part::Mockup(_))).count();
    let mut number = 0;
    let mut name = || {
        number += 1;
        if count == 1 { section.title.clone() } else { format!("{} ({number})", section.title) }
    };
    html! {
        @for part in &section.parts {
            @match part {
                Part::Prose(prose) => div.prose { (prose) },
                Part::Mockup(markup) => (mockup(markup, &name())),
            }
        }
    }
}

fn mockup(markup: &str, name: &str) -> Markup {
    html! {
        figure {
            div.mockup {
                // Sharing the origin lets the page measure the frame, which runs no scripts.
                iframe sandbox="allow-same-origin" title={ "Mock-up: " (name) } srcdoc={ (MOCKUP_HEAD) (markup) } {}
            }
            button.enlarge type="button" aria-label={ "Enlarge " (name) } { "Enlarge" }
        }
    }
}
