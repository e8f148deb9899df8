use super::document::{Prose, digest, rewritten};
use crate::fuzz::fuzz;

#[test]
fn summaries() {
    let prose = Prose { tradeoffs: "- One.".into(), philosophy: "Two.".into() };
    let seed = rewritten("# Project\n\n## PURPOSE\n\n```\n## TRADEOFFS\n```\n", &prose, "00")
        + "\n## Notes\nMine.\n";
    fuzz(500, &[seed], |text| {
        let once = rewritten(text, &prose, "11");
        assert!(digest(&once) == Some("11"), "the digest is lost");
        assert!(rewritten(&once, &prose, "11") == once, "writing twice differs");
    });
}
