//! Reads Argdown maps and works out which claims survive. Pure: no I/O.

mod build;
mod grounded;
mod map;
mod mask;
mod scan;
#[cfg(test)]
mod tests;

pub use map::{
    Argument, Extension, Fault, Map, Node, NodeKind, Problem, Relation, RelationKind, Role, Span,
    Statement, Step,
};

/// The largest map that is read.
pub const MAX_MAP_BYTES: usize = 1024 * 1024;

/// Parses a map. One without errors also gets its grounded extension.
pub fn check(text: &str) -> Map {
    // Every line ending becomes a line feed, and every offset stays.
    let text = &text.replace("\r\n", " \n").replace('\r', "\n");
    let mut problems = map::Problems::new(text);
    let mut map = if text.len() > MAX_MAP_BYTES {
        problems.error(Fault::TooLarge, 0..0);
        Map::default()
    } else {
        let masked = mask::mask(text, &mut problems);
        let blocks = scan::blocks(text, &masked.text, &mut problems);
        build::build(&blocks, masked.strict, &mut problems)
    };
    (map.errors, map.warnings) = problems.finish();
    if map.errors.is_empty() {
        map.extension = Some(grounded::extension(&map));
    }
    map
}
