//! Rows tied at the k-th distance share the remaining votes, so the order of the rows decides nothing.

use std::collections::BTreeSet;
use std::ops::ControlFlow::Continue;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use counterweight::neighbors::Search;
use counterweight::resampling::*;
use ndarray::{Array2, Axis, s};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::common;

type Sampler = Box<dyn Resampler<f64, bool>>;

fn cleaners(search: &Search) -> Vec<Sampler> {
    let edited = || EditedNeighbors::new().search(search.clone());
    vec![
        Box::new(TomekLinks::new().search(search.clone())),
        Box::new(edited()),
        Box::new(edited().editing(Editing::AllKnn)),
        Box::new(edited().editing(Editing::Repeated)),
        Box::new(NeighborhoodCleaning::new().search(search.clone())),
    ]
}

/// Both orders that are sorted by label, and some shuffles.
fn orders(y: &[bool], shuffles: u64) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..y.len()).collect();
    let mut all = Vec::new();
    for first in [true, false] {
        order.sort_by_key(|&row| y[row] != first);
        all.push(order.clone());
    }
    for seed in 0..shuffles {
        order.shuffle(&mut common::rng(seed));
        all.push(order.clone());
    }
    all
}

/// The source of each row of the result, when the input comes in this order.
fn sources(sampler: &Sampler, x: &Array2<f64>, y: &[bool], order: &[usize]) -> Vec<usize> {
    let y: Vec<bool> = order.iter().map(|&row| y[row]).collect();
    let out = sampler.resample(&x.select(Axis(0), order), &y, 1).unwrap();
    out.origins().map(|origin| order[origin.source()]).collect()
}

/// Cleaners keep the same rows in any order, and oversamplers grow as much from each.
fn assert_order_decides_nothing(x: &Array2<f64>, y: &[bool], search: &Search) {
    let orders = orders(y, 1);
    for cleaner in cleaners(search) {
        let kept = |order| BTreeSet::from_iter(sources(&cleaner, x, y, order));
        let first = kept(&orders[0]);
        assert!(orders[1..].iter().all(|o| kept(o) == first), "{cleaner:?}");
    }
    let growers: [Sampler; 2] = [
        Box::new(BorderlineSmote::new().search(search.clone())),
        Box::new(Adasyn::new().search(search.clone())),
    ];
    for grower in growers {
        let quotas = |order| {
            let mut quotas = vec![0_usize; y.len()];
            (sources(&grower, x, y, order).iter()).for_each(|&row| quotas[row] += 1);
            quotas
        };
        let first = quotas(&orders[0]);
        for order in &orders[1..] {
            // The rows left over from an even split are drawn at random.
            let mut pairs = quotas(order).into_iter().zip(&first);
            assert!(pairs.all(|(a, &b)| a.abs_diff(b) <= 1), "{grower:?}");
        }
    }
}

#[test]
fn a_few_rare_copies_never_outvote_a_mass() {
    let x = Array2::ones((100, 1));
    let y: Vec<bool> = (0..100).map(|row| row < 20).collect();
    let condensed: Sampler = Box::new(CondensedNeighbors::new());
    let one_sided: Sampler = Box::new(OneSidedSelection::new());
    for order in orders(&y, 40) {
        for cleaner in cleaners(&Search::new()).iter().chain([&one_sided]) {
            assert_eq!(sources(cleaner, &x, &y, &order).len(), 100, "{cleaner:?}");
        }
        // Just enough common rows to outvote the rare ones.
        assert_eq!(sources(&condensed, &x, &y, &order).len(), 20 + 21);
    }
}

/// One column, from runs of a value, a label and a length.
fn runs(runs: &[(f64, bool, usize)]) -> (Array2<f64>, Vec<bool>) {
    let rows = runs.iter().flat_map(|&(x, y, len)| vec![([x], y); len]);
    let (x, y): (Vec<[f64; 1]>, Vec<bool>) = rows.unzip();
    (x.into(), y)
}

fn removed(sampler: EditedNeighbors<bool>, (x, y): &(Array2<f64>, Vec<bool>)) -> Vec<usize> {
    let out = sampler.resample(x, y, 0).unwrap();
    let kept = BTreeSet::from_iter(out.origins().map(|origin| origin.source()));
    (0..y.len()).filter(|row| !kept.contains(row)).collect()
}

