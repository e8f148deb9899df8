//! Tokens whose issuer gives them a known shape.

use super::value::{has, looks_random};
use super::{Spans, ends_a_word, leading, near, span_of};

/// No known token is shorter, and few words are longer.
const SHORTEST: usize = 20;

/// Prefixes, the fewest characters after one, and the symbols that may be among those.
#[rustfmt::skip]
const SHAPES: &[(&[&str], usize, &str)] = &[
    // Forges and CI
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], 20, "_"),
    (&["glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "gloas-", "glagent-"], 20, "_-."),
    (&["ATATT", "ATBB", "ATCTT"], 24, "_-="),
    (&["CCIPAT_", "bkua_", "sqp_", "squ_", "sqa_"], 30, "_"),
    // Package registries
    (&["npm_", "rubygems_", "hf_"], 30, ""),
    (&["pypi-", "dckr_pat_"], 24, "_-"),
    // Clouds
    (&["AIza", "GOCSPX-"], 24, "_-"),
    (&["ya29.", "hvs.", "hvb.", "dp.pt.", "dp.st."], 24, "_-."),
    (&["dop_v1_", "doo_v1_", "dor_v1_", "dapi", "sbp_", "nfp_", "pul-", "LTAI"], 20, ""),
    (&["tskey-", "pscale_tkn_", "pscale_pw_", "sb_secret_", "fo1_", "HRKU-"], 20, "_-"),
    // Models
    (&["sk-", "gsk_", "xai-", "pplx-", "r8_"], 20, "_-"),
    // Payments
    (&["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"], 16, ""),
    (&["shpat_", "shpss_", "shpca_", "shppa_", "sq0atp-", "sq0csp-"], 22, "_-"),
    // Messaging, monitoring and planning
    (&["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xoxc-", "xapp-"], 15, "-"),
    (&["SG."], 40, "_-."),
    (&["key-"], 32, ""),
    (&["glsa_", "glc_", "sntrys_", "sntryu_", "NRAK-", "PMAK-", "xkeysib-"], 24, "_-=+/"),
    (&["lin_api_", "ntn_", "secret_", "figd_"], 36, "_-"),
    (&["AGE-SECRET-KEY-1"], 50, ""),
];

pub fn find(text: &str, spans: &mut Spans) {
    let in_run = |c: char| c.is_ascii_alphanumeric() || "_-.=+/:".contains(c);
    for run in text.split(|c| !in_run(c)).filter(|run| run.len() >= SHORTEST) {
        let run = span_of(text, run);
        let mut at = run.start;
        while at + SHORTEST <= run.end {
            match ends_a_word(&text[..at]).then(|| token_length(&text[at..run.end])).flatten() {
                Some(length) => {
                    spans.push(at..at + length);
                    at += length;
                }
                None => at += 1,
            }
        }
    }
}

fn token_length(text: &str) -> Option<usize> {
    prefixed(text).or_else(|| aws_key_id(text)).or_else(|| jwt(text)).or_else(|| telegram(text))
}

fn body<'a>(text: &'a str, symbols: &str) -> &'a str {
    leading(text, |c| c.is_ascii_alphanumeric() || symbols.contains(c)).trim_end_matches('.')
}

fn prefixed(text: &str) -> Option<usize> {
    SHAPES.iter().find_map(|&(prefixes, fewest, symbols)| {
        let rest = prefixes.iter().find_map(|prefix| text.strip_prefix(prefix))?;
        let start = body(near(rest), symbols);
        // `sk-learn-compatible-estimators` and `ghp_xxxxxxxx` are not tokens.
        let unbroken = |part: &str| {
            part.len() >= 16
                && (has(part, u8::is_ascii_digit)
                    || (has(part, u8::is_ascii_uppercase) && has(part, u8::is_ascii_lowercase)))
        };
        let is_token = looks_random(start) || start.split(['-', '_']).any(unbroken);
        (start.len() >= fewest && is_token)
            .then(|| text.len() - rest.len() + body(rest, symbols).len())
    })
}

fn aws_key_id(text: &str) -> Option<usize> {
    let rest = ["AKIA", "ASIA", "ABIA", "ACCA"].iter().find_map(|kind| text.strip_prefix(kind))?;
    let id = body(near(rest), "");
    (id.len() == 16 && !has(id, u8::is_ascii_lowercase)).then_some(20)
}

/// Base64 of `{"`, and at least two more parts.
fn jwt(text: &str) -> Option<usize> {
    let start = text.starts_with("eyJ").then(|| body(near(text), "_-."))?;
    let is_token = start.len() >= 30 && (start.contains(".ey") || start.matches('.').count() >= 2);
    is_token.then(|| body(text, "_-.").len())
}

/// A bot's number, a colon and its secret.
fn telegram(text: &str) -> Option<usize> {
    let bot = near(text.strip_prefix("bot").unwrap_or(text));
    let number = leading(bot, |c| c.is_ascii_digit());
    let secret = body(bot[number.len()..].strip_prefix(":AA")?, "_-");
    (number.len() >= 8 && secret.len() >= 30).then(|| span_of(text, secret).end)
}
