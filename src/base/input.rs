//! Turns views of any layout into checked row-major slices, so that no algorithm sees a layout.

use std::borrow::Cow;

use ndarray::{ArrayView1, ArrayView2};

use super::error::{Error, Result};
use super::float::Float;
use super::{memory, parallel};

pub(super) const COPY: &str = "a contiguous copy of the input";

/// Whether an input may have no rows. A statistic needs rows; a call that works row by row does
/// not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Empty {
    Reject,
    Allow,
}

impl Empty {
    pub(crate) fn check(self, argument: &'static str, rows: usize) -> Result<()> {
        match self {
            Self::Reject => non_empty(argument, rows),
            Self::Allow => Ok(()),
        }
    }
}

/// The elements of a non-empty vector, copied only if they are not contiguous.
pub(crate) fn vector<'a, T: Clone>(
    argument: &'static str,
    view: ArrayView1<'a, T>,
) -> Result<Cow<'a, [T]>> {
    non_empty(argument, view.len())?;
    contiguous(view)
}

/// The elements of a vector, which may have none, copied only if they are not contiguous.
pub(crate) fn contiguous<T: Clone>(view: ArrayView1<'_, T>) -> Result<Cow<'_, [T]>> {
    match view.to_slice() {
        Some(values) => Ok(Cow::Borrowed(values)),
        None => {
            // A broadcast view of a zero-sized type would otherwise pass at any length.
            memory::probe::<u8>(COPY, view.len())?;
            memory::collect(COPY, (0..view.len()).map(|at| view[at].clone())).map(Cow::Owned)
        }
    }
}

/// A row-major matrix with at least one row and one column.
#[derive(Debug, Clone)]
pub(crate) struct Matrix<'a, T: Clone> {
    values: Cow<'a, [T]>,
    columns: usize,
}

impl<'a, T: Clone> Matrix<'a, T> {
    /// Copies only if the view is not row-major.
    pub(crate) fn new(argument: &'static str, view: ArrayView2<'a, T>) -> Result<Self> {
        non_empty(argument, view.nrows())?;
        has_columns(argument, view.ncols())?;
        let values = match view.to_slice() {
            Some(values) => Cow::Borrowed(values),
            None => {
                let mut values = memory::with_capacity(COPY, view.len())?;
                view.iter().for_each(|value| values.push(value.clone()));
                Cow::Owned(values)
            }
        };
        Ok(Self {
            values,
            columns: view.ncols(),
        })
    }

    /// Wraps whole rows that the crate made itself.
    pub(crate) fn from_values(values: impl Into<Cow<'a, [T]>>, columns: usize) -> Self {
        let values = values.into();
        debug_assert!(columns > 0 && values.len() % columns == 0);
        Self { values, columns }
    }

    pub(crate) fn nrows(&self) -> usize {
        self.values.len() / self.columns
    }

    pub(crate) fn ncols(&self) -> usize {
        self.columns
    }

    pub(crate) fn values(&self) -> &[T] {
        &self.values
    }

    pub(crate) fn view(&self) -> ArrayView2<'_, T> {
        ArrayView2::from_shape((self.nrows(), self.columns), &self.values)
            .expect("the values are whole rows")
    }

    #[inline]
    pub(crate) fn row(&self, row: usize) -> &[T] {
        &self.values[row * self.columns..][..self.columns]
    }

    pub(crate) fn rows(&self) -> std::slice::ChunksExact<'_, T> {
        self.values.chunks_exact(self.columns)
    }
}

#[cfg(test)]
impl<'a, F: Float> Matrix<'a, F> {
    /// A matrix of finite values.
    pub(crate) fn finite(argument: &'static str, view: ArrayView2<'a, F>) -> Result<Self> {
        let matrix = Self::new(argument, view)?;
        let columns = Some(matrix.columns);
        check_each(
            argument,
            matrix.values(),
            columns,
            "a finite number",
            f64::is_finite,
        )?;
        Ok(matrix)
    }
}

