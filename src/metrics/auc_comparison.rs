//! The paired comparison of two models' AUCs, after DeLong, DeLong and Clarke-Pearson (1988).

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::{ArrayView1, AsArray};

use super::delong::{checked_size, placements, rows_of, size_for_mean};
use super::sample::{self, WeightSummary};
use super::{auc, labelled_rows, moments};
use crate::base::floats::Floats;
use crate::base::interval::critical_value;
use crate::base::sides::Sides;
use crate::base::solve::bisect;
use crate::base::special::normal;
use crate::base::special::small_sample::{unseen_share, widening};
use crate::base::table;
use crate::base::weights::{WeightKind, Weights};
use crate::data::Weighted;
use crate::{Float, Interval, Label, Result};

/// A paired test of whether two models differ in ROC AUC on the same rows.
///
/// Two models tend to find the same rows hard, so this detects differences that overlapping
/// [intervals](super::Ranking::roc_auc_interval) would hide. It assumes independent rows that
/// neither model was fitted on.
///
/// It is DeLong's test, widened so that its false positive rate stays at the stated level with as
/// few as 5 positives. Two models often differ on a few rows only, which a small sample misses. So
/// the interval leaves room for unseen rows of each class that one model ranks correctly and the
/// other at random. With a thousand rows in each class that adds a few percent. With [sampling
/// weights](Weighted::sampled), those rows are as heavy as any that the sample could have missed.
///
/// ```
/// use counterweight::metrics::AucComparison;
///
/// let actual = [0, 0, 0, 0, 1, 1, 1];
/// let new = [0.1, 0.2, 0.3, 0.6, 0.5, 0.8, 0.9];
/// let old = [0.4, 0.2, 0.7, 0.6, 0.3, 0.5, 0.9];
/// let comparison = AucComparison::new(&actual, &new, &old, &1)?;
/// assert!(comparison.difference() > 0.3);
/// // Seven rows are too few to tell.
/// assert!(comparison.p_value() > Some(0.05));
/// # Ok::<(), counterweight::Error>(())
/// ```
#[doc(alias = "delong")]
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct AucComparison {
    aucs: [f64; 2],
    /// For the positive and the negative class: the variance of the differences between the two
    /// models' placements, and the effective sample size.
    sides: [(f64, f64); 2],
    /// The effective sample size of each class if every row were as heavy as an unseen row.
    unseen_sizes: [f64; 2],
}

