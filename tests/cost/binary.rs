//! One cost for each error.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use counterweight::Error;
use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::data::Weighted;
use counterweight::metrics::{BinaryCounts, Ranking};
use counterweight::resampling::{RandomOver, RandomUnder};
use ndarray::array;
use proptest::collection::vec;
use proptest::prelude::*;

use super::naive::{Problem, costs, indices, scored, side};
use crate::common::{cases, gaussian, on_threads, vector_layouts};

proptest! {
    #![proptest_config(cases(256))]

    #[test]
    fn no_rule_has_a_lower_expected_cost(
        p in vec(0.0..=1.0, 1..9), alarm in 0.01..10.0, miss in 0.01..10.0, limit in 0..9_usize,
    ) {
        let problem = Problem {
            shape: (2, 2),
            weights: vec![1.0; p.len()],
            p: |row: usize, class| side(p[row], class),
            cost: |_, class: usize, action: usize| [[0.0, alarm], [miss, 0.0]][class][action],
        };
        let costs = costs(alarm, miss);
        problem.assert_best(&indices(&costs.decide(&p).unwrap()), 1, usize::MAX);
        problem.assert_best(&indices(&costs.select(&p, limit).unwrap()), 1, limit);
    }

    #[test]
    fn summaries_match_their_definitions(
        rows in scored(20), flags in vec(any::<bool>(), 20), alarm in 0.0..10.0, miss in 0.1..10.0,
    ) {
        let (costs, flags) = (costs(alarm, miss), &flags[..rows.y.len()]);
        let labels: Vec<f64> = rows.y.iter().map(|&y| f64::from(y)).collect();
        let counts = BinaryCounts::from_decisions(Weighted::counts(&rows.y, &rows.w), flags, &true).unwrap();
        for (p, found) in [
            (&rows.p, costs.expected_cost(Weighted::counts(&rows.p, &rows.w), flags)),
            (&labels, costs.realized_cost(Weighted::counts(&rows.y, &rows.w), flags, &true)),
            (&labels, costs.cost_of(&counts)),
        ] {
            let problem = Problem {
                shape: (2, 2),
                weights: rows.w.clone(),
                p: |row: usize, class| side(p[row], class),
                cost: |_, class: usize, action: usize| [[0.0, alarm], [miss, 0.0]][class][action],
            };
            problem.assert_summary(found.unwrap(), &indices(flags));
        }
    }

    #[test]
    fn integer_weights_equal_repeated_rows(rows in scored(20)) {
        let (costs, long) = (costs(2.0, 5.0), rows.repeated());
        let (flags, long_flags) = (costs.decide(&rows.p).unwrap(), costs.decide(&long.p).unwrap());
        assert_eq!(
            costs.realized_cost(Weighted::counts(&rows.y, &rows.w), &flags, &true).unwrap(),
            costs.realized_cost(&long.y, &long_flags, &true).unwrap()
        );
        assert_eq!(
            costs.expected_cost(Weighted::counts(&rows.p, &rows.w), &flags).unwrap(),
            costs.expected_cost(&long.p, &long_flags).unwrap()
        );
        assert_eq!(
            costs.class_weights(Weighted::counts(&rows.y, &rows.w), &true).unwrap(),
            costs.class_weights(&long.y, &true).unwrap()
        );
    }

    #[test]
    fn no_threshold_is_cheaper_than_the_cheapest(rows in scored(25), alarm in 0..6, miss in 1..6) {
        let (alarm, miss) = (f64::from(alarm), f64::from(miss));
        let ranking = Ranking::new(Weighted::counts(&rows.y, &rows.w), &rows.p, &true).unwrap();
        let best = costs(alarm, miss).cheapest_threshold(&ranking);
        let (threshold, total) = rows.cheapest(rows.error_cost(alarm, miss));
        assert_eq!((best.threshold(), best.value()), (threshold, total / rows.weight()));
        assert_eq!(costs(alarm, miss).cost_of(&best.counts()).unwrap().total(), total);
        for (threshold, mean) in costs(alarm, miss).cost_by_threshold(&ranking) {
            let total = rows.total_at(threshold, rows.error_cost(alarm, miss));
            assert_eq!(mean, total / rows.weight());
        }
    }

    /// The best model of rows that look alike gives their share of positive weight, or rows.
    #[test]
    fn weighting_or_resampling_and_cutting_at_a_half_decides_the_same(
        sizes in (1..6_usize, 1..6_usize), alarm in 1..5_usize, miss in 1..5_usize,
    ) {
        prop_assume!(sizes.0 * alarm != sizes.1 * miss);
        // Twelve times the rows makes every multiplier give a whole number of them.
        let y = [vec![0; 12 * sizes.0], vec![1; 12 * sizes.1]].concat();
        let costs = costs(alarm as f64, miss as f64);
        let flagged = costs.decide(&[12.0 * sizes.1 as f64 / y.len() as f64]).unwrap()[0];

        let w = costs.class_weights(&y, &1).unwrap().sample_weights(&y).unwrap();
        assert_relative_eq!(w.mean().unwrap(), 1.0, max_relative = 1e-12);
        let positive: f64 = w.iter().skip(12 * sizes.0).sum();
        assert_eq!(positive / w.sum() >= 0.5, flagged);

        let over = RandomOver::new().target(costs.oversampling_target(&y, &1).unwrap());
        let under = RandomUnder::new().target(costs.undersampling_target(&y, &1).unwrap());
        for chosen in [over.indices(&y, 1).unwrap(), under.indices(&y, 1).unwrap()] {
            let after = chosen.counts_after().counts();
            assert_eq!(after[1] * sizes.0 * alarm, after[0] * sizes.1 * miss);
            assert_eq!(after[1] >= after[0], flagged);
        }
    }
}

