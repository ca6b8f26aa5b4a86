//! The peak memory of samplers and learners. It has a process to itself, as it counts every allocation.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use counterweight::Error;
use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::neighbors::Search;
use counterweight::pipeline::{Boosted, Learner, Pipeline, Training};
use counterweight::resampling::*;
use ndarray::Array2;

struct Counting;

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);
/// What may be held before an allocation fails.
static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);

// SAFETY: every call is refused, or goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if HELD.load(Relaxed).saturating_add(layout.size()) > LIMIT.load(Relaxed) {
            return std::ptr::null_mut();
        }
        PEAK.fetch_max(
            HELD.fetch_add(layout.size(), Relaxed) + layout.size(),
            Relaxed,
        );
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The most bytes that `task` holds at once.
fn peak<T>(task: impl FnOnce() -> T) -> usize {
    let before = HELD.load(Relaxed);
    PEAK.store(before, Relaxed);
    drop(task());
    PEAK.load(Relaxed) - before
}

fn smote_holds_little_more_than_its_output() {
    let x = test_data::gaussian(200_000, 8, 0).mapv(|value| value as f32);
    let y: Vec<bool> = (0..200_000).map(|row| row % 200 == 0).collect();
    let output = 398_000 * (8 * 4 + 1);
    for x in test_data::layouts(&x) {
        let held = peak(|| Smote::new().resample(&x, &y, 0).unwrap());
        assert!(
            (output..output * 5 / 4).contains(&held),
            "{held} for {output}"
        );
    }
}

fn batches_never_hold_the_whole() {
    let x = test_data::gaussian(2000, 8, 0);
    let y: Vec<bool> = (0..2000).map(|row| row % 4 == 0).collect();
    let smote = Smote::new().target(Target::Counts(vec![(true, 1_000_000)]));
    let held = peak(|| {
        let new = smote.new_rows(&x, &y, 0).unwrap();
        new.batches(1000)
            .unwrap()
            .for_each(|batch| drop(batch.unwrap()));
    });
    assert!(held < 2 << 20, "{held}");
}

fn many_levels_cost_no_memory() {
    let x = Array2::from_shape_fn((60_000, 2), |(row, column)| {
        (row % [50_000, 7][column]) as f64
    });
    let samplers: [&dyn Resampler<f64, usize>; 2] = [&SmoteNc::new(&[0]), &SmoteN::new()];
    for sampler in samplers {
        for rare_classes in [1, 2] {
            let class = |row: usize| (1 + row % 61) * usize::from(row % 61 < rare_classes);
            let y: Vec<usize> = (0..60_000).map(class).collect();
            let held = peak(|| sampler.resample(&x, &y, 0).unwrap());
            assert!(held < 16 << 20, "{held} for {sampler:?}");
        }
    }
}

fn levels_and_gaps_declared_to_a_search_cost_no_memory() {
    let x = Array2::from_shape_fn((3000, 2), |(row, column)| match column {
        0 if row % 7 == 0 => f64::NAN,
        _ => (row % 2500) as f64,
    });
    let y: Vec<bool> = (0..3000).map(|row| row % 40 == 0).collect();
    let search = Search::new().categorical_columns(&[1]).allow_missing(true);
    let samplers: [&dyn Resampler<f64, bool>; 2] = [
        &Adasyn::new().search(search.clone()),
        &ClusterCentroids::new().max_iterations(2).search(search),
    ];
    for sampler in samplers {
        let held = peak(|| sampler.resample(&x, &y, 0).unwrap());
        assert!(held < 4 << 20, "{held} for {sampler:?}");
    }
}

fn empty_columns_of_sparse_rows_cost_no_memory() {
    let starts: Vec<usize> = (0..=600).map(|row| 2 * row).collect();
    let columns: Vec<usize> = (0..600)
        .flat_map(|row| [row % 9, (row + 1) << 20])
        .collect();
    let values = test_data::gaussian(1200, 1, 0).into_raw_vec_and_offset().0;
    let x = SparseRows::new(1 << 30, &starts, &columns, &values).unwrap();
    let y: Vec<bool> = (0..600).map(|row| row % 10 == 0).collect();
    let chain = Chain::new(Smote::new(), TomekLinks::new());
    let held = peak(|| chain.resample(&x, &y, 0).unwrap());
    assert!(held < 2 << 20, "{held}");
}

fn boosting_holds_less_than_its_rows_and_serves_one_in_no_memory() {
    let x = test_data::gaussian(300_000, 16, 0);
    let y: Vec<bool> = x.column(0).iter().map(|&cell| cell > 2.0).collect();
    let learner = Boosted::new().trees(3);
    let held = peak(|| learner.fit(&Training::new(&x, &y).unwrap()).unwrap());
    assert!(held < x.len() * 8 / 2, "{held}");

    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(9.0)).unwrap();
    let few = x.slice(ndarray::s![..2000, ..]);
    let fitted = Pipeline::new(learner)
        .fit_binary(few, &y[..2000], &true, costs, 0)
        .unwrap();
    assert_eq!(
        peak(|| (
            fitted.flags(x.row(0)).unwrap(),
            fitted.probability(x.row(0)).unwrap()
        )),
        0
    );
}

/// The rows and the labels themselves fit, but not the text that the labels own.
fn labels_that_own_memory_are_counted() {
    let x = test_data::gaussian(20, 1, 0);
    let y: Vec<String> = (0..20)
        .map(|row| (row % 2).to_string().repeat(400))
        .collect();
    let target = |rows| Target::Counts(vec![(y[0].clone(), rows)]);
    let (random, smote) = (
        RandomOver::new().target(target(200_000)),
        Smote::new().target(target(200_000)),
    );
    let (chosen, new) = (
        random.indices(&y, 0).unwrap(),
        smote.new_rows(&x, &y, 0).unwrap(),
    );
    LIMIT.store(HELD.load(Relaxed) + (40 << 20), Relaxed);
    let errors = [
        random.resample(&x, &y, 0).err(),
        smote.resample(&x, &y, 0).err(),
        chosen.carry(&y).err(),
        new.batch(0..new.nrows()).err(),
    ];
    let fits = RandomOver::new().target(target(50_000)).resample(&x, &y, 0);
    LIMIT.store(usize::MAX, Relaxed);
    for error in errors {
        assert!(matches!(error, Some(Error::TooLarge { .. })), "{error:?}");
    }
    assert_eq!(fits.unwrap().nrows(), 50_010);
}

#[test]
fn peak_memory_is_bounded() {
    test_data::on_threads(4, || {
        smote_holds_little_more_than_its_output();
        batches_never_hold_the_whole();
        boosting_holds_less_than_its_rows_and_serves_one_in_no_memory();
        many_levels_cost_no_memory();
        levels_and_gaps_declared_to_a_search_cost_no_memory();
        empty_columns_of_sparse_rows_cost_no_memory();
        labels_that_own_memory_are_counted();
    });
}
