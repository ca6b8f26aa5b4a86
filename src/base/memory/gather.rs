//! Copies chosen rows of an array in any layout into a row-major one.

use std::any::Any;

use ndarray::{Array, Array2, ArrayView, ArrayView2, Axis, Ix2, RemoveAxis};

use super::{area, extend_cloned, filled, matrix, probe, with_capacity};
use crate::base::error::{Error, Result};
use crate::base::float::{Float, FloatView};
use crate::base::parallel;

/// The `rows` along the first axis of `values`, which has at least one.
pub(crate) fn gather<T: Clone, D: RemoveAxis>(
    what: &'static str,
    values: ArrayView<'_, T, D>,
    rows: impl ExactSizeIterator<Item = usize>,
) -> Result<Array<T, D>> {
    let mut shape = values.raw_dim();
    let width = values.len() / shape[0];
    shape[0] = rows.len();
    let elements = area(what, rows.len(), width)?;
    // A broadcast view of a zero-sized type would otherwise pass at any size.
    probe::<u8>(what, elements)?;
    let mut gathered = with_capacity(what, elements)?;
    let contiguous = values.as_slice();
    for row in rows {
        match contiguous {
            Some(all) => extend_cloned(what, &mut gathered, all[row * width..][..width].iter())?,
            None => extend_cloned(
                what,
                &mut gathered,
                values.index_axis(Axis(0), row).into_iter(),
            )?,
        }
    }
    Array::from_shape_vec(shape, gathered).map_err(|_| Error::TooLarge { what, elements })
}

/// As [`gather`] for features, with threads, by code that is compiled once.
pub(crate) fn gather_features<F: Float>(
    what: &'static str,
    x: ArrayView2<'_, F>,
    rows: &[usize],
) -> Result<Array2<F>> {
    gather_floats(what, &F::erase(x), Some(rows)).map(AnyMatrix::typed)
}

/// A row-major copy of `x`, by code that is compiled once.
pub(crate) fn row_major<F: Float>(what: &'static str, x: ArrayView2<'_, F>) -> Result<Array2<F>> {
    gather_floats(what, &F::erase(x), None).map(AnyMatrix::typed)
}

/// The `rows` of `x`, or all of them.
pub(crate) fn gather_floats(
    what: &'static str,
    x: &FloatView<'_, Ix2>,
    rows: Option<&[usize]>,
) -> Result<AnyMatrix> {
    fn typed<F: Float>(
        what: &'static str,
        x: ArrayView2<'_, F>,
        rows: Option<&[usize]>,
    ) -> Result<AnyMatrix> {
        let len = rows.map_or(x.nrows(), <[usize]>::len);
        let mut values = filled(what, area(what, len, x.ncols())?, F::default())?;
        copy_rows(x, rows, &mut values);
        AnyMatrix::new(len, x.ncols(), values)
    }
    match x {
        FloatView::Single(x) => typed(what, x.view(), rows),
        FloatView::Double(x) => typed(what, x.view(), rows),
    }
}

/// Fills `out` with the `rows` of `x`, or with all of them.
pub(crate) fn copy_rows<F: Float>(x: ArrayView2<'_, F>, rows: Option<&[usize]>, out: &mut [F]) {
    let columns = x.ncols().max(1);
    let contiguous = x.as_slice();
    let size = parallel::rows_per_chunk(columns) * columns;
    parallel::map_chunks_mut(out, size, |start, chunk| {
        for (at, cells) in (start / columns..).zip(chunk.chunks_exact_mut(columns)) {
            let row = rows.map_or(at, |rows| rows[at]);
            match contiguous {
                Some(values) => cells.copy_from_slice(&values[row * columns..][..columns]),
                None => {
                    let pairs = cells.iter_mut().zip(x.row(row));
                    pairs.for_each(|(cell, value)| *cell = *value);
                }
            }
        }
    });
}

/// A matrix made from a [`FloatView`], on its way back to the generic code that knows its type.
pub(crate) struct AnyMatrix(Box<dyn Any>);

impl AnyMatrix {
    pub(crate) fn new<F: Float>(rows: usize, columns: usize, values: Vec<F>) -> Result<Self> {
        Ok(Self(Box::new(matrix(rows, columns, values)?)))
    }

    pub(crate) fn typed<F: Float>(self) -> Array2<F> {
        *self.0.downcast().expect("the type of the view")
    }
}