#[test]
fn a_unanimous_vote_needs_half_a_vote_against_a_row() {
    let unanimous = || EditedNeighbors::new().vote(Vote::Unanimous);
    // Two minority rows among the 12 others have 3 × 2 / 12 votes, and among 13 less than half.
    let with = |majority| runs(&[(0.0, false, majority), (0.0, true, 2), (9.0, false, 4)]);
    assert_eq!(removed(unanimous(), &with(11)), Vec::from_iter(0..11));
    assert!(removed(unanimous(), &with(12)).is_empty());
    // A minority row that is nearer than the tie has its whole vote.
    let data = runs(&[(3.0, false, 1), (4.0, true, 1), (0.0, false, 500)]);
    assert_eq!(removed(unanimous(), &data), [0]);
}

#[test]
fn duplicate_rows_do_not_outweigh_nearer_rows() {
    // Rows 0 to 2 are nearest to one another, and their third neighbour is one of 500 duplicates.
    let with = |first| {
        runs(&[
            (5.0, first, 1),
            (5.1, true, 1),
            (5.2, true, 1),
            (0.0, false, 500),
        ])
    };
    let edited = || EditedNeighbors::new().clean(Clean::All);
    assert!(removed(edited(), &with(true)).is_empty());
    assert_eq!(removed(edited().clean(Clean::Common), &with(false)), [0]);

    // One of three neighbours is of the other class for these rows, and all three for the last.
    let (x, y) = runs(&[(5.0, true, 3), (0.0, false, 500), (-1.0, true, 1)]);
    let target = Target::Counts(vec![(true, 4 + 60)]);
    let adasyn = Adasyn::new().neighbors(3).target(target);
    let out = adasyn.resample(&x, &y, 0).unwrap();
    let bases = out.origins().skip(y.len()).map(|origin| origin.source());
    assert_eq!(bases.filter(|&base| base == 503).count(), 30);
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn a_unanimous_vote_keeps_the_identical_rows_of_mammography() {
    // 3,322 majority rows are identical to one another and to 7 minority rows.
    let set = common::data_set("mammography");
    let edited = EditedNeighbors::new().vote(Vote::Unanimous);
    let out = edited.resample(&set.x, &set.y, 0).unwrap();
    assert!((100..300).contains(&(set.y.len() - out.nrows())), "{out}");
}

#[test]
fn copies_and_equal_distances_in_any_order() {
    let mut rng = common::rng(1);
    let x = Array2::from_shape_simple_fn((800, 4), || f64::from(rng.random_range(0..5)));
    let y: Vec<bool> = (0..800).map(|row| row < 200).collect();
    for search in [
        Search::new(),
        Search::new().standardize(true),
        Search::new().categorical_columns(&[1, 2, 3]),
    ] {
        assert_order_decides_nothing(&x, &y, &search);
    }
}

#[test]
fn hundreds_of_distinct_rows_at_one_distance_all_vote() {
    // An id, and a group in which 2 or 3 of 5 rows are rare.
    let x = Array2::from_shape_fn((900, 2), |(row, column)| [row, row / 600][column] as f64);
    let y: Vec<bool> = (0..900).map(|row| row % 5 < 2 + row / 600).collect();
    let search = Search::new().categorical_columns(&[0, 1]);
    let edited: Sampler = Box::new(EditedNeighbors::new().search(search));
    let kept = sources(&edited, &x, &y, &Vec::from_iter(0..900));
    assert_eq!(kept, Vec::from_iter((0..900).filter(|&r| r < 600 || y[r])));
}

/// The total of a search's progress is the number of pairs that it may have to measure.
#[test]
fn the_work_does_not_grow_with_the_copies() {
    let pairs = |sampler: &Sampler, rows: usize| {
        let x = Array2::from_shape_fn((rows, 1), |(row, _)| (row % 7) as f64);
        let y: Vec<bool> = (0..rows).map(|row| row % 5 == 0).collect();
        let most = AtomicU64::new(0);
        let context = Context::new(1).on_progress(|progress| {
            most.fetch_max(progress.total(), Relaxed);
            Continue(())
        });
        sampler.resample(&x, &y, &context).unwrap();
        most.load(Relaxed)
    };
    let mut samplers = cleaners(&Search::new());
    samplers.extend([Box::new(Adasyn::new()) as Sampler]);
    for sampler in samplers {
        let [few, many] = [3500, 35_000].map(|rows| pairs(&sampler, rows));
        assert!(many <= 10 * few, "{sampler:?}: {few} and {many}");
    }
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn real_data() {
    for set in ["mammography", "satimage"].map(common::data_set) {
        let counts = counterweight::prevalence::ClassCounts::from_labels(&set.y).unwrap();
        let (rare, _) = counts.iter().min_by_key(|&(_, count)| count).unwrap();
        let y: Vec<bool> = set.y.iter().step_by(2).map(|label| label == rare).collect();
        let x = set.x.slice(s![..;2, ..]).to_owned();
        assert_order_decides_nothing(&x, &y, &Search::new());
    }
}
