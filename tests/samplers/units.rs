//! Neither the units of a column, nor one outlier, nor rounding decides the neighbours.

use std::sync::Mutex;

use counterweight::Result;
use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::neighbors::{Metric, Search};
use counterweight::pipeline::{Logistic, Pipeline};
use counterweight::resampling::*;
use ndarray::{Array2, ArrayView1, ArrayView2, array, s};

use super::table::{Has, Setup};
use super::{contents, data};
use crate::common;

/// Runs `sampler` with the context that it is given, and notes whether `expected` gives the same
/// rows from the same seed on the bare array.
#[derive(Debug)]
struct Beside {
    sampler: Box<dyn Resampler<f64, u8>>,
    expected: Box<dyn Resampler<f64, u8>>,
    agreed: Mutex<Vec<bool>>,
}

impl Resampler<f64, u8> for Beside {
    fn resample_views(
        &self,
        x: ArrayView2<'_, f64>,
        y: ArrayView1<'_, u8>,
        context: &Context<'_>,
    ) -> Result<Resampled<f64, u8>> {
        let out = self.sampler.resample(x, y, context)?;
        let expected = self.expected.resample(x, y, context.seed())?;
        let agrees = contents(&out) == contents(&expected);
        self.agreed.lock().unwrap().push(agrees);
        Ok(out)
    }
}

/// Checks that with `search`, every sampler that `run` calls acts as it does with `expected` alone.
fn check_within(search: Search, expected: Search, run: fn(&Beside, &Array2<f64>, &[u8])) {
    let (x, y) = data(&[120, 40], 3, 1);
    let x = x * array![1e-3, 1.0, 1e4];
    let [samplers, expected] = [search, expected].map(|search| {
        let setup = Setup {
            search,
            lenient: true,
            ..Setup::default()
        };
        setup.samplers::<f64>()
    });
    for (entry, expected) in samplers.into_iter().zip(expected) {
        if entry.has(Has::Distances) && !entry.has(Has::OnlyCategories) {
            let beside = Beside {
                sampler: entry.sampler,
                expected: expected.sampler,
                agreed: Mutex::default(),
            };
            run(&beside, &x, &y);
            let agreed = beside.agreed.into_inner().unwrap();
            assert!(
                agreed.len() > 1 && !agreed.contains(&false),
                "{}",
                entry.name
            );
        }
    }
}

fn in_a_pipeline(sampler: &Beside, x: &Array2<f64>, y: &[u8]) {
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(3.0)).unwrap();
    let pipeline = Pipeline::new(Logistic::new()).sampler(sampler);
    // Some samplers leave rows that no good model comes from. Only what they were asked counts.
    drop(pipeline.fit_binary(x, y, &1, costs, 1));
}

#[test]
fn a_pipeline_standardises_unless_the_search_says_otherwise() {
    let stated = |standardize| Search::new().standardize(standardize);
    let cosine = Search::new().metric(Metric::Cosine);
    check_within(Search::new(), stated(true), in_a_pipeline);
    check_within(stated(false), Search::new(), in_a_pipeline);

    let (x, y) = data(&[120, 40], 3, 1);
    let smote = || Box::new(Smote::new().search(cosine.clone()));
    let beside = Beside {
        sampler: smote(),
        expected: smote(),
        agreed: Mutex::default(),
    };
    in_a_pipeline(&beside, &(x * array![1e-3, 1.0, 1e4]), &y);
    let agreed = beside.agreed.into_inner().unwrap();
    assert!(agreed.len() > 1 && !agreed.contains(&false));
}

#[test]
fn cross_validation_standardises() {
    check_within(Search::new(), Search::new().standardize(true), |s, x, y| {
        drop(
            Pipeline::new(Logistic::new())
                .sampler(s)
                .cross_validate(x, y, 1),
        );
    });
}

/// The share of the rows but the last whose nearest row is the same in both tables.
fn same_nearest(search: &Search, a: &Array2<f64>, b: &Array2<f64>) -> f64 {
    let [a, b] = [a, b].map(|x| search.nearest(x, 1).unwrap().into_parts().0);
    let rows = a.len().min(b.len());
    (0..rows).filter(|&row| a[[row, 0]] == b[[row, 0]]).count() as f64 / rows as f64
}

#[test]
fn sentinels_do_not_flatten_their_column() {
    let search = Search::new().standardize(true).allow_missing(true);
    let mut clean = common::gaussian(600, 4, 1);
    clean.column_mut(1).mapv_inplace(|v| f64::from(v > 1.0));
    clean.column_mut(2).mapv_inplace(|v| (v - 1.0).max(0.0));
    clean.slice_mut(s![..;9, 0]).fill(f64::NAN);
    for (column, sentinel) in [(0, -9999.0), (1, -9999.0), (2, 99999.0), (3, 1e30)] {
        for sentinels in [1, 200] {
            let mut dirty = clean.slice(s![..sentinels, ..]).to_owned();
            dirty.column_mut(column).fill(sentinel);
            let dirty = ndarray::concatenate![ndarray::Axis(0), clean, dirty];
            let same = same_nearest(&search, &clean, &dirty);
            assert!(same > 0.95, "{sentinels} in column {column}: {same}");
        }
    }
}

