//! Confidence intervals from sampling weights.
//!
//! A sum of weights has the variance of a count of rows that each weigh Σw² / Σw, the *typical*
//! weight. A sample can also miss heavy rows altogether, so the upper bound of a sum adds one
//! *unseen* row (Fay and Feuer, 1997).

use super::moments::Mean;
use super::share::{self, usable_size};
use crate::base::interval::critical_value;
use crate::{Interval, Result};

/// The relative difference that rounding may leave between equal weights.
const ROUNDING: f64 = 1e-9;

/// A [`WeightSummary`] without its total: the typical, the lightest and the heaviest weight.
pub(super) type WeightProfile = [f64; 3];

/// The weights of some sampled rows. All four are 0 if there are none.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct WeightSummary {
    pub(super) total: f64,
    /// Σw² / Σw.
    pub(super) typical: f64,
    pub(super) lightest: f64,
    pub(super) heaviest: f64,
}

impl WeightSummary {
    pub(super) fn new(total: f64, [typical, lightest, heaviest]: WeightProfile) -> Self {
        Self {
            total,
            typical,
            lightest,
            heaviest,
        }
    }

    /// Rows that each weigh 1.
    pub(super) fn counted(rows: f64) -> Self {
        Self::new(rows, [f64::from(rows > 0.0); 3])
    }

    pub(super) fn profile(self) -> WeightProfile {
        [self.typical, self.lightest, self.heaviest]
    }

    #[inline]
    pub(crate) fn add(&mut self, weight: f64) {
        *self = self.plus(Self::new(weight, [weight; 3]));
    }

    #[inline]
    pub(super) fn plus(self, other: Self) -> Self {
        if self.heaviest == 0.0 {
            return other;
        }
        if other.heaviest == 0.0 {
            return self;
        }
        let mut typical = Mean {
            mass: self.total,
            value: self.typical,
        };
        typical.add(other.typical, other.total);
        Self {
            total: self.total + other.total,
            typical: typical.value,
            lightest: self.lightest.min(other.lightest),
            heaviest: self.heaviest.max(other.heaviest),
        }
    }

    pub(super) fn sum(summaries: impl IntoIterator<Item = Self>) -> Self {
        summaries.into_iter().fold(Self::default(), Self::plus)
    }

    /// Whether every row has this `weight`, which is true if there are no rows.
    pub(super) fn all_weigh(self, weight: f64) -> bool {
        let is_same = |own: f64| (own - weight).abs() <= ROUNDING * weight;
        self.total == 0.0 || (is_same(self.typical) && is_same(self.heaviest))
    }

    /// The effective sample size.
    fn size(self) -> f64 {
        usable_size(self.total / self.typical)
    }

    /// With this many more rows that each weigh `weight`.
    pub(super) fn with_rows(self, rows: f64, weight: f64) -> Self {
        self.plus(Self::new(rows * weight, [weight; 3]))
    }

    /// Checks a summary that was saved.
    #[cfg(feature = "serde")]
    pub(super) fn checked(self, argument: &'static str) -> Result<Self> {
        let in_range = |value: f64| (0.0..=1e307).contains(&value);
        let is_weight = |weight: f64| in_range(weight) && (weight > 0.0 || self.total == 0.0);
        if in_range(self.total) && self.profile().into_iter().all(is_weight) {
            return Ok(self);
        }
        let expected = "the weights of sampled rows";
        Err(crate::Error::parameter(argument, self.profile(), expected))
    }
}

/// The weight of a row of class `own` that scores like a row of class `other` and of this `weight`.
///
/// A row's chance may depend on its score alone, and then the two weigh the same. But if the
/// classes `overlap` in their scores and all of one is lighter than all of the other, they were
/// sampled at different rates.
pub(super) fn weight_beside(weight: f64, [own, other]: [WeightSummary; 2], overlap: bool) -> f64 {
    if overlap && own.total > 0.0 && own.heaviest < other.lightest {
        (weight / other.lightest * own.heaviest).min(weight)
    } else {
        weight
    }
}

/// The weight of an unseen positive and negative row in each range of scores, from the positive and
/// negative rows that were seen there. A range is a bin, or one side of a threshold.
pub(super) fn unseen_weights(ranges: &[[WeightSummary; 2]]) -> Vec<[f64; 2]> {
    let classes = [0, 1].map(|class| WeightSummary::sum(ranges.iter().map(|range| range[class])));
    let has_both = |range: &[WeightSummary; 2]| range.iter().all(|summary| summary.total > 0.0);
    let overlap = ranges.iter().any(has_both);
    let unseen = |range: &[WeightSummary; 2], class: usize| {
        let (own, other, whole) = (range[class], range[1 - class], classes[class]);
        let beside = weight_beside(other.heaviest, [whole, classes[1 - class]], overlap);
        // A few rows may have missed the heavy ones of their class, unless the whole range was
        // evidently sampled at one rate.
        let is_stratum = has_both(range) && own.plus(other).all_weigh(own.heaviest);
        let of_class = if is_stratum {
            0.0
        } else {
            whole.typical / (1.0 + own.size())
        };
        match own.heaviest.max(beside).max(of_class).max(whole.lightest) {
            0.0 => classes[1 - class].heaviest,
            weight => weight,
        }
    };
    let of_range = |range| [0, 1].map(|class| unseen(range, class));
    ranges.iter().map(of_range).collect()
}

/// The effective sample sizes of the positive and the negative class if every row were as heavy as
/// an unseen row at any score.
pub(super) fn unseen_sizes([positives, negatives]: [WeightSummary; 2], overlap: bool) -> [f64; 2] {
    [[positives, negatives], [negatives, positives]].map(|[own, other]| {
        let beside = weight_beside(other.heaviest, [own, other], overlap);
        usable_size(own.total / own.heaviest.max(beside))
    })
}

/// The confidence interval for `share`: the total of the first of `summaries` over the total of
/// both. `unseen` has the weight of an unseen row of each.
pub(super) fn interval(
    share: f64,
    summaries: [WeightSummary; 2],
    unseen: [f64; 2],
    level: f64,
) -> Result<Interval> {
    let ([part, rest], weight) = (summaries, unseen[0]);
    let all = part.plus(rest);
    if all.with_rows(1.0, unseen[1]).all_weigh(weight) {
        return share::interval(share, [all.total / weight; 2], level);
    }
    let z = critical_value(level)?;
    let lower = lowest_share(part, rest.with_rows(1.0, unseen[1]), z);
    let upper = 1.0 - lowest_share(rest, part.with_rows(1.0, unseen[0]), z);
    Ok(Interval::new(
        share,
        lower.min(share),
        upper.max(share),
        level,
    ))
}

/// The lower confidence bound, at `z` standard deviations, on `part` / (`part` + `rest`), if each
/// total has a gamma distribution.
///
/// The cube root of a gamma variable is nearly normal (Wilson and Hilferty), which makes the cube
/// root of their ratio the root of a quadratic.
pub(super) fn lowest_share(part: WeightSummary, rest: WeightSummary, z: f64) -> f64 {
    let [(mean, variance), (rest_mean, rest_variance)] = [part, rest].map(|summary| {
        let variance = 1.0 / (9.0 * summary.size());
        (1.0 - variance, variance)
    });
    if mean <= z * variance.sqrt() || rest_mean <= 0.0 {
        return 0.0;
    }
    let room = mean * mean - z * z * variance;
    let reach = z * (room * rest_variance + rest_mean * rest_mean * variance).sqrt();
    let lowered = part.total * (room / (mean * rest_mean + reach)).powi(3);
    lowered / (lowered + rest.total)
}
