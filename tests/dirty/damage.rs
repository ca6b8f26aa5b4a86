//! Ways in which tables are dirty. None takes away much of what there is to learn.

use ndarray::{Array1, Axis};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::checks::Case;
use crate::common;

pub type Damage = (&'static str, fn(&mut Case));

pub const ALL: [Damage; 12] = [
    ("a row of -9999", |case| {
        let row = case.train.of_class(false)[0];
        case.train.x.row_mut(row).fill(-9999.0);
    }),
    ("a positive with one cell of -999", |case| {
        let row = case.train.of_class(true)[0];
        case.train.x[[row, case.numeric[1]]] = -999.0;
    }),
    ("99999 in 1% of a column", |case| {
        let mut column = case.train.x.column_mut(case.numeric[0]);
        column
            .iter_mut()
            .step_by(101)
            .for_each(|cell| *cell = 99999.0);
    }),
    ("each row twice", |case| repeat(case, |_| 2)),
    ("a fifth of the rows five times", |case| {
        repeat(case, |draw| if draw < 0.2 { 5 } else { 1 })
    }),
    ("a column constant but for rounding", |case| {
        let mut rng = common::rng(1);
        let trained = case
            .train
            .y
            .iter()
            .map(|_| [0.3, 0.1 + 0.2][rng.random_range(0..2)]);
        case.train
            .x
            .push(Axis(1), Array1::from_iter(trained).view())
            .unwrap();
        let served = Array1::from_elem(case.new.y.len(), f64::from(0.3_f32));
        case.new.x.push(Axis(1), served.view()).unwrap();
    }),
    ("other units", |case| {
        let [first, second] = case.numeric;
        for x in [&mut case.train.x, &mut case.new.x] {
            x.column_mut(first).mapv_inplace(|value| value * 1e-14);
            x.column_mut(second).mapv_inplace(|value| value * 1e4 + 1e6);
        }
    }),
    ("positives last", |case| sort(case, [false, true])),
    ("positives first", |case| sort(case, [true, false])),
    ("weights that sum to 1", |case| {
        weigh(case, 1.0 / case.train.y.len() as f64)
    }),
    ("weights of a million", |case| weigh(case, 1e6)),
    (SINGLE, |_| {}),
];

/// The checks fit and serve this one as `f32`.
pub const SINGLE: &str = "f32";

/// Repeats each row as often as `times` says for a uniform draw, and mixes them.
fn repeat(case: &mut Case, times: fn(f64) -> usize) {
    let mut rng = common::rng(2);
    let copies = |row| vec![row; times(rng.random())];
    let mut rows: Vec<usize> = (0..case.train.y.len()).flat_map(copies).collect();
    rows.shuffle(&mut rng);
    case.train = case.train.select(&rows);
}

fn sort(case: &mut Case, classes: [bool; 2]) {
    case.train = case
        .train
        .select(&classes.map(|class| case.train.of_class(class)).concat());
}

fn weigh(case: &mut Case, weight: f64) {
    case.train.weights = Some(vec![weight; case.train.y.len()]);
}

/// Keeps this many positives, and as large a share of the negatives.
pub fn keep_few(case: &mut Case, positives: usize) {
    let [mut common, mut rare] = [false, true].map(|class| case.train.of_class(class));
    // A real table may be sorted, and its first rows no fair sample.
    let mut rng = crate::common::rng(3);
    common.shuffle(&mut rng);
    rare.shuffle(&mut rng);
    common.truncate(common.len() * positives / rare.len());
    rare.truncate(positives);
    case.train = case.train.select(&[common, rare].concat());
}
