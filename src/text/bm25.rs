//! Okapi BM25, with its usual constants. A document's score is the sum of its terms' scores.

/// How much a term says, if so many of the documents have it.
pub fn rarity(documents: f64, holders: f64) -> f64 {
    ((documents - holders + 0.5) / (holders + 0.5)).ln_1p()
}

/// `relative_length` is the document's length over the usual one.
pub fn score(rarity: f64, count: f64, relative_length: f64) -> f64 {
    rarity * count / (count + 1.2 * (0.25 + 0.75 * relative_length))
}
