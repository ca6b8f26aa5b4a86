//! A real table with gaps and categories, and real sparse text.

use std::collections::BTreeMap;

use counterweight::neighbors::{Metric, Search};
use counterweight::resampling::*;
use ndarray::{Array2, ArrayView2, Axis, s};

use crate::common::raw;

/// One in so many flights.
fn flights(step: usize) -> (Array2<f64>, Vec<bool>) {
    let (x, y) = raw::flights();
    let y = y.into_iter().step_by(step).collect();
    (x.slice(s![..;step, ..]).to_owned(), y)
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn new_flights_have_the_gaps_of_their_class() {
    let (x, y) = flights(8);
    let search = Search::new()
        .standardize(true)
        .categorical_columns(&[13, 14, 15])
        .allow_missing(true);
    let out = Smote::new().search(search).resample(&x, &y, 1).unwrap();

    let gaps = |x: ArrayView2<'_, f64>| {
        x.mapv(|value| f64::from(value.is_nan()))
            .mean_axis(Axis(0))
            .unwrap()
    };
    let rare: Vec<usize> = (0..y.len()).filter(|&row| y[row]).collect();
    let before = gaps(x.select(Axis(0), &rare).view());
    let after = gaps(out.x().slice(s![y.len().., ..]));
    assert!(before[9] > 0.5 && before[11] > 0.2);
    assert!(
        (&after - &before).iter().all(|change| change.abs() < 0.015),
        "{after}"
    );
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn sparse_packages_equal_dense_ones() {
    let (all, mut words) = (raw::packages(), BTreeMap::new());
    let (mut cells, mut y) = (Vec::new(), Vec::new());
    for (row, section) in all.sections.iter().enumerate().step_by(40) {
        for at in all.starts[row]..all.starts[row + 1] {
            let next = words.len();
            let column = *words.entry(all.columns[at]).or_insert(next);
            cells.push(([y.len(), column], all.values[at] as f32));
        }
        y.push(u8::from(section == "libs"));
    }
    let mut x = Array2::<f32>::zeros((y.len(), words.len()));
    cells.into_iter().for_each(|(at, value)| x[at] = value);
    for metric in [Metric::Euclidean, Metric::Cosine] {
        let search = Search::new().metric(metric).keep_length(true);
        let adasyn = Adasyn::new().search(search.clone());
        super::sparse::check(Chain::new(adasyn, TomekLinks::new().search(search)), &x, &y);
    }
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn editing_flights_by_carrier_and_origin_follows_the_majority() {
    let (x, y) = flights(4);
    let x = x.slice(s![.., 13..15]);
    let search = Search::new().categorical_columns(&[0, 1]);
    let grown = Smote::new().search(search.clone()).resample(x, &y, 1);
    let grown = grown.unwrap();
    let edited = EditedNeighbors::new().search(search);
    let edited = edited.resample(grown.x(), grown.y(), 1).unwrap();

    let [before, after] = [grown, edited].map(|out| {
        let mut cells = BTreeMap::<_, [usize; 2]>::new();
        for (row, &label) in out.x().rows().into_iter().zip(out.y()) {
            cells.entry([row[0] as u8, row[1] as u8]).or_default()[usize::from(label)] += 1;
        }
        cells
    });
    for (cell, [a, b]) in before.into_iter().filter(|(_, [a, b])| a + b > 3) {
        let expected = [if a > b { a } else { 0 }, if b > a { b } else { 0 }];
        assert_eq!(after.get(&cell).unwrap_or(&[0, 0]), &expected, "{cell:?}");
    }
}
