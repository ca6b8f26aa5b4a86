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

pub fn check<F: Float>(sampler: impl Resampler<F, u8>, x: &Array2<F>, y: &[u8]) {
    let (starts, columns, values) = compressed(x);
    let rows = SparseRows::new(x.ncols(), &starts, &columns, &values).unwrap();
    let dense = sampler.resample(x, y, 9).unwrap();
    let sparse = sampler.resample(&rows, y, 9).unwrap();
    let sampler = format!("{sampler:?}");
    let (starts, columns, values) = compressed(&dense.x().to_owned());
    let expected = SparseRows::new(x.ncols(), &starts, &columns, &values).unwrap();
    assert!(sparse.origins().eq(dense.origins()), "{sampler}");
    assert!(
        sparse.features().sparse() == Some(&expected) && sparse.y() == dense.y(),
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
        check(&smote, &x, &y);
        check(borderline.search(search()), &x, &y);
        check(Adasyn::new().search(search()), &x, &y);
        check(&tomek, &x, &y);
        check(edited.clone().editing(Editing::Repeated), &x, &y);
        check(NeighborhoodCleaning::new().search(search()), &x, &y);
        check(CondensedNeighbors::new().search(search()), &x, &y);
        check(OneSidedSelection::new().search(search()), &x, &y);
        check(NearMiss::new().search(search()), &x, &y);
        check(NearMiss3::new().search(search()), &x, &y);
        check(Chain::new(&tomek, &smote).then(&edited), &x, &y);
    }
}

#[test]
fn random_samplers_and_single_precision() {
    let (x, y) = texts(false);
    let x = x.mapv(|value| value as f32);
    let smote = Smote::new().search(Search::new().keep_length(true));
    let over = RandomOver::new().target(Target::Ratio(0.5));
    check(Chain::new(over, smote).then(RandomUnder::new()), &x, &y);
}

/// Near 4 million an `f32` counts in quarters, which decides the nearest whole number.
#[test]
fn single_precision_rounds_and_overflows_as_dense_rows_do() {
    let x = Array2::from_shape_fn((200, 1), |(row, _)| (4e6 + 3.0 * row as f64) as f32);
    let y: Vec<u8> = (0..200).map(|row| u8::from(row < 9)).collect();
    check(Smote::new().integer_columns(&[0]), &x, &y);

    let values = [f32::MAX, f32::MAX, f32::MAX, -f32::MAX];
    let rows = SparseRows::new(2, &[0, 2, 4], &[0, 1, 0, 1], &values).unwrap();
    let smote = Smote::new()
        .neighbors(1)
        .target(Target::Counts(vec![(0, 9)]));
    let stretched = smote.search(Search::new().keep_length(true));
    let result = stretched.resample(&rows, &[0, 0], 0);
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
        smote.resample(&rows, &y, 0)
    };
    let (out, _) = resample(&counts).unwrap().into_sparse().unwrap();
    assert!(out.parts().2.iter().all(|count| count.fract() == 0.0));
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
    let short = smote.resample(&rows, &[0, 1], 0);
    assert!(matches!(short, Err(Error::LengthMismatch { .. })));

    let huge = || Target::Counts(vec![(0, usize::MAX / 16)]);
    for result in [
        smote.clone().target(huge()).resample(&rows, &[0, 0, 1], 0),
        RandomOver::new()
            .target(huge())
            .resample(&rows, &[0, 0, 1], 0),
    ] {
        assert!(matches!(result, Err(Error::TooLarge { .. })));
    }

    let context = Context::new(0).on_progress(|_| Break(()));
    let cancelled = TomekLinks::new().resample(&rows, &[0, 0, 1], context);
    assert!(matches!(cancelled, Err(Error::Cancelled)));
}

#[test]
fn a_sampler_that_needs_dense_rows_says_so() {
    let rows = SparseRows::new(9, &[0, 1, 2, 3], &[4, 4, 8], &[1.0, 2.0, 3.0]).unwrap();
    let samplers: [(&str, &dyn Resampler<f64, u8>); 7] = [
        ("`Rose`", &Rose::new()),
        ("`Rose`", &Chain::new(RandomOver::new(), Rose::new())),
        ("`SmoteN`", &SmoteN::new()),
        ("`SmoteNc`", &SmoteNc::default()),
        ("`KMeansSmote`", &KMeansSmote::new()),
        ("`ClusterCentroids`", &ClusterCentroids::new()),
        ("`NearMiss`", &NearMiss::new().farthest(true)),
    ];
    for (name, sampler) in samplers {
        let said = sampler
            .resample(&rows, &[0, 0, 1], 0)
            .unwrap_err()
            .to_string();
        assert!(
            said.contains(name) && said.contains("does not take sparse"),
            "{said}"
        );
    }
    let batches = Smote::new().new_rows(&rows, &[0, 0, 1], 0);
    assert!(
        batches
            .unwrap_err()
            .to_string()
            .contains("does not take sparse")
    );
}

#[test]
fn a_sparse_result_does_not_pass_for_a_dense_one() {
    let rows = SparseRows::new(usize::MAX, &[0, 1, 2, 3], &[4, 4, 8], &[1.0, 2.0, 3.0]).unwrap();
    let out = RandomOver::new().resample(&rows, &[0, 0, 1], 0).unwrap();
    assert_eq!((out.nrows(), out.x().dim()), (4, (0, 0)));
    assert!(RandomUnder::new().resample(out.x(), out.y(), 0).is_err());
    assert!(
        RandomUnder::new()
            .resample(out.features(), out.y(), 0)
            .is_ok()
    );
    assert_eq!(out.clone().into_parts().0.dim(), (0, 0));
    assert!(out.clone().into_table().is_err());
    assert_eq!(
        out.into_sparse().unwrap().0,
        rows.select(&[0, 1, 2, 2]).unwrap()
    );
}

#[test]
fn outliers_are_treated_as_in_dense_rows() {
    let (mut x, y) = texts(false);
    // In column 3, the cells that are not stored are the outliers.
    x.column_mut(3).mapv_inplace(|value| value + 1e4);
    for (column, sentinel) in [(3, 0.0), (4, -9999.0), (7, 1e300)] {
        (column..y.len())
            .step_by(17)
            .for_each(|row| x[[row, column]] = sentinel);
    }
    let search = Search::new().standardize(true);
    check(Smote::new().neighbors(12).search(search.clone()), &x, &y);
    check(EditedNeighbors::new().search(search), &x, &y);
}
