//! New rows meet the columns that a pipeline was fitted on.

use counterweight::cost::CostMatrix;
use counterweight::data::{Row, Table, TableBuilder};
use counterweight::pipeline::{Fitted, Logistic, LogisticModel, Pipeline};
use ndarray::{Array2, array};

use super::{CARRIERS, Flights, assert_names, fit};
use crate::pipeline::costs;

#[test]
fn a_table_gives_what_its_array_does_with_declared_categories() {
    let encode = |flights: &Flights| {
        Array2::from_shape_fn((flights.day.len(), 3), |(row, column)| {
            let code = CARRIERS
                .iter()
                .position(|&name| name == flights.carrier[row]);
            [
                flights.wind[row],
                flights.day[row] as f64,
                code.map_or(f64::NAN, |code| code as f64),
            ][column]
        })
    };
    let (flights, new) = (Flights::draw(600, 1), Flights::draw(100, 2));
    let declared = Pipeline::new(Logistic::new().categorical_columns(&[2]));
    let by_hand = declared.fit_binary(&encode(&flights), &flights.cancelled, &true, costs(), 1);
    assert_eq!(
        flights.fit().probabilities(&new.table()).unwrap(),
        by_hand.unwrap().probabilities(&encode(&new)).unwrap()
    );
}

#[test]
fn columns_are_found_by_name_in_any_order_and_among_others() {
    let (fitted, new) = (Flights::draw(600, 1).fit(), Flights::draw(100, 2));
    let expected = fitted.probabilities(&new.table()).unwrap();
    let dirty = new
        .carrier
        .iter()
        .map(|name| format!(" {}\r", name.to_uppercase()));
    let others = Table::builder()
        .category("\u{feff}Carrier ", dirty)
        .integer("id", 0..100)
        .category("DAY", &new.day)
        .number("wind", new.wind.iter().map(f64::to_string));
    assert_eq!(
        fitted.probabilities(&others.build().unwrap()).unwrap(),
        expected
    );

    // A batch of one carrier has other codes than training had.
    for row in 0..100 {
        let one = Table::builder()
            .number("day", [new.day[row]])
            .number("wind", [new.wind[row]]);
        let one = one.category("carrier", [new.carrier[row]]).build().unwrap();
        assert_eq!(fitted.probabilities(&one).unwrap()[0], expected[row]);
    }
    assert!(
        fitted
            .decide(&new.table().select(&[]).unwrap())
            .unwrap()
            .is_empty()
    );
}

#[test]
fn a_column_that_is_missing_or_of_another_kind_is_named() {
    let fitted = Flights::draw(300, 1).fit();
    let most = || Table::builder().number("wind", [1.0]).number("day", [1]);
    let serve = |builder: TableBuilder| fitted.decide(&builder.build().unwrap());
    assert_names(
        serve(most().category("carier", ["ua"])),
        "carrier",
        &["missing"],
    );
    assert_names(
        serve(most().number("carrier", [3])),
        "carrier",
        &["not its code"],
    );
    assert!(serve(most().number("carrier", [f64::NAN])).is_ok());
    let twice = most()
        .category("Carrier", ["ua"])
        .category("CARRIER", ["b6"]);
    assert_names(serve(twice), "carrier", &["several"]);
    let words = Table::builder()
        .category("wind", ["calm"])
        .number("day", [1]);
    assert_names(
        serve(words.category("carrier", ["ua"])),
        "wind",
        &["calm", "row 0"],
    );
}

#[test]
fn names_and_positions_do_not_pass_for_each_other() {
    let flights = Flights::draw(300, 1);
    let (table, named) = (flights.table(), flights.fit());
    let unnamed = Pipeline::new(Logistic::new()).fit_binary(
        table.cells(),
        &flights.cancelled,
        &true,
        costs(),
        1,
    );
    let unnamed = unnamed.unwrap();
    for (error, cause) in [
        (named.decide(table.cells()).map(drop), "fitted on a table"),
        (named.flags(&[0.0; 3]).map(drop), "fitted on a table"),
        (unnamed.decide(&table).map(drop), "without column names"),
        (
            unnamed.flags(Row::new().with("wind", 1)).map(drop),
            "without column names",
        ),
        (
            unnamed
                .flags(Row::from(&[0.0; 3]).with("wind", 1))
                .map(drop),
            "one or the other",
        ),
    ] {
        assert!(error.unwrap_err().to_string().contains(cause), "{cause}");
    }
}

#[test]
fn one_column_does_not_pass_for_two_that_differ_in_case() {
    let flights = Flights::draw(300, 1);
    let x = Table::builder()
        .number("t", &flights.wind)
        .number("T", &flights.day);
    let fitted = fit(&x.build().unwrap(), &flights.cancelled);
    let row = Row::new().with("T", 3);
    assert_names(fitted.flags(&row), "t", &["missing"]);
    assert_eq!(
        fitted.probability(row.with("t", 0.5)).unwrap(),
        fitted
            .probability(Row::new().with("t", 0.5).with("T", 3))
            .unwrap()
    );
}

