//! Who may talk to the server, and the headers on what it says.

use std::io::Cursor;

use tiny_http::{Header, Request, Response};

use crate::model::Id;

pub type Reply = Response<Cursor<Vec<u8>>>;

/// A mock-up's frame inherits this, which is what keeps it off the network.
const POLICY: &str = "default-src 'none'; script-src 'self'; connect-src 'self'; \
    style-src 'self' 'unsafe-inline'; img-src data:; font-src data:; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub struct Door {
    port: u16,
    token: String,
}

impl Door {
    pub fn new(port: u16) -> Self {
        Self { port, token: Id::random().to_string()[..32].to_owned() }
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// The path after the token, if the request may come in.
    ///
    /// `Host` stops a site whose name was pointed at loopback, and `Origin` any other site's script.
    pub fn admit(&self, request: &Request) -> Option<String> {
        let header = |name| {
            let found = request.headers().iter().find(|header| header.field.equiv(name));
            found.map(|header| header.value.as_str())
        };
        let host = header("Host")?;
        let name = host.strip_suffix(&format!(":{}", self.port))?;
        let own_page = header("Origin").is_none_or(|it| it.strip_prefix("http://") == Some(host));
        let path = request.url().split('?').next()?.strip_prefix('/')?;
        let (token, rest) = path.split_once('/')?;
        // Hashes are compared, so that the time taken says nothing about the token.
        let invited = Id::of(token.as_bytes()) == Id::of(self.token.as_bytes());
        (matches!(name, "127.0.0.1" | "localhost") && own_page && invited).then(|| rest.to_owned())
    }
}

pub fn reply(status: u16, media_type: &str, body: impl Into<String>) -> Reply {
    let headers = [
        ("Content-Type", &*format!("{media_type}; charset=utf-8")),
        ("Content-Security-Policy", POLICY),
        ("Cache-Control", "no-store"),
        ("Referrer-Policy", "same-origin"),
        ("X-Content-Type-Options", "nosniff"),
    ]
    .map(|(name, value)| Header::from_bytes(name, value).expect("these headers are ASCII"));
    let response = Response::from_data(body.into()).with_status_code(status);
    headers.into_iter().fold(response, Response::with_header)
}

pub fn refusal(status: u16, cause: impl Into<String>) -> Reply {
    reply(status, "text/plain", cause)
}
