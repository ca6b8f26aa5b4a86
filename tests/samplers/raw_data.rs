//! A real table with gaps and categories, and real sparse text.

use std::collections::BTreeMap;
use std::path::Path;

use counterweight::neighbors::{Metric, Search};
use counterweight::resampling::*;
use ndarray::{Array2, ArrayView2, Axis, s};

fn read(file: &str) -> String {
    let data = std::env::var("COUNTERWEIGHT_DATA").expect("set COUNTERWEIGHT_DATA");
    std::fs::read_to_string(Path::new(&data).join("../raw").join(file)).unwrap()
}

/// Numbers names in order of first appearance.
fn code<'a>(codes: &mut BTreeMap<&'a str, usize>, name: &'a str) -> usize {
    let next = codes.len();
    *codes.entry(name).or_insert(next)
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn new_flights_have_the_gaps_of_their_class() {
    let (text, mut codes) = (read("flights.csv"), BTreeMap::new());
    let lines = text.lines().skip(1).step_by(8);
    let rows: Vec<Vec<&str>> = lines.map(|line| line.split(',').collect()).collect();
    let y: Vec<bool> = rows.iter().map(|row| row[16] != "flown").collect();
    let x = Array2::from_shape_fn((rows.len(), 16), |(row, column)| match column {
        13.. => code(&mut codes, rows[row][column]) as f64,
        _ => rows[row][column].parse().unwrap_or(f64::NAN),
    });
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
    let (text, mut words) = (read("packages.txt"), BTreeMap::new());
    let (mut cells, mut y) = (Vec::new(), Vec::new());
    for line in text.lines().skip(1).step_by(40) {
        let fields: Vec<&str> = line.split('\t').collect();
        for (word, value) in fields[2].split(' ').filter_map(|cell| cell.split_once(':')) {
            cells.push(([y.len(), code(&mut words, word)], value.parse().unwrap()));
        }
        y.push(u8::from(fields[0] == "libs"));
    }
    let mut x = Array2::<f32>::zeros((y.len(), words.len()));
    cells.into_iter().for_each(|(at, value)| x[at] = value);
    for metric in [Metric::Euclidean, Metric::Cosine] {
        let search = Search::new().metric(metric).keep_length(true);
        let adasyn = Adasyn::new().search(search.clone());
        super::sparse::check!(Chain::new(adasyn, TomekLinks::new().search(search)), &x, &y);
    }
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn editing_flights_by_carrier_and_origin_follows_the_majority() {
    let (text, mut codes) = (read("flights.csv"), BTreeMap::new());
    let rows = text.lines().skip(1).map(|line| line.split(',').collect());
    let rows: Vec<Vec<&str>> = rows.step_by(4).collect();
    let y: Vec<bool> = rows.iter().map(|row| row[16] != "flown").collect();
    let x = Array2::from_shape_fn((rows.len(), 2), |(row, column)| {
        code(&mut codes, rows[row][13 + column]) as f64
    });
    let search = Search::new().categorical_columns(&[0, 1]);
    let grown = Smote::new().search(search.clone()).resample(&x, &y, 1);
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
