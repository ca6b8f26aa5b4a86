//! Every sampler that selects by distance keeps the rows that its definition says, ties included.

use counterweight::neighbors::{Backend, Search};
use counterweight::resampling::*;
use counterweight::{Error, Result};
use ndarray::{Array2, Axis};
use proptest::collection::vec;
use proptest::prelude::*;
use rand::seq::SliceRandom;

use super::naive::Naive;
use super::{SEED, kept, runs};
use crate::common;

/// Shuffled classes `gap` apart. On a `grid`, many distances tie and many rows are identical.
fn blobs(sizes: &[usize], columns: usize, gap: f64, grid: bool, seed: u64) -> Data {
    let mut y = runs(sizes);
    y.shuffle(&mut common::rng(seed));
    let mut x = common::gaussian(y.len(), columns, seed);
    for (mut row, &class) in x.rows_mut().into_iter().zip(&y) {
        row[class % columns] += gap * class as f64;
    }
    if grid {
        x.mapv_inplace(|value| (2.0 * value).round());
    }
    let sizes = sizes.to_vec();
    Data { x, y, sizes }
}

#[derive(Debug)]
struct Data {
    x: Array2<f64>,
    y: Vec<usize>,
    sizes: Vec<usize>,
}

impl Data {
    fn naive(&self, clean: &Clean<usize>) -> Naive<'_> {
        let (least, most) = (self.sizes.iter().min(), self.sizes.iter().max());
        let cleaned = (0..self.sizes.len()).filter(|class| match clean {
            Clean::Common => self.sizes[*class] * self.sizes.len() >= self.y.len(),
            Clean::AllButSmallest => least == most || Some(&self.sizes[*class]) != least,
            Clean::Largest => Some(&self.sizes[*class]) == most,
            Clean::Only(named) => named.contains(class),
            Clean::Except(named) => !named.contains(class),
            _ => true,
        });
        Naive {
            x: &self.x,
            y: &self.y,
            cleaned: cleaned.collect(),
        }
    }

    fn kept(&self, sampler: impl Resampler<f64, usize>) -> Result<Vec<usize>> {
        kept(sampler, &self.x, &self.y)
    }

    /// The sampler keeps the `expected` rows, and fails just when there are none or they lack a
    /// class.
    #[track_caller]
    fn check(&self, sampler: impl Resampler<f64, usize>, expected: Option<Vec<usize>>) {
        let is_whole = |rows: &Vec<usize>| {
            (0..self.sizes.len()).all(|class| rows.iter().any(|&row| self.y[row] == class))
        };
        let found = self.kept(&sampler);
        if expected.as_ref().is_some_and(|rows| !is_whole(rows)) {
            assert!(
                matches!(found, Err(Error::ClassEmptied { .. })),
                "{sampler:?}"
            );
        } else {
            assert_eq!(found.ok(), expected, "{sampler:?}");
        }
    }

    fn check_votes(&self, clean: &Clean<usize>, k: usize) {
        let naive = self.naive(clean);
        for vote in [Vote::Majority, Vote::Unanimous] {
            for editing in [Editing::Once, Editing::Repeated, Editing::AllKnn] {
                let sampler = EditedNeighbors::new().neighbors(k).clean(clean.clone());
                let expected = naive.edited(k, vote, editing);
                // With brute force a dominant class is sifted, and with the tree it is not.
                for backend in [Backend::BruteForce, Backend::Tree] {
                    let sampler = sampler.clone().search(Search::new().backend(backend));
                    self.check(sampler.vote(vote).editing(editing), expected.clone());
                }
            }
        }
        for ratio in [0.0, 0.5, 2.0] {
            let sampler = NeighborhoodCleaning::new()
                .neighbors(k)
                .clean(clean.clone());
            self.check(sampler.min_size_ratio(ratio), naive.cleaning_rule(k, ratio));
        }
    }

    fn check_stores(&self, clean: &Clean<usize>, initial: usize) {
        let naive = self.naive(clean);
        let tomek = TomekLinks::new().clean(clean.clone());
        self.check(tomek, Some(naive.tomek(&naive.all())));

        // The store starts from the rows that random undersampling draws with the same seed.
        let counts = naive.cleaned.iter().map(|&c| (c, initial)).collect();
        let store = self
            .kept(RandomUnder::new().target(Target::Counts(counts)))
            .ok();
        let one_sided = OneSidedSelection::new().initial_rows(initial);
        let expected = store.as_ref().map(|store| naive.one_sided(store));
        self.check(one_sided.clean(clean.clone()), expected);
        let condensed = CondensedNeighbors::new().initial_rows(initial);
        let expected = store.map(|store| naive.condensed(store));
        self.check(condensed.clean(clean.clone()), expected);
    }

    fn check_near_miss(&self, k: usize, sizes: &[usize]) {
        let target = Target::Counts(sizes.iter().copied().enumerate().collect());
        for farthest in [false, true] {
            let sampler = NearMiss::new().neighbors(k).target(target.clone());
            let expected = self.naive(&Clean::All).near_miss(k, farthest, sizes);
            self.check(sampler.farthest(farthest), expected);
        }
    }
}

