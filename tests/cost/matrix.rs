//! A cost for each action on each class.

use approx::assert_abs_diff_eq;
use counterweight::Error;
use counterweight::cost::CostMatrix;
use counterweight::data::Weighted;
use counterweight::metrics::ConfusionMatrix;
use ndarray::{Array2, Axis, array};
use proptest::collection::vec;
use proptest::prelude::*;

use super::naive::{Problem, costs, side};
use crate::common::{cases, gaussian, layouts, on_threads};

/// Costs and benefits by class and action, and rows of probabilities.
fn problems() -> impl Strategy<Value = (Array2<f64>, Array2<f64>)> {
    (2..5_usize, 2..4_usize, 1..6_usize).prop_flat_map(|(classes, actions, rows)| {
        let cells = vec(-5.0..10.0, classes * actions);
        (cells, vec(0.001..1.0, rows * classes)).prop_map(move |(costs, p)| {
            let costs = Array2::from_shape_vec((classes, actions), costs).unwrap();
            let p = Array2::from_shape_vec((rows, classes), p).unwrap();
            (costs, normalized(p))
        })
    })
}

fn normalized(p: Array2<f64>) -> Array2<f64> {
    &p / &p.sum_axis(Axis(1)).insert_axis(Axis(1))
}

fn matrix(costs: &Array2<f64>) -> CostMatrix<usize> {
    CostMatrix::with_actions(0..costs.nrows(), 0..costs.ncols(), costs).unwrap()
}

proptest! {
    #![proptest_config(cases(256))]

    #[test]
    fn no_rule_has_a_lower_expected_cost(
        (costs, p) in problems(), scarce in 0..2_usize, limit in 0..4_usize,
    ) {
        let problem = Problem {
            shape: costs.dim(),
            weights: vec![1.0; p.nrows()],
            p: |row, class| p[[row, class]],
            cost: |_, class, action| costs[[class, action]],
        };
        let matrix = matrix(&costs);
        problem.assert_best(&matrix.decide(&p).unwrap().to_vec(), 0, usize::MAX);
        problem.assert_best(&matrix.select(&p, &scarce, limit).unwrap().to_vec(), scarce, limit);
        assert_abs_diff_eq!(matrix.action_costs(&p).unwrap(), p.dot(&costs), epsilon = 1e-12);
    }

    #[test]
    fn summaries_match_their_definitions(
        (costs, p) in problems(), rows in vec((0..12_usize, 0..12_usize, 0.1..3.0), 5),
    ) {
        let (matrix, (classes, actions)) = (matrix(&costs), costs.dim());
        let rows = rows[..p.nrows()].iter().map(|&(y, a, w)| (y % classes, a % actions, w));
        let (y, chosen, w): (Vec<usize>, Vec<usize>, Vec<f64>) = rows.collect();
        let known = Array2::from_shape_fn(p.dim(), |(row, class)| f64::from(y[row] == class));
        let ones = vec![1.0; y.len()];
        for (p, w, found) in [
            (&p, &ones, matrix.expected_cost(&p, &chosen)),
            (&p, &w, matrix.expected_cost(Weighted::counts(&p, &w), &chosen)),
            (&known, &ones, matrix.realized_cost(&y, &chosen)),
            (&known, &w, matrix.realized_cost(Weighted::counts(&y, &w), &chosen)),
            (&known, &w, matrix.cost_of(&ConfusionMatrix::new(Weighted::counts(&y, &w), &chosen).unwrap())),
        ] {
            let problem = Problem {
                shape: costs.dim(),
                weights: w.clone(),
                p: |row, class| p[[row, class]],
                cost: |_, class, action| costs[[class, action]],
            };
            problem.assert_summary(found.unwrap(), &chosen);
        }
    }

    #[test]
    fn two_classes_agree_with_binary_costs_right_at_the_threshold(
        alarm in 0..30, miss in 1..30, positive in 0..2_usize,
    ) {
        let (alarm, miss) = (f64::from(alarm) / 10.0, f64::from(miss) / 10.0);
        let binary = costs(alarm, miss);
        let t = binary.threshold();
        let p = [0.0, t.next_down().max(0.0), t, t.next_up(), 1.0];
        let expected = binary.decide(&p).unwrap();

        let classes = [1 - positive, positive];
        let matrix = CostMatrix::new(classes, &array![[0.0, alarm], [miss, 0.0]]).unwrap();
        let rows = Array2::from_shape_fn((5, 2), |(row, class)| side(p[row], class));
        let flags = |m: &CostMatrix<usize>| m.decide(&rows).unwrap().mapv(|a| a == positive);
        if miss > alarm {
            assert_eq!(flags(&matrix), expected);
        }
        assert_eq!(flags(&matrix.prefer(&positive).unwrap()), expected);
    }
}