#[test]
fn a_probability_at_the_threshold_is_flagged() {
    let costs = costs(1.0, 9.0);
    assert_eq!(costs.threshold(), 0.1);
    assert_abs_diff_eq!(costs.logit_threshold(), -(9.0_f64.ln()), epsilon = 1e-15);
    for p in vector_layouts(&[0.1_f64.next_down(), 0.1, 0.0, 1.0]) {
        assert_eq!(costs.decide(&p).unwrap(), array![false, true, false, true]);
    }
}

#[test]
fn a_selection_takes_the_earliest_of_tied_rows_and_none_that_lose() {
    let select = |limit| costs(1.0, 3.0).select(&[0.5_f32, 0.1, 0.5, 0.9], limit);
    assert_eq!(select(2).unwrap(), array![true, false, false, true]);
    assert_eq!(select(4).unwrap(), array![true, false, true, true]);
}

#[test]
fn the_cheapest_threshold_needs_no_grid_and_may_flag_nothing() {
    let scores = [0.001, 0.002, 0.003, 0.004, 0.005, 0.006, 0.9];
    let ranking = Ranking::new(&[0, 0, 0, 0, 1, 1, 1], &scores, &1).unwrap();
    let best = costs(1.0, 1.0).cheapest_threshold(&ranking);
    assert_eq!((best.threshold(), best.value()), (0.005, 0.0));

    let backwards = Ranking::new(&[1, 0], &[0.1, 0.9], &1).unwrap();
    let best = costs(5.0, 1.0).cheapest_threshold(&backwards);
    assert_eq!((best.threshold(), best.value()), (f64::INFINITY, 0.5));
}

#[test]
fn the_scale_of_the_weights_changes_no_mean() {
    let (y, flags) = ([0, 0, 0, 1], [false, false, true, true]);
    for weight in [5e-324, 1.0, 1e299] {
        let cost = costs(0.3, 2.0)
            .realized_cost(Weighted::counts(&y, &[weight; 4]), &flags, &1)
            .unwrap();
        assert_relative_eq!(cost.mean(), 0.075, max_relative = 1e-15);
        assert_relative_eq!(cost.savings().unwrap(), 2.0 / 3.0, max_relative = 1e-15);
    }
}