fn data() -> impl Strategy<Value = Data> {
    let sizes = prop_oneof![
        3 => vec(1..40_usize, 2..5),
        1 => (1..20_usize, 2..4_usize).prop_map(|(size, classes)| vec![size; classes]),
        1 => (60..120_usize, 1..6_usize, 1..6_usize).prop_map(|(a, b, c)| vec![b, a, c]),
    ];
    (sizes, 1..5_usize, 0.0..3.0, any::<bool>(), any::<u64>())
        .prop_map(|(sizes, columns, gap, grid, seed)| blobs(&sizes, columns, gap, grid, seed))
}

fn choices() -> Vec<Clean<usize>> {
    vec![
        Clean::Common,
        Clean::AllButSmallest,
        Clean::All,
        Clean::Largest,
        Clean::Only(vec![0]),
        Clean::Except(vec![0]),
        Clean::Except(vec![]),
    ]
}

proptest! {
    #![proptest_config(common::cases(200))]

    #[test]
    fn votes(data in data(), clean in proptest::sample::select(choices()), k in 1..7_usize) {
        data.check_votes(&clean, k);
    }

    #[test]
    fn links_and_stores(
        data in data(),
        clean in proptest::sample::select(choices()),
        initial in 1..4_usize,
    ) {
        data.check_stores(&clean, initial);
    }

    #[test]
    fn near_misses(
        data in data(),
        clean in proptest::sample::select(choices()),
        k in 1..5_usize,
        most in 1..30_usize,
    ) {
        let sizes: Vec<usize> = data.sizes.iter().map(|&size| size.min(most)).collect();
        data.check_near_miss(k, &sizes);
        let expected = data.naive(&clean).near_miss_3(k);
        data.check(NearMiss3::new().neighbors(k).clean(clean), expected);
    }
}

/// Large enough for the largest class to be searched in several samples.
#[test]
fn a_dominant_class() {
    for (sizes, grid, clean, k) in [
        (&[1100, 100][..], false, Clean::AllButSmallest, 3),
        (&[60, 1100, 50], true, Clean::Largest, 4),
        (&[600, 40, 30], false, Clean::All, 1),
    ] {
        let data = blobs(sizes, 3, 1.5, grid, 1);
        data.check_votes(&clean, k);
        data.check_stores(&clean, 2);
    }
}

/// So many distinct rows on a grid that the search widens to pass a tie, and does not scan.
#[test]
fn ties_among_many_distinct_rows() {
    let data = blobs(&[700, 90], 5, 1.0, true, 6);
    data.check_votes(&Clean::Common, 2);
    data.check_stores(&Clean::Common, 200);
}

#[test]
fn more_neighbors_than_the_smallest_sample() {
    let data = blobs(&[900, 110], 2, 6.0, false, 2);
    let expected = data
        .naive(&Clean::All)
        .edited(150, Vote::Majority, Editing::Once);
    let sampler = EditedNeighbors::new();
    data.check(sampler.neighbors(150).clean(Clean::All), expected);
}

