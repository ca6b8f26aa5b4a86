//! Checked arrays of either float type behind one type, so that what reads them is compiled once.

use std::borrow::Cow;
use std::ops::Range;

use ndarray::{ArrayView, ArrayView1, ArrayView2, Dimension};

use super::error::{Error, Result};
use super::float::{Float, FloatView, Precision};
use super::input::{self, Empty};
use super::write_rows::WriteRows;
use super::{memory, parallel};

/// The most values that [`Floats::for_each_block`] hands over at a time.
pub(crate) const BLOCK: usize = 1024;

/// The values that an argument may hold. NaN is never one.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Allowed {
    pub(crate) lowest: f64,
    pub(crate) highest: f64,
    pub(crate) expected: &'static str,
}

impl Allowed {
    pub(crate) const FINITE: Self = Self {
        lowest: f64::MIN,
        highest: f64::MAX,
        expected: "a finite number",
    };

    /// Scores of which only the order counts, and the log odds of one class.
    pub(crate) const SCORE: Self = Self {
        lowest: f64::NEG_INFINITY,
        highest: f64::INFINITY,
        expected: "a number, which may be infinite",
    };

    /// Softmax logits, where −∞ masks a class.
    pub(crate) const LOGIT: Self = Self {
        lowest: f64::NEG_INFINITY,
        highest: f64::MAX,
        expected: "a finite logit or -inf",
    };

    #[inline]
    fn holds(&self, value: f64) -> bool {
        (value >= self.lowest) & (value <= self.highest)
    }
}

#[derive(Debug, Clone)]
enum Storage<'a> {
    Single(Cow<'a, [f32]>),
    Double(Cow<'a, [f64]>),
}

/// A vector, or a row-major matrix, of `f32` or `f64`, read as `f64`. It is copied only if it was
/// not contiguous.
#[derive(Debug, Clone)]
pub(crate) struct Floats<'a> {
    values: Storage<'a>,
    /// `None` for a vector.
    columns: Option<usize>,
}

impl<'a> Floats<'a> {
    pub(crate) fn vector<F: Float>(
        argument: &'static str,
        view: ArrayView1<'a, F>,
        allowed: Allowed,
        empty: Empty,
    ) -> Result<Self> {
        Self::unchecked_vector(argument, F::erase(view), empty)?.checked(argument, allowed)
    }

    pub(crate) fn matrix<F: Float>(
        argument: &'static str,
        view: ArrayView2<'a, F>,
        allowed: Allowed,
        empty: Empty,
    ) -> Result<Self> {
        Self::unchecked_matrix(argument, F::erase(view), empty)?.checked(argument, allowed)
    }

    pub(super) fn unchecked_vector(
        argument: &'static str,
        view: FloatView<'a, ndarray::Ix1>,
        empty: Empty,
    ) -> Result<Self> {
        empty.check(argument, view.shape()[0])?;
        Self::contiguous(view, None)
    }

    pub(super) fn unchecked_matrix(
        argument: &'static str,
        view: FloatView<'a, ndarray::Ix2>,
        empty: Empty,
    ) -> Result<Self> {
        let (rows, columns) = (view.shape()[0], view.shape()[1]);
        empty.check(argument, rows)?;
        input::has_columns(argument, columns)?;
        Self::contiguous(view, Some(columns))
    }

