//! How much evidence the calibration set holds: its effective sample size, and when to trust a fit.

use crate::base::float::{self, sigmoid};
use crate::base::weights::{WeightKind, Weights};
use crate::{Error, Result};

/// The log likelihood that a fit must gain to be preferred to a simpler one: a likelihood ratio of
/// 20.
pub(super) const CONVINCING: f64 = 3.0;

/// A fitted slope gets half its weight when it gains this much log likelihood, divided by the
/// number of rare rows. In simulation, decisions then cost as much as with a slope of 1 for up to
/// 10 rare rows, and as much as with the fitted slope for 20 or more.
const SHRINKAGE: f64 = 50.0;

/// Scores rank backwards if their AUC is this many standard errors below chance. Uninformative
/// scores are that far below 3 times in 10 million.
const BACKWARD_ERRORS: f64 = 5.0;
/// Scores with a higher AUC never count as backwards, however many rows there are.
const USELESS: f64 = 0.45;

/// The weights that a calibrator reads. Sampling weights that are all equal are counts of 1.
pub(super) fn for_fit(weights: Weights<'_>) -> Weights<'_> {
    let weights = weights.for_fit();
    let are_flags = |all: &[f64]| all.iter().all(|&weight| weight == 0.0 || weight == 1.0);
    match weights.values().is_some_and(are_flags) {
        true => weights.of_kind(WeightKind::Counts),
        false => weights,
    }
}

/// The count that stands for one row, given each class's total weight and its number of rows with
/// weight above 0.
///
/// It is 1, or the lowest mean weight of a class if that is less: such weights cannot be numbers of
/// rows.
pub(crate) fn one_row(classes: &[(f64, f64)]) -> f64 {
    let means = classes
        .iter()
        .filter_map(|&(mass, rows)| float::ratio(mass, rows));
    means.fold(1.0, f64::min)
}

/// As [`one_row`], for sampling weights, given each row's class and weight.
///
/// It is the variance of the weighted score over its information (Kish's design effect), in which
/// each row counts by its residual: its label minus its class's prevalence. So a few light positive
/// rows among heavy negative ones count as that many rows.
pub(crate) fn effective_row(
    rows: impl Iterator<Item = (usize, f64)> + Clone,
    masses: &[f64],
) -> f64 {
    let (total, heaviest) = (masses.iter().sum::<f64>(), float::max(masses));
    let (mut variance, mut information) = (0.0, 0.0);
    for (class, weight) in rows {
        // With a single class, the floor on the residual gives the plain design effect.
        let residual = (1.0 - masses[class] / total).max(f64::EPSILON);
        let term = weight / heaviest * residual * residual;
        variance += term * weight;
        information += term;
    }
    let unit = float::ratio(variance, information).unwrap_or(heaviest);
    unit.max(f64::MIN_POSITIVE)
}

/// Shrinks a positive `fitted` slope towards 1, unless its `gain` in log likelihood supports it.
/// `rare` is the number of rows outside the largest class.
pub(super) fn shrunk_slope(fitted: f64, gain: f64, rare: f64) -> f64 {
    // A few unlucky rows can flatten a useful model until it flags nothing, but a steeper slope
    // needs all rows to agree, so it needs less evidence.
    let most = if fitted > 1.0 {
        2.0 * CONVINCING
    } else {
        f64::MAX
    };
    let belief = sigmoid(gain - (SHRINKAGE / rare).min(most));
    // The mean is geometric above 1 and arithmetic below, so that an extreme slope cannot dominate
    // it.
    if fitted > 1.0 {
        fitted.powf(belief)
    } else {
        fitted + (1.0 - belief) * (1.0 - fitted)
    }
}

/// How a score ranks one class against the rest.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Direction {
    pub(crate) auc: f64,
    /// The effective sample size of the negative and of the positive rows.
    pub(crate) sizes: [f64; 2],
}

impl Direction {
    /// Whether the AUC is below chance by more than this many standard errors.
    pub(super) fn falls_by(self, errors: f64) -> bool {
        let [a, b] = self.sizes;
        let by_chance = ((a + b + 1.0) / (12.0 * a * b)).sqrt();
        self.auc < USELESS.min(0.5 - errors * by_chance)
    }

    pub(super) fn is_backwards(self) -> bool {
        self.falls_by(BACKWARD_ERRORS)
    }

    /// Returns an error about `quantity` if the scores clearly rank backwards.
    pub(crate) fn check(self, quantity: &'static str) -> Result<()> {
        match self.is_backwards() {
            true => Err(backwards(quantity)),
            false => Ok(()),
        }
    }
}

pub(super) fn backwards(quantity: &'static str) -> Error {
    Error::Undefined {
        quantity,
        class: None,
        cause: "the scores rank the held-out rows backwards, so check that they are the right \
                class's, and that the columns follow the list of classes (the sorted classes, \
                if you gave none)",
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn the_rare_class_decides_what_a_row_weighs() {
        for scale in [1e-200, 1.0, 1e200] {
            let equal = [(0, scale), (0, scale), (1, scale)].into_iter();
            let found = effective_row(equal, &[2.0 * scale, scale]);
            assert_relative_eq!(found / scale, 1.0, epsilon = 1e-12);

            let found = effective_row([(0, scale); 4].into_iter(), &[4.0 * scale, 0.0]);
            assert_relative_eq!(found / scale, 1.0, epsilon = 1e-12);

            // 999 negatives of weight 100, and 100 positives of weight 1.
            let weight = |row| {
                if row < 999 {
                    (0, 100.0 * scale)
                } else {
                    (1, scale)
                }
            };
            let found = effective_row((0..1099).map(weight), &[99_900.0 * scale, 100.0 * scale]);
            assert_relative_eq!(found / scale, 0.999 + 0.1, epsilon = 1e-9);
        }
    }
}
