//! Every sampler reads the schema of a table or a pipeline.

use std::sync::Mutex;

use counterweight::data::Table;
use counterweight::neighbors::Search;
use counterweight::pipeline::{Learner, Logistic, Pipeline, Training};
use counterweight::resampling::*;
use counterweight::{Error, Result};
use ndarray::{Array2, ArrayView1, ArrayView2, s};

use super::table::{Entry, Has, Setup};
use super::{CATEGORY, contents, data};

/// Numbers on far scales, a category and an integer column, all but the first with missing values.
fn table() -> (Table, Vec<u8>) {
    let (x, y) = data(&[120, 40], 4, 1);
    let cells = |column: usize, scale: f64| {
        let is_there = move |row: usize| column == 0 || !(row + column).is_multiple_of(7);
        let values = x.column(column).to_vec().into_iter().enumerate();
        values.map(move |(row, value)| is_there(row).then_some(value * scale))
    };
    let table = Table::builder()
        .number("size", cells(0, 1e4))
        .category(
            "kind",
            cells(1, 1.0).map(|code| code.map_or(String::new(), |code| format!("k{code}"))),
        )
        .number("rate", cells(2, 1e-3))
        .integer(
            "days",
            cells(3, 20.0).map(|days| days.map(|days| days as i32)),
        );
    (table.build().unwrap(), y)
}

fn samplers(search: Search) -> Vec<Entry<f64, u8>> {
    let setup = Setup {
        search,
        categorical: Vec::new(),
        lenient: true,
        ..Setup::default()
    };
    let mut all = setup.samplers();
    all.retain(|entry| !entry.has(Has::OnlyCategories));
    all
}

fn stated() -> Search {
    let search = Search::new().standardize(true).allow_missing(true);
    search.categorical_columns(&[CATEGORY])
}

fn has_only_codes_of(found: ArrayView2<'_, f64>, input: ArrayView2<'_, f64>) -> bool {
    let known = input.column(CATEGORY).to_vec();
    (found.column(CATEGORY).iter()).all(|code| code.is_nan() || known.contains(code))
}

#[test]
fn a_table_comes_back_with_its_levels_and_whole_numbers() {
    let (x, y) = table();
    for entry in samplers(Search::new()) {
        let out = entry.sampler.resample(&x, &y, 5).expect(entry.name);
        assert!(out.clone().into_sparse().is_err());
        let (found, _) = out.into_table().unwrap();
        assert_eq!(found.schema(), x.schema());
        assert!(
            has_only_codes_of(found.cells(), x.cells()),
            "{}",
            entry.name
        );
        let days = found.column("days").unwrap();
        assert!(
            days.iter().all(|day| day.is_nan() || day.fract() == 0.0),
            "{}",
            entry.name
        );
    }
    let bare = RandomOver::new().resample(x.cells(), &y, 5).unwrap();
    assert!(bare.into_table().is_err());
}

#[test]
fn a_table_is_measured_as_its_cells_are_with_every_option_stated() {
    let (x, y) = table();
    assert_eq!(
        Search::new().nearest(&x, 3).unwrap(),
        stated().nearest(x.cells(), 3).unwrap()
    );
    for (entry, oracle) in samplers(Search::new()).iter().zip(samplers(stated())) {
        // A later stage measures the rounded integers, and ROSE has no option for missing values.
        if !entry.name.starts_with("SMOTE +") && entry.name != "ROSE" {
            let found = entry.sampler.resample(&x, &y, 5).unwrap();
            let expected = oracle.sampler.resample(x.cells(), &y, 5).unwrap();
            assert!(found.origins().eq(expected.origins()), "{}", entry.name);
        }
    }
    let expected = Smote::new().search(stated()).integer_columns(&[3]);
    let expected = expected.resample(x.cells(), &y, 5).unwrap();
    assert_eq!(
        contents(&Smote::new().resample(&x, &y, 5).unwrap()),
        contents(&expected)
    );
    let (batch, _) = Smote::new()
        .new_rows(&x, &y, 5)
        .unwrap()
        .batch(0..80)
        .unwrap();
    assert_eq!(
        batch.mapv(f64::to_bits),
        expected.x().slice(s![160.., ..]).mapv(f64::to_bits)
    );
}

#[test]
fn a_search_overrides_the_defaults_of_a_table() {
    let (x, _) = table();
    let raw = Search::new().standardize(false).nearest(&x, 3).unwrap();
    assert_eq!(
        raw,
        stated().standardize(false).nearest(x.cells(), 3).unwrap()
    );
    let refused = Search::new().allow_missing(false).nearest(&x, 3);
    assert!(matches!(refused, Err(Error::InvalidValue { .. })));
}

