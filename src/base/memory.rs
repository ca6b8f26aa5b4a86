//! Allocation that fails with an error instead of aborting.

use ndarray::Array2;

use super::error::{Error, Result};

/// An empty vector with room for `len` elements.
pub(crate) fn with_capacity<T>(what: &'static str, len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(len).map_err(|_| Error::TooLarge {
        what,
        elements: len,
    })?;
    Ok(values)
}

/// Checks that `len` elements could be allocated, without touching any memory.
pub(crate) fn probe<T>(what: &'static str, len: usize) -> Result<()> {
    // The optimiser may otherwise remove an unused allocation and assume that it succeeded.
    with_capacity::<T>(what, len).map(|room| drop(std::hint::black_box(room)))
}

/// `len` copies of `value`.
///
/// `vec!` gets zeros from the system as untouched pages, so the threads that later fill them share
/// the page faults. It has no fallible form, hence the probe.
pub(crate) fn filled<T: Clone>(what: &'static str, len: usize, value: T) -> Result<Vec<T>> {
    probe::<T>(what, len)?;
    Ok(vec![value; len])
}

/// Collects an iterator of known length.
pub(crate) fn collect<T>(
    what: &'static str,
    items: impl ExactSizeIterator<Item = T>,
) -> Result<Vec<T>> {
    let mut values = with_capacity(what, items.len())?;
    values.extend(items);
    Ok(values)
}

/// `rows × columns`, checked.
pub(crate) fn area(what: &'static str, rows: usize, columns: usize) -> Result<usize> {
    rows.checked_mul(columns).ok_or(Error::TooLarge {
        what,
        elements: usize::MAX,
    })
}

/// Wraps `rows × columns` row-major values as a matrix.
pub(crate) fn matrix<T>(rows: usize, columns: usize, values: Vec<T>) -> Result<Array2<T>> {
    debug_assert_eq!(values.len(), rows * columns);
    Array2::from_shape_vec((rows, columns), values).map_err(|_| Error::TooLarge {
        what: "the result",
        elements: rows.max(columns),
    })
}
