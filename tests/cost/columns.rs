//! Costs that grow with a column.

use approx::assert_relative_eq;
use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive, RowCosts};
use counterweight::data::{Row, Table, Weighted};
use counterweight::pipeline::{ColumnCosts, Logistic, Measure, Pipeline, Policy, Rule, compare};
use counterweight::resampling::SparseRows;
use counterweight::validation::StratifiedKFold;
use ndarray::{Array1, Array2, ArrayView1, Axis};
use rand::RngExt;

use crate::common;

/// A risk and an amount, which is 0 in every tenth row, and whether the row is positive.
fn loans() -> (Array2<f64>, Vec<bool>) {
    let (mut x, mut rng) = (common::gaussian(600, 2, 1), common::rng(2));
    for (row, amount) in x.column_mut(1).indexed_iter_mut() {
        *amount = f64::from(row % 10 > 0) * (5.0 + *amount).exp().round();
    }
    let draw = |&risk: &f64| rng.random_bool(1.0 / (1.0 + (2.0 - 1.5 * risk).exp()));
    let y = x.column(0).iter().map(draw).collect();
    (x, y)
}

fn table(x: &Array2<f64>) -> Table {
    let table = Table::builder().number("risk", x.column(0));
    table.number("amount", x.column(1)).build().unwrap()
}

const ALARM: FalsePositive = FalsePositive(0.0625);
const MISS: FalseNegative = FalseNegative(0.5);

fn with_fee(costs: ColumnCosts, fee: f64) -> ColumnCosts {
    costs.plus(FalsePositive(fee), FalseNegative(0.0))
}

fn of_rows(amounts: ArrayView1<'_, f64>, fee: f64) -> RowCosts {
    let (alarms, misses) = (fee + ALARM.0 * &amounts, MISS.0 * &amounts);
    RowCosts::new(FalsePositive(&alarms), FalseNegative(&misses)).unwrap()
}

#[test]
fn a_table_is_decided_as_by_row_costs_in_every_format() {
    let (x, y) = loans();
    let swapped = Table::builder().number("amount", x.column(1));
    let swapped = swapped.number("risk", x.column(0)).build().unwrap();
    // Without a fee, an amount of 0 has nothing at stake.
    for fee in [0.0, 20.0] {
        let costs = with_fee(ColumnCosts::per_unit("amount", ALARM, MISS), fee);
        let pipeline = Pipeline::new(Logistic::new());
        let fitted = pipeline
            .fit_binary(&table(&x), &y, &true, costs, 42)
            .unwrap();
        let p = fitted.probabilities(&table(&x)).unwrap();
        let expected = of_rows(x.column(1), fee).decide(&p).unwrap();
        assert!(expected.iter().any(|&flag| flag) && !expected.iter().all(|&flag| flag));
        for (format, loaded) in common::round_trips(&fitted) {
            assert_eq!(loaded.decide(&swapped).unwrap(), expected, "{format:?}");
            assert_eq!((loaded.rule(), loaded.threshold()), (fitted.rule(), None));
        }
        for (row, &flag) in x.rows().into_iter().zip(&expected) {
            let row = Row::new().with("amount", row[1]).with("risk", row[0]);
            assert_eq!(fitted.flags(row).unwrap(), flag);
        }
        assert!(fitted.into_policy().is_err());
    }
}

#[test]
fn arrays_and_sparse_rows_are_decided_as_by_row_costs() {
    let (x, y) = loans();
    let costs = with_fee(ColumnCosts::per_unit(1, ALARM, MISS), 20.0);
    let by_row = |p: Array1<f64>| of_rows(x.column(1), 20.0).decide(&p).unwrap();

    let single = x.mapv(|cell| cell as f32);
    let fitted = Pipeline::new(Logistic::new())
        .fit_binary(&single, &y, &true, costs, 42)
        .unwrap();
    assert_eq!(
        fitted.decide(&single).unwrap(),
        by_row(fitted.probabilities(&single).unwrap())
    );

    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in x.rows() {
        for column in [1, 0].into_iter().filter(|&column| row[column] != 0.0) {
            columns.push(column);
            values.push(row[column]);
        }
        starts.push(columns.len());
    }
    let sparse = SparseRows::new(2, &starts, &columns, &values).unwrap();
    let fitted = Pipeline::new(Logistic::new())
        .fit_binary(&sparse, &y, &true, costs, 42)
        .unwrap();
    assert_eq!(
        fitted.decide(&sparse).unwrap(),
        by_row(fitted.probabilities(&sparse).unwrap())
    );
}

