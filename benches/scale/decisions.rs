//! Decisions by cost and by policy.

use counterweight::cost::{CostCurve, RowCosts};
use counterweight::metrics::{Guarantee, Ranking};
use counterweight::pipeline::{Adaptive, MulticlassPolicy, Policy, Rule};

use crate::Case;
use crate::inputs::{class_probabilities, cost_matrix, costs, probabilities, weights};
use crate::measure::{Measurement, measure};

pub const COST: &[Case] = &[
    (
        "`BinaryCosts`, select and realised cost, {} rows",
        1_000_000,
        |n| {
            let (y, p) = probabilities(n);
            measure(|| costs().realized_cost(&y, &costs().select(&p, n / 100)?, &true))
        },
    ),
    (
        "cheapest threshold and `CostCurve`, {} rows",
        500_000,
        |n| {
            let (y, p) = probabilities(n);
            let ranking = Ranking::new(&y, &p, &true).unwrap();
            measure(|| {
                Ok((
                    costs().cheapest_threshold(&ranking),
                    CostCurve::new(&ranking),
                ))
            })
        },
    ),
    ("`RowCosts::cheapest_threshold`, {} rows", 200_000, |n| {
        let ((y, p), amounts) = (probabilities(n), weights(n));
        measure(|| RowCosts::from_fee(1.0, &amounts)?.cheapest_threshold(&y, &p, &true))
    }),
    (
        "`CostMatrix::decide`, {} rows × 10 classes",
        200_000,
        |n| {
            let ((_, p), costs) = (class_probabilities(n, 10), cost_matrix(10));
            measure(|| costs.decide(&p))
        },
    ),
];

pub const POLICIES: &[Case] = &[
    ("`Policy`, fit and decide, {} rows", 100_000, |n| {
        let (y, p) = probabilities(n);
        measure(|| Policy::fit(&y, &p, &true, Guarantee::recall(0.8))?.decide(&p))
    }),
    (
        "`MulticlassPolicy::fit`, {} rows × 10 classes",
        10_000,
        |n| multiclass_policy(n, 10),
    ),
    (
        "`MulticlassPolicy::fit`, 5,000 rows × {} classes",
        100,
        |n| multiclass_policy(5000, n),
    ),
    ("`Adaptive` by recall, {} batches of 100", 300, |n| {
        adaptive(n, Guarantee::recall(0.8).into())
    }),
    ("`Adaptive` by cost, {} batches of 100", 300, |n| {
        adaptive(n, costs().into())
    }),
];

fn multiclass_policy(rows: usize, classes: usize) -> Measurement {
    let ((y, p), costs) = (class_probabilities(rows, classes), cost_matrix(classes));
    measure(|| MulticlassPolicy::fit(&y, &p, &costs))
}

fn adaptive(batches: usize, rule: Rule) -> Measurement {
    let (y, p) = probabilities(100 * batches);
    let mut live = Adaptive::fit(&y[..10_000], &p[..10_000], &true, rule).unwrap();
    measure(|| {
        y.chunks(100).zip(p.chunks(100)).try_for_each(|(y, p)| {
            let flagged = live.decide(p)?;
            live.update(y, p, &flagged)
        })
    })
}