#[test]
fn a_missing_level_is_one_more_level_to_smote_n() {
    let level = |row: usize| ["a", "", "b", "c"][row % 4];
    let x = Table::builder()
        .category("first", (0..60).map(level))
        .category("second", (0..60).map(|row| level(row / 3)));
    let (x, y) = (
        x.build().unwrap(),
        Vec::from_iter((0..60).map(|row| row % 5 == 0)),
    );
    let coded = |x: ArrayView2<'_, f64>| x.mapv(|code| if code.is_nan() { 9.0 } else { code });
    let found = SmoteN::new().resample(&x, &y, 1).unwrap();
    let expected = SmoteN::new().resample(&coded(x.cells()), &y, 1).unwrap();
    assert_eq!(coded(found.x()), expected.x());
}

/// Runs SMOTE on the bare cells, and so interpolates the codes.
#[derive(Debug)]
struct Blind;

impl Resampler<f64, u8> for Blind {
    fn resample_views(
        &self,
        x: ArrayView2<'_, f64>,
        y: ArrayView1<'_, u8>,
        context: &Context<'_>,
    ) -> Result<Resampled<f64, u8>> {
        let search = Search::new().allow_missing(true);
        Smote::new().search(search).resample(x, y, context)
    }
}

#[test]
fn a_sampler_that_sees_no_schema_makes_up_no_level_and_refuses_sparse_rows() {
    let (x, y) = table();
    assert!(!has_only_codes_of(
        Blind.resample(x.cells(), &y, 1).unwrap().x(),
        x.cells()
    ));
    let chain = Chain::new(Blind, TomekLinks::new());
    for sampler in [&Blind as &dyn Resampler<f64, u8>, &chain] {
        let (found, _) = sampler.resample(&x, &y, 1).unwrap().into_table().unwrap();
        assert!(has_only_codes_of(found.cells(), x.cells()));
    }
    let rows = SparseRows::new(9, &[0, 1], &[4], &[1.0]).unwrap();
    let said = Blind.resample(&rows, &[0], 1).unwrap_err().to_string();
    assert!(said.contains("does not take sparse"), "{said}");
}

/// The rows and categorical columns that the learner is given in each fit.
fn seen(
    sampler: &dyn Resampler<f64, u8>,
    x: &Array2<f64>,
    y: &[u8],
) -> Vec<(Array2<f64>, Vec<usize>)> {
    let seen = Mutex::new(Vec::new());
    let spy = Pipeline::new(|rows: &Training<f64, u8>| {
        let columns = rows.features().schema().categorical_columns().to_vec();
        seen.lock().unwrap().push((rows.x().to_owned(), columns));
        Logistic::new().fit(rows)
    });
    crate::common::on_threads(1, || {
        spy.sampler(sampler)
            .cross_validate(x, y, 1)
            .map(drop)
            .unwrap()
    });
    seen.into_inner().unwrap()
}

#[test]
fn in_a_pipeline_an_array_may_have_missing_values_and_any_codes() {
    let (x, y) = table();
    let whole = x.cells().to_owned();
    let mut fractional = whole.clone();
    fractional
        .column_mut(CATEGORY)
        .mapv_inplace(|code| code / 8.0);
    let search = Search::new().categorical_columns(&[CATEGORY]);
    let mut all = samplers(search);
    all.retain(|entry| entry.has(Has::Distances));
    for entry in all {
        let [expected, found] = [&whole, &fractional].map(|x| seen(&*entry.sampler, x, &y));
        assert!(found.len() > 1 && found.len() == expected.len());
        for ((expected, _), (mut found, columns)) in expected.into_iter().zip(found) {
            assert_eq!(columns, [CATEGORY], "{}", entry.name);
            assert!(
                has_only_codes_of(found.view(), fractional.view()),
                "{}",
                entry.name
            );
            found.column_mut(CATEGORY).mapv_inplace(|code| code * 8.0);
            let same = |(a, b): (&f64, &f64)| a == b || (a.is_nan() && b.is_nan());
            assert!(found.iter().zip(&expected).all(same), "{}", entry.name);
        }
    }
    let strict = Smote::new().search(Search::new().allow_missing(false));
    let refused = Pipeline::new(Logistic::new())
        .sampler(strict)
        .cross_validate(&whole, &y, 1);
    assert!(matches!(refused, Err(Error::InvalidValue { .. })));
}
