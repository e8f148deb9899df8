//! The frame of a page that needs no server and may load nothing from a network.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use crate::review::site_folder::generator;
use crate::text::html::STYLE;
use crate::text::printable;

const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'";

/// A whole page. No script may run in it but `script`, and those that it loads.
pub fn document(title: &str, style: &'static str, body: &Markup, script: Option<&str>) -> String {
    let hash = script.map(|script| BASE64_STANDARD.encode(Sha256::digest(script)));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                (generator())
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content={
                    (POLICY)
                    @if let Some(hash) = hash { "; script-src 'sha256-" (hash) "' 'strict-dynamic'" }
                };
                link rel="icon" href="data:,";
                title { (printable(title)) }
                style { (PreEscaped(include_str!("page/base.css"))) (PreEscaped(STYLE)) (PreEscaped(style)) }
            }
            body {
                (body)
                @if let Some(script) = script { script type="module" { (PreEscaped(script)) } }
            }
        }
    };
    page.into_string()
}
