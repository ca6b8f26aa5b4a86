//! Sample weights, present or not, behind one type.

use std::borrow::Cow;

use ndarray::ArrayView1;

use super::error::{Error, Result};
use super::float::{self, Float};
use super::input;

/// The largest total weight, which leaves room to add totals and to double them.
pub(crate) const MAX_TOTAL: f64 = 1e300;

/// One weight for each row: finite, 0 or more, with a total above 0 and at most [`MAX_TOTAL`].
#[derive(Debug, Clone)]
pub(crate) struct Weights<'a>(Option<Cow<'a, [f64]>>);

impl<'a> Weights<'a> {
    /// Every row counts once.
    pub(crate) const UNIT: Self = Self(None);

    /// Checks the argument `weights` against the name and length of the rows that it weighs.
    pub(crate) fn new<W: Float>(
        view: ArrayView1<'a, W>,
        rows: (&'static str, usize),
    ) -> Result<Self> {
        input::non_empty(rows.0, rows.1)?;
        input::same_length(("weights", view.len()), rows)?;
        let values = float::widen(input::vector("weights", view)?)?;
        input::check_each(
            "weights",
            &values,
            None,
            "a finite weight, 0 or more",
            |weight| (0.0..f64::INFINITY).contains(&weight),
        )?;
        check_total(values.iter().sum())?;
        Ok(Self(Some(values)))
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
