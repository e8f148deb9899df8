//! Where each print stands in a list of them.
//!
//! Prints are hashes already, so a counting sort by their first bits builds this several times
//! quicker than a hash map, and building it is most of the cost of a search.

use crate::model::lines::LineHash;

pub struct Places {
    /// The indexes of the list, sorted by print and then by index.
    sorted: Vec<usize>,
    /// Where each bucket starts in `sorted`, and last its length.
    starts: Vec<usize>,
}

impl Places {
    pub fn of(prints: &[LineHash]) -> Self {
        let buckets = prints.len().max(1);
        let (mut sorted, mut starts) = (vec![0; prints.len()], vec![0; buckets + 1]);
        prints.iter().for_each(|&print| starts[bucket(print, buckets)] += 1);
        (0..buckets).for_each(|bucket| starts[bucket + 1] += starts[bucket]);
        for (index, &print) in prints.iter().enumerate().rev() {
            let start = &mut starts[bucket(print, buckets)];
            *start -= 1;
            sorted[*start] = index;
        }
        for bucket in starts.windows(2).filter(|bucket| bucket[1] - bucket[0] > 1) {
            sorted[bucket[0]..bucket[1]].sort_by_key(|&index| prints[index]);
        }
        Self { sorted, starts }
    }

    /// The indexes of a print in the list that this was made of, ascending.
    pub fn get(&self, prints: &[LineHash], print: LineHash) -> &[usize] {
        let bucket = bucket(print, self.starts.len() - 1);
        let near = &self.sorted[self.starts[bucket]..self.starts[bucket + 1]];
        let near = &near[near.partition_point(|&index| prints[index] < print)..];
        &near[..near.partition_point(|&index| prints[index] == print)]
    }
}

fn bucket(print: LineHash, buckets: usize) -> usize {
    ((u64::from(print.0) * buckets as u64) >> 32) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_place_of_a_print_is_found_in_order() {
        let mut dice = fastrand::Rng::with_seed(1);
        let kinds: Vec<_> =
            (0..40).map(|_| LineHash(dice.u32(..))).chain([LineHash(u32::MAX)]).collect();
        for length in 0..120 {
            let prints: Vec<_> = (0..length).map(|_| kinds[dice.usize(..kinds.len())]).collect();
            let places = Places::of(&prints);
            for &print in &kinds {
                let expected: Vec<_> = (0..length).filter(|&at| prints[at] == print).collect();
                assert_eq!(places.get(&prints, print), expected);
            }
        }
    }
}
