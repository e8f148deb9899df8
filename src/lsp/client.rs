//! What the editor can do, and what it is told that we can.

use serde_json::{Value, json};

use super::buffer::Encoding;
use super::transport;

pub const RECORD: &str = "snowball.record";
pub const CONFIRM: &str = "snowball.confirm";
pub const RETIRE: &str = "snowball.retire";

#[derive(Clone, Copy)]
pub struct Client {
    pub encoding: Encoding,
    pub reads_markdown: bool,
    refreshes_marks: bool,
}

impl Client {
    /// Only what is needed is read, so that an oddity elsewhere in the message costs nothing.
    pub fn of(initialize: &Value) -> Self {
        let capabilities = &initialize["capabilities"];
        let formats = words(&capabilities["textDocument"]["hover"]["contentFormat"]);
        Self {
            encoding: Encoding::among(&words(&capabilities["general"]["positionEncodings"])),
            reads_markdown: formats.contains(&"markdown"),
            refreshes_marks: capabilities["workspace"]["inlayHint"]["refreshSupport"] == true,
        }
    }

    /// Has the editor ask for the marks again.
    pub fn refresh_marks(self) {
        if self.refreshes_marks {
            transport::request("workspace/inlayHint/refresh", ());
        }
    }

    pub fn greeting(self) -> Value {
        const INCREMENTAL: u8 = 2;
        json!({
            "serverInfo": { "name": "git-snowball", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "positionEncoding": self.encoding.name(),
                "textDocumentSync": { "openClose": true, "change": INCREMENTAL, "save": {} },
                "hoverProvider": true,
                "inlayHintProvider": true,
                "codeActionProvider": true,
                "executeCommandProvider": { "commands": [RECORD, CONFIRM, RETIRE] },
                // Each file finds its own repository, so one server does for any folders.
                "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
            },
        })
    }
}

fn words(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}
