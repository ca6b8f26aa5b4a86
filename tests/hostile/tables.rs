//! Tables with gaps and categories, cosine distance, and sparse rows.

use counterweight::data::Table;
use counterweight::neighbors::{Metric, Search, SparseRows};
use counterweight::resampling::*;
use ndarray::Array2;
use proptest::collection::vec;
use proptest::prelude::*;

use super::answers::{answer, answers, hostile};
use super::inputs::{count, float, inputs};

fn search() -> impl Strategy<Value = Search> {
    let columns = prop_oneof![3 => Just(vec![]), 2 => Just(vec![0]), 1 => vec(count(), 1..3)];
    (columns, 0..4, any::<[bool; 2]>()).prop_map(|(columns, kind, [first, second])| match kind {
        0 => Search::new().metric(Metric::Cosine).keep_length(first),
        1 => (Search::new().metric(Metric::Cosine).standardize(first))
            .allow_missing(second)
            .categorical_columns(&columns),
        _ => (Search::new().standardize(first).allow_missing(second)).categorical_columns(&columns),
    })
}

/// The row starts, columns and values of the cells that are not 0.
fn compressed(x: &Array2<f64>) -> (Vec<usize>, Vec<usize>, Vec<f64>) {
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in x.rows() {
        for (column, &value) in row.iter().enumerate().filter(|cell| *cell.1 != 0.0) {
            columns.push(column);
            values.push(value);
        }
        starts.push(columns.len());
    }
    (starts, columns, values)
}

hostile! {
    cases = 1000;

    fn gaps_categories_and_cosine(i in inputs(), search in search(), k in count(), gaps in 0..16_usize) {
        let mut x = i.x;
        for (at, cell) in x.iter_mut().enumerate() {
            *cell = if gaps < 5 && at % (gaps + 1) == 0 { f64::NAN } else { (*cell * 5.0).round() };
        }
        answer(search.nearest(&x, k));
        let with = || search.clone();
        let samplers: [&dyn Resampler<f64, u8>; 9] = [
            &Smote::new().neighbors(k).search(with()),
            &Adasyn::new().neighbors(k).fall_back_to_smote(true).search(with()),
            &BorderlineSmote::new().neighbors(1).border_neighbors(k).fall_back_to_smote(true).search(with()),
            &KMeansSmote::new().neighbors(1).clusters(k).fall_back_to_smote(true).search(with()),
            &EditedNeighbors::new().neighbors(k).search(with()),
            &OneSidedSelection::new().search(with()),
            &NearMiss::new().neighbors(k).farthest(true).search(with()),
            &ClusterCentroids::new().search(with()),
            &Chain::new(Smote::new().neighbors(1).search(with()), TomekLinks::new().search(with())),
        ];
        // A gap may come out only if one went in.
        let has_gap = x.iter().any(|cell| cell.is_nan());
        let is_valid = |cell: &f64| cell.is_finite() || (has_gap && cell.is_nan());
        let valid = samplers.map(|each| Ok(each.resample(&x, &i.y, 1)?.x().iter().all(is_valid)));
        prop_assert!(!answers(valid).contains(&false));
    }

    fn sparse_rows_give_what_dense_ones_do(i in inputs(), k in count(), cosine: bool) {
        let x = i.x.mapv(|cell| if (0.0..0.4).contains(&cell) { 0.0 } else { cell });
        let (starts, columns, values) = compressed(&x);
        let Ok(rows) = SparseRows::new(x.ncols(), &starts, &columns, &values) else { return Ok(()) };
        let search = if cosine { Search::new().metric(Metric::Cosine) } else { Search::new() };
        prop_assert_eq!(answer(search.nearest(&rows, k)), search.nearest(&x, k).ok());
        macro_rules! both_ways {
            ($($sampler:expr),+) => {[$({
                let (sampler, dense) = (&$sampler, $sampler.resample(&x, &i.y, 1).ok());
                let sparse = sampler.resample(&rows, &i.y, 1);
                sparse.map(|out| dense.is_some_and(|dense| dense.origins().eq(out.origins())))
            }),+]};
        }
        let smote = Smote::new().neighbors(k).search(search.clone());
        let edited = EditedNeighbors::new().neighbors(k).search(search.clone());
        let adasyn = Adasyn::new().neighbors(k).search(search);
        let random = Chain::new(RandomOver::new().target(Target::Ratio(0.5)), RandomUnder::new());
        let alike = both_ways!(smote, edited, adasyn, Chain::new(&smote, &edited), random);
        prop_assert!(!answers(alike).contains(&false));
        if let Some((x, y)) = answer(smote.resample(&rows, &i.y, 1).and_then(Resampled::into_sparse)) {
            prop_assert_eq!(x.nrows(), y.len());
        }
    }

    fn a_table_keeps_its_schema(i in inputs(), k in count()) {
        let levels = (0..i.x.nrows()).map(|row| ["a", "b", ""][row % 3]);
        let table = Table::builder().number("n", i.x.iter().take(i.x.nrows()).copied());
        let Ok(table) = table.category("c", levels).build() else { return Ok(()) };
        let smote = Smote::new().neighbors(k).shrink_neighbors(true);
        if let Some((x, y)) = answer(smote.resample(&table, &i.y, 1).and_then(Resampled::into_table)) {
            prop_assert_eq!((x.schema(), x.nrows()), (table.schema(), y.len()));
        }
    }

    fn sparse_rows_as_stated(
        (ncols, middle) in (count(), count()),
        cells in vec((prop_oneof![count(), Just(0)], float()), 0..5),
    ) {
        let (columns, values): (Vec<usize>, Vec<f64>) = cells.into_iter().unzip();
        let starts = [0, middle, columns.len()];
        let made = SparseRows::new(ncols, &starts, &columns, &values);
        if let Ok(rows) = &made {
            prop_assert!((0..2).all(|row| rows.row(row).0.is_sorted_by(|a, b| a < b && *b < ncols)));
        }
        let owned = SparseRows::from_vecs(ncols, starts.to_vec(), columns.clone(), values.clone());
        prop_assert_eq!(format!("{owned:?}"), format!("{made:?}"));
        answer(owned.and_then(|rows| Ok(rows.select(&[1, middle, 0])?.nrows())));
        answer(made.and_then(|rows| Search::new().nearest(&rows, 1)));
    }
}
