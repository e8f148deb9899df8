//! The site's one page: its frame, its script, and the data that the script draws.

use chrono::{DateTime, Utc};
use maud::{Markup, PreEscaped, html};
use serde::Serialize;

use crate::cli::page;
use crate::model::{Id, Kind, Oid, Status};
use crate::review::site::{AnnotatedFile, Catalogue, Entry};
use crate::text::html::{prose, title};
use crate::text::{printable, printable_code};

/// The page's modules, each after those that it imports.
const MODULES: [&str; 11] = [
    include_str!("../page/dom.js"),
    include_str!("../page/catalogue.js"),
    include_str!("../page/search.js"),
    include_str!("../page/parts.js"),
    include_str!("../page/chains.js"),
    include_str!("../page/decisions.js"),
    include_str!("../page/timeline.js"),
    include_str!("../page/source.js"),
    include_str!("../page/files.js"),
    include_str!("../page/place.js"),
    include_str!("../page/main.js"),
];

/// `catalogue.js` reads this.
#[derive(Serialize)]
struct Data<'a> {
    project: &'a str,
    decisions: Vec<Shown<'a>>,
    files: &'a [AnnotatedFile],
}

/// A decision without its session and evidence, which are not for a public page.
/// Its title, reasons and options are HTML.
#[derive(Serialize)]
struct Shown<'a> {
    id: Id,
    earlier: &'a [Id],
    kind: Kind,
    status: Status,
    date: Option<DateTime<Utc>>,
    title: String,
    why: String,
    context: String,
    rejected: Vec<ShownOption>,
    tags: &'a [String],
    author: Option<&'a str>,
    document: Option<&'a str>,
    supersedes: &'a [Id],
    ended_by: Option<ShownEnding>,
    commits: Vec<String>,
}

#[derive(Serialize)]
struct ShownOption {
    option: String,
    reason: String,
}

#[derive(Serialize)]
struct ShownEnding {
    id: Id,
    why: String,
}

fn shown(Entry { decision, earlier }: &Entry) -> Shown<'_> {
    let rejected = decision.rejected.iter().map(|rejected| ShownOption {
        option: title(&rejected.option).0,
        reason: prose(&rejected.reason).0,
    });
    let ended_by = decision.ended_by.as_ref();
    Shown {
        id: decision.id,
        earlier,
        kind: decision.kind,
        status: decision.status,
        date: decision.date,
        title: title(&decision.title).0,
        why: prose(&decision.why).0,
        context: prose(&decision.context).0,
        rejected: rejected.collect(),
        tags: &decision.tags,
        author: decision.author.as_deref(),
        document: decision.source.file.as_deref(),
        supersedes: &decision.supersedes,
        ended_by: ended_by.map(|by| ShownEnding { id: by.id, why: prose(&by.why).0 }),
        commits: decision.commits.iter().map(Oid::short).collect(),
    }
}

pub fn index_page(catalogue: &Catalogue, revision: Oid) -> String {
    // Modules cannot be imported from disk, so they become one.
    let lines = MODULES.iter().flat_map(|module| module.lines());
    let script = lines.filter(|line| !line.starts_with("import ")).collect::<Vec<_>>().join("\n");
    let data = Data {
        project: &catalogue.project,
        decisions: catalogue.entries.iter().map(shown).collect(),
        files: &catalogue.files,
    };
    // With no `<` in it, nothing in the data can end its element.
    let data = serde_json::to_string(&data).expect("it is plain data").replace('<', "\\u003c");
    let body = html! {
        (masthead(&catalogue.project))
        main.column {
            noscript { p.empty { "This page needs JavaScript. " code { "git snowball log" } " prints the same decisions." } }
            (filters())
            p.faint #count role="status" {}
            div.stack #view tabindex="-1" {}
        }
        footer.column.faint {
            "As of commit " (revision.short()) ". "
            span.keys { kbd { "/" } " searches, " kbd { "j" } " and " kbd { "k" } " move, " kbd { "Enter" } " opens." }
        }
        script type="application/json" id="catalogue" { (PreEscaped(data)) }
    };
    let name = format!("Decision log · {}", catalogue.project);
    page::document(&name, include_str!("../page/site.css"), &body, Some(&script))
}

fn masthead(project: &str) -> Markup {
    html! {
        header.masthead {
            button.skip #skip type="button" { "Skip to the results" }
            div.column {
                div.title {
                    div { p.kicker { "Decision log" } h1 { (printable(project)) } }
                    button #theme type="button" { "Theme: auto" }
                }
                nav aria-label="Views" {
                    @for view in ["Decisions", "Timeline", "Chains", "Files"] {
                        a data-view=(view.to_lowercase()) { (view) }
                    }
                }
            }
        }
    }
}

fn filters() -> Markup {
    html! {
        form #filters role="search" autocomplete="off" {
            label {
                span { "Search" }
                input name="q" type="search" placeholder="Words, a file's name, an id, ADR-12";
            }
            label {
                span { "Status" }
                select name="status" {
                    option value="" { "Any" }
                    option value="in-force" { "in force" }
                    @for status in ["active", "proposed", "rejected", "superseded", "retired", "reverted"] {
                        option { (status) }
                    }
                }
            }
            label {
                span { "Kind" }
                select name="kind" {
                    option value="" { "Any" }
                    @for kind in ["decision", "observation", "lesson"] { option { (kind) } }
                }
            }
            label {
                span { "Path" }
                input name="path" type="search" list="paths" placeholder="src/" autocapitalize="off" spellcheck="false";
            }
            datalist #paths {}
        }
    }
}

/// A page opened from disk may not fetch, but may load a script that announces a file's text.
pub fn source_script(text: &[u8]) -> String {
    let text = serde_json::Value::from(printable_code(&String::from_utf8_lossy(text)));
    format!(
        "document.currentScript.dispatchEvent(new CustomEvent(\"source\", {{ detail: {text} }}));\n"
    )
}
