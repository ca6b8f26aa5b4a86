//! Sparse rows give what the same rows do in full.

use std::ops::ControlFlow::Break;

use counterweight::neighbors::{Metric, Search};
use counterweight::resampling::*;
use counterweight::{Error, Float};
use ndarray::Array2;
use rand::RngExt;

use super::data;
use crate::common;

fn compressed<F: Float>(x: &Array2<F>) -> (Vec<usize>, Vec<usize>, Vec<F>) {
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in x.rows() {
        for (column, &value) in row.indexed_iter().filter(|cell| *cell.1 != F::default()) {
            columns.push(column);
            values.push(value);
        }
        starts.push(columns.len());
    }
    (starts, columns, values)
}

/// Only the crate can name the samplers that take sparse rows, so this cannot be a function.
macro_rules! check {
    ($sampler:expr, $x:expr, $y:expr) => {{
        let (sampler, dense) = ($sampler, $x);
        let name = format!("{sampler:?}");
        let expected = sampler.resample(dense, $y, 9).unwrap();
        $crate::samplers::sparse::compare(&name, dense, $y, expected, &|rows| {
            sampler.resample_sparse(rows, $y, 9).unwrap()
        });
    }};
}
pub(super) use check;

pub fn compare<F: Float>(
    sampler: &str,
    x: &Array2<F>,
    y: &[u8],
    dense: Resampled<F, u8>,
    resample: &dyn Fn(&SparseRows<'_, F>) -> ResampledSparse<F, u8>,
) {
    let (starts, columns, values) = compressed(x);
    let sparse = resample(&SparseRows::new(x.ncols(), &starts, &columns, &values).unwrap());
    let (starts, columns, values) = compressed(&dense.x().to_owned());
    let expected = SparseRows::new(x.ncols(), &starts, &columns, &values).unwrap();
    assert!(sparse.origins().eq(dense.origins()), "{sampler}");
    assert!(
        *sparse.x() == expected && sparse.y() == dense.y(),
        "{sampler}"
    );
    assert_eq!(sparse.to_string(), dense.to_string());
    assert_eq!(sparse.correction(), dense.correction());
    assert_eq!(sparse.carry(y).unwrap(), dense.y());
}

/// Rows that are mostly 0, and some entirely. Column 0 is whole; if all are, many distances tie.
fn texts(whole: bool) -> (Array2<f64>, Vec<u8>) {
    let (y, mut rng) = (data(&[70, 30, 20], 4, 1).1, common::rng(2));
    let x = Array2::from_shape_fn((y.len(), 12), |(row, column)| {
        let chance = if column % 3 == usize::from(y[row]) {
            0.5
        } else {
            0.15
        };
        let value: f64 = f64::from(rng.random_bool(chance)) * rng.random_range(-1.0..3.0);
        if whole || column == 0 {
            value.round()
        } else {
            value
        }
    });
    (x, y)
}

#[test]
fn every_sampler_equals_its_dense_result() {
    let cosine = Search::new().metric(Metric::Cosine);
    for (search, whole) in [
        (Search::new(), false),
        (Search::new(), true),
        (Search::new().standardize(true), false),
        (cosine.clone(), true),
        (cosine.keep_length(true), false),
    ] {
        let ((x, y), search) = (texts(whole), || search.clone());
        let smote = Smote::new().search(search()).integer_columns(&[0]);
        let borderline = BorderlineSmote::new().version(BorderlineVersion::Two);
        let (tomek, edited) = (
            TomekLinks::new().search(search()),
            EditedNeighbors::new().search(search()),
        );
        check!(&smote, &x, &y);
        check!(borderline.search(search()), &x, &y);
        check!(Adasyn::new().search(search()), &x, &y);
        check!(&tomek, &x, &y);
        check!(edited.clone().editing(Editing::Repeated), &x, &y);
        check!(NeighborhoodCleaning::new().search(search()), &x, &y);
        check!(CondensedNeighbors::new().search(search()), &x, &y);
        check!(OneSidedSelection::new().search(search()), &x, &y);
        check!(NearMiss3::new().search(search()), &x, &y);
        check!(Chain::new(&tomek, &smote).then(&edited), &x, &y);
    }
}

#[test]
fn random_samplers_and_single_precision() {
    let (x, y) = texts(false);
    let x = x.mapv(|value| value as f32);
    let smote = Smote::new().search(Search::new().keep_length(true));
    let over = RandomOver::new().target(Target::Ratio(0.5));
    check!(Chain::new(over, smote).then(RandomUnder::new()), &x, &y);
}

/// Near 4 million an `f32` counts in quarters, which decides the nearest whole number.
#[test]
fn single_precision_rounds_and_overflows_as_dense_rows_do() {
    let x = Array2::from_shape_fn((200, 1), |(row, _)| (4e6 + 3.0 * row as f64) as f32);
    let y: Vec<u8> = (0..200).map(|row| u8::from(row < 9)).collect();
    check!(Smote::new().integer_columns(&[0]), &x, &y);

    let values = [f32::MAX, f32::MAX, f32::MAX, -f32::MAX];
    let rows = SparseRows::new(2, &[0, 2, 4], &[0, 1, 0, 1], &values).unwrap();
    let smote = Smote::new()
        .neighbors(1)
        .target(Target::Counts(vec![(0, 9)]));
    let stretched = smote.search(Search::new().keep_length(true));
    let result = stretched.resample_sparse(&rows, &[0, 0], 0);
    assert!(matches!(result, Err(Error::OutOfRange { .. })));
}

#[test]
fn declaring_every_word_an_integer_costs_only_the_values_stored() {
    const WORDS: usize = 200_000;
    let all: Vec<usize> = (0..WORDS).collect();
    let y: Vec<u8> = (0..10_000).map(|row| u8::from(row < 9)).collect();
    let mut counts: Vec<f64> = (0..10_000).map(|row| f64::from(row % 7)).collect();
    let smote = Smote::new().integer_columns(&all);
    let resample = |counts: &[f64]| {
        let rows = SparseRows::new(WORDS, &all[..=10_000], &all[..10_000], counts)?;
        smote.resample_sparse(&rows, &y, 0)
    };
    let out = resample(&counts).unwrap();
    assert!(out.x().parts().2.iter().all(|count| count.fract() == 0.0));
    counts[77] = 0.5;
    let refusal = resample(&counts).unwrap_err().to_string();
    assert!(
        refusal.contains("77") && refusal.contains("whole"),
        "{refusal}"
    );
}

#[test]
fn refusals() {
    let rows = SparseRows::new(9, &[0, 1, 2, 3], &[4, 4, 8], &[1.0, 2.0, 3.0]).unwrap();
    let smote = Smote::new().neighbors(1);
    let short = smote.resample_sparse(&rows, &[0, 1], 0);
    assert!(matches!(short, Err(Error::LengthMismatch { .. })));

    let huge = || Target::Counts(vec![(0, usize::MAX / 16)]);
    for result in [
        smote
            .clone()
            .target(huge())
            .resample_sparse(&rows, &[0, 0, 1], 0),
        RandomOver::new()
            .target(huge())
            .resample_sparse(&rows, &[0, 0, 1], 0),
    ] {
        assert!(matches!(result, Err(Error::TooLarge { .. })));
    }

    let context = Context::new(0).on_progress(|_| Break(()));
    let cancelled = TomekLinks::new().resample_sparse(&rows, &[0, 0, 1], context);
    assert!(matches!(cancelled, Err(Error::Cancelled)));
}