    fn contiguous<D: Dimension>(view: FloatView<'a, D>, columns: Option<usize>) -> Result<Self> {
        fn row_major<T: Copy, D: Dimension>(view: ArrayView<'_, T, D>) -> Result<Cow<'_, [T]>> {
            view.to_slice().map(Cow::Borrowed).map_or_else(
                || {
                    let mut values = memory::with_capacity(input::COPY, view.len())?;
                    view.iter().for_each(|&value| values.push(value));
                    Ok(Cow::Owned(values))
                },
                Ok,
            )
        }
        let values = match view {
            FloatView::Single(view) => Storage::Single(row_major(view)?),
            FloatView::Double(view) => Storage::Double(row_major(view)?),
        };
        Ok(Self { values, columns })
    }

    /// Wraps a vector that the crate made itself.
    pub(crate) fn from_values(values: impl Into<Cow<'a, [f64]>>) -> Self {
        Self {
            values: Storage::Double(values.into()),
            columns: None,
        }
    }

    pub(super) fn checked(self, argument: &'static str, allowed: Allowed) -> Result<Self> {
        match self.first_invalid(allowed) {
            None => Ok(self),
            Some((row, column, value)) => Err(Error::InvalidValue {
                argument,
                row,
                column,
                value,
                expected: allowed.expected,
            }),
        }
    }

    /// The row, column and value of the first element that is not `allowed`.
    pub(super) fn first_invalid(&self, allowed: Allowed) -> Option<(usize, Option<usize>, f64)> {
        let holds = |value| allowed.holds(value);
        match &self.values {
            Storage::Single(values) => input::first_invalid(values, self.columns, holds),
            Storage::Double(values) => input::first_invalid(values, self.columns, holds),
        }
    }

    /// The type that the values were given in.
    pub(crate) fn precision(&self) -> Precision {
        match self.values {
            Storage::Single(_) => Precision::Single,
            Storage::Double(_) => Precision::Double,
        }
    }

    /// The number of elements.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        match &self.values {
            Storage::Single(values) => values.len(),
            Storage::Double(values) => values.len(),
        }
    }

    #[inline]
    pub(crate) fn nrows(&self) -> usize {
        self.len() / self.ncols()
    }

    /// 1 for a vector.
    #[inline]
    pub(crate) fn ncols(&self) -> usize {
        self.columns.unwrap_or(1)
    }

    /// An element, counted along the rows.
    #[inline]
    pub(crate) fn get(&self, at: usize) -> f64 {
        match &self.values {
            Storage::Single(values) => f64::from(values[at]),
            Storage::Double(values) => values[at],
        }
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = f64> + Clone + '_ {
        (0..self.len()).map(|at| self.get(at))
    }

    #[inline]
    pub(crate) fn row(&self, row: usize) -> impl ExactSizeIterator<Item = f64> + Clone + '_ {
        let columns = self.ncols();
        (row * columns..(row + 1) * columns).map(|at| self.get(at))
    }

    /// Writes the mapped cells of `rows` into the start of one array for each column.
    #[inline]
    pub(crate) fn transpose<const N: usize>(
        &self,
        rows: Range<usize>,
        into: &mut [[f64; N]],
        map: impl Fn(f64) -> f64,
    ) {
        fn typed<F: Float, const N: usize>(
            values: &[F],
            into: &mut [[f64; N]],
            map: impl Fn(f64) -> f64,
        ) {
            for (at, row) in (0..N).zip(values.chunks_exact(into.len())) {
                for (column, value) in into.iter_mut().zip(row) {
                    column[at] = map(value.to_f64());
                }
            }
        }
        let cells = rows.start * into.len()..rows.end * into.len();
        match &self.values {
            Storage::Single(values) => typed(&values[cells], into, map),
            Storage::Double(values) => typed(&values[cells], into, map),
        }
    }

    /// Visits the elements of `range` as slices of at most [`BLOCK`], each with the position of its
    /// first. This suits a loop that should vectorise.
    #[inline]
    pub(crate) fn for_each_block(&self, range: Range<usize>, mut visit: impl FnMut(usize, &[f64])) {
        let mut buffer = [0.0; BLOCK];
        for start in range.clone().step_by(BLOCK) {
            let end = range.end.min(start + BLOCK);
            let block = match &self.values {
                Storage::Single(values) => {
                    let pairs = buffer.iter_mut().zip(&values[start..end]);
                    pairs.for_each(|(wide, &value)| *wide = f64::from(value));
                    &buffer[..end - start]
                }
                Storage::Double(values) => &values[start..end],
            };
            visit(start, block);
        }
    }

    /// A copy of one column of a matrix, as a vector in the same precision.
    pub(crate) fn column(&self, column: usize) -> Result<Floats<'static>> {
        Ok(Floats {
            columns: None,
            ..self.columns(&[column])?
        })
    }

    /// A copy of one or more columns of a matrix, in the order given and the same precision.
    pub(super) fn columns(&self, picked: &[usize]) -> Result<Floats<'static>> {
        fn pick<T: Copy>(values: &[T], columns: usize, picked: &[usize]) -> Result<Vec<T>> {
            let rows = values.chunks_exact(columns);
            let mut copy = memory::with_capacity(input::COPY, rows.len() * picked.len())?;
            rows.for_each(|row| copy.extend(picked.iter().map(|&column| row[column])));
            Ok(copy)
        }
        let values = match &self.values {
            Storage::Single(values) => Storage::Single(pick(values, self.ncols(), picked)?.into()),
            Storage::Double(values) => Storage::Double(pick(values, self.ncols(), picked)?.into()),
        };
        Ok(Floats {
            values,
            columns: Some(picked.len()),
        })
    }

    /// The elements as `f64`, without a copy if they are that already.
    pub(crate) fn into_f64(self) -> Result<Cow<'a, [f64]>> {
        match self.values {
            Storage::Single(_) => {
                memory::collect("a copy of the input", self.iter()).map(Cow::Owned)
            }
            Storage::Double(values) => Ok(values),
        }
    }

    /// Whether each element [reaches](Precision::reaches) `threshold`.
    pub(crate) fn reaching(&self, threshold: f64) -> Result<Vec<bool>> {
        let mut flags = memory::filled("the decisions", self.len(), false)?;
        if threshold < f64::INFINITY {
            let rounded = self.precision().cut(threshold);
            parallel::map_chunks_mut(&mut flags, parallel::CHUNK, |first, flags| {
                self.for_each_block(first..first + flags.len(), |start, values| {
                    for (flag, &value) in flags[start - first..].iter_mut().zip(values) {
                        *flag = value >= rounded;
                    }
                });
            });
        }
        Ok(flags)
    }
}

/// `rows × columns` values of the caller's float type, written in `f64` by several threads.
///
/// `columns` is above 0. The error is that of the earliest range that fails.
pub(crate) fn collect<F: Float>(rows: usize, columns: usize, write: &WriteRows) -> Result<Vec<F>> {
    F::collect_rows(rows, columns, write)
}
