//! Undersamplers, cleaners, the samplers on k-means, and the index samplers.

use counterweight::neighbors::Search;
use counterweight::prevalence::Prevalence;
use counterweight::resampling::*;
use counterweight::{Error, Float};
use ndarray::{Array2, aview1};
use proptest::prelude::*;
use proptest::sample::select;

use super::answers::{answer, answers, hostile};
use super::inputs::{FLOATS, count, float, inputs};
use crate::common;

fn target() -> impl Strategy<Value = Target<u8>> {
    prop_oneof![
        4 => Just(Target::Balance),
        1 => float().prop_map(Target::Ratio),
        1 => (0..4_u8, count()).prop_map(|pair| Target::Counts(vec![pair])),
        1 => (0..4_u8, float()).prop_map(|pair| Target::Multipliers(vec![pair])),
    ]
}

fn clean() -> impl Strategy<Value = Clean<u8>> {
    let named = || proptest::collection::vec(0..4_u8, 0..3);
    prop_oneof![
        3 => select(vec![Clean::Common, Clean::AllButSmallest, Clean::All, Clean::Largest]),
        1 => named().prop_map(Clean::Only),
        1 => named().prop_map(Clean::Except),
    ]
}

#[derive(Debug, Clone)]
struct Options {
    target: Target<u8>,
    clean: Clean<u8>,
    standardize: bool,
    counts: [usize; 3],
    floats: [f64; 2],
}

impl Options {
    fn samplers<F: Float>(&self) -> Vec<Box<dyn Resampler<F, u8>>> {
        let ([k, steps, clusters], [share, exponent]) = (self.counts, self.floats);
        let (target, clean) = (|| self.target.clone(), || self.clean.clone());
        let search = || Search::new().standardize(self.standardize);
        let edited = || {
            EditedNeighbors::new()
                .neighbors(k)
                .clean(clean())
                .search(search())
        };
        let near_miss = || {
            NearMiss::new()
                .neighbors(k)
                .target(target())
                .search(search())
        };
        let centroids = || {
            ClusterCentroids::new()
                .max_iterations(steps)
                .target(target())
                .search(search())
        };
        let smote = || {
            KMeansSmote::new()
                .clusters(clusters)
                .neighbors(k)
                .target(target())
                .search(search())
        };
        let rule = NeighborhoodCleaning::new()
            .neighbors(k)
            .min_size_ratio(share);
        vec![
            Box::new(TomekLinks::new().clean(clean()).search(search())),
            Box::new(edited()),
            Box::new(edited().editing(Editing::AllKnn)),
            Box::new(edited().editing(Editing::Repeated).vote(Vote::Unanimous)),
            Box::new(rule.clean(clean()).search(search())),
            Box::new(
                CondensedNeighbors::new()
                    .initial_rows(k)
                    .clean(clean())
                    .search(search()),
            ),
            Box::new(
                OneSidedSelection::new()
                    .initial_rows(k)
                    .clean(clean())
                    .search(search()),
            ),
            Box::new(
                NearMiss3::new()
                    .neighbors(k)
                    .clean(clean())
                    .search(search()),
            ),
            Box::new(near_miss()),
            Box::new(near_miss().farthest(true)),
            Box::new(centroids()),
            Box::new(centroids().nearest_rows(true)),
            Box::new(
                smote()
                    .min_share(share)
                    .max_iterations(steps)
                    .fall_back_to_smote(true),
            ),
            Box::new(smote().density_exponent(exponent).shrink_neighbors(true)),
        ]
    }

    #[track_caller]
    fn run<F: Float>(&self, x: &Array2<F>, y: &[u8]) {
        for out in answers(self.samplers().iter().map(|each| each.resample(x, y, 1))) {
            assert!(out.x().iter().all(|value| value.to_f64().is_finite()));
            assert_eq!(out.carry(y).unwrap(), out.y());
            assert_eq!(out.counts_after().total(), out.nrows());
            assert!(out.counts_after().counts().iter().all(|&count| count > 0));
        }
    }
}

