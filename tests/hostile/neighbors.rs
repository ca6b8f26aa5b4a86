//! The search.

use counterweight::neighbors::{Backend, Progress, Search};
use proptest::prelude::*;

use super::answers::{answer, hostile};
use super::inputs::{COUNTS, count, inputs};

hostile! {
    cases = 2000;

    fn search(input in inputs(), k in count(), standardize: bool) {
        let on = |backend| {
            Search::new().standardize(standardize).backend(backend).nearest(&input.x, k)
        };
        let (tree, brute_force) = (on(Backend::Tree), on(Backend::BruteForce));
        prop_assert_eq!(format!("{tree:?}"), format!("{brute_force:?}"));
        if let Some(found) = answer(tree) {
            prop_assert_eq!(found.indices().dim(), (input.x.nrows(), k));
            for ((row, rank), &other) in found.indices().indexed_iter() {
                prop_assert_ne!(row, other);
                let distances = found.squared_distances();
                let copy = input.x.row(row) == input.x.row(other);
                prop_assert!(distances[[row, rank]].is_finite() && (!copy || distances[[row, rank]] == 0.0));
                prop_assert!(distances[[row, rank]] >= distances[[row, rank.saturating_sub(1)]]);
            }
        }
    }
}

#[test]
fn progress() {
    for (done, total) in COUNTS
        .into_iter()
        .flat_map(|done| COUNTS.map(|total| (done, total)))
    {
        let fraction = Progress::new(done as u64, total as u64).fraction();
        assert!((0.0..=1.0).contains(&fraction));
    }
}