impl AucComparison {
    /// Compares two models' scores for the same rows.
    ///
    /// # Errors
    ///
    /// If the inputs differ in length, a score is NaN, or there are fewer than two positive
    /// or two negative rows.
    pub fn new<'a, 'f, 's, L, Q, F, S>(
        actual: impl Into<Weighted<'a, L>>,
        first: impl AsArray<'f, F>,
        second: impl AsArray<'s, S>,
        positive: &Q,
    ) -> Result<Self>
    where
        L: Label + Borrow<Q> + 'a,
        Q: Ord + Debug + ?Sized,
        F: Float,
        S: Float,
    {
        let (actual, weights) = actual.into().read("actual")?;
        let (first, second) = (first.into(), second.into());
        Self::of_rows(actual, first, second, positive, &weights)
    }

    fn of_rows<L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized, F: Float, S: Float>(
        actual: ArrayView1<'_, L>,
        first: ArrayView1<'_, F>,
        second: ArrayView1<'_, S>,
        positive: &Q,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        let first = labelled_rows::read_scores("first", first, actual.len())?;
        let second = labelled_rows::read_scores("second", second, actual.len())?;
        let sides = Sides::both(actual, positive, weights)?;
        Self::of_sides(&sides, [&first, &second], weights)
    }

    /// Both classes must have weight.
    fn of_sides(
        sides: &Sides,
        [first, second]: [&Floats<'_>; 2],
        weights: &Weights<'_>,
    ) -> Result<Self> {
        let mut variances = [(0.0, 0.0); 2];
        for (side, found) in [true, false].into_iter().zip(&mut variances) {
            let rows = rows_of(sides, side)?;
            let (mut placed, total) = placements(sides, side, &rows, first, weights)?;
            let (second, second_total) = placements(sides, side, &rows, second, weights)?;
            // The totals are one sum taken in two orders. Without weights they are equal, and
            // the differences are exact.
            for (placed, second) in placed.iter_mut().zip(second) {
                *placed = (*placed - second * (total / second_total)) / total;
            }
            let own: Vec<f64> = rows.iter().map(|&row| weights.get(row)).collect();
            let variance = moments::variance(placed.iter().copied().zip(own.iter().copied()));
            *found = (
                variance,
                checked_size(size_for_mean(&placed, &own, weights.kind()))?,
            );
        }
        let aucs = [
            auc::of_sides(sides, first, weights)?,
            auc::of_sides(sides, second, weights)?,
        ];
        let unseen_sizes = if weights.kind() == WeightKind::Sampled {
            let mut classes = [WeightSummary::default(); 2];
            for (row, &positive) in sides.is_positive.iter().enumerate() {
                classes[usize::from(!positive)].add(weights.get(row));
            }
            sample::unseen_sizes(classes, aucs.iter().all(|&auc| auc > 0.0 && auc < 1.0))
        } else {
            variances.map(|(_, size)| size)
        };
        Ok(Self {
            aucs,
            sides: variances,
            unseen_sizes,
        })
    }

    /// The first model's AUC.
    pub fn first(&self) -> f64 {
        self.aucs[0]
    }

    /// The second model's AUC.
    pub fn second(&self) -> f64 {
        self.aucs[1]
    }

    /// The first AUC minus the second.
    pub fn difference(&self) -> f64 {
        self.first() - self.second()
    }

    /// DeLong's standard error of the difference. With few rows it is often too small, which
    /// [`z`](Self::z), the p-value and the interval allow for.
    pub fn standard_error(&self) -> f64 {
        let [positives, negatives] = self.sides.map(|(variance, size)| variance / (size - 1.0));
        (positives + negatives).sqrt()
    }

    /// The z-score of the test, with the sign of the difference. On many rows it approaches the
    /// difference over its standard error.
    ///
    /// `None` if the models do not differ on any row, as when both put the rows in the same order.
    pub fn z(&self) -> Option<f64> {
        let difference = self.difference();
        if difference == 0.0 {
            return (self.standard_error() > 0.0).then_some(0.0);
        }
        Some(bisect(0.0, f64::MAX, |z| self.margin(z) < difference.abs()).copysign(difference))
    }

    /// The two-sided p-value for equal AUCs: 1 minus the level at which the
    /// [interval](Self::interval) reaches 0. `None` if [`z`](Self::z) is `None`.
    pub fn p_value(&self) -> Option<f64> {
        self.z().map(|z| 2.0 * normal::upper_tail(z.abs()))
    }

    /// The confidence interval for the difference, clamped to [−1, 1].
    ///
    /// # Errors
    ///
    /// If `level` is outside (0, 1).
    pub fn interval(&self, level: f64) -> Result<Interval> {
        let (difference, margin) = (self.difference(), self.margin(critical_value(level)?));
        let [lower, upper] = [-margin, margin].map(|step| (difference + step).clamp(-1.0, 1.0));
        Ok(Interval::new(difference, lower, upper, level))
    }

    /// The half-width of the confidence interval at `z` standard deviations.
    fn margin(&self, z: f64) -> f64 {
        // An unseen row's placements differ by a half. If the seen rows differ by more, the worse
        // case is an unseen row that does not differ at all.
        let unseen = self.difference().abs().max(0.5);
        let [positives, negatives] = [0, 1].map(|side| {
            let (variance, size) = self.sides[side];
            let seen = z * (variance / size).sqrt() * widening(z, size);
            seen.hypot(unseen * unseen_share(z, self.unseen_sizes[side]))
        });
        positives.hypot(negatives)
    }
}

impl fmt::Display for AucComparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [first, second] = self.aucs.map(|auc| table::number(f, auc));
        let p_value = self.p_value();
        let p_value = p_value.map_or("undefined".into(), |p| table::number(f, p));
        write!(f, "AUC {first} against {second} (p-value {p_value})")
    }
}
