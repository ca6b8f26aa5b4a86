//! The samplers. Unless a case says otherwise, 5% of the rows are in the minority class.

use std::hint::black_box;

use counterweight::resampling::{
    Adasyn, BalancedBags, BorderlineSmote, ClusterCentroids, CondensedNeighbors, EditedNeighbors,
    KMeansSmote, KeyedSampler, NearMiss, RandomUnder, Resample, Resampler, Rose, Smote, Synthesize,
    TomekLinks,
};
use test_data::bench::imbalanced;

use crate::Case;
use crate::inputs::{scores, table};
use crate::measure::{Measurement, measure};

pub const RESAMPLING: &[Case] = &[
    ("`Smote`, {} rows × 30, 1 in 579 rare", 100_000, |n| {
        resample(Smote::new(), n, 30, n / 579)
    }),
    ("`Smote`, {} rows × 8", 100_000, |n| {
        usual(Smote::new(), n, 8)
    }),
    (
        "`Smote` in batches of 4,096, {} rows × 30, 1 in 579 rare",
        100_000,
        |n| {
            let (x, y) = imbalanced(n, 30, n / 579);
            measure(|| {
                let new = Smote::new().new_rows(&x, &y, 1)?;
                new.batches(4096)?
                    .try_for_each(|batch| black_box(batch).map(drop))
            })
        },
    ),
    ("`Smote` on a table with an id, {} rows", 20_000, |n| {
        let (x, y) = table(n);
        measure(|| Smote::new().resample(&x, &y, 1))
    }),
    ("`BorderlineSmote`, {} rows × 4", 50_000, |n| {
        usual(BorderlineSmote::new(), n, 4)
    }),
    ("`Adasyn`, {} rows × 4", 50_000, |n| {
        usual(Adasyn::new(), n, 4)
    }),
    ("`KMeansSmote`, {} rows × 8", 20_000, |n| {
        usual(KMeansSmote::new().min_share(0.05), n, 8)
    }),
    ("`Rose`, {} rows × 8", 100_000, |n| {
        usual(Rose::new(), n, 8)
    }),
    ("`RandomUnder`, {} rows × 4", 500_000, |n| {
        usual(RandomUnder::new(), n, 4)
    }),
    ("`NearMiss`, {} rows × 4", 50_000, |n| {
        usual(NearMiss::new(), n, 4)
    }),
    ("`TomekLinks`, {} rows × 4", 30_000, |n| {
        usual(TomekLinks::new(), n, 4)
    }),
    ("`EditedNeighbors`, {} rows × 4", 30_000, |n| {
        usual(EditedNeighbors::new(), n, 4)
    }),
    ("`CondensedNeighbors`, {} rows × 4", 10_000, |n| {
        usual(CondensedNeighbors::new(), n, 4)
    }),
    (
        "`ClusterCentroids`, {} rows × 8 to 100 centres",
        5000,
        |n| resample(ClusterCentroids::new(), n, 8, 100),
    ),
    ("`BalancedBags`, {} rows", 500_000, |n| {
        let (y, _) = scores(n, 0.05);
        measure(|| Ok(Vec::from_iter(BalancedBags::new().draw(&y, 1)?.iter())))
    }),
    ("`KeyedSampler`, {} rows", 1_000_000, |n| {
        let (y, _) = scores(n, 0.05);
        let sampler = KeyedSampler::new([(false, 0.05), (true, 1.0)], 1).unwrap();
        let keeps = (0..).zip(&y).map(|(id, class)| sampler.keeps(class, id));
        measure(|| keeps.collect::<Result<Vec<bool>, _>>())
    }),
];

fn usual(sampler: impl Resampler<f64, i64>, rows: usize, columns: usize) -> Measurement {
    resample(sampler, rows, columns, rows / 20)
}

fn resample(
    sampler: impl Resampler<f64, i64>,
    rows: usize,
    columns: usize,
    rare: usize,
) -> Measurement {
    let (x, y) = imbalanced(rows, columns, rare);
    measure(|| sampler.resample(&x, &y, 1))
}
