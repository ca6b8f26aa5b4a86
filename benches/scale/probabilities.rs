//! Estimating, shifting, weighting and calibrating probabilities.

use counterweight::calibration::{Beta, Isotonic, Platt, TemperatureScaling};
use counterweight::prevalence::{
    AdjustedCount, MaximumLikelihood, MixtureTest, Monitor, Prevalence, PriorShift,
    SoftAdjustedCount,
};
use counterweight::weighting::{ClassWeights, Loss};
use test_data::bench::{posteriors, predicted};

use crate::Case;
use crate::inputs::{class_probabilities, codes, probabilities, scores};
use crate::measure::{Measurement, measure};

pub const PREVALENCE: &[Case] = &[
    ("`MaximumLikelihood`, {} rows × 2 classes", 500_000, |n| {
        maximum_likelihood(n, 2)
    }),
    ("`MaximumLikelihood`, {} rows × 10 classes", 100_000, |n| {
        maximum_likelihood(n, 10)
    }),
    (
        "`MaximumLikelihood`, 10,000 rows × {} classes, which is quadratic in the classes",
        30,
        |n| maximum_likelihood(10_000, n),
    ),
    ("`AdjustedCount`, {} rows of 10 classes", 1_000_000, |n| {
        let (actual, predicted) = predicted(n);
        measure(|| AdjustedCount::fit(&actual, &predicted)?.estimate(&predicted))
    }),
    ("`SoftAdjustedCount`, {} rows × 10 classes", 100_000, |n| {
        let (y, p) = class_probabilities(n, 10);
        measure(|| SoftAdjustedCount::fit(&y, &p)?.estimate(&p))
    }),
    ("`MixtureTest`, {} rows", 200_000, |n| {
        let (y, p) = probabilities(n);
        measure(|| MixtureTest::new().test_binary(&y, &p, &p, &true))
    }),
    ("`PriorShift::apply`, {} rows × 10 classes", 200_000, |n| {
        let (_, p) = class_probabilities(n, 10);
        let factors = (0..10).map(|class| (class, f64::from(class + 1)));
        measure(|| PriorShift::from_factors(factors)?.apply(&p))
    }),
    ("`Monitor`, {} batches of 100", 1000, |n| {
        let (y, p) = probabilities(100 * n);
        let mut monitor = Monitor::fit(&y[..10_000], &p[..10_000], &true).unwrap();
        measure(|| {
            p.chunks(100)
                .try_for_each(|batch| monitor.update(batch).map(drop))
        })
    }),
];

pub const WEIGHTING: &[Case] = &[
    (
        "`ClassWeights::balanced` and row weights, {} rows",
        1_000_000,
        |n| {
            let y = codes(n, 10, 1);
            measure(|| ClassWeights::balanced(&y)?.sample_weights(&y))
        },
    ),
    ("focal loss, {} rows", 500_000, |n| {
        let (y, logits) = scores(n, 0.05);
        measure(|| Loss::focal(2.0).evaluate_binary(&y, &logits, &true))
    }),
    ("focal loss, {} rows × 10 classes", 100_000, |n| {
        let (y, logits) = class_probabilities(n, 10);
        measure(|| Loss::focal(2.0).evaluate(&y, &logits, 0..10))
    }),
];

pub const CALIBRATION: &[Case] = &[
    ("`Platt`, {} rows", 100_000, |n| {
        let (y, p) = probabilities(n);
        measure(|| Platt::fit(&y, &p, &true)?.apply(&p))
    }),
    ("`Beta`, {} rows", 100_000, |n| {
        let (y, p) = probabilities(n);
        measure(|| Beta::fit(&y, &p, &true)?.apply(&p))
    }),
    ("`Isotonic`, {} rows", 300_000, |n| {
        let (y, p) = probabilities(n);
        measure(|| Isotonic::fit(&y, &p, &true)?.apply(&p))
    }),
    ("`TemperatureScaling`, {} rows × 10 classes", 20_000, |n| {
        let (y, p) = class_probabilities(n, 10);
        measure(|| TemperatureScaling::new().fit(&y, &p)?.apply(&p))
    }),
];

fn maximum_likelihood(rows: usize, classes: usize) -> Measurement {
    let p = posteriors(rows, classes);
    measure(|| MaximumLikelihood::new().estimate(&p, &Prevalence::uniform(0..classes)?))
}
