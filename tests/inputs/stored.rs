//! The schema is saved with the model.

use counterweight::data::{Row, Schema, Table};
use serde_json::json;

use super::{Flights, assert_names};
use crate::common;

#[test]
fn a_loaded_model_serves_by_name_from_every_format() {
    let (fitted, new) = (Flights::draw(400, 1).fit(), Flights::draw(50, 2));
    let swapped = Table::builder()
        .category("carrier", &new.carrier)
        .integer("day", &new.day);
    let swapped = swapped.number("wind", &new.wind).build().unwrap();
    let expected = fitted.probabilities(&new.table()).unwrap();
    for (format, loaded) in common::round_trips(&fitted) {
        assert_eq!(loaded.schema(), fitted.schema(), "{format:?}");
        approx::assert_relative_eq!(
            loaded.probabilities(&swapped).unwrap(),
            expected,
            max_relative = 1e-14
        );
        assert_names(
            loaded.flags(Row::new().with("wind", 1)),
            "day",
            &["missing"],
        );
    }
}

#[test]
fn a_schema_is_pinned_and_a_damaged_one_is_refused() {
    let table = Table::builder()
        .number("wind", [1.5, 2.0])
        .integer("day", [1, 2])
        .category("carrier", ["UA", "AA"])
        .keep_case(true)
        .category("id", ["aB", ""]);
    common::assert_stored("schema", table.build().unwrap().schema());

    let refusal = |field, value| common::refusal::<Schema>("schema", field, value);
    assert!(refusal("ncols", json!(3)).contains("ncols"));
    assert!(refusal("categorical", json!([4])).contains("column 4"));
    let mut columns = common::newest_fixture("schema")["columns"].clone();
    columns[1]["name"] = json!("wind");
    assert!(refusal("columns", columns.clone()).contains("twice"));
    columns[2]["kind"]["category"]["levels"] = json!(["ua", "aa"]);
    assert!(refusal("columns", columns).contains("sorted"));
}
