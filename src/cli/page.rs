//! The frame of a page that needs no server and may load nothing from a network.

use std::fmt::{self, Display, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256};

use crate::review::site_folder::GENERATOR;
use crate::text::printable;

/// Text that stays text in an element or a quoted attribute.
pub struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        printable(self.0).chars().try_for_each(|c| match c {
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '&' => f.write_str("&amp;"),
            '"' => f.write_str("&quot;"),
            _ => f.write_char(c),
        })
    }
}

/// A whole page. No script may run in it but `script`, and those that it loads.
pub fn document(title: &str, style: &str, body: &str, script: Option<&str>) -> String {
    let mut policy =
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'".to_owned();
    if let Some(script) = script {
        let hash = BASE64_STANDARD.encode(Sha256::digest(script));
        policy += &format!("; script-src 'sha256-{hash}' 'strict-dynamic'");
    }
    let script = script.map(|script| format!(r#"<script type="module">{script}</script>"#));
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
{GENERATOR}
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>
{base}{style}</style>
</head>
<body>
{body}{script}
</body>
</html>"#,
        title = Escaped(title),
        base = include_str!("page/base.css"),
        script = script.unwrap_or_default(),
    )
}