#[test]
fn unseen_levels_are_alike_and_lie_among_the_seen() {
    let fitted = Flights::draw(2000, 1).fit();
    let p = |carrier: &str| {
        let row = Row::new()
            .with("wind", 0.0)
            .with("day", 3)
            .with("carrier", carrier);
        fitted.probability(row).unwrap()
    };
    assert_eq!(p("aa"), p("zz"));
    assert!(p("straße") < p("zz") && p("zz") < p("b6"));
}

#[test]
fn a_raw_row_gets_what_it_does_in_a_table() {
    let (fitted, new) = (Flights::draw(600, 1).fit(), Flights::draw(100, 2));
    let (p, flagged) = (
        fitted.probabilities(&new.table()).unwrap(),
        fitted.decide(&new.table()).unwrap(),
    );
    let raw = |line: &str| Row::from_iter("carrier,note,day,wind".split(',').zip(line.split(',')));
    for row in 0..100 {
        let (wind, day, carrier) = (new.wind[row], new.day[row], new.carrier[row]);
        let typed = Row::new()
            .with("wind", wind)
            .with("day", day)
            .with("carrier", carrier);
        assert_eq!(fitted.probability(&typed).unwrap(), p[row]);
        let raw = raw(&format!("{carrier},late,{day}, {wind}"));
        assert_eq!(
            (
                fitted.probability(&raw).unwrap(),
                fitted.flags(raw).unwrap()
            ),
            (p[row], flagged[row])
        );
    }
    assert_names(fitted.flags(raw("ua,,3")), "wind", &["missing"]);
    assert_names(fitted.flags(raw("ua,,3,calm")), "wind", &["calm"]);
    assert_names(
        fitted.flags(raw("ua,,3,1").with("day", 4)),
        "day",
        &["several"],
    );
}

/// A model whose one column has these levels, of which only the first is ever positive.
fn by_level(levels: [&str; 3], keep_case: bool) -> Fitted<bool, LogisticModel> {
    let x = Table::builder()
        .keep_case(keep_case)
        .category("id", (0..300).map(|row| levels[row % 3]));
    fit(
        &x.build().unwrap(),
        &Vec::from_iter((0..300).map(|row| row % 6 == 0)),
    )
}

#[test]
fn kept_case_is_kept_when_serving() {
    let fitted = by_level(["aB", "Ab", "c"], true);
    let served = |keep_case| {
        Table::builder()
            .keep_case(keep_case)
            .category("id", ["Ab", " aB"])
            .build()
            .unwrap()
    };
    assert_eq!(fitted.decide(&served(true)).unwrap(), array![false, true]);
    assert_names(fitted.decide(&served(false)), "id", &["keep_case"]);
    assert!(!fitted.flags(Row::new().with("id", "Ab")).unwrap());
    assert_eq!(
        by_level(["ab", "b", "c"], false)
            .decide(&served(true))
            .unwrap(),
        array![true, true]
    );
}

#[test]
fn a_level_that_was_read_as_a_number_is_still_found() {
    for spelling in ["7", "007", "7.0"] {
        let fitted = by_level([spelling, "8", "x"], false);
        let expected = fitted.probability(Row::new().with("id", spelling)).unwrap();
        let table = Table::builder().integer("id", [7]).build().unwrap();
        assert_eq!(fitted.probabilities(&table).unwrap()[0], expected);
        assert_eq!(
            fitted.probability(Row::new().with("id", 7)).unwrap(),
            expected
        );
    }
    let fitted = by_level(["07", "007", "x"], false);
    assert_names(
        fitted.flags(Row::new().with("id", 7)),
        "id",
        &["several levels"],
    );
}

#[test]
fn many_classes_are_served_by_name_and_in_the_order_of_the_costs() {
    let level = |row: usize| ["a", "b", "c"][row % 3];
    let x = Table::builder()
        .category("level", (0..300).map(level))
        .integer("id", 0..300);
    let y = Vec::from_iter(
        (0..300).map(|row| ["ok", "fraud", "late"][(row + usize::from(row % 10 == 0)) % 3]),
    );
    let classes = ["ok", "fraud", "late"];
    let costs = CostMatrix::from_fn(classes, classes, |a, b| f64::from(a != b)).unwrap();
    let fitted = Pipeline::new(Logistic::new())
        .fit(&x.build().unwrap(), &y, &costs, 1)
        .unwrap();
    let new = Table::builder()
        .integer("id", [9; 3])
        .category("level", ["A", "B", "C"])
        .build()
        .unwrap();
    let p = fitted.probabilities(&new).unwrap();
    assert_eq!(fitted.classes(), classes);
    assert_eq!(fitted.decide(&new).unwrap().to_vec(), classes);
    for (at, class) in classes.into_iter().enumerate() {
        let row = Row::new().with("id", "9").with("level", level(at));
        assert!(p[[at, at]] > 0.8, "{p}");
        assert_eq!(fitted.probability(&row).unwrap(), p.row(at));
        assert_eq!(fitted.action(row).unwrap(), class);
    }
}
