//! What a table makes of its cells.

use std::collections::VecDeque;
use std::sync::Arc;

use counterweight::Error;
use counterweight::data::Table;
use counterweight::validation::{Split, StratifiedSplit};
use ndarray::{Array3, Axis, array};

use super::{Flights, assert_names};
use crate::pipeline::sparse_rows;

#[test]
fn any_iterator_of_any_cell_gives_the_same_column() {
    let new = Table::builder;
    let expected = new().number("x", vec![1.0, f64::NAN, 0.0]).build().unwrap();
    assert_eq!(
        expected.cells().mapv(f64::is_nan),
        array![[false], [true], [false]]
    );
    let wide = array![[1.0, 5.0], [f64::NAN, 5.0], [0.0, 5.0]];
    for builder in [
        new().number("x", [1.0, f32::NAN, 0.0].as_slice()),
        new().number("x", wide.column(0)),
        new().number("x", VecDeque::from([Some(1_u8), None, Some(0)])),
        new().number("x", [Some(true), None, Some(false)]),
        new().number("x", "1,,0".split(',')),
        new().number("x", "1 0".chars()),
        new().number("x", ["1", "", "0"].map(Arc::<str>::from)),
        new().number("x", [Some("1".to_owned()), None, Some("0".into())].iter()),
        new().number(
            "x",
            (0..9)
                .filter(|i| i % 4 == 0)
                .map(|i| (i != 4).then_some(1 - i / 8)),
        ),
    ] {
        assert_eq!(builder.build().unwrap(), expected);
    }
    let levels = new().category("c", ["7", "", "10"]).build().unwrap();
    assert_eq!(levels.category("c").unwrap(), ["7", "", "10"]);
    assert_eq!(
        new()
            .category("c", [Some(7), None, Some(10)])
            .build()
            .unwrap(),
        levels
    );
    assert_eq!(
        new().category("c", [7.0, f64::NAN, 10.0]).build().unwrap(),
        levels
    );
}

#[test]
fn dirty_numbers_are_read_or_named() {
    let read = |cell: &str| Table::builder().number("x", ["0", cell]).build();
    let value = |cell| read(cell).unwrap().cells()[[1, 0]];
    for cell in [" 12.5\r", "+12.50", "1.25E1", "\u{feff}12.5", "12.5\u{a0}"] {
        assert_eq!(value(cell), 12.5, "{cell:?}");
    }
    for cell in ["", " ", "NaN", "nan", "NA", "n/a", "#N/A", "NULL", "None"] {
        assert!(value(cell).is_nan(), "{cell:?}");
    }
    for (cell, cause) in [
        ("12,5", "comma"),
        ("1,200", "comma"),
        ("$12", "a number"),
        ("?", "a number"),
        ("-inf", "finite"),
        ("1e999", "finite"),
    ] {
        assert_names(read(cell), "x", &[cell, "row 1", cause]);
    }
    let integer = |cell: &str| Table::builder().integer("n", [cell]).build();
    assert_eq!(integer("3.0").unwrap().cells(), array![[3.0]]);
    assert_names(integer("3.5"), "n", &["whole"]);
    assert_names(integer("9007199254740993"), "n", &["an id is a category"]);
}

#[test]
fn spaces_and_letter_case_make_no_level() {
    let dirty = [
        "Air  One",
        "air\u{a0}one\r",
        " STRASSE",
        "Straße",
        "STRAẞE",
        "ΟΔΟΣ",
        "οδος",
        "\t",
        "NA",
    ];
    let table = Table::builder().category("c", dirty).build().unwrap();
    assert_eq!(
        table.schema().levels(0).unwrap(),
        ["air one", "na", "strasse", "οδοσ"]
    );
    let codes = table
        .cells()
        .mapv(|code| if code.is_nan() { -1 } else { code as i32 });
    assert_eq!(codes.into_flat(), array![0, 0, 2, 2, 2, 3, 3, -1, 1]);
}

/// A served table's levels are read again, so a second reading must change nothing.
#[test]
fn every_letter_has_a_level_that_is_its_own() {
    let letters =
        ('\0'..'\u{20000}').filter(|letter| letter.is_lowercase() || letter.is_uppercase());
    let once = Table::builder().category("c", letters).build().unwrap();
    let twice = Table::builder().category("c", once.category("c").unwrap());
    assert_eq!(twice.build().unwrap(), once);
}

#[test]
fn case_is_kept_where_asked_and_asking_late_is_refused() {
    let ids = ["aB", "Ab ", "aB"];
    let builder = Table::builder().category("loose", ids).keep_case(true);
    assert_names(builder.clone().build(), "loose", &["before adding it"]);
    let table = builder.category("exact", ids).build().unwrap();
    assert_eq!(table.category("loose").unwrap(), ["ab"; 3]);
    assert_eq!(table.category("exact").unwrap(), ["aB", "Ab", "aB"]);
    assert!(
        Table::builder()
            .keep_case(true)
            .number("x", [1])
            .build()
            .is_ok()
    );
}

#[test]
fn a_wrong_shape_names_its_column() {
    let first = || Table::builder().number("a", [1, 2]);
    assert_names(
        first().number("b", [1]).build(),
        "b",
        &["fewer", "give it 2"],
    );
    assert_names(
        first().category("b", [1, 2, 3]).build(),
        "b",
        &["more", "give it 2"],
    );
    assert_names(first().integer("a", [1, 2]).build(), "a", &["twice"]);
    assert_names(
        first().build().unwrap().category("a"),
        "a",
        &["holds numbers"],
    );
    assert!(matches!(Table::builder().build(), Err(Error::Empty { .. })));
}

#[test]
fn a_split_takes_the_same_rows_of_anything() {
    let flights = Flights::draw(60, 1);
    let (table, split) = (
        flights.table(),
        StratifiedSplit::new().split(&flights.cancelled, 1).unwrap(),
    );
    let (dense, cube) = (
        table.cells().mapv(|cell| cell.max(0.0)),
        Array3::from_shape_fn((60, 2, 2), |at| at.0),
    );
    let tables: [Table; 2] = split.take(&table).unwrap().into();
    let sparse: [_; 2] = split.take(&sparse_rows(&dense).unwrap()).unwrap().into();
    let (names, cubes): ([_; 2], [_; 2]) = (
        split.take(&flights.carrier).unwrap().into(),
        split.take(&cube).unwrap().into(),
    );
    for (side, rows) in [split.train(), split.test()].into_iter().enumerate() {
        let carriers = Vec::from_iter(rows.iter().map(|&row| flights.carrier[row]));
        let days = rows.iter().map(|&row| flights.day[row] as f64);
        assert!(tables[side].column("day").unwrap().iter().copied().eq(days));
        assert_eq!(tables[side].schema(), table.schema());
        assert_eq!(names[side].to_vec(), carriers);
        assert_eq!(cubes[side], cube.select(Axis(0), rows));
        assert_eq!(
            sparse[side],
            sparse_rows(&dense.select(Axis(0), rows)).unwrap()
        );
    }
    let past_the_end = Split::new(vec![0], vec![60]).unwrap().take(&table);
    assert!(past_the_end.unwrap_err().to_string().contains("row 60"));
}
