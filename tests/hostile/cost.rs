//! Edge values for cost.

use counterweight::Result;
use counterweight::cost::{
    BinaryCosts, CostCurve, CostMatrix, CostSummary, FalseNegative, FalsePositive, NetBenefitCurve,
    RowCosts,
};
use counterweight::data::Weighted;
use counterweight::metrics::{BinaryCounts, ConfusionMatrix, Ranking};
use ndarray::{Array1, Array2, aview0};
use proptest::collection::vec;
use proptest::prelude::*;

use super::answers::{answer, answers, hostile, refused};
use super::inputs::{count, float, inputs};

#[track_caller]
fn check_summaries(all: impl IntoIterator<Item = Result<CostSummary>>) {
    for cost in answers(all) {
        let values = [cost.total(), cost.mean(), cost.baseline(), cost.perfect()];
        assert!(values.iter().all(|value| value.is_finite()), "{cost}");
        assert!(
            cost.weight() > 0.0 && cost.perfect() <= cost.baseline(),
            "{cost}"
        );
        assert!(cost.normalized().is_none_or(|value| value >= 0.0), "{cost}");
    }
}

/// A selection is as much of the unlimited decisions as the limit allows.
#[track_caller]
fn check_selection(all: Result<Array1<bool>>, some: Result<Array1<bool>>, limit: usize) {
    let (all, some) = (answer(all), answer(some));
    assert_eq!(all.is_some(), some.is_some());
    if let Some((all, some)) = all.zip(some) {
        let flagged = |flags: &Array1<bool>| flags.iter().filter(|&&flag| flag).count();
        assert_eq!(flagged(&some), flagged(&all).min(limit));
        assert_eq!(&all & &some, some);
    }
}

fn flags(labels: &[u8]) -> Vec<bool> {
    labels.iter().map(|&label| label == 1).collect()
}

fn cost() -> impl Strategy<Value = f64> {
    prop_oneof![4 => float(), 4 => 0.0..9.0, 1 => Just(1e300), 1 => Just(-1e300)]
}

