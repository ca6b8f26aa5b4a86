//! Ordinary input at an edge: `f32` on a cut, infinite scores, padding and empty batches.

use counterweight::Error;
use counterweight::cost::*;
use counterweight::data::Weighted;
use ndarray::{Array2, array};

#[test]
fn single_precision_on_a_threshold_is_decided_as_double_is() -> Result<(), Error> {
    let wide: Vec<f64> = (1..10).map(|tenths| f64::from(tenths) / 10.0).collect();
    let narrow: Vec<f32> = wide.iter().map(|&p| p as f32).collect();
    let proba = Array2::from_shape_fn((9, 2), |(row, class)| [narrow[8 - row], narrow[row]][class]);
    for tenths in 1..10 {
        let (alarm, miss) = (f64::from(tenths), f64::from(10 - tenths));
        let expected: Vec<bool> = (1..10).map(|row| row >= tenths).collect();
        let costs = BinaryCosts::new(FalsePositive(alarm), FalseNegative(miss))?;
        assert_eq!(costs.decide(&narrow)?.to_vec(), expected);
        let rows = RowCosts::new(FalsePositive(&[alarm; 9]), FalseNegative(&[miss; 9]))?;
        assert_eq!(rows.decide(&narrow)?.to_vec(), expected);
        let matrix = CostMatrix::new([false, true], &array![[0.0, alarm], [miss, 0.0]])?;
        assert_eq!(matrix.prefer(&true)?.decide(&proba)?.to_vec(), expected);

        let benefits = RowCosts::new(FalsePositive(&[-alarm; 9]), FalseNegative(&[-miss; 9]))?;
        let expected: Vec<bool> = (1..10).map(|row| row <= tenths).collect();
        assert_eq!(benefits.decide(&narrow)?.to_vec(), expected);
    }

    let actual = [0, 0, 1, 0, 1, 0, 1, 1, 1];
    assert_eq!(
        NetBenefitCurve::new(&actual, &narrow, &1, &wide)?,
        NetBenefitCurve::new(&actual, &wide, &1, &wide)?
    );
    Ok(())
}

#[test]
fn single_precision_keeps_a_tie_between_three_actions() -> Result<(), Error> {
    let costs = array![[2.0, 100.0, 0.0], [2.0, 0.0, 20.0]];
    let costs = CostMatrix::with_actions(["fraud", "ok"], ["review", "pay", "block"], &costs)?;
    let p = array![
        [0.02_f32, 0.98],
        [0.0199, 0.9801],
        [0.9, 0.1],
        [0.9001, 0.0999]
    ];
    assert_eq!(
        costs.decide(&p)?,
        array!["review", "pay", "review", "block"]
    );
    Ok(())
}

#[test]
fn the_log_of_zero_can_be_the_cheapest_threshold() -> Result<(), Error> {
    let (actual, scores) = ([1, 0, 1], [f64::NEG_INFINITY, -1.0, f64::INFINITY]);
    let cheapest =
        |amount| RowCosts::from_fee(1.0, &[amount; 3])?.cheapest_threshold(&actual, &scores, &1);
    assert_eq!(cheapest(9.0)?.decide(&scores)?.to_vec(), [true; 3]);
    assert_eq!(
        cheapest(1.5)?.decide(&scores)?.to_vec(),
        [false, false, true]
    );
    assert_eq!(cheapest(0.5)?.decide(&scores)?.to_vec(), [false; 3]);
    Ok(())
}

#[test]
fn padding_may_carry_any_class_and_action() -> Result<(), Error> {
    let costs = CostMatrix::new([0, 1], &array![[0.0, 1.0], [5.0, 0.0]])?;
    let (padded, weights) = ([0, 0, -100], [1.0, 1.0, 0.0]);
    assert_eq!(
        costs.realized_cost(Weighted::counts(&[0, 1, -100], &weights), &padded)?,
        costs.realized_cost(&[0, 1], &[0, 0])?
    );
    let p = Array2::from_elem((3, 2), 0.5);
    assert_eq!(
        costs
            .expected_cost(Weighted::counts(&p, &weights), &padded)?
            .total(),
        5.0
    );
    Ok(())
}

#[test]
fn no_rows_get_no_decisions() -> Result<(), Error> {
    let (none, no_rows) = ([0.0; 0], Array2::<f64>::zeros((0, 2)));
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(9.0))?;
    assert!(costs.decide(&none)?.is_empty() && costs.select(&none, 0)?.is_empty());
    let rows = RowCosts::from_fee(1.0, &none)?.with_true_negative(&none)?;
    assert!(rows.decide(&none)?.is_empty() && rows.gains(&none)?.is_empty());
    let matrix = CostMatrix::new([0, 1], &array![[0.0, 1.0], [5.0, 0.0]])?;
    assert!(matrix.decide(&no_rows)?.is_empty() && matrix.select(&no_rows, &1, 3)?.is_empty());
    assert_eq!(matrix.action_costs(&no_rows)?.dim(), (0, 2));

    // A mean cost still needs rows.
    for cost in [
        costs.expected_cost(&none, &[false; 0]),
        rows.expected_cost(&none, &[false; 0]),
        matrix.expected_cost(&no_rows, &[0; 0]),
    ] {
        assert!(matches!(cost, Err(Error::Empty { .. })));
    }
    Ok(())
}

#[test]
fn a_misspelt_positive_class_is_an_error_and_a_quiet_batch_is_not() -> Result<(), Error> {
    let (y, flagged, p) = (["ok", "fraud", "ok"], [false; 3], [0.1, 0.2, 0.3]);
    let (binary, rows) = (
        super::naive::costs(1.0, 9.0),
        RowCosts::from_fee(1.0, &[9.0; 3])?,
    );
    for error in [
        binary.realized_cost(&y, &flagged, &"Fraud").unwrap_err(),
        binary.class_weights(&y, &"Fraud").unwrap_err(),
        binary.oversampling_target(&y, &"Fraud").unwrap_err(),
        rows.realized_cost(&y, &flagged, &"Fraud").unwrap_err(),
        rows.cheapest_threshold(&y, &p, &"Fraud").unwrap_err(),
        rows.training_weights(&y, &"Fraud").unwrap_err(),
        NetBenefitCurve::new(&y, &p, &"Fraud", &[0.1]).unwrap_err(),
    ] {
        assert!(error.to_string().contains("\"Fraud\""), "{error}");
    }
    assert_eq!(
        binary
            .realized_cost(&["ok"; 3], &flagged, &"fraud")?
            .total(),
        0.0
    );
    assert_eq!(
        rows.realized_cost(&["ok"; 3], &flagged, &"fraud")?.total(),
        0.0
    );
    Ok(())
}
