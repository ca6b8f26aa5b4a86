//! Copies rows of an array in any layout.

use ndarray::{Array, ArrayView, ArrayView2, Axis, RemoveAxis};

use crate::base::{input, memory, parallel};
use crate::{Error, Float, Result};

const FEATURES: &str = "the resampled features";
pub(super) const LABELS: &str = "the resampled labels";

/// Room for `rows` rows of features, in pages that no thread has touched yet.
pub(super) fn allocate<F: Float>(rows: usize, columns: usize) -> Result<Vec<F>> {
    memory::filled(
        FEATURES,
        memory::area(FEATURES, rows, columns)?,
        F::default(),
    )
}

/// Checks, before the work starts, that a result of this size could be allocated.
pub(super) fn check_room<F, L>(rows: usize, columns: usize) -> Result<()> {
    memory::probe::<F>(FEATURES, memory::area(FEATURES, rows, columns)?)?;
    memory::probe::<L>(LABELS, rows)
}

/// Fills row `i` of `out` with row `source(i)` of `x`.
pub(super) fn copy_rows<F: Float>(
    x: ArrayView2<'_, F>,
    source: impl Fn(usize) -> usize + Sync,
    out: &mut [F],
) {
    let columns = x.ncols();
    let contiguous = x.as_slice();
    let size = parallel::rows_per_chunk(columns) * columns;
    parallel::map_chunks_mut(out, size, |start, chunk| {
        for (row, cells) in (start / columns..).zip(chunk.chunks_exact_mut(columns)) {
            match contiguous {
                Some(values) => cells.copy_from_slice(&values[source(row) * columns..][..columns]),
                None => {
                    let pairs = cells.iter_mut().zip(x.row(source(row)));
                    pairs.for_each(|(cell, value)| *cell = *value);
                }
            }
        }
    });
}

/// The `rows` of `x`, row-major.
pub(super) fn features<F: Float>(x: ArrayView2<'_, F>, rows: &[usize]) -> Result<Vec<F>> {
    let mut values = allocate(rows.len(), x.ncols())?;
    copy_rows(x, |at| rows[at], &mut values);
    Ok(values)
}

/// The `rows` along the first axis of `values`, which must have one for each input row.
pub(super) fn carry<T: Clone, D: RemoveAxis>(
    values: ArrayView<'_, T, D>,
    input_rows: usize,
    rows: impl ExactSizeIterator<Item = usize>,
) -> Result<Array<T, D>> {
    const WHAT: &str = "the carried values";
    let found = values.shape().first().copied().unwrap_or(0);
    input::same_length(("values", found), ("y", input_rows))?;
    let mut shape = values.raw_dim();
    shape[0] = rows.len();
    let width = values.len() / found;
    let elements = memory::area(WHAT, rows.len(), width)?;
    // A broadcast view of a zero-sized type would otherwise pass at any size.
    memory::probe::<u8>(WHAT, elements)?;
    let mut carried = memory::with_capacity(WHAT, elements)?;
    let contiguous = values.as_slice();
    for row in rows {
        match contiguous {
            Some(all) => carried.extend_from_slice(&all[row * width..][..width]),
            None => carried.extend(values.index_axis(Axis(0), row).iter().cloned()),
        }
    }
    Array::from_shape_vec(shape, carried).map_err(|_| Error::TooLarge {
        what: WHAT,
        elements,
    })
}

/// Checks that the index at position `at` of `argument` names one of `rows` rows.
pub(super) fn check_row(
    argument: &'static str,
    at: usize,
    index: usize,
    rows: usize,
) -> Result<()> {
    if index < rows {
        return Ok(());
    }
    Err(Error::InvalidValue {
        argument,
        row: at,
        column: None,
        value: index as f64,
        expected: "an index below the number of rows",
    })
}
