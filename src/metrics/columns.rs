//! Copying columns out of a row-major matrix.
//!
//! Reading one column loads a whole cache line for each value. Once the matrix outgrows the cache,
//! that costs more than sorting the column, so adjacent columns are copied together.

use std::ops::Range;

use crate::Result;
use crate::base::memory;

/// The `f64` values in a cache line.
pub(super) const COLUMNS_AT_ONCE: usize = 8;

/// How many adjacent columns one task should take. A narrow matrix is split more finely, so that
/// there are enough tasks for the threads.
pub(crate) fn columns_per_task(columns: usize) -> usize {
    (columns / 8).clamp(1, COLUMNS_AT_ONCE)
}

/// A vector for each of `columns`, with what `get` returns for each of `rows` in that column.
#[inline]
pub(crate) fn copy_columns<T>(
    rows: Range<usize>,
    columns: Range<usize>,
    get: impl Fn(usize, usize) -> T,
) -> Result<Vec<Vec<T>>> {
    // The cache lines of this many rows stay loaded from the first column to the last.
    const BLOCK: usize = 128;
    let room = |_| memory::with_capacity("a copy of a column", rows.len());
    let mut copies = columns.clone().map(room).collect::<Result<Vec<Vec<T>>>>()?;
    for start in rows.clone().step_by(BLOCK) {
        for (copy, column) in copies.iter_mut().zip(columns.clone()) {
            copy.extend((start..rows.end.min(start + BLOCK)).map(|row| get(row, column)));
        }
    }
    Ok(copies)
}
