//! How much the labelled rows can tell: what a weight is worth, and when to trust a fit.

use crate::base::float::{self, sigmoid};
use crate::base::weights::{WeightKind, Weights};
use crate::{Error, Result};

/// The log likelihood that a fit must gain to be believed over a simpler one. It is a likelihood
/// ratio of 20.
pub(super) const CONVINCING: f64 = 3.0;

/// The gain at which a fitted slope is half believed, times the rare rows. By simulation, it keeps
/// the cost with up to 10 of them at that of a slope of 1, and with 20 or more at the fitted
/// slope's.
const DOUBT: f64 = 50.0;

/// The standard errors below chance at which scores count as backwards: 3 times in 10 million for
/// scores that say nothing.
const PLAINLY: f64 = 5.0;
/// Above this AUC, scores are merely useless, however many rows show it.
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

/// The count that is one row, given each class's total weight and its rows with weight.
///
/// It is 1, unless a class's weights average less. They cannot be numbers of rows then.
pub(crate) fn one_row(classes: &[(f64, f64)]) -> f64 {
    let means = classes
        .iter()
        .filter_map(|&(mass, rows)| float::ratio(mass, rows));
    means.fold(1.0, f64::min)
}

/// As [`one_row`], for sampling weights, given each row's class and weight.
///
/// It is the variance of the weighted score over its information (Kish's design effect), in which
/// a row counts by how far its label lies from its class's share. So a few light positives among
/// heavy negatives count as that many rows, and no more or fewer.
pub(crate) fn effective_row(
    rows: impl Iterator<Item = (usize, f64)> + Clone,
    masses: &[f64],
) -> f64 {
    let (total, heaviest) = (masses.iter().sum::<f64>(), float::max(masses));
    let (mut variance, mut information) = (0.0, 0.0);
    for (class, weight) in rows {
        // The least surprise leaves the plain design effect for a single class.
        let surprise = (1.0 - masses[class] / total).max(f64::EPSILON);
        let term = weight / heaviest * surprise * surprise;
        variance += term * weight;
        information += term;
    }
    let unit = float::ratio(variance, information).unwrap_or(heaviest);
    unit.max(f64::MIN_POSITIVE)
}

/// A fitted slope above 0, drawn towards 1 unless the `gain` in log likelihood bears it out. `rare`
/// is the number of rows outside the largest class.
pub(super) fn shrunk_slope(fitted: f64, gain: f64, rare: f64) -> f64 {
    // A few unlucky rows can flatten a useful model until it flags nothing, while steepening one
    // takes all of them, so the doubt in that is bounded.
    let most = if fitted > 1.0 {
        2.0 * CONVINCING
    } else {
        f64::MAX
    };
    let belief = sigmoid(gain - (DOUBT / rare).min(most));
    // Either mean keeps a slope near 0 or near infinity from outweighing the doubt in it.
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
    /// The effective number of rows on each side.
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
        self.falls_by(PLAINLY)
    }

    /// Refuses to find `quantity` from scores that plainly rank backwards.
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