#[test]
fn rounding_is_not_blown_up_but_a_small_column_counts() {
    let search = Search::new().standardize(true);
    let x = common::gaussian(300, 3, 1);
    let without = x.slice(s![.., ..2]).to_owned();
    let with = |change: &dyn Fn(f64) -> f64| {
        let mut x = x.clone();
        x.column_mut(2).mapv_inplace(change);
        x
    };
    let single = f64::from(0.3_f32);
    for pair in [
        [0.3, 0.1 + 0.2],
        [0.3, single],
        [single, 0.3_f32.next_up().into()],
    ] {
        let rounded = with(&|v| pair[usize::from(v > 0.0)]);
        assert_eq!(same_nearest(&search, &without, &rounded), 1.0, "{pair:?}");
        let alone = search.nearest(rounded.slice(s![.., 2..]), 1).unwrap();
        assert_eq!(alone.distances().sum(), 0.0);
    }
    assert_eq!(same_nearest(&search, &x, &with(&|v| v * 1e-14)), 1.0);
    assert_eq!(same_nearest(&search, &x, &with(&|v| v + 1.7e9)), 1.0);
}

#[test]
fn a_sentinel_does_not_set_the_noise_or_the_cost_of_a_category() {
    let (clean, y) = data(&[400, 100], 3, 1);
    let row = y.iter().position(|&class| class == 1).unwrap();
    let mut dirty = clean.clone();
    dirty[[row, 0]] = -9999.0;
    let rose = Rose::new().categorical_columns(&[1]);
    let [a, b] = [&clean, &dirty].map(|x| rose.resample(x, &y, 1).unwrap());
    for (at, origin) in a.origins().enumerate() {
        assert!(origin.source() == row || (a.x()[[at, 0]] - b.x()[[at, 0]]).abs() < 0.05);
    }
    let [a, b] = [&clean, &dirty].map(|x| SmoteNc::new(&[1]).resample(x, &y, 1).unwrap());
    let same = (a.origins().zip(b.origins())).filter(|(a, b)| a == b);
    let same = same.count() - y.len();
    assert!(same > 270, "{same} of 300");
}

/// 800 rows, an eighth of them positive, with `sentinel` in every `step`-th of the strong column.
fn with_sentinels(sentinel: f64, step: usize, seed: u64) -> (Array2<f64>, Vec<bool>) {
    let mut x = common::gaussian(800, 4, seed);
    x.slice_mut(s![3..;8, 0]).mapv_inplace(|value| value + 2.0);
    x.slice_mut(s![..;step, 0]).fill(sentinel);
    (x, (0..800).map(|row| row % 8 == 3).collect())
}

#[test]
fn a_huge_sentinel_overflows_no_standardised_distance() {
    let search = Search::new().standardize(true);
    let setup = Setup {
        search: search.clone(),
        categorical: Vec::new(),
        lenient: true,
        ..Setup::default()
    };
    for sentinel in [1e300, f64::MIN] {
        let (x, y) = with_sentinels(sentinel, 19, 1);
        for entry in setup
            .samplers::<f64>()
            .iter()
            .filter(|entry| !entry.has(Has::OnlyCategories))
        {
            let out = entry.sampler.resample(&x, &y, 1).expect(entry.name);
            assert!(
                out.x().iter().all(|cell| cell.is_finite()),
                "{}",
                entry.name
            );
        }
        assert_eq!(
            same_nearest(&search, &x, &with_sentinels(1e9, 19, 1).0),
            1.0
        );
        let pipeline = Pipeline::new(Logistic::new()).sampler(Smote::new());
        pipeline.cross_validate(&x, &y, 1).unwrap();
    }
}

#[test]
fn no_new_value_lies_between_a_sentinel_and_its_column() {
    let (x, y) = with_sentinels(99999.0, 33, 2);
    let smote = Smote::new().search(Search::new().standardize(true));
    let (out, mut mixed) = (smote.resample(&x, &y, 1).unwrap(), 0);
    for (row, origin) in out.x().rows().into_iter().zip(out.origins()) {
        if let Origin::Interpolated {
            base,
            neighbor,
            step,
            ..
        } = origin
        {
            let mut expected = &x.row(base) + step * (&x.row(neighbor) - &x.row(base));
            if (x[[base, 0]] == 99999.0) != (x[[neighbor, 0]] == 99999.0) {
                expected[0] = x[[if step <= 0.5 { base } else { neighbor }, 0]];
                mixed += 1;
            }
            assert_eq!(row, expected);
        }
    }
    assert!(mixed > 5, "{mixed}");
}

#[test]
fn a_rare_sentinel_takes_no_centre_of_k_means() {
    let search = Search::new().standardize(true);
    let smote = KMeansSmote::new().min_share(0.2).search(search);
    let refused = |step| {
        let is_refused = |&seed: &u64| {
            let (x, y) = with_sentinels(99999.0, step, seed);
            let first = usize::from(step == 800);
            smote
                .resample(x.slice(s![first.., ..]), &y[first..], seed)
                .is_err()
        };
        (0..100).filter(is_refused).count()
    };
    assert_eq!((refused(800), refused(101)), (0, 0));
}
