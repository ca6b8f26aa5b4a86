//! Cost curves and decision curves.

use approx::assert_abs_diff_eq;
use counterweight::Error;
use counterweight::cost::{CostCurve, NetBenefitCurve};
use counterweight::data::Weighted;
use counterweight::metrics::Ranking;
use proptest::collection::vec;
use proptest::prelude::*;

use super::naive::{Scored, costs, scored};
use crate::common::cases;

/// The weight of the negative and of the positive rows.
fn sizes(rows: &Scored) -> [f64; 2] {
    [false, true].map(|class| rows.total_at(0.0, |row, _| f64::from(rows.y[row] == class)))
}

proptest! {
    #![proptest_config(cases(128))]

    #[test]
    fn a_cost_curve_is_the_least_cost_of_any_threshold(rows in scored(25)) {
        let curve = CostCurve::new(&Ranking::new(Weighted::counts(&rows.y, &rows.w), &rows.p, &true).unwrap());
        let [negatives, positives] = sizes(&rows);
        let cost = |x: f64| rows.error_cost((1.0 - x) / negatives, x / positives);
        let mut area = 0.0;
        for x in (0..=200).map(|step| f64::from(step) / 200.0) {
            let least = rows.cheapest(cost(x)).1;
            assert_abs_diff_eq!(curve.cost_at(x).unwrap(), least, epsilon = 1e-12);
            let reached = rows.total_at(curve.threshold_at(x).unwrap(), cost(x));
            assert_abs_diff_eq!(reached, least, epsilon = 1e-12);
            area += least / 200.0;
        }
        assert_abs_diff_eq!(curve.area(), area, epsilon = 1e-4);
        for (x, height) in curve.points() {
            assert_abs_diff_eq!(height, rows.cheapest(cost(x)).1, epsilon = 1e-12);
        }
        assert!(curve.points().is_sorted_by(|a, b| a.0 < b.0));
    }

    #[test]
    fn a_cost_curve_gives_the_cheapest_cost_at_another_prevalence(
        rows in scored(25), alarm in 0.1..9.0, miss in 0.1..9.0, share in 0.001..0.999,
    ) {
        let (ranking, costs) = (Ranking::new(&rows.y, &rows.p, &true).unwrap(), costs(alarm, miss));
        let x = costs.probability_cost(share).unwrap();
        assert_abs_diff_eq!(
            CostCurve::new(&ranking).cost_at(x).unwrap() * (share * miss + (1.0 - share) * alarm),
            costs.cheapest_threshold(&ranking.at_prevalence(share).unwrap()).value(),
            epsilon = 1e-12
        );
    }

    #[test]
    fn net_benefit_matches_its_definition(rows in scored(25), steps in vec(1..16, 1..6)) {
        let thresholds: Vec<f64> = steps.iter().map(|&step| f64::from(step) / 16.0).collect();
        let curve =
            NetBenefitCurve::new(Weighted::counts(&rows.y, &rows.w), &rows.p, &true, &thresholds).unwrap();
        let long = rows.repeated();
        assert_eq!(NetBenefitCurve::new(&long.y, &long.p, &true, &thresholds).unwrap(), curve);
        assert!(curve.points().map(|point| point.0).eq(thresholds));
        for at in curve.values() {
            let odds = at.threshold() / (1.0 - at.threshold());
            let worth = |row: usize, flag| f64::from(flag) * if rows.y[row] { 1.0 } else { -odds };
            let [model, all] =
                [at.threshold(), 0.0].map(|t| rows.total_at(t, worth) / rows.weight());
            let prevalence = sizes(&rows)[1] / rows.weight();
            assert_abs_diff_eq!(at.model(), model, epsilon = 1e-12);
            assert_abs_diff_eq!(at.flag_all(), all, epsilon = 1e-12);
            assert_abs_diff_eq!(at.standardized(), model / prevalence, epsilon = 1e-10);
            assert_abs_diff_eq!(at.avoided().unwrap(), (model - all) / odds, epsilon = 1e-12);
        }
    }
}

#[test]
fn perfect_and_useless_rankings_bound_the_area() {
    let area =
        |scores: [f64; 2]| CostCurve::new(&Ranking::new(&[0, 1], &scores, &1).unwrap()).area();
    assert_eq!(
        [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0]].map(area),
        [0.0, 0.25, 0.25]
    );
}

#[test]
fn net_benefit_takes_thresholds_from_0_to_below_1() {
    let curve = |p: f64, threshold: f64| NetBenefitCurve::new(&[0, 1], &[p, 1.0], &1, &[threshold]);
    // A probability that rounding has taken below 0 is still flagged at a threshold of 0.
    let at_zero = curve(-1e-9, 0.0).unwrap().values()[0];
    assert_eq!((at_zero.model(), at_zero.avoided()), (0.5, None));
    assert_eq!(at_zero.counts().flagged(), 2.0);
    assert!(matches!(
        curve(0.5, 1.0),
        Err(Error::InvalidValue {
            argument: "thresholds",
            ..
        })
    ));
    assert!(matches!(
        curve(-3.0, 0.5),
        Err(Error::NotProbability { .. })
    ));
}
