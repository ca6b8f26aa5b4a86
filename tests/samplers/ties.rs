//! Rows sorted by label give about what shuffled rows do, however many distances tie.

use counterweight::resampling::*;
use ndarray::{Array2, Axis, s};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::common;

/// What the samplers that look across classes do to the rows in this order. For a cleaner that is
/// the rows removed and kept, and for an oversampler the rows that it grows from.
fn effects(x: &Array2<f64>, y: &[bool], order: &[usize]) -> Vec<(&'static str, f64)> {
    let x = x.select(Axis(0), order);
    let y: Vec<bool> = order.iter().map(|&row| y[row]).collect();
    let run = |sampler: &dyn Resampler<f64, bool>| sampler.resample(&x, &y, 1).unwrap();
    let removed = |sampler: &dyn Resampler<f64, bool>| (y.len() - run(sampler).nrows()) as f64;
    let kept = |sampler: &dyn Resampler<f64, bool>| run(sampler).counts_after().get(&false) as f64;
    let bases = |sampler: &dyn Resampler<f64, bool>| {
        let out = run(sampler);
        let sources = out.origins().skip(y.len()).map(|origin| origin.source());
        sources.collect::<std::collections::BTreeSet<_>>().len() as f64
    };
    vec![
        ("Tomek", removed(&TomekLinks::new())),
        ("ENN", removed(&EditedNeighbors::new())),
        (
            "AllKNN",
            removed(&EditedNeighbors::new().editing(Editing::AllKnn)),
        ),
        ("cleaning rule", removed(&NeighborhoodCleaning::new())),
        ("condensed", kept(&CondensedNeighbors::new())),
        (
            "one-sided",
            kept(&OneSidedSelection::new().initial_rows(y.len() / 5)),
        ),
        ("Borderline", bases(&BorderlineSmote::new())),
        ("ADASYN", bases(&Adasyn::new())),
    ]
}

/// Compares each of the two sorted orders with the mean of some shuffles.
fn check(name: &str, x: &Array2<f64>, y: &[bool], tolerance: f64) {
    const SHUFFLES: u64 = 3;
    let mut order: Vec<usize> = (0..y.len()).collect();
    let shuffled = (0..SHUFFLES).map(|seed| {
        order.shuffle(&mut common::rng(seed));
        effects(x, y, &order)
    });
    let shuffled: Vec<_> = shuffled.collect();
    for first in [true, false] {
        order.sort_by_key(|&row| (y[row] != first, row));
        for (at, (sampler, found)) in effects(x, y, &order).into_iter().enumerate() {
            let mean = shuffled.iter().map(|run| run[at].1).sum::<f64>() / SHUFFLES as f64;
            assert!(
                (found - mean).abs() <= tolerance * mean + 2.0 * mean.sqrt(),
                "{sampler} on {name}, rare rows first {first}: {found} against {mean}"
            );
        }
    }
}

#[test]
fn two_rare_rows_at_the_top_of_a_mass_do_not_outvote_it() {
    let y: Vec<bool> = (0..100).map(|row| row < 2).collect();
    let out = EditedNeighbors::new().resample(&Array2::<f64>::ones((100, 1)), &y, 0);
    assert_eq!(out.unwrap().nrows(), 100);
}

#[test]
fn masses_of_copies() {
    let mut rng = common::rng(1);
    let x = Array2::from_shape_simple_fn((2000, 4), || f64::from(rng.random_range(0..4)));
    let y: Vec<bool> = (0..2000).map(|row| row < 400).collect();
    check("four levels", &x, &y, 0.3);
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn real_data() {
    for set in ["mammography", "satimage"].map(common::data_set) {
        let counts = counterweight::prevalence::ClassCounts::from_labels(&set.y).unwrap();
        let (rare, _) = counts.iter().min_by_key(|&(_, count)| count).unwrap();
        let y: Vec<bool> = set.y.iter().step_by(4).map(|label| label == rare).collect();
        check(set.name, &set.x.slice(s![..;4, ..]).to_owned(), &y, 0.3);
    }
}