/// With this many rare rows NearMiss-2 works from shortlists, which rounding must not spoil.
#[test]
fn farthest_rows_on_hard_data() {
    type Change = fn(&mut Array2<f64>);
    let changes: [Change; 7] = [
        |_| {},
        |x| *x += 1e9,
        |x| *x *= 2_f64.powi(480),
        |x| *x *= 2_f64.powi(-480),
        |x| x.mapv_inplace(|value| f64::from(value > 0.0)),
        |x| x.fill(3.0),
        |x| x.row_mut(0).fill(1e9),
    ];
    for (grid, seed) in [(false, 3), (true, 4)] {
        for change in changes {
            let mut data = blobs(&[150, 80], 2, 1.0, grid, seed);
            // The first rare row is the centre of the lifted space, so make it the outlier.
            let first_rare = data.y.iter().position(|&class| class == 1).unwrap();
            data.y.swap(0, first_rare);
            change(&mut data.x);
            data.check_near_miss(3, &[80, 80]);
            data.check_near_miss(5, &[20, 30]);
        }
    }
}

#[test]
fn standardizing_equals_scaling_the_columns_first() {
    let mut raw = blobs(&[150, 40], 3, 1.5, false, 5);
    raw.x *= &ndarray::array![1e-3, 1.0, 1e5];
    let scaled = &raw.x / &raw.x.std_axis(Axis(0), 0.0);
    let samplers = |search: Search| -> Vec<Box<dyn Resampler<f64, usize>>> {
        // In a cluster of two rows, only rounding would decide which is nearer to the centroid.
        let few = Target::Counts(vec![(0, 6)]);
        vec![
            Box::new(TomekLinks::new().search(search.clone())),
            Box::new(EditedNeighbors::new().search(search.clone())),
            Box::new(NeighborhoodCleaning::new().search(search.clone())),
            Box::new(CondensedNeighbors::new().search(search.clone())),
            Box::new(OneSidedSelection::new().search(search.clone())),
            Box::new(NearMiss::new().search(search.clone())),
            Box::new(NearMiss::new().farthest(true).search(search.clone())),
            Box::new(NearMiss3::new().search(search.clone())),
            Box::new(ClusterCentroids::new().target(few).search(search.clone())),
            Box::new(KMeansSmote::new().min_share(0.2).search(search)),
        ]
    };
    let sources = |sampler: &dyn Resampler<f64, usize>, x: &Array2<f64>| -> Vec<usize> {
        let out = sampler.resample(x, &raw.y, SEED).unwrap();
        out.origins().map(|origin| origin.source()).collect()
    };
    for backend in [Backend::Tree, Backend::BruteForce] {
        let standardizing = samplers(Search::new().standardize(true).backend(backend));
        for (plain, standardizing) in samplers(Search::new()).iter().zip(standardizing) {
            let found = sources(&standardizing, &raw.x);
            assert_eq!(found, sources(plain, &scaled), "{plain:?}");
            assert_ne!(found, sources(plain, &raw.x), "{plain:?}");
        }
    }
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn real_data() {
    for set in common::data_sets() {
        // Enough rows to keep the sets' ties and duplicates, and few enough for the naive methods.
        let rows: Vec<usize> = (0..set.y.len())
            .step_by(set.y.len().div_ceil(700))
            .collect();
        let labels = set.y.select(Axis(0), &rows);
        let counts = counterweight::prevalence::ClassCounts::from_labels(&labels).unwrap();
        let code = |label| counts.classes().binary_search(label).unwrap();
        let data = Data {
            // Whole numbers have exact squared distances, in whatever order they are summed.
            x: set.x.select(Axis(0), &rows).mapv(|v| (64.0 * v).round()),
            y: labels.iter().map(code).collect(),
            sizes: counts.counts().to_vec(),
        };
        data.check_votes(&Clean::Largest, 3);
        data.check_stores(&Clean::AllButSmallest, 1);
        let least = *data.sizes.iter().min().unwrap();
        data.check_near_miss(2, &vec![least; data.sizes.len()]);
    }
}