#[test]
fn ties_go_to_the_preferred_then_the_safest_then_the_first() {
    let even = array![[0.5, 0.5]];
    let costs = array![[0.0, 4.0, 2.0, 2.0], [4.0, 0.0, 2.0, 2.0]];
    let matrix = CostMatrix::with_actions([0, 1], ["a", "b", "z", "y"], &costs).unwrap();
    assert_eq!(matrix.decide(&even).unwrap()[0], "y");
    assert_eq!(matrix.prefer(&"b").unwrap().decide(&even).unwrap()[0], "b");
}

#[test]
fn every_way_of_stating_costs_gives_the_same_matrix() {
    let given = array![[0.0, 1.0], [9.0, -2.0]];
    let classes = ["ok", "fraud"];
    let matrix = CostMatrix::new(classes, &given).unwrap();
    assert_eq!(matrix.costs(), given);
    assert_eq!(matrix.get(&"fraud", &"ok"), Some(9.0));
    assert_eq!(matrix.get(&"fraud", &"review"), None);
    let benefits = CostMatrix::from_benefits(classes, classes, &-&given);
    assert_eq!(benefits.unwrap(), matrix);
    let asked = CostMatrix::from_fn(classes, classes, |c, a| matrix.get(c, a).unwrap());
    assert_eq!(asked.unwrap(), matrix);
    assert_eq!(
        format!("{matrix:.0}"),
        "class \\ action  \"ok\"  \"fraud\"\n\
         \"ok\"               0        1\n\
         \"fraud\"            9       -2"
    );
}

#[test]
fn a_large_cost_that_no_action_avoids_hides_nothing() {
    let costs = array![[1e30, 1e30], [0.0, 2.0], [1.0, 0.0]];
    let p = array![[0.5, 0.1, 0.4], [0.5, 0.4, 0.1]];
    assert_eq!(matrix(&costs).decide(&p).unwrap(), array![1, 0]);
    let cost = matrix(&costs).realized_cost(&[0, 1, 2], &[0, 1, 1]);
    assert_eq!(cost.unwrap().normalized(), Some(2.0));
}

#[test]
fn equal_costs_pick_the_most_probable_class_in_any_layout_on_any_thread_count() {
    let matrix = CostMatrix::from_fn(0..5_usize, 0..5, |a, b| f64::from(a != b)).unwrap();
    let p = normalized(gaussian(6_000, 5, 1).mapv(f64::exp));
    let largest = p.map_axis(Axis(1), |row| {
        (0..5).max_by(|&a, &b| row[a].total_cmp(&row[b])).unwrap()
    });
    for (threads, layout) in (1..).zip(layouts(&p)) {
        on_threads(threads, || {
            assert_eq!(matrix.decide(&layout).unwrap(), largest);
            let costs = matrix.action_costs(&layout).unwrap();
            assert_abs_diff_eq!(costs, 1.0 - &p, epsilon = 1e-14);
        });
    }
}

#[test]
fn faults_are_named() {
    let error = CostMatrix::new([1, 0], &array![[0.0, f64::NAN], [1.0, 0.0]]).unwrap_err();
    assert!(matches!(
        error,
        Error::InvalidValue {
            row: 0,
            column: Some(1),
            ..
        }
    ));
    let error = CostMatrix::new([0, 1], &array![[0.0], [1.0]]).unwrap_err();
    assert!(matches!(error, Error::ColumnMismatch { found: 1, .. }));
    let error = CostMatrix::from_fn(0..100_000, 0..100_000, |_, _| 0.0).unwrap_err();
    assert!(matches!(error, Error::TooLarge { .. }));

    let one_action = matrix(&array![[0.0], [1.0]]);
    let error = one_action.realized_cost(&[0], &[1]).unwrap_err();
    assert!(matches!(
        error,
        Error::UnknownClass {
            argument: "decisions",
            ..
        }
    ));
    let error = one_action.select(&array![[0.5, 0.5]], &0, 0).unwrap_err();
    assert!(matches!(error, Error::ClassCount { .. }));
}

#[test]
fn a_hundred_thousand_classes_can_share_a_few_actions() {
    let matrix = CostMatrix::from_fn(0..100_000, 0..2, |class, action| {
        f64::from(class % 2 != *action)
    });
    let y: Vec<i32> = (0..100_000).collect();
    let cost = matrix.unwrap().realized_cost(&y, &vec![0; y.len()]);
    assert_eq!(cost.unwrap().mean(), 0.5);
}

#[test]
fn the_safest_action_is_judged_by_regret_and_not_by_cost() {
    // Both are expected to cost 8.25. At worst "a" costs 3 more than need be, and "b" only 1.
    let costs = array![[10.0, 11.0], [3.0, 0.0]];
    let matrix = CostMatrix::with_actions([0, 1], ["a", "b"], &costs).unwrap();
    assert_eq!(matrix.decide(&array![[0.75, 0.25]]).unwrap()[0], "b");
}
