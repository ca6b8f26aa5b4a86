//! Tables, and the rows that are served to a pipeline fitted on one.

use counterweight::Result;
use counterweight::data::{Row, Table};
use counterweight::neighbors::SparseRows;
use counterweight::pipeline::{Logistic, Pipeline};
use counterweight::validation::Split;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::answers::{answer, answers, hostile, refused};
use super::inputs::{count, float};
use crate::pipeline::costs;

const TEXTS: [&str; 14] = [
    "",
    " ",
    "NA",
    "inf",
    "1e999",
    "1e308",
    "-0",
    "0.5",
    "1,5",
    "9007199254740993",
    "\0",
    "İẞ",
    "\u{feff}1",
    "true",
];

fn text() -> impl Strategy<Value = String> {
    prop_oneof![
        12 => (0..4_u8).prop_map(|number| number.to_string()),
        2 => select(&TEXTS[..]).prop_map(String::from),
        1 => float().prop_map(|number| number.to_string()),
    ]
}

fn names() -> impl Strategy<Value = [&'static str; 3]> {
    let any = || select(&["a", "b", "c", "A", " b", ""][..]);
    prop_oneof![
        Just(["a", "b", "c"]),
        Just(["c", "A", "b"]),
        [any(), any(), any()]
    ]
}

fn table(names: [&str; 3], rows: &[[String; 3]], keep_case: bool) -> Result<Table> {
    let column = |at: usize| rows.iter().map(move |row| &row[at]);
    Table::builder()
        .keep_case(keep_case)
        .number(names[0], column(0))
        .integer(names[1], column(1))
        .category(names[2], column(2))
        .build()
}

hostile! {
    cases = 500;

    fn tables(names in names(), rows in vec([text(), text(), text()], 0..6), keep_case: bool, at in count()) {
        let Some(table) = answer(table(names, &rows, keep_case)) else { return Ok(()) };
        prop_assert_eq!(table.nrows(), rows.len());
        prop_assert!(!table.cells().iter().any(|cell| cell.is_infinite()));
        prop_assert_eq!(answer(table.select(&[at, at])).is_some(), at < rows.len());
        answer(Split::new(vec![0], vec![at]).and_then(|split| split.take(&table)));
        answer(table.category("c"));
        answer(table.schema().position("B"));
        prop_assert_eq!(table.schema().levels(at).is_some(), at == 2);
    }

    fn records(names in names(), rows in vec(vec(text(), 3), 0..6), last in vec(text(), 2..5)) {
        let is_category = |name: &str| name == "c";
        let ragged = answer(Table::from_records(names, rows.iter().chain([&last]), is_category));
        prop_assert!(ragged.is_none() || last.len() == 3);
        let Some(table) = answer(Table::from_records(names, &rows, is_category)) else { return Ok(()) };
        prop_assert!(table.nrows() == rows.len() && !table.cells().iter().any(|cell| cell.is_infinite()));
        prop_assert!(answer(table.without(&["a", "B"])).is_none_or(|rest| rest.schema().ncols() == 1));
        for parts in answers(["a", "c"].map(|name| table.partition_by(name))) {
            prop_assert_eq!(parts.iter().map(Table::nrows).sum::<usize>(), rows.len());
        }
    }

    fn sparse_pairs(ncols in count(), rows in vec(vec((prop_oneof![count(), Just(0)], float()), 0..3), 0..3)) {
        let is_valid = |x: SparseRows<f64>| x.nrows() == rows.len() && x.parts().1.iter().all(|&column| column < ncols);
        prop_assert_ne!(answer(SparseRows::from_rows(ncols, &rows).map(is_valid)), Some(false));
    }

    fn served_rows(names in names(), row in [text(), text(), text()], keep_case: bool) {
        let cells = |row: usize| [row % 5, row % 3, row % 4].map(|cell| cell.to_string());
        let x = table(["a", "b", "c"], &Vec::from_iter((0..20).map(cells)), false)?;
        let y = Vec::from_iter((0..20).map(|row| row % 7 == 0));
        let fitted = Pipeline::new(Logistic::new()).calibrate(false).fit_binary(&x, &y, &true, costs(), 0)?;

        let alone = answer(fitted.probability(Row::from_iter(names.iter().zip(&row))));
        prop_assert!(alone.is_none_or(|p| (0.0..=1.0).contains(&p)));
        let in_table = answer(table(names, &[row], keep_case).and_then(|new| fitted.probabilities(&new)));
        if let (Some(p), ["a", "b", "c"]) = (in_table, names) {
            prop_assert_eq!(Some(p[0]), alone);
        }
    }
}

#[test]
fn an_endless_column_is_refused() {
    refused(Table::builder().integer("id", 0_u64..).build());
    refused(Table::from_records(
        ["id"],
        (0_u64..).map(|id| [id]),
        |_| false,
    ));
    refused(Table::from_records(["id"], [0_u64..], |_| false));
    refused(SparseRows::from_rows(1, std::iter::repeat([(0, 1.0)])));
    refused(SparseRows::from_rows(1, [std::iter::repeat((0, 1.0))]));
    let endless = std::iter::from_fn(|| Some("a"));
    refused(
        Table::builder()
            .number("x", [1.0])
            .category("c", endless)
            .build(),
    );
}
