use std::collections::BTreeSet;

use approx::assert_relative_eq;
use counterweight::resampling::*;
use ndarray::Array2;

use super::naive::*;

#[test]
fn oversampling_repeats_every_row_equally_often() {
    let (x, y) = blobs(&[47, 10], 2, 0);
    let out = RandomOver::new().resample(&x, &y, 1).unwrap();
    assert_rebuilt(&x, &y, &out, 0..0);
    let mut repeats: Vec<usize> = members(&y, &1)
        .iter()
        .map(|&row| quotas(&out)[row])
        .collect();
    repeats.sort();
    assert_eq!(repeats, [3, 3, 3, 4, 4, 4, 4, 4, 4, 4]);
    let chosen = RandomOver::new().indices(&y, 1).unwrap();
    assert!(
        out.origins()
            .eq(chosen.rows().iter().map(|&row| Origin::Row(row)))
    );
    assert_eq!(chosen.correction(), out.correction());
}

#[test]
fn undersampling_draws_every_subset_alike() {
    let y = [0, 0, 1, 0, 0, 1, 0];
    let mut seen = std::collections::BTreeMap::<Vec<usize>, usize>::new();
    for seed in 0..5000 {
        let rows = RandomUnder::new().indices(&y, seed).unwrap().into_rows();
        assert!(rows.is_sorted() && rows.contains(&2) && rows.contains(&5));
        *seen.entry(rows).or_default() += 1;
    }
    // Ten pairs, each with a mean of 500 and a standard deviation of 21.
    assert_eq!(seen.len(), 10);
    assert!(seen.values().all(|n| (415..585).contains(n)), "{seen:?}");
}

#[test]
fn replacement_repeats_rows_only_of_a_class_that_shrinks() {
    let (x, y) = blobs(&[100, 90], 2, 0);
    let sampler = RandomUnder::new().replacement(true);
    let chosen = sampler.indices(&y, 0).unwrap();
    let distinct = |class| BTreeSet::from_iter(chosen.rows().iter().filter(|&&r| y[r] == class));
    assert_eq!(chosen.counts_after().counts(), [90, 90]);
    assert!((45..75).contains(&distinct(0).len()) && distinct(1).len() == 90);
    assert_eq!(
        sampler.resample(&x, &y, 0).unwrap().x(),
        chosen.carry(&x).unwrap()
    );
}

#[test]
fn nan_passes_through_and_the_correction_is_exact() {
    let (x, y) = (Array2::from_elem((100, 1), f32::NAN), labels(&[95, 5], 0));
    let samplers: [&dyn Resampler<f32, usize>; 2] = [&RandomOver::new(), &RandomUnder::new()];
    for sampler in samplers {
        let out = sampler.resample(&x, &y, 0).unwrap();
        assert!(out.x().iter().all(|v| v.is_nan()) && out.correction_is_exact());
        let corrected = out.correction().apply_binary(&[0.5], &1).unwrap();
        assert_relative_eq!(corrected[0], 0.05, epsilon = 1e-15);
    }
}