#[test]
fn a_comparison_prices_each_row_by_its_own_amount() {
    let (mut x, y) = loans();
    let candidates = [("plain", Pipeline::new(Logistic::new()))];
    let cost = |x: &Array2<f64>, rule: Rule| {
        let comparison = compare(&candidates, x, &y, &true, rule, 42).unwrap();
        assert_eq!(comparison.fit().unwrap().rule(), rule);
        comparison.value(0, Measure::Cost).unwrap()
    };
    // No row is worth this fee, so every positive one is missed.
    let costs = ColumnCosts::per_unit(1, ALARM, MISS);
    let missed = of_rows(x.column(1), 1e12)
        .realized_cost(&y, &[false; 600], &true)
        .unwrap();
    assert_relative_eq!(
        cost(&x, with_fee(costs, 1e12).into()),
        missed.mean(),
        max_relative = 1e-12
    );

    x.column_mut(1).fill(160.0);
    let fixed = BinaryCosts::new(FalsePositive(30.0), FalseNegative(80.0)).unwrap();
    assert_eq!(
        cost(&x, with_fee(costs, 20.0).into()),
        cost(&x, fixed.into())
    );
}

#[test]
fn a_bad_amount_is_named_with_its_row() {
    let (x, y) = loans();
    let (pipeline, costs) = (
        Pipeline::new(Logistic::new()),
        ColumnCosts::per_unit("amount", ALARM, MISS),
    );
    let fitted = pipeline
        .fit_binary(&table(&x), &y, &true, costs, 42)
        .unwrap();
    for (amount, said) in [
        (f64::NAN, "a missing value in row 7"),
        (-3.0, "-3.0 in row 7"),
    ] {
        let mut bad = x.clone();
        bad[[7, 1]] = amount;
        let bad = table(&bad);
        for error in [
            pipeline.fit_binary(&bad, &y, &true, costs, 42).unwrap_err(),
            compare(&[("plain", pipeline.clone())], &bad, &y, &true, costs, 42).unwrap_err(),
            fitted.decide(&bad).unwrap_err(),
        ] {
            let message = error.to_string();
            assert!(
                message.contains("amount") && message.contains(said),
                "{message}"
            );
        }
        assert!(fitted.probabilities(&bad).is_ok());
        let weights = Array1::from_shape_fn(600, |row| f64::from(row != 7));
        let padded = Weighted::sampled(&y, &weights);
        assert!(pipeline.fit_binary(&bad, padded, &true, costs, 42).is_ok());
    }
}

#[test]
fn bad_costs_and_columns_are_named() {
    let (x, y) = loans();
    let columns = Table::builder()
        .number("amount", x.column(1))
        .number("zero", [0.0; 600]);
    let x = columns.category("kind", ["a"; 600]).build().unwrap();
    let free = ColumnCosts::per_unit("amount", FalsePositive(0.0), FalseNegative(0.0));
    for (costs, said) in [
        (ColumnCosts::per_unit("amuont", ALARM, MISS), "amuont"),
        (
            ColumnCosts::per_unit("kind", ALARM, MISS),
            "a column of numbers",
        ),
        (ColumnCosts::per_unit(3, ALARM, MISS), "below 3"),
        (ColumnCosts::per_unit("zero", ALARM, MISS), "on any row"),
        (
            ColumnCosts::per_unit("amount", FalsePositive(-1.0), MISS),
            "false_positive",
        ),
        (
            ColumnCosts::per_unit("amount", ALARM, FalseNegative(1e300)),
            "within 1e300",
        ),
        (with_fee(free, f64::NAN), "false_positive"),
        (free, "a cost above 0"),
    ] {
        let fitted = Pipeline::new(Logistic::new()).fit_binary(&x, &y, &true, costs, 42);
        let message = fitted.unwrap_err().to_string();
        assert!(message.contains(said), "{message}");
    }
    let alone = Policy::fit(
        &[false, true],
        &[0.1, 0.9],
        &true,
        ColumnCosts::per_unit(0, ALARM, MISS),
    );
    assert!(alone.unwrap_err().to_string().contains("`RowCosts`"));
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn german_loans_cost_less_when_decided_by_their_amounts() {
    let data = common::data_set("german");
    let (amounts, fee) = (data.x.column(4), 400.0);
    let by_amount = with_fee(ColumnCosts::per_unit(4, ALARM, MISS), fee);
    let mean = amounts.mean().unwrap();
    let by_mean = BinaryCosts::new(
        FalsePositive(fee + ALARM.0 * mean),
        FalseNegative(MISS.0 * mean),
    );
    let splits = StratifiedKFold::new().split(&data.y, 42).unwrap();
    let [by_amount, by_mean] = [Rule::from(by_amount), by_mean.unwrap().into()].map(|rule| {
        let mut flagged = vec![false; data.y.len()];
        for split in &splits {
            let [train, test] =
                [split.train(), split.test()].map(|rows| data.x.select(Axis(0), rows));
            let y = Vec::from_iter(split.train().iter().map(|&row| data.y[row].clone()));
            let fitted = Pipeline::new(Logistic::new())
                .fit_binary(&train, &y, "2", rule, 42)
                .unwrap();
            for (&row, flag) in split.test().iter().zip(fitted.decide(&test).unwrap()) {
                flagged[row] = flag;
            }
        }
        of_rows(amounts, fee)
            .realized_cost(&data.y, &flagged, "2")
            .unwrap()
    });
    println!("by amount\n{by_amount}\nby the mean amount\n{by_mean}");
    assert!(by_amount.total() < 0.97 * by_mean.total());
    assert!(by_amount.savings().unwrap() > 0.2);
}
