//! Categories, gaps, cosine distance and kept lengths, in every sampler that takes a search.

use counterweight::neighbors::{Metric, Search};
use counterweight::resampling::*;
use ndarray::{Array1, Array2, ArrayView1, Axis, array};
use rand::RngExt;

use super::table::{Entry, Has, Setup, Sizes};
use super::{bits, data};
use crate::common;

const CATEGORICAL: [usize; 2] = [1, 4];

/// Column 0 is complete, so that no distances tie. The others have gaps, some of them −NaN.
fn table() -> (Array2<f64>, Vec<u8>) {
    let (_, y) = data(&[90, 40, 20], 4, 1);
    let (mut x, mut rng) = (common::gaussian(y.len(), 5, 2), common::rng(3));
    for ((row, column), cell) in x.indexed_iter_mut() {
        *cell = match column {
            0 => *cell + 2.5 * f64::from(y[row]),
            _ if rng.random_bool(0.2) => f64::NAN.copysign(*cell),
            1 | 4 => 7.0 * cell.round() + 0.0,
            _ => *cell * 0.4 * column as f64 + 10.0,
        };
    }
    (x, y)
}

fn mixed() -> Search {
    Search::new()
        .categorical_columns(&CATEGORICAL)
        .allow_missing(true)
}

/// The samplers that take `search`.
fn samplers(search: Search, categorical: &[usize]) -> Vec<Entry<f64, u8>> {
    let setup = Setup {
        search,
        categorical: categorical.to_vec(),
        lenient: true,
        ..Setup::default()
    };
    let mut all = setup.samplers();
    all.retain(|entry| entry.has(Has::Distances) && !entry.has(Has::OnlyCategories));
    all
}

/// Checks that each sampler chooses with `search` what it does on the Euclidean rows `plain`.
/// Chains and clusters are left out, as they measure rows that they made.
fn assert_same_choices(search: Search, x: &Array2<f64>, plain: &Array2<f64>, y: &[u8]) {
    for (entry, oracle) in samplers(search, &[])
        .iter()
        .zip(samplers(Search::new(), &[]))
    {
        let clusters = entry.name.contains("centroids") || entry.name.contains("k-means");
        let has_own_metric = entry.has(Has::Categories) && x.iter().any(|cell| cell.is_nan());
        if entry.sizes != Sizes::Chained && !clusters && !has_own_metric {
            let found = entry.sampler.resample(x, y, 5).unwrap();
            let expected = oracle.sampler.resample(plain, y, 5).unwrap();
            assert!(found.origins().eq(expected.origins()), "{}", entry.name);
        }
    }
}

/// Complete numeric rows with the same distances: a column for each level, and for each gap.
fn expanded(x: &Array2<f64>, standardize: bool) -> Array2<f64> {
    let mut columns = Vec::new();
    for (at, column) in x.columns().into_iter().enumerate() {
        let present = Array1::from_iter(column.iter().copied().filter(|value| !value.is_nan()));
        if CATEGORICAL.contains(&at) {
            let half = |is: bool| f64::from(is) * 0.5_f64.sqrt();
            columns
                .extend((-4..=4).map(|level| column.mapv(|v| half(v == 7.0 * f64::from(level)))));
            columns.push(column.mapv(|value| half(value.is_nan())));
        } else {
            let (mean, deviation) = (present.mean().unwrap(), present.std(0.0));
            let unit = if standardize { deviation } else { 1.0 };
            columns.push(column.mapv(|value| if value.is_nan() { mean } else { value }) / unit);
            columns.push(column.mapv(|value| f64::from(value.is_nan()) * deviation / unit));
        }
    }
    let views: Vec<_> = columns.iter().map(|column| column.view()).collect();
    ndarray::stack(Axis(1), &views).unwrap()
}

fn length(row: ArrayView1<'_, f64>) -> f64 {
    row.dot(&row).sqrt()
}

#[test]
fn categories_and_gaps_choose_as_their_expansion_does() {
    let (x, y) = table();
    for standardize in [false, true] {
        assert_same_choices(
            mixed().standardize(standardize),
            &x,
            &expanded(&x, standardize),
            &y,
        );
    }
}