fn options() -> impl Strategy<Value = Options> {
    let parts = (target(), clean(), any::<bool>());
    (parts, [count(), count(), count()], [float(), float()]).prop_map(
        |((target, clean, standardize), counts, floats)| Options {
            target,
            clean,
            standardize,
            counts,
            floats,
        },
    )
}

fn ordinary(standardize: bool) -> Options {
    Options {
        target: Target::Balance,
        clean: Clean::AllButSmallest,
        standardize,
        counts: [2, 10, 3],
        floats: [0.3, 2.0],
    }
}

hostile! {
    cases = 1000;

    fn samplers(inputs in inputs(), options in options()) {
        options.run(&inputs.x, &inputs.y);
        ordinary(options.standardize).run(&inputs.x, &inputs.y);
        options.run(&inputs.x.mapv(|value| value as f32), &inputs.y);
    }

    fn streams(inputs in inputs(), size in count(), share in float()) {
        let stated = Prevalence::new([(0, share), (1, 1.0 - share)]);
        let stated = stated.and_then(|stated| BalancedSampler::with_prevalence(&inputs.y, &stated));
        for sampler in answers([BalancedSampler::new(&inputs.y), stated]) {
            let is_row = |row: usize| row < inputs.y.len();
            prop_assert!(sampler.rows(u64::MAX).take(20).all(is_row));
            prop_assert!(sampler.correction().factors().iter().all(|f| f.is_normal()));
            let both = [sampler.batches(size, 0), sampler.stratified_batches(size, 0)];
            // A system that overcommits memory may grant a batch that nobody could fill.
            for mut batches in answers(both).into_iter().filter(|_| size < 100) {
                let batch = batches.next().unwrap();
                prop_assert!(batch.len() == size && batch.into_iter().all(is_row));
            }
        }
    }

    fn bags(inputs in inputs(), len in count(), target in target(), bootstrap: bool, at in count()) {
        let plan = BalancedBags::new().bags(len).target(target).bootstrap(bootstrap);
        if let Some(bags) = answer(plan.draw(&inputs.y, u64::MAX)) {
            prop_assert_eq!((bags.len(), bags.iter().len()), (len, len));
            prop_assert_eq!(bags.get(at).is_some(), at < len);
            prop_assert_eq!(bags.out_of_bag(at).is_some(), at < len);
            let last = bags.get(len - 1).unwrap();
            prop_assert_eq!(last.rows().len(), bags.counts_after().total());
            prop_assert_eq!(last.to_string(), bags.to_string());
            prop_assert!(last.into_rows().iter().all(|&row| row < inputs.y.len()));
        }
    }
}

/// Enough rows for the sifted vote and for NearMiss-2's shortlists.
#[test]
fn edge_values_among_many_rows() {
    let y: Vec<u8> = (0..330).map(|row| u8::from(row % 11 == 0)).collect();
    let x = common::gaussian(y.len(), 2, 1);
    for edge in FLOATS {
        let mut spiked = x.clone();
        spiked.row_mut(0).fill(edge);
        spiked.row_mut(1).fill(-edge);
        for x in [spiked, &x * edge, x.signum() * edge] {
            ordinary(false).run(&x, &y);
            ordinary(true).run(&x, &y);
        }
    }
}

#[test]
fn a_broadcast_view_too_large_to_copy() {
    let (cell, label) = ([1.0], [0_u8]);
    let (cell, label) = (aview1(&cell), aview1(&label));
    let rows = usize::MAX / 64;
    let (x, y) = (
        cell.broadcast((rows, 2)).unwrap(),
        label.broadcast(rows).unwrap(),
    );
    for sampler in ordinary(false).samplers::<f64>() {
        assert!(matches!(
            sampler.resample(x, y, 0),
            Err(Error::TooLarge { .. })
        ));
    }
    assert!(matches!(
        BalancedSampler::new(y),
        Err(Error::TooLarge { .. })
    ));
    assert!(matches!(
        BalancedBags::new().draw(y, 0),
        Err(Error::TooLarge { .. })
    ));
}