#[test]
fn many_rows_give_the_same_bits_on_any_thread_count() {
    let p = gaussian(150_000, 1, 3).column(0).mapv(|z| z.abs() % 1.0);
    let costs = costs(1.0, 3.0);
    let cost = || costs.expected_cost(&p, &costs.decide(&p).unwrap()).unwrap();
    let found = on_threads(1, cost);
    assert_eq!(on_threads(4, cost), found);
    let least = p.mapv(|p| (3.0 * p).min(1.0 - p)).sum();
    assert_relative_eq!(found.total(), least, max_relative = 1e-12);
    assert_relative_eq!(found.baseline(), (1.0 - &p).sum(), max_relative = 1e-12);
}

#[test]
fn every_other_class_is_weighed_as_negative() {
    let weights = costs(1.0, 4.0).class_weights(&["a", "b", "c"], &"b");
    let (weights, expected) = (weights.unwrap(), [0.5, 2.0, 0.5]);
    assert_abs_diff_eq!(weights.weights(), &expected[..], epsilon = 1e-15);
}

#[test]
fn a_batch_of_one_class_has_no_normalized_cost() {
    let cost = costs(2.0, 4.0).realized_cost(&[0, 0], &[true, false], &1);
    let expected = "total cost          2.0\n\
                    mean cost           1.0\n\
                    baseline total      0.0\n\
                    perfect total       0.0\n\
                    normalised cost     undefined\n\
                    savings             undefined";
    let text = format!("{:.1}", cost.unwrap());
    assert!(text.split_whitespace().eq(expected.split_whitespace()));
}

#[test]
fn faults_are_named() {
    for (alarm, miss, name) in [
        (-1.0, 1.0, "false_positive"),
        (1.0, f64::NAN, "false_negative"),
        (0.0, 0.0, "false_negative"),
    ] {
        let error = BinaryCosts::new(FalsePositive(alarm), FalseNegative(miss)).unwrap_err();
        assert!(matches!(error, Error::InvalidParameter { argument, .. } if argument == name));
    }
    let error = costs(1.0, 1.0).decide(&[0.5, -2.0]).unwrap_err();
    assert!(matches!(error, Error::NotProbability { row: 1, .. }));
    let error = costs(1.0, 1.0).class_weights(&[0, 1], &2).unwrap_err();
    assert!(matches!(error, Error::UnknownClass { .. }));
    let error = costs(1.0, 1.0).class_weights(&[1, 1], &1).unwrap_err();
    assert!(matches!(error, Error::ClassCount { .. }));
    let error = costs(0.0, 1.0).oversampling_target(&[0, 1], &1);
    assert!(matches!(error, Err(Error::OutOfRange { .. })));
    let error = costs(1e300, 1.0).realized_cost(Weighted::counts(&[0], &[1e300]), &[true], &1);
    assert!(matches!(error, Err(Error::OutOfRange { .. })));
}

#[test]
fn the_probability_cost_is_the_same_in_any_unit() {
    for unit in [5e-324, 1e-200, 1.0, 1e299] {
        let costs = costs(unit, 3.0 * unit);
        assert_eq!(costs.false_positive(), unit);
        assert_eq!(costs.false_negative(), 3.0 * unit);
        assert_relative_eq!(costs.probability_cost(0.1).unwrap(), 0.25);
    }
}

#[test]
fn class_weights_need_only_the_ratio_of_the_costs_to_be_in_range() {
    let weights = |alarm, miss| costs(alarm, miss).class_weights(&[0, 1], &1);
    let tiny = weights(1e-200, 3e-200).unwrap();
    let per_row = tiny.sample_weights(&[0, 1]).unwrap();
    assert_relative_eq!(per_row, array![0.5, 1.5], epsilon = 1e-14);
    assert!(weights(1e-200, 1e200).is_err());
}
