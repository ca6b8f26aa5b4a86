//! Sample weights, present or not, behind one type.

use std::borrow::Cow;

use ndarray::{ArrayView1, Ix1};

use super::error::{Error, Result};
use super::float::{self, Float, FloatView};
use super::floats::{Allowed, Floats};
use super::input::{self, Empty};
use super::memory;

/// The largest total weight, which leaves room to add totals and to double them.
pub(crate) const MAX_TOTAL: f64 = 1e300;

/// One weight for each row: finite, 0 or more, with a total above 0 and at most [`MAX_TOTAL`].
#[derive(Debug, Clone)]
pub(crate) struct Weights<'a>(Option<Cow<'a, [f64]>>, WeightKind);

/// What a weight of 3 means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum WeightKind {
    /// Three such rows were seen.
    Counts,
    /// One row was seen, which stands for three.
    Sampled,
}

impl<'a> Weights<'a> {
    /// Every row counts once.
    pub(crate) const UNIT: Self = Self(None, WeightKind::Counts);

    /// Checks the argument `weights` against the name and length of the rows that it weighs.
    pub(crate) fn new<W: Float>(
        view: ArrayView1<'a, W>,
        rows: (&'static str, usize),
    ) -> Result<Self> {
        Self::read(W::erase(view), rows)
    }

    /// The same weights, no longer borrowed.
    pub(crate) fn to_owned(&self) -> Result<Weights<'static>> {
        let copy = |values: &[f64]| memory::collect(input::COPY, values.iter().copied());
        Ok(Weights(
            self.values().map(copy).transpose()?.map(Cow::Owned),
            self.1,
        ))
    }

    pub(crate) fn read(view: FloatView<'a, Ix1>, rows: (&'static str, usize)) -> Result<Self> {
        let weights = Self::read_each(view, rows)?;
        input::non_empty(rows.0, rows.1)?;
        check_total(weights.total(rows.1)).map(|()| weights)
    }

    pub(crate) fn read_batch(
        view: FloatView<'a, Ix1>,
        rows: (&'static str, usize),
    ) -> Result<Self> {
        let weights = Self::read_each(view, rows)?;
        let total = weights.total(rows.1);
        if total > 0.0 {
            check_total(total)?;
        }
        Ok(weights)
    }

    fn read_each(view: FloatView<'a, Ix1>, rows: (&'static str, usize)) -> Result<Self> {
        input::same_length(("weights", view.shape()[0]), rows)?;
        let allowed = Allowed {
            lowest: 0.0,
            highest: f64::MAX,
            expected: "a finite weight, 0 or more",
        };
        let values = Floats::unchecked_vector("weights", view, Empty::Allow)?;
        Ok(Self(
            Some(values.checked("weights", allowed)?.into_f64()?),
            WeightKind::Counts,
        ))
    }

    /// Weights that the crate made itself, if any.
    pub(crate) fn of_values(values: Option<Vec<f64>>, kind: WeightKind) -> Self {
        Self(values.map(Cow::Owned), kind)
    }

    pub(crate) fn of_kind(self, kind: WeightKind) -> Self {
        Self(self.0, kind)
    }

    /// Rows without weights are counts of 1.
    pub(crate) fn kind(&self) -> WeightKind {
        self.1
    }

    /// The weights to set against a penalty or a prior. Counts stay as they are. The scale of
    /// sampling weights means nothing, so they get a mean of 1 over the rows that have any.
    pub(crate) fn for_fit(self) -> Self {
        match self {
            Self(Some(values), kind @ WeightKind::Sampled) => {
                Self(Some(with_mean_one(values.into_owned()).into()), kind)
            }
            counts => counts,
        }
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> f64 {
        self.0.as_ref().map_or(1.0, |values| values[row])
    }

    /// The total weight of `rows` rows, which must be all of them.
    pub(crate) fn total(&self, rows: usize) -> f64 {
        self.values().map_or(rows as f64, |all| all.iter().sum())
    }

    /// The weights, or `None` if every row counts once.
    pub(crate) fn values(&self) -> Option<&[f64]> {
        self.0.as_deref()
    }
}

impl Floats<'_> {
    /// Returns an error for a row of logits that has weight and masks every class.
    pub(crate) fn check_unmasked(&self, argument: &'static str, weights: &Weights) -> Result<()> {
        let is_void = |row| self.row(row).all(f64::is_infinite) && weights.get(row) > 0.0;
        match (0..self.nrows()).position(is_void) {
            None => Ok(()),
            Some(row) => Err(Error::InvalidValue {
                argument,
                row,
                column: None,
                value: f64::NEG_INFINITY,
                expected: "a finite logit for at least one class",
            }),
        }
    }
}

/// Kish's effective sample size, (Σw)² / Σw²: the number of equally weighted rows whose mean would
/// be as precise. 0 if there is no weight.
pub(crate) fn effective_size(weights: impl Iterator<Item = f64> + Clone) -> f64 {
    let unit = float::power_of_two_below(weights.clone().fold(0.0, f64::max));
    let add = |(sum, squares): (f64, f64), weight: f64| (sum + weight, squares + weight * weight);
    let (sum, squares) = weights.map(|weight| weight / unit).fold((0.0, 0.0), add);
    float::ratio(sum * sum, squares).unwrap_or(0.0)
}

/// The weights, scaled so that those above 0 have a mean of 1. Equal ones become exactly 1.
pub(crate) fn with_mean_one(mut weights: Vec<f64>) -> Vec<f64> {
    let largest = weights.iter().copied().fold(0.0, f64::max);
    let mean = weights.iter().map(|weight| weight / largest).sum::<f64>()
        / weights.iter().filter(|&&weight| weight > 0.0).count() as f64;
    for weight in weights.iter_mut().filter(|weight| **weight > 0.0) {
        // However light a class is, it must not vanish.
        *weight = (*weight / largest / mean).max(1e-280);
    }
    weights
}

/// Checks a sum of weights.
pub(crate) fn check_total(total: f64) -> Result<()> {
    check_total_of("weights", total)
}

/// Checks a sum of weights that came as `argument`.
pub(crate) fn check_total_of(argument: &'static str, total: f64) -> Result<()> {
    if total > 0.0 && total <= MAX_TOTAL {
        Ok(())
    } else {
        Err(Error::parameter(
            argument,
            format_args!("{total:?} in total"),
            "a total above 0 and at most 1e300",
        ))
    }
}
