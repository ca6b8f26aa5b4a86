//! Outliers, sentinel values, rounding noise and rescaled weights.

use approx::assert_abs_diff_eq;
use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::data::Weighted;
use counterweight::metrics::Ranking;
use counterweight::pipeline::{Classifier, Learner, Logistic, LogisticModel, Pipeline, Training};
use ndarray::{Array1, Array2, Axis, array, concatenate, s};
use rand::RngExt;

use super::{assert_effects_add_up, blobs, fit, predict};
use crate::common;

const SENTINELS: [f64; 3] = [-9999.0, 99999.0, 1e300];

/// One row in 20 is positive, and is shifted by 2 in the first column and 0.5 in the second.
fn shifted(rows: usize, seed: u64) -> (Array2<f64>, Vec<usize>) {
    let y: Vec<usize> = (0..rows).map(|row| usize::from(row % 20 == 0)).collect();
    let shifts = array![[0.0, 0.0], [2.0, 0.5]].select(Axis(0), &y);
    (common::gaussian(rows, 2, seed) + shifts, y)
}

/// A name, and a way to turn a Gaussian cell into one of that kind.
type Kind = (&'static str, fn(f64) -> f64);

const KINDS: [Kind; 6] = [
    ("gaussian", |z| z),
    ("dummy", |z| f64::from(z > 1.0)),
    ("rare dummy", |z| f64::from(z > 2.3)),
    ("mostly zero", |z| (z - 1.3).max(0.0)),
    ("count", |z| z.exp().floor()),
    ("heavy-tailed", |z| (1.5 * z).exp()),
];

/// `x` with `value` in about this share of one column's cells.
fn spoilt(x: &Array2<f64>, column: usize, share: f64, value: f64) -> Array2<f64> {
    let (mut x, mut rng) = (x.clone(), common::rng((x.nrows() + column) as u64));
    let spoil = |cell| if rng.random_bool(share) { value } else { cell };
    x.column_mut(column).mapv_inplace(spoil);
    x
}

fn auc(model: &LogisticModel, x: &Array2<f64>, y: &[usize]) -> f64 {
    let p = predict(model, x);
    Ranking::new(y, p.column(1), &1).unwrap().roc_auc()
}

fn default_fit(x: &Array2<f64>, y: &[usize]) -> LogisticModel {
    fit(&Logistic::new(), x, y).unwrap()
}

fn mean_difference(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
    (a - b).abs().mean().unwrap()
}

#[test]
fn a_row_with_an_outlier_is_as_if_left_out() {
    let (x, y) = shifted(2000, 1);
    let (new, _) = shifted(500, 2);
    // The first row is positive, and the last is not.
    for (row, others) in [(0, 1..2000), (1999, 0..1999)] {
        let without = default_fit(&x.slice(s![others.clone(), ..]).to_owned(), &y[others]);
        let expected = predict(&without, &new);
        for value in [-999.0, -9999.0, 99999.0, 1e300, f64::MIN] {
            for columns in [0..1, 1..2, 0..2] {
                let mut x = x.clone();
                x.slice_mut(s![row, columns]).fill(value);
                let p = predict(&default_fit(&x, &y), &new);
                assert_abs_diff_eq!(p, expected, epsilon = 0.005);
            }
        }
    }
}

#[test]
fn sentinels_are_as_good_as_missing_values() {
    let ((x, y), (new, actual)) = (shifted(2000, 1), shifted(2000, 2));
    for (name, kind) in KINDS {
        let [x, new] = [&x, &new].map(|x| {
            let mut x = x.clone();
            x.column_mut(0).mapv_inplace(kind);
            x
        });
        for share in [0.01, 0.05, 0.2, 0.7] {
            let auc_with = |value| {
                let model = default_fit(&spoilt(&x, 0, share, value), &y);
                auc(
                    &model,
                    &spoilt(&new.slice(s![1.., ..]).to_owned(), 0, share, value),
                    &actual[1..],
                )
            };
            let expected = auc_with(f64::NAN);
            for value in SENTINELS {
                let found = auc_with(value);
                assert!(
                    found > expected - 0.01,
                    "{name}, {share} of {value:e}: {found} for {expected}"
                );
            }
        }
    }
}

#[test]
fn a_column_may_hold_several_sentinels() {
    let ((x, y), (new, _)) = (shifted(2000, 1), shifted(500, 2));
    for values in [
        [-9999.0, 9999.0, 1e300],
        [-99.0, -999.0, -9999.0],
        [97.0, 98.0, 99.0],
    ] {
        let with = |values: [f64; 3]| {
            let mut x = x.clone();
            for (first, value) in values.into_iter().enumerate() {
                x.slice_mut(s![first..;11, 0]).fill(value);
            }
            default_fit(&x, &y)
        };
        let (model, expected) = (with(values), with([f64::NAN; 3]));
        assert_abs_diff_eq!(
            predict(&model, &new),
            predict(&expected, &new),
            epsilon = 0.02
        );
        let cells = [
            -1e9,
            -5000.0,
            -50.0,
            -4.0,
            0.0,
            6.0,
            50.0,
            98.0,
            1e299,
            f64::NAN,
        ];
        assert_effects_add_up(
            &model,
            &Array2::from_shape_fn((10, 2), |(row, _)| cells[row]),
        );
    }
}

#[test]
fn a_sentinel_inside_a_heavy_tail_is_found() {
    let [(x, y), (new, _)] = [1, 2].map(|seed| {
        let (mut x, y) = shifted(2000, seed);
        x.column_mut(0).mapv_inplace(f64::exp);
        (x, y)
    });
    let mut tail = x.column(0).to_vec();
    tail.sort_by(f64::total_cmp);
    let with = |value| predict(&default_fit(&spoilt(&x, 0, 0.2, value), &y), &new);
    assert!(mean_difference(&with(tail[1995].round()), &with(f64::NAN)) < 0.002);
}

#[test]
fn outliers_that_leave_no_gap_do_not_flatten_their_column() {
    let (new, actual) = shifted(2000, 9);
    for seed in 0..4 {
        let (x, y) = shifted(2000, seed);
        let clean = auc(&default_fit(&x, &y), &new, &actual);
        // A seventh of the cells are in other units, or are spread over many orders of magnitude.
        for spoil in [|z: f64| 1000.0 * z, |z: f64| (10.0 + 4.0 * z).exp()] {
            let mut x = x.clone();
            let noise = common::gaussian(286, 1, seed + 10).mapv(spoil);
            x.slice_mut(s![..;7, ..1]).assign(&noise);
            let found = auc(&default_fit(&x, &y), &new, &actual);
            assert!(found > clean - 0.02, "{found} for {clean}");
        }
    }
}

#[test]
fn outliers_that_mark_a_class_still_do() {
    // Three rows out of three prove no more than Laplace's rule says, which is 0.8.
    for (positives, least) in [(3, 0.8), (100, 0.95)] {
        let y: Vec<usize> = (0..2000).map(|row| usize::from(row < positives)).collect();
        let [x, new] = [1, 2].map(|seed| {
            let mut x = common::gaussian(2000, 2, seed);
            x.slice_mut(s![..positives, 0])
                .mapv_inplace(|z| 1000.0 + 50.0 * z);
            x
        });
        let p = predict(&default_fit(&x, &y), &new);
        let worst = (0..2000).map(|row| p[[row, y[row]]]).fold(1.0, f64::min);
        assert!(worst > least, "{worst}");
    }
}

#[test]
fn the_order_among_outliers_still_counts() {
    // A fifth of the rows lie far away, and their first column means what it does in the others.
    let [(x, y), (new, actual)] = [1, 2].map(|seed| {
        let (mut x, y) = shifted(3000, seed);
        x.slice_mut(s![..600, 0]).mapv_inplace(|z| z + 1000.0);
        (x, y)
    });
    let far = new.slice(s![..600, ..]).to_owned();
    assert!(auc(&default_fit(&x, &y), &far, &actual[..600]) > 0.87);
}

#[test]
fn a_served_outlier_counts_as_a_cell_just_past_the_training_range() {
    let (x, y) = shifted(2000, 1);
    let model = default_fit(&x, &y);
    let weak = x.column(1);
    let low = weak.fold(0.0_f64, |a, &b| a.min(b)) - weak.std(0.0);
    let high = weak.fold(0.0_f64, |a, &b| a.max(b)) + weak.std(0.0);
    for (value, bound) in [
        (-999.0, low),
        (f64::MIN, low),
        (99999.0, high),
        (1e300, high),
    ] {
        let p = predict(&model, &array![[3.0, value], [3.0, bound]]);
        assert_abs_diff_eq!(p.row(0), p.row(1), epsilon = 1e-12);
        assert!(p[[0, 1]] > 0.05);
    }
}

#[test]
fn one_outlier_leaves_the_cost_of_a_pipeline() {
    let ((x, y), (new, actual)) = (shifted(2000, 1), shifted(20_000, 2));
    let clean = pipeline_cost((&x, &y), (&new, &actual));
    for (row, column, value) in [(0, 1, -999.0), (0, 0, -999.0), (1, 0, 99999.0)] {
        let mut x = x.clone();
        x[[row, column]] = value;
        let cost = pipeline_cost((&x, &y), (&new, &actual));
        assert!(cost < 1.03 * clean, "{cost} for {clean}");
    }
}

/// The mean cost of a pipeline's decisions on new rows, at 1 to 19.
pub(super) fn pipeline_cost(
    (x, y): (&Array2<f64>, &[usize]),
    (new, actual): (&Array2<f64>, &[usize]),
) -> f64 {
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(19.0)).unwrap();
    let fitted = Pipeline::new(Logistic::new()).fit_binary(x, y, &1, costs, 1);
    let flagged = fitted.unwrap().decide(new).unwrap();
    let cost = |(&class, flag): (&usize, bool)| [[0.0, 1.0], [19.0, 0.0]][class][usize::from(flag)];
    actual.iter().zip(flagged).map(cost).sum::<f64>() / actual.len() as f64
}