/// Returns an error for the first value that is not `allowed`. `columns` is `None` for a vector.
pub(crate) fn check_each<F: Float>(
    argument: &'static str,
    values: &[F],
    columns: Option<usize>,
    expected: &'static str,
    allowed: impl Fn(f64) -> bool + Sync,
) -> Result<()> {
    match first_invalid(values, columns, allowed) {
        Some((row, column, value)) => Err(Error::InvalidValue {
            argument,
            row,
            column,
            value,
            expected,
        }),
        None => Ok(()),
    }
}

/// The row, column and value of the first element that is not `allowed`.
pub(crate) fn first_invalid<F: Float>(
    values: &[F],
    columns: Option<usize>,
    allowed: impl Fn(f64) -> bool + Sync,
) -> Option<(usize, Option<usize>, f64)> {
    // A fold with no early exit vectorises; the position is sought only after a failure.
    let passed = parallel::map_ranges(values.len(), parallel::CHUNK, |range| {
        values[range]
            .iter()
            .fold(true, |all, value| all & allowed(value.to_f64()))
    });
    let start = passed.iter().position(|&all| !all)? * parallel::CHUNK;
    let at = start
        + values[start..]
            .iter()
            .position(|value| !allowed(value.to_f64()))?;
    Some((
        at / columns.unwrap_or(1),
        columns.map(|columns| at % columns),
        values[at].to_f64(),
    ))
}

pub(crate) fn non_empty(argument: &'static str, rows: usize) -> Result<()> {
    if rows == 0 {
        Err(Error::Empty {
            argument,
            unit: "row",
        })
    } else {
        Ok(())
    }
}

pub(crate) fn has_columns(argument: &'static str, columns: usize) -> Result<()> {
    if columns == 0 {
        Err(Error::Empty {
            argument,
            unit: "column",
        })
    } else {
        Ok(())
    }
}

/// Checks that `argument` has as many rows as `reference`.
pub(crate) fn same_length(
    (argument, found): (&'static str, usize),
    (reference, expected): (&'static str, usize),
) -> Result<()> {
    if found == expected {
        Ok(())
    } else {
        Err(Error::LengthMismatch {
            argument,
            found,
            reference,
            expected,
        })
    }
}

/// Checks that a matrix has one column for each class.
pub(crate) fn column_per_class(argument: &'static str, found: usize, classes: usize) -> Result<()> {
    if found == classes {
        Ok(())
    } else {
        Err(Error::ColumnMismatch {
            argument,
            found,
            expected: classes,
            unit: "class, in sorted order",
        })
    }
}

/// Checks a value that must be finite.
#[cfg(feature = "serde")]
pub(crate) fn finite(argument: &'static str, value: f64) -> Result<f64> {
    require(argument, value, value.is_finite(), "a finite number")
}

/// Checks an option that must be finite and above 0.
pub(crate) fn positive(argument: &'static str, value: f64) -> Result<f64> {
    require(
        argument,
        value,
        value > 0.0 && value.is_finite(),
        "a finite number above 0",
    )
}

/// Checks an option that must be finite and at least 0.
pub(crate) fn non_negative(argument: &'static str, value: f64) -> Result<f64> {
    require(
        argument,
        value,
        value >= 0.0 && value.is_finite(),
        "a finite number, 0 or more",
    )
}

/// Checks an option that must lie in [0, 1].
pub(crate) fn unit_closed(argument: &'static str, value: f64) -> Result<f64> {
    require(
        argument,
        value,
        (0.0..=1.0).contains(&value),
        "a number from 0 to 1",
    )
}

/// Checks an option that must lie in (0, 1).
pub(crate) fn unit_open(argument: &'static str, value: f64) -> Result<f64> {
    require(
        argument,
        value,
        value > 0.0 && value < 1.0,
        "a number above 0 and below 1",
    )
}

/// Checks a count that has a lower limit.
pub(crate) fn at_least(argument: &'static str, value: usize, least: usize) -> Result<usize> {
    if value >= least {
        Ok(value)
    } else {
        Err(Error::parameter(
            argument,
            value,
            format!("{least} or more"),
        ))
    }
}

fn require(argument: &'static str, value: f64, holds: bool, expected: &str) -> Result<f64> {
    if holds {
        Ok(value)
    } else {
        Err(Error::parameter(argument, value, expected))
    }
}
