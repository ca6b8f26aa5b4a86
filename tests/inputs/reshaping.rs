//! Tables from records, without columns and in parts, and sparse rows from pairs.

use counterweight::data::Table;
use counterweight::neighbors::SparseRows;
use counterweight::{Error, Result};

use super::{Flights, assert_names};

#[test]
fn csv_records_give_the_table_that_columns_do() -> Result<()> {
    let text = "wind,carrier,code\n3.5,UA,07\nNA, ua,7\n,,NA\n-2,AA,07";
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let header = reader.headers().unwrap().clone();
    let records = Vec::from_iter(reader.records().map(Result::unwrap));
    let expected = Table::builder()
        .number("wind", [3.5, f64::NAN, f64::NAN, -2.0])
        .category("carrier", ["ua", "ua", "", "aa"])
        .category("code", ["07", "7", "na", "07"]);
    let table = Table::from_records(&header, &records, |name| name != "wind")?;
    assert_eq!(table, expected.build()?);
    assert_eq!(
        Table::from_records(&header, &records[..0], |_| true)?.nrows(),
        0
    );
    Ok(())
}

#[test]
fn a_bad_record_is_named() {
    let read = |header: &[&str], last: &[&str]| {
        Table::from_records(header, [&["1", "2"][..], last], |_| false)
    };
    assert_names(read(&["a", "b"], &["3", "x"]), "b", &["\"x\" in row 1"]);
    assert_names(read(&["a", "a"], &["3", "4"]), "a", &["twice"]);
    for (last, cause) in [
        (&["3"][..], "too few cells in row 1"),
        (&["3"; 3], "too many cells in row 1"),
    ] {
        let error = read(&["a", "b"], last).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    assert!(matches!(
        read(&[], &[]),
        Err(Error::Empty {
            argument: "header",
            ..
        })
    ));
}

#[test]
fn dropped_columns_leave_the_others_as_they_were() -> Result<()> {
    let flights = Flights::draw(50, 1);
    let (table, rest) = (
        flights.table(),
        Table::builder().integer("day", &flights.day),
    );
    let expected = rest.category("carrier", &flights.carrier).build()?;
    assert_eq!(table.without(&["Wind", "wind"])?, expected);
    assert_eq!(table.without(&[])?, table);
    assert_names(table.without(&["lable"]), "lable", &["spelling"]);
    assert!(table.without(&["wind", "day", "carrier"]).is_err());
    Ok(())
}

#[test]
fn parts_are_ascending_with_missing_values_last() -> Result<()> {
    let table = Table::builder()
        .number("day", [2.0, f64::NAN, -0.0, 2.0, -1.0, 0.0, -f64::NAN])
        .category("kind", ["b", "a", "", "B", "a", "c", "a"])
        .build()?;
    let parts = |rows: &[&[usize]]| {
        rows.iter()
            .map(|rows| table.select(rows))
            .collect::<Result<Vec<_>>>()
    };
    assert_eq!(
        table.partition_by("day")?,
        parts(&[&[4], &[2, 5], &[0, 3], &[1, 6]])?
    );
    assert_eq!(
        table.partition_by("kind")?,
        parts(&[&[1, 4, 6], &[0, 3], &[5], &[2]])?
    );
    assert_eq!(table.select(&[])?.partition_by("day")?, []);
    assert_names(table.partition_by("date"), "date", &["spelling"]);
    Ok(())
}

#[test]
fn pairs_in_any_order_give_compressed_rows() -> Result<()> {
    let pairs = vec![
        vec![(8, 1.0_f32), (2, 2.0), (8, 0.5)],
        vec![],
        vec![(0, 4.0)],
    ];
    let expected = SparseRows::new(9, &[0, 2, 2, 3], &[2, 8, 0], &[2.0, 1.5, 4.0])?;
    assert_eq!(SparseRows::from_rows(9, &pairs)?, expected);
    assert!(
        SparseRows::from_rows(8, &pairs)
            .unwrap_err()
            .to_string()
            .contains("below `ncols`")
    );
    assert!(matches!(
        SparseRows::from_rows(9, &pairs[..0]),
        Err(Error::Empty { .. })
    ));
    Ok(())
}
