//! Costs that differ from row to row.

use approx::assert_abs_diff_eq;
use counterweight::Error;
use counterweight::cost::{FalseNegative, FalsePositive, RowCosts};
use counterweight::data::Weighted;
use ndarray::array;
use proptest::collection::vec;
use proptest::prelude::*;

use super::naive::{Problem, costs, indices, scored, side};
use crate::common::cases;

/// For each row, whole costs and benefits by class and decision.
type Table = Vec<[[f64; 2]; 2]>;

fn table() -> impl Strategy<Value = Table> {
    let cell = || (-3..9).prop_map(f64::from);
    vec([[cell(), cell()], [cell(), cell()]], 8)
}

fn row_costs(table: &Table, rows: usize) -> RowCosts {
    let column = |class: usize, action: usize| -> Vec<f64> {
        table[..rows].iter().map(|row| row[class][action]).collect()
    };
    RowCosts::new(FalsePositive(&column(0, 1)), FalseNegative(&column(1, 0)))
        .and_then(|costs| costs.with_true_positive(&column(1, 1)))
        .and_then(|costs| costs.with_true_negative(&column(0, 0)))
        .unwrap()
}

proptest! {
    #![proptest_config(cases(256))]

    #[test]
    fn no_rule_has_a_lower_expected_cost(rows in scored(8), table in table(), limit in 0..6_usize) {
        let (p, costs) = (&rows.p, row_costs(&table, rows.p.len()));
        let problem = Problem {
            shape: (2, 2),
            weights: vec![1.0; p.len()],
            p: |row: usize, class| side(p[row], class),
            cost: |row: usize, class: usize, action: usize| table[row][class][action],
        };
        let flagged = costs.decide(p).unwrap();
        problem.assert_best(&indices(&flagged), 1, usize::MAX);
        problem.assert_best(&indices(&costs.select(p, limit).unwrap()), 1, limit);
        assert_eq!(costs.gains(p).unwrap().mapv(|gain| gain >= 0.0), flagged);
    }

    #[test]
    fn summaries_match_their_definitions(
        rows in scored(8), table in table(), flags in vec(any::<bool>(), 8),
    ) {
        let (costs, flags) = (row_costs(&table, rows.p.len()), &flags[..rows.p.len()]);
        let labels: Vec<f64> = rows.y.iter().map(|&y| f64::from(y)).collect();
        let ones = vec![1.0; labels.len()];
        for (p, w, found) in [
            (&rows.p, &ones, costs.expected_cost(&rows.p, flags)),
            (&rows.p, &rows.w, costs.expected_cost(Weighted::counts(&rows.p, &rows.w), flags)),
            (&labels, &ones, costs.realized_cost(&rows.y, flags, &true)),
            (&labels, &rows.w, costs.realized_cost(Weighted::counts(&rows.y, &rows.w), flags, &true)),
        ] {
            let problem = Problem {
                shape: (2, 2),
                weights: w.clone(),
                p: |row: usize, class| side(p[row], class),
                cost: |row: usize, class: usize, action: usize| table[row][class][action],
            };
            problem.assert_summary(found.unwrap(), &indices(flags));
        }
    }

    #[test]
    fn no_threshold_is_cheaper_than_the_cheapest(rows in scored(8), table in table()) {
        let best = row_costs(&table, rows.p.len())
            .cheapest_threshold(Weighted::counts(&rows.y, &rows.w), &rows.p, &true)
            .unwrap();
        let cost = |row: usize, flag| table[row][usize::from(rows.y[row])][usize::from(flag)];
        let (threshold, total) = rows.cheapest(cost);
        assert_eq!((best.threshold(), best.value()), (threshold, total / rows.weight()));
        assert_eq!(best.counts().flagged(), rows.total_at(threshold, |_, flag| f64::from(flag)));
    }

    #[test]
    fn weighted_training_errors_are_proportional_to_avoidable_cost(
        rows in scored(8), table in table(), flags in vec(any::<bool>(), 8),
    ) {
        let (costs, flags) = (row_costs(&table, rows.p.len()), &flags[..rows.p.len()]);
        let avoidable = |flags: &[bool]| {
            let cost = costs.realized_cost(Weighted::counts(&rows.y, &rows.w), flags, &true).unwrap();
            cost.total() - cost.perfect()
        };
        let opposite: Vec<bool> = flags.iter().map(|flag| !flag).collect();
        let most = avoidable(flags) + avoidable(&opposite);
        prop_assume!(most > 0.0);

        let training = costs.training_weights(Weighted::counts(&rows.y, &rows.w), &true).unwrap();
        let (targets, weights) = training.into_parts();
        let wrong = (0..flags.len()).filter(|&row| flags[row] != targets[row]);
        let errors: f64 = wrong.map(|row| weights[row]).sum();
        assert_abs_diff_eq!(weights.sum(), rows.weight(), epsilon = 1e-12);
        assert_abs_diff_eq!(errors / rows.weight(), avoidable(flags) / most, epsilon = 1e-12);
    }

    #[test]
    fn the_same_costs_on_every_row_decide_as_binary_costs(alarm in 0.0..9.0, miss in 0.01..9.0) {
        let binary = costs(alarm, miss);
        let t = binary.threshold();
        let p = [0.0, t.next_down(), t, t.next_up(), 1.0];
        let rows = RowCosts::new(FalsePositive(&[alarm; 5]), FalseNegative(&[miss; 5])).unwrap();
        assert_eq!(rows.decide(&p).unwrap(), binary.decide(&p).unwrap());
    }
}

#[test]
fn a_fee_is_paid_where_the_expected_loss_reaches_it() {
    let costs = RowCosts::from_fee(10.0, &[40.0_f32, 39.0, 1_000.0, 5.0]).unwrap();
    let p = [0.25, 0.25, 0.125, 1.0];
    assert_eq!(costs.gains(&p).unwrap(), array![0.0, -0.25, 115.0, -5.0]);
    assert_eq!(costs.decide(&p).unwrap(), array![true, false, true, false]);
    let one = costs.select(&p, 1).unwrap();
    assert_eq!(one, array![false, false, true, false]);
}

#[test]
fn a_large_gain_does_not_hide_a_small_one_below_it() {
    let costs = RowCosts::from_fee(1.0, &[1e30, 2.0, 2.0]).unwrap();
    let best = costs.cheapest_threshold(&[1, 1, 0], &[3.0, 2.0, 1.0], &1);
    assert_eq!(best.unwrap().threshold(), 2.0);
}

#[test]
fn faults_are_named() {
    let error = RowCosts::from_fee(1.0, &[1.0, f64::NAN]).unwrap_err();
    assert!(matches!(
        error,
        Error::InvalidValue {
            argument: "amounts",
            row: 1,
            ..
        }
    ));
    let costs = RowCosts::from_fee(0.0, &[0.0, 0.0]).unwrap();
    let error = costs.decide(&[0.5]).unwrap_err();
    assert!(matches!(
        error,
        Error::LengthMismatch {
            found: 1,
            expected: 2,
            ..
        }
    ));
    let error = costs.training_weights(&[0, 1], &2).unwrap_err();
    assert!(matches!(error, Error::UnknownClass { .. }));
    let error = costs.training_weights(&[0, 0], &2).unwrap_err();
    assert!(matches!(error, Error::MissingClass { .. }));
    let error = costs.training_weights(&[0, 1], &1).unwrap_err();
    assert!(matches!(error, Error::Undefined { .. }));
}
