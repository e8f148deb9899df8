//! Fuzzes the parsers. One that is private to a module is fuzzed in a `fuzz.rs` beside it.

mod agents;
mod model;
mod mutation;

use std::path::Path;

pub use mutation::{fuzz, fuzz_bytes};

/// The texts of the files in a folder of the project whose names end so, in the names' order.
pub fn seeds(folder: &str, ending: &str) -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let mut paths = crate::os::files::list(&folder).unwrap();
    paths.retain(|path| path.to_string_lossy().ends_with(ending));
    paths.sort();
    paths.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

#[test]
#[should_panic(expected = "found: a bracket: \"[\"")]
fn a_failure_is_found_and_shrunk() {
    fuzz(2000, &["plain words"], |text| assert!(!text.contains('['), "a bracket"));
}