#[test]
fn dirty_columns_fit_alike_in_any_order_and_units() {
    let (x, y) = blobs(400, 3, 3);
    let mut x = spoilt(&spoilt(&x, 0, 0.2, -9999.0), 1, 0.01, 99999.0);
    x.column_mut(2).mapv_inplace(|z| (3.0 * z).exp());
    let expected = predict(&default_fit(&x, &y), &x);
    for moved in [&x * 1e300, &x * -1e-300, &x * 0.3048 + 1e5] {
        let p = predict(&default_fit(&moved, &y), &moved);
        assert_abs_diff_eq!(p, expected, epsilon = 1e-6);
    }
    let order: Vec<usize> = (0..400).map(|row| row * 7 % 400).collect();
    let labels: Vec<usize> = order.iter().map(|&row| y[row]).collect();
    let model = default_fit(&x.select(Axis(0), &order), &labels);
    assert_abs_diff_eq!(predict(&model, &x), expected, epsilon = 1e-6);
}

#[test]
fn a_column_that_varies_only_by_rounding_is_ignored() {
    let ((x, y), (new, _)) = (shifted(2000, 1), shifted(200, 2));
    let (x, new) = (x.mapv(|z| f64::from(z as f32)), new);
    let expected = predict(&default_fit(&x, &y), &new);
    let beside = |x: &Array2<f64>, cells: [f64; 2]| {
        let column = Array2::from_shape_fn((x.nrows(), 1), |(row, _)| cells[row % 2]);
        concatenate![Axis(1), *x, column]
    };
    let singles = [0.3_f32, 0.3_f32.next_up()].map(f64::from);
    let narrow = beside(&x, singles).mapv(|cell| cell as f32);
    for model in [
        default_fit(&beside(&x, [0.3, 0.1 + 0.2]), &y),
        default_fit(&beside(&x, singles), &y),
        Logistic::new()
            .fit(&Training::new(&narrow, &y).unwrap())
            .unwrap(),
    ] {
        let p = model.probabilities(beside(&new, [singles[0], 0.3]).view());
        assert_abs_diff_eq!(p.unwrap(), expected, epsilon = 1e-12);
    }
}

