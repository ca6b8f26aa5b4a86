//! Data, and the definitions that the samplers are checked against.

use std::collections::{BTreeMap, BTreeSet};

use counterweight::resampling::{Origin, Resampled, Target};
use counterweight::{Float, Label};
use ndarray::{Array2, Axis};
use rand::RngExt;
use serde_json::Value;

use crate::common;

/// Shuffled labels with these class sizes.
pub fn labels(sizes: &[usize], seed: u64) -> Vec<usize> {
    let classes = sizes.iter().enumerate();
    let mut y: Vec<usize> = classes.flat_map(|(class, &n)| vec![class; n]).collect();
    let mut rng = common::rng(seed);
    for at in 1..y.len() {
        y.swap(at, rng.random_range(0..=at));
    }
    y
}

/// Overlapping normal classes.
pub fn blobs(sizes: &[usize], columns: usize, seed: u64) -> (Array2<f64>, Vec<usize>) {
    let y = labels(sizes, seed);
    let mut x = common::gaussian(y.len(), columns, seed + 1);
    for (mut row, &class) in x.rows_mut().into_iter().zip(&y) {
        row += 0.8 * class as f64;
    }
    (x, y)
}

/// One column, with the values of class 0 and then those of class 1.
pub fn line(
    common: impl IntoIterator<Item = i32>,
    rare: impl IntoIterator<Item = i32>,
) -> (Array2<f64>, Vec<usize>) {
    let common = common.into_iter().map(|value| (f64::from(value), 0));
    let rare = rare.into_iter().map(|value| (f64::from(value), 1));
    let (x, y): (Vec<f64>, Vec<usize>) = common.chain(rare).unzip();
    (ndarray::Array1::from(x).insert_axis(Axis(1)), y)
}

pub fn parse<T: Clone>(value: &Value, cell: impl Fn(f64) -> T) -> Vec<T> {
    let cells = value.as_array().unwrap().iter();
    cells.map(|v| cell(v.as_f64().unwrap())).collect()
}

pub fn parse_matrix(value: &Value) -> Array2<f64> {
    let rows = value.as_array().unwrap();
    let cells: Vec<f64> = rows.iter().flat_map(|row| parse(row, |v| v)).collect();
    Array2::from_shape_vec((rows.len(), cells.len() / rows.len()), cells).unwrap()
}

pub fn parse_indices(value: &Value) -> Vec<usize> {
    parse(value, |v| v as usize)
}

/// A target that gives class 1 this many rows.
pub fn grow_to(size: usize) -> Target<usize> {
    Target::Counts(vec![(1, size)])
}

pub fn members<L: PartialEq>(y: &[L], class: &L) -> Vec<usize> {
    (0..y.len()).filter(|&row| y[row] == *class).collect()
}

pub fn euclidean(x: &Array2<f64>) -> impl Fn(usize, usize) -> f64 + Copy {
    |a, b| {
        let pairs = x.row(a).into_iter().zip(x.row(b));
        pairs.map(|(a, b)| (a - b) * (a - b)).sum()
    }
}

/// The `k` nearest other `candidates`, by distance and then by row.
pub fn nearest(
    row: usize,
    candidates: impl IntoIterator<Item = usize>,
    k: usize,
    distance: impl Fn(usize, usize) -> f64,
) -> Vec<usize> {
    let others = candidates.into_iter().filter(|&other| other != row);
    let mut all: Vec<(f64, usize)> = others.map(|other| (distance(row, other), other)).collect();
    all.sort_by(|a, b| a.partial_cmp(b).unwrap());
    all.into_iter().take(k).map(|pair| pair.1).collect()
}

/// The rows of other classes among a row's `k` nearest, nearest first.
pub fn rivals(x: &Array2<f64>, y: &[usize], row: usize, k: usize) -> Vec<usize> {
    let mut near = nearest(row, 0..y.len(), k, euclidean(x));
    near.retain(|&other| y[other] != y[row]);
    near
}

/// The base, neighbour and step of each interpolated row.
pub fn steps<F: Float, L: Label>(out: &Resampled<F, L>) -> Vec<(usize, usize, f64)> {
    let parts = |origin| match origin {
        Origin::Interpolated {
            base,
            neighbor,
            step,
            ..
        } => Some((base, neighbor, step)),
        _ => None,
    };
    out.origins().filter_map(parts).collect()
}

/// The rows that each base stepped toward.
pub fn partners<F: Float, L: Label>(out: &Resampled<F, L>) -> BTreeMap<usize, BTreeSet<usize>> {
    let mut partners = BTreeMap::<_, BTreeSet<_>>::new();
    for (base, neighbor, _) in steps(out) {
        partners.entry(base).or_default().insert(neighbor);
    }
    partners
}

/// How many new rows each input row is the base of.
pub fn quotas<F: Float, L: Label>(out: &Resampled<F, L>) -> Vec<usize> {
    let mut quotas = vec![0; out.counts_before().total()];
    for origin in out.origins().skip(quotas.len()) {
        quotas[origin.source()] += 1;
    }
    quotas
}

/// Checks that labels, kept rows and the `continuous` columns of interpolated rows follow from the
/// origins, bit for bit.
#[track_caller]
pub fn assert_rebuilt<L: Label>(
    x: &Array2<f64>,
    y: &[L],
    out: &Resampled<f64, L>,
    continuous: impl Iterator<Item = usize> + Clone,
) {
    assert_eq!(out.origins().len(), out.nrows());
    for ((row, label), origin) in out.x().rows().into_iter().zip(out.y()).zip(out.origins()) {
        assert_eq!(*label, y[origin.source()]);
        match origin {
            Origin::Row(source) => assert_eq!(row, x.row(source)),
            Origin::Interpolated {
                base,
                neighbor,
                step,
                ..
            } => {
                for column in continuous.clone() {
                    let (from, to) = (x[[base, column]], x[[neighbor, column]]);
                    assert_eq!(row[column], from + step * (to - from));
                }
            }
            _ => {}
        }
    }
}

/// The Kolmogorov-Smirnov statistic against the uniform distribution, times √n. It exceeds 1.95
/// once in a thousand uniform samples.
pub fn nonuniformity(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    let n = values.len() as f64;
    let gaps = values
        .iter()
        .enumerate()
        .map(|(at, v)| (v - at as f64 / n).abs());
    gaps.fold(0.0, f64::max) * n.sqrt()
}