#[test]
fn cosine_chooses_as_unit_rows_do() {
    let (x, y) = (common::gaussian(150, 5, 4), table().1);
    let unit = &x / &x.map_axis(Axis(1), length).insert_axis(Axis(1));
    let search = Search::new().metric(Metric::Cosine);
    assert_same_choices(search, &x, &unit, &y);
}

#[test]
fn a_new_row_takes_its_categories_and_gaps_from_the_nearer_parent() {
    let (x, y) = table();
    // SMOTE-NC takes them by a vote.
    for entry in samplers(mixed(), &[])
        .into_iter()
        .filter(|entry| !entry.has(Has::Categories))
    {
        let out = entry.sampler.resample(&x, &y, 5).unwrap();
        for (row, origin) in out.x().rows().into_iter().zip(out.origins()) {
            let expected = Array1::from_shape_fn(5, |column| {
                let own = x[[origin.source(), column]];
                let is_code = CATEGORICAL.contains(&column);
                match origin {
                    Origin::Interpolated { neighbor, step, .. } => {
                        let other = x[[neighbor, column]];
                        match is_code || own.is_nan() || other.is_nan() {
                            true if step <= 0.5 => own,
                            true => other,
                            false => own + step * (other - own),
                        }
                    }
                    Origin::Derived { .. } if !is_code && !own.is_nan() => {
                        assert!(row[column].is_finite(), "{}", entry.name);
                        row[column]
                    }
                    _ => own,
                }
            });
            assert_eq!(bits(row), bits(expected.view()), "{}", entry.name);
        }
    }
}

#[test]
fn a_centroid_is_the_mean_of_the_numbers_that_are_there() {
    let x = array![
        [1.0, 3.0, 10.0],
        [2.0, 3.0, 12.0],
        [30.0, 8.0, f64::NAN],
        [9.0, 0.0, 15.0]
    ];
    let search = Search::new().categorical_columns(&[1]).allow_missing(true);
    let out = ClusterCentroids::new()
        .search(search)
        .resample(&x, &[0, 0, 0, 1], 0);
    assert_eq!(out.unwrap().x().row(1), array![11.0, 3.0, 11.0]);
}

#[test]
fn smote_nc_votes_on_a_gap_as_on_a_level() {
    let nan = f64::NAN;
    let codes = [nan, -nan, nan, -nan, 5.0];
    let x = Array2::from_shape_fn((45, 2), |(row, column)| match column {
        0 if row == 1 => nan,
        0 => row as f64,
        _ => codes[row % 5],
    });
    let y: Vec<bool> = (0..45).map(|row| row < 5).collect();
    let smote = SmoteNc::new(&[1])
        .neighbors(4)
        .search(Search::new().allow_missing(true));
    let out = smote.resample(&x, &y, 0).unwrap();
    assert!(out.x().column(1).iter().skip(45).all(|code| code.is_nan()));
    let gaps = out
        .x()
        .column(0)
        .iter()
        .skip(45)
        .filter(|value| value.is_nan())
        .count();
    assert!((2..15).contains(&gaps), "{gaps} of 35");
}

#[test]
fn dummy_columns_stay_valid_and_batches_equal_the_whole() {
    let (numbers, y) = table();
    let x = Array2::from_shape_fn((150, 6), |(row, column)| match column {
        4 | 5 => numbers[[row, column - 2]].round() as f32,
        _ => f32::from(row % 4 == column),
    });
    let search = Search::new()
        .categorical_columns(&[0, 1, 2, 3])
        .allow_missing(true);
    let smote = Smote::new().search(search).integer_columns(&[4]);
    let out = smote.resample(&x, &y, 1).unwrap();
    let (batch, _) = smote.new_rows(&x, &y, 1).unwrap().batch(0..120).unwrap();
    for (row, whole) in batch
        .rows()
        .into_iter()
        .zip(out.x().rows().into_iter().skip(150))
    {
        assert_eq!(bits(row), bits(whole));
        assert_eq!(row.iter().take(4).filter(|&&cell| cell == 1.0).count(), 1);
        assert!(row[4].is_nan() || row[4].fract() == 0.0);
    }
}