#[test]
fn a_column_that_is_small_or_far_from_zero_still_counts() {
    let (x, y) = shifted(2000, 1);
    let expected = auc(&default_fit(&x, &y), &x, &y);
    let single = |x: Array2<f64>| x.mapv(|cell| f64::from(cell as f32));
    for x in [&x * 1e-14, &x + 1e12, single(&x * 1e-14), single(&x + 1e5)] {
        assert_abs_diff_eq!(auc(&default_fit(&x, &y), &x, &y), expected, epsilon = 1e-3);
    }
}

#[test]
fn the_scale_of_the_weights_does_not_matter() {
    for classes in [2, 3] {
        let (x, y) = blobs(100, 3, classes);
        let with = |weights: Array1<f64>| {
            let rows = Training::new(&x, Weighted::sampled(&y, &weights));
            predict(&Logistic::new().fit(&rows.unwrap()).unwrap(), &x)
        };
        let (plain, uneven) = (
            predict(&default_fit(&x, &y), &x),
            Array1::range(0.0, 100.0, 1.0) % 4.0,
        );
        for scale in [1e-300, 0.01, 1e6, 1e290] {
            assert_abs_diff_eq!(with(Array1::from_elem(100, scale)), plain, epsilon = 1e-9);
            assert_abs_diff_eq!(with(&uneven * scale), with(uneven.clone()), epsilon = 1e-9);
        }
    }
}