hostile! {
    cases = 2000;

    fn binary_costs(
        input in inputs(), stated in [cost(), cost()], share in float(), limit in count(),
    ) {
        let costs = BinaryCosts::new(FalsePositive(stated[0]), FalseNegative(stated[1]));
        let Some(costs) = answer(costs) else { return Ok(()) };
        let (y, p, w, flags) = (&input.y, &input.p, &input.weights, &flags(&input.predicted));
        assert!((0.0..=1.0).contains(&costs.threshold()) && !costs.logit_threshold().is_nan());
        assert!(answer(costs.probability_cost(share)).is_none_or(|x| (0.0..=1.0).contains(&x)));
        check_selection(costs.decide(p), costs.select(p, limit), limit);
        check_summaries([
            costs.realized_cost(y, flags, &1),
            costs.realized_cost(Weighted::counts(y, w), flags, &1),
            costs.expected_cost(p, flags),
            costs.expected_cost(Weighted::counts(p, w), flags),
            BinaryCounts::from_decisions(Weighted::counts(y, w), flags, &1).and_then(|c| costs.cost_of(&c)),
        ]);
        answer(costs.class_weights(y, &1));
        answer(costs.class_weights(Weighted::counts(y, w), &1));
        answer(costs.oversampling_target(y, &1));
        answer(costs.undersampling_target(y, &1));
        if let Some(ranking) = answer(Ranking::new(Weighted::counts(y, w), p, &1)) {
            let least = costs.cheapest_threshold(&ranking).value();
            let mut curve = costs.cost_by_threshold(&ranking);
            assert!(curve.all(|(_, mean)| mean.is_finite() && mean >= least));
        }
    }

    fn cost_matrix(
        input in inputs(), cells in vec(prop_oneof![cost(), -9.0..9.0, 0.0..1.0], 9),
        actions in 0..4_u8, limit in count(),
    ) {
        let (y, p, w, chosen) = (&input.y, &input.proba, &input.weights, &input.predicted);
        let classes = || 0..input.classes as u8;
        let cell = |class: usize, action: usize| cells[3 * class + action];
        let given = Array2::from_shape_fn((input.classes, actions.into()), |(c, a)| cell(c, a));
        let all = [
            CostMatrix::new(classes(), &given),
            CostMatrix::with_actions(classes(), 0..actions, &given).and_then(|m| m.prefer(&1)),
            CostMatrix::from_benefits(classes(), 0..actions, &given),
            CostMatrix::from_fn(classes(), 0..actions, |&c, &a| cell(c.into(), a.into())),
        ];
        for matrix in answers(all) {
            assert_eq!(matrix.to_string().lines().count(), input.classes + 1);
            let expected = answer(matrix.action_costs(p));
            assert!(expected.is_none_or(|all| all.iter().all(|c| c.is_finite())));
            let (all, some) = (matrix.decide(p), matrix.select(p, &1, limit));
            if actions > 1 {
                let given = |actions: Array1<u8>| actions.mapv(|action| action == 1);
                check_selection(all.map(given), some.map(given), limit);
            } else {
                refused(some);
            }
            check_summaries([
                matrix.realized_cost(y, chosen),
                matrix.realized_cost(Weighted::counts(y, w), chosen),
                matrix.expected_cost(p, chosen),
                matrix.expected_cost(Weighted::counts(p, w), chosen),
                ConfusionMatrix::new(Weighted::counts(y, w), chosen).and_then(|counts| matrix.cost_of(&counts)),
            ]);
        }
    }

    fn row_costs(input in inputs(), scale in cost(), limit in count()) {
        let (y, p, w, flags) = (&input.y, &input.p, &input.weights, &flags(&input.predicted));
        let scaled = &input.q * scale;
        let errors = || RowCosts::new(FalsePositive(&input.q), FalseNegative(&scaled));
        let all = [
            errors(),
            errors().and_then(|costs| costs.with_true_positive(w)?.with_true_negative(&-&scaled)),
            RowCosts::from_fee(scale, &input.q),
        ];
        for costs in answers(all) {
            check_selection(costs.decide(p), costs.select(p, limit), limit);
            assert!(answer(costs.gains(p)).is_none_or(|all| all.iter().all(|g| g.is_finite())));
            check_summaries([
                costs.realized_cost(y, flags, &1),
                costs.realized_cost(Weighted::counts(y, w), flags, &1),
                costs.expected_cost(p, flags),
                costs.expected_cost(Weighted::counts(p, w), flags),
            ]);
            let sets = [costs.training_weights(y, &1), costs.training_weights(Weighted::counts(y, w), &1)];
            for set in answers(sets) {
                assert!(set.weights().iter().all(|w| *w >= 0.0 && w.is_finite()));
                assert_eq!(set.targets().len(), costs.nrows());
            }
            let found = [
                costs.cheapest_threshold(y, p, &1),
                costs.cheapest_threshold(Weighted::counts(y, w), p, &1),
            ];
            assert!(answers(found).iter().all(|best| best.value().is_finite()));
        }
    }

    fn curves(input in inputs(), x in float(), thresholds in vec(float(), 0..3)) {
        let (y, p, w) = (&input.y, &input.p, &input.weights);
        if let Some(curve) = answer(Ranking::new(Weighted::counts(y, w), p, &1).map(|r| CostCurve::new(&r))) {
            assert!((0.0..0.25 + 1e-12).contains(&curve.area()));
            let constant = x.min(1.0 - x) + 1e-12;
            assert!(answer(curve.cost_at(x)).is_none_or(|cost| (0.0..constant).contains(&cost)));
            answer(curve.threshold_at(x));
        }
        let all = [
            NetBenefitCurve::new(y, p, &1, &thresholds),
            NetBenefitCurve::new(Weighted::counts(y, w), p, &1, &thresholds),
        ];
        for curve in answers(all) {
            assert_eq!(curve.to_string().lines().count(), thresholds.len() + 1);
            for at in curve.values() {
                assert!(at.model().is_finite() && at.flag_all().is_finite());
                assert!(at.standardized() <= 1.0 && at.avoided().is_none_or(|share| share <= 1.0));
            }
        }
    }
}

#[test]
fn broadcast_inputs_too_large_to_hold_are_refused() {
    let (flag, number) = (aview0(&true), aview0(&0.5));
    let flags = flag.broadcast(1_usize << 60).unwrap();
    let values = number.broadcast(1_usize << 60).unwrap();
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(1.0)).unwrap();
    refused(costs.decide(values));
    refused(costs.realized_cost(flags, flags, &true));
    refused(RowCosts::from_fee(1.0, values));

    let matrix = CostMatrix::from_fn(0..2, 0..2, |_, _| 1.0).unwrap();
    let rows = number.broadcast((1_usize << 60, 2)).unwrap();
    refused(matrix.decide(rows));
}
