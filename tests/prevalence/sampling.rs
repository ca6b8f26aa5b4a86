//! Intervals from rows that were sampled.

use counterweight::Result;
use counterweight::data::Weighted;
use counterweight::metrics::SamplingWeights;
use counterweight::prevalence::{AdjustedCount, MaximumLikelihood, Prevalence, SoftAdjustedCount};
use ndarray::Array1;
use rand::RngExt;

use super::gaussian::{self, USUAL, most_probable, new_rows};
use super::{assert_close, ends};
use crate::common;

#[test]
fn intervals_cover_once_weights_are_declared() -> Result<()> {
    const RUNS: u64 = 100;
    let mut covered = [[0; 2]; 2];
    for seed in 0..RUNS {
        let mut rng = common::rng(seed + RUNS);
        let mut draw = || if rng.random_bool(0.3) { 1000.0 } else { 200.0 };
        let [weights, new_weights] =
            [200, 200].map(|rows| Vec::from_iter((0..rows).map(|_| draw())));
        let (actual, validation) = gaussian::validation(2, 200, USUAL, seed);
        let new = new_rows(&[0.3, 0.7], 200, USUAL, seed);
        let effective = SamplingWeights::new(&actual, &weights)?.effective_weights();
        for (declared, weights) in [&weights, &effective.to_vec()].into_iter().enumerate() {
            let mut hard = AdjustedCount::fit(
                Weighted::counts(&actual, weights),
                &most_probable(&validation),
            )?
            .estimate(Weighted::counts(&most_probable(&new), &new_weights))?;
            let mut soft = SoftAdjustedCount::fit(Weighted::counts(&actual, weights), &validation)?
                .estimate(Weighted::counts(&new, &new_weights))?;
            if declared == 1 {
                (hard, soft) = (hard.sampling_weights(), soft.sampling_weights());
            }
            let intervals = [hard.interval(&0, 0.95)?, soft.interval(&0, 0.95)?];
            for (covered, interval) in covered.iter_mut().zip(intervals) {
                covered[declared] += u64::from(interval.contains(0.3));
            }
        }
    }
    let as_promised = |[as_rows, declared]: [u64; 2]| as_rows < 20 && (90..100).contains(&declared);
    assert!(covered.into_iter().all(as_promised), "{covered:?}");
    Ok(())
}

#[test]
fn the_likelihood_interval_counts_sampled_rows_by_their_effective_size() -> Result<()> {
    let (actual, labelled) = gaussian::validation(2, 2000, USUAL, 1);
    let (new, prior) = (
        new_rows(&[0.3, 0.7], 200, USUAL, 1),
        Prevalence::uniform(0..2)?,
    );
    let weights = Array1::from_shape_fn(200, |row| if row % 3 == 0 { 1000.0 } else { 200.0 });
    let effective = &weights * weights.sum() / weights.dot(&weights);
    let estimate =
        |weights| MaximumLikelihood::new().estimate(Weighted::counts(&new, weights), &prior);
    let [as_rows, declared, expected] = [
        estimate(&weights)?,
        estimate(&weights)?.sampling_weights(),
        estimate(&effective)?,
    ]
    .map(|found| ends(found.interval(&0, &actual, &labelled, 0.95).unwrap()));
    assert_close(&declared, &expected, 1e-9);
    assert!(declared[2] - declared[0] > 1.5 * (as_rows[2] - as_rows[0]));
    Ok(())
}
