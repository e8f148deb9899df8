//! Private keys in PEM, OpenSSH, PGP and PuTTY form, whole or cut short.

use super::{Spans, leading, near, span_of};

pub fn find(text: &str, spans: &mut Spans) {
    for block in text.split("-----BEGIN ").skip(1) {
        if let Some(length) = armoured(block) {
            let start = span_of(text, block).start;
            spans.push(start - "-----BEGIN ".len()..start + length);
        }
    }
    for block in text.split("Private-Lines: ").skip(1) {
        let lines = block.trim_start_matches(|c: char| c.is_ascii_digit()).trim_start();
        spans.extend(material_length(lines).map(|length| span_of(text, &lines[..length])));
    }
}

/// How much of what follows `-----BEGIN ` is a private key. A header alone is only talk of one.
fn armoured(block: &str) -> Option<usize> {
    let (label, _) = near(block).split_once("-----")?;
    if !label.contains("PRIVATE KEY") {
        return None;
    }
    let body = &block[label.len() + "-----".len()..];
    let footer = format!("-----END {label}-----");
    let length = match body.find(&footer) {
        Some(end) if body[..end].split(|c| !is_base64(c)).any(is_material) => end + footer.len(),
        // Two words with only line breaks around them are not prose, however short.
        Some(end) if !body[..end].trim().contains([' ', '.']) && end > 4 => end + footer.len(),
        _ => material_length(body)?,
    };
    Some(block.len() - body.len() + length)
}

/// How far lines of base64 go on, past headers, quoting and escaped line breaks.
fn material_length(body: &str) -> Option<usize> {
    let mut length = None;
    let lines = body.split('\n').flat_map(|line| line.split("\\n"));
    for line in lines.filter(|line| line.contains(is_base64)) {
        let is_header =
            ["Proc-Type:", "DEK-Info:", "Version:", "Comment:"].map(|h| line.contains(h));
        if is_header.contains(&true) {
            continue;
        }
        let alone = length.is_some() && !line.trim().contains(|c| !is_base64(c));
        for word in line.split_whitespace().filter(|word| word.contains(is_base64)) {
            let run = leading(word.trim_start_matches(|c| !is_base64(c)), is_base64);
            if !is_material(run) && !alone {
                return length;
            }
            length = Some(span_of(body, run).end);
        }
    }
    length
}

fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=')
}

fn is_material(run: &str) -> bool {
    run.len() >= 16
}
