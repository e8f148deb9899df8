//! `file:` URIs, as editors spell them on each platform.

use std::path::{Path, PathBuf};

use gen_lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// `None` for what is no file on this machine, such as an untitled buffer.
pub fn to_path(uri: &Uri) -> Option<PathBuf> {
    decode(&uri.0, cfg!(windows)).map(PathBuf::from)
}

pub fn of_path(path: &Path) -> Uri {
    Uri(encode(&path.to_string_lossy(), cfg!(windows)))
}

fn decode(uri: &str, is_windows: bool) -> Option<String> {
    let (scheme, rest) = uri.split_once(':')?;
    if !scheme.eq_ignore_ascii_case("file") {
        return None;
    }
    let rest = percent_decode_str(rest).decode_utf8().ok()?;
    let (host, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/')?),
        None => ("", &*rest),
    };
    let is_here = host.is_empty() || host.eq_ignore_ascii_case("localhost");
    if !is_windows {
        return (is_here && path.starts_with('/')).then(|| path.to_owned());
    }
    let path = if has_drive(host) {
        format!("{host}{path}")
    } else if !is_here {
        format!("//{host}{path}")
    } else {
        path.strip_prefix('/').filter(|rest| has_drive(rest)).unwrap_or(path).to_owned()
    };
    Some(path.replace('/', "\\"))
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

fn encode(path: &str, is_windows: bool) -> String {
    let path = if is_windows { path.replace('\\', "/") } else { path.to_owned() };
    let start = if has_drive(&path) {
        "file:///"
    } else if is_windows && path.starts_with("//") {
        "file:"
    } else {
        "file://"
    };
    format!("{start}{}", utf8_percent_encode(&path, ESCAPED))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_editors_spelling_is_read() {
        for (uri, is_windows, path) in [
            ("file:///home/a%20b/caf%C3%A9%23.py", false, Some("/home/a b/café#.py")),
            ("file:/home/a.py", false, Some("/home/a.py")),
            ("FILE://localhost/home/a+b.py", false, Some("/home/a+b.py")),
            ("file://other/home/a.py", false, None),
            ("untitled:Untitled-1", false, None),
            ("file:///c%3A/work/a.py", true, Some(r"c:\work\a.py")),
            ("file:///C:/work/a.py", true, Some(r"C:\work\a.py")),
            ("file://C:/work/a.py", true, Some(r"C:\work\a.py")),
            ("file://wsl%24/Debian/a.py", true, Some(r"\\wsl$\Debian\a.py")),
            ("file:////server/share/a.py", true, Some(r"\\server\share\a.py")),
        ] {
            assert_eq!(decode(uri, is_windows).as_deref(), path, "{uri}");
        }
    }

    #[test]
    fn paths_are_written_so_that_they_read_back() {
        for (path, is_windows, uri) in [
            ("/tmp/50% é#?", false, "file:///tmp/50%25%20%C3%A9%23%3F"),
            (r"C:\Users\A B\d.txt", true, "file:///C:/Users/A%20B/d.txt"),
            (r"\\server\share\d.txt", true, "file://server/share/d.txt"),
        ] {
            assert_eq!(encode(path, is_windows), uri);
            assert_eq!(decode(uri, is_windows).as_deref(), Some(path));
        }
    }
}
