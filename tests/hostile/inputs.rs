//! Inputs and parameters at and past the edge of what is valid.

use counterweight::metrics::Guarantee;
use ndarray::{Array1, Array2};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

pub const FLOATS: [f64; 16] = [
    0.0,
    -0.0,
    0.5,
    1.0,
    -1.0,
    1.0 - f64::EPSILON / 2.0,
    5e-324,
    f64::MIN_POSITIVE,
    1e-160,
    1e160,
    f64::MAX,
    f64::MIN,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
    100.0,
];

pub const COUNTS: [usize; 9] = [
    0,
    1,
    2,
    3,
    5,
    1 << 40,
    usize::MAX / 8 + 1,
    usize::MAX - 1,
    usize::MAX,
];

/// A float parameter: an edge value, or an ordinary one between 0 and 1.
pub fn float() -> impl Strategy<Value = f64> {
    prop_oneof![select(&FLOATS[..]), 0.0..1.0]
}

/// A number of neighbours, folds, bins, rounds or rows.
pub fn count() -> impl Strategy<Value = usize> {
    prop_oneof![select(&COUNTS[..]), 1..4_usize]
}

/// Any kind of promise, usually one so modest that a few rows can keep it.
pub fn guarantee() -> impl Strategy<Value = Guarantee> {
    let level = || prop_oneof![float(), 0.05..0.5];
    (0..3, level(), level()).prop_map(|(kind, level, confidence)| {
        let guarantee = match kind {
            0 => Guarantee::recall(level),
            1 => Guarantee::precision(level),
            _ => Guarantee::false_positive_rate(1.0 - level),
        };
        guarantee.confidence(1.0 - confidence)
    })
}

/// Every kind of per-row argument. Each is usually valid, so that a fault in one is reached.
#[derive(Debug, Clone)]
pub struct Inputs {
    /// Labels below `classes`.
    pub y: Vec<u8>,
    pub predicted: Vec<u8>,
    pub classes: usize,
    /// Meant to lie between 0 and 1; also used as scores.
    pub p: Array1<f64>,
    /// A second vector like `p`.
    pub q: Array1<f64>,
    /// Meant to have a column for each class, and rows that sum to 1.
    pub proba: Array2<f64>,
    pub weights: Array1<f64>,
    pub x: Array2<f64>,
}

pub fn inputs() -> impl Strategy<Value = Inputs> {
    let rows = prop_oneof![1 => 0..3_usize, 5 => 3..24_usize];
    let classes = prop_oneof![1 => Just(1_usize), 4 => Just(2), 2 => Just(3)];
    (rows, classes).prop_flat_map(|(rows, classes)| {
        let labels = || length(rows).prop_flat_map(move |n| vec(0..classes as u8, n));
        let vector = || matrix(rows, 1, false).prop_map(|m| m.into_iter().collect::<Array1<_>>());
        let features = (1..4_usize).prop_flat_map(move |columns| matrix(rows, columns, false));
        let proba = matrix(rows, classes, true);
        let vectors = (vector(), vector(), vector());
        (labels(), labels(), vectors, proba, features).prop_map(
            move |(y, predicted, (p, q, weights), proba, x)| Inputs {
                y,
                predicted,
                classes,
                p,
                q,
                proba,
                weights,
                x,
            },
        )
    })
}

fn length(usual: usize) -> impl Strategy<Value = usize> {
    prop_oneof![40 => Just(usual), 1 => Just(usual + 1), 1 => Just(0)]
}

fn matrix(rows: usize, columns: usize, normalize: bool) -> impl Strategy<Value = Array2<f64>> {
    (length(rows), length(columns)).prop_flat_map(move |(rows, columns)| {
        let cells = vec(0.001..1.0, rows * columns);
        (cells, 0..12, select(&FLOATS[..]), any::<usize>()).prop_map(
            move |(cells, fault, edge, at)| {
                let mut m = Array2::from_shape_vec((rows, columns), cells).unwrap();
                if fault == 0 {
                    m.mapv_inplace(|cell: f64| cell.round());
                }
                for mut row in m.rows_mut().into_iter().filter(|_| normalize) {
                    row /= row.sum();
                }
                match fault {
                    1 => m.fill(edge),
                    2 => m *= edge,
                    3 | 4 if !m.is_empty() => m[[at % rows, at / rows % columns]] = edge,
                    _ => {}
                }
                m
            },
        )
    })
}