#[test]
fn unit_rows_stay_unit_at_any_scale() {
    let (x, y) = (common::gaussian(150, 8, 4), table().1);
    let unit = &x / &x.map_axis(Axis(1), length).insert_axis(Axis(1));
    let search = Search::new().metric(Metric::Cosine);
    for entry in samplers(search, &[]) {
        for scale in [1.0, 1e200, 1e-200] {
            let out = entry.sampler.resample(&(&unit * scale), &y, 5).unwrap();
            let lengths = (&out.x() / scale).map_axis(Axis(1), length);
            assert!(
                lengths.iter().all(|l| (l - 1.0).abs() < 1e-12),
                "{}",
                entry.name
            );
        }
    }
}

#[test]
fn a_kept_length_lies_as_far_between_the_parents_as_the_row() {
    let nan = f64::NAN;
    let rare = [[3.0, 0.0, 9.0, nan], [0.0, 5.0, 9.0, 70.0]];
    let x = Array2::from_shape_fn((22, 4), |(row, column)| {
        rare.get(row).map_or(1.0, |r| r[column])
    });
    let y: Vec<bool> = (0..22).map(|row| row < 2).collect();
    let search = Search::new()
        .categorical_columns(&[2])
        .allow_missing(true)
        .keep_length(true);
    let out = Smote::new()
        .neighbors(1)
        .search(search)
        .resample(&x, &y, 0)
        .unwrap();
    for (row, origin) in out.x().rows().into_iter().zip(out.origins()).skip(22) {
        let Origin::Interpolated { base, step, .. } = origin else {
            panic!("{origin:?}");
        };
        let along = if base == 0 { step } else { 1.0 - step };
        assert!((row[0].hypot(row[1]) - (3.0 + 2.0 * along)).abs() < 1e-12);
        assert!((row[0] * 5.0 * along - row[1] * 3.0 * (1.0 - along)).abs() < 1e-12);
        assert!(row[2] == 9.0 && (row[3] == 70.0) == (along > 0.5));
    }
}

#[test]
fn a_category_that_one_stage_declares_is_one_in_all() {
    let (x, y) = data(&[90, 40], 4, 1);
    let x = (x * 3.0).round();
    let search = |columns: &[usize]| Search::new().categorical_columns(columns);
    let smote = |columns: &[usize]| Smote::new().search(search(columns));
    let tomek = |columns: &[usize]| TomekLinks::new().search(search(columns));
    let rose = |columns: &[usize]| Rose::new().categorical_columns(columns);
    let same = |found: &dyn Resampler<f64, u8>, expected: &dyn Resampler<f64, u8>| {
        assert_eq!(found.category_columns(), expected.category_columns());
        assert_eq!(
            found.resample(&x, &y, 0).unwrap(),
            expected.resample(&x, &y, 0).unwrap()
        );
    };
    let both = Chain::new(smote(&[1, 2]), tomek(&[1, 2]));
    assert_eq!(Resampler::<f64, u8>::category_columns(&both), [1, 2]);
    let boxed: Box<dyn Resampler<f64, u8>> = Box::new(tomek(&[2, 1]));
    same(&Chain::new(smote(&[1, 2]), tomek(&[])), &both);
    same(&Chain::new(smote(&[2]), tomek(&[1])), &both);
    same(&Chain::new(smote(&[]), &boxed), &both);
    same(
        &Chain::new(tomek(&[1]), rose(&[])),
        &Chain::new(tomek(&[1]), rose(&[1])),
    );
    same(
        &Chain::new(SmoteNc::new(&[1]), tomek(&[])),
        &Chain::new(SmoteNc::default(), tomek(&[1])),
    );
    same(
        &SmoteNc::new(&[2]).search(search(&[1])),
        &SmoteNc::new(&[1, 2]),
    );
}

#[test]
fn refusals_name_the_option_only_where_there_is_one() {
    let (x, y) = table();
    let says =
        |sampler: &dyn Resampler<f64, u8>| sampler.resample(&x, &y, 0).unwrap_err().to_string();
    for entry in samplers(Search::new(), &CATEGORICAL) {
        assert!(
            says(&entry.sampler).contains("allow_missing"),
            "{}",
            entry.name
        );
    }
    assert!(!says(&Rose::new()).contains("allow_missing"));
    assert!(!says(&SmoteN::new()).contains("allow_missing"));
    assert!(says(&Smote::new().search(mixed()).integer_columns(&[1])).contains("also declared"));
}
