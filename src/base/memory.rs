//! Allocation that fails with an error instead of aborting.

mod gather;

use ndarray::Array2;

pub(crate) use gather::{AnyMatrix, copy_rows, gather, gather_features, gather_floats, row_major};

use super::error::{Error, Result};

/// An empty vector with room for `len` elements.
pub(crate) fn with_capacity<T>(what: &'static str, len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    reserve(what, &mut values, len).map(|()| values)
}

/// Makes room in `values` for `more` elements.
pub(crate) fn reserve<T>(what: &'static str, values: &mut Vec<T>, more: usize) -> Result<()> {
    values.try_reserve_exact(more).map_err(|_| Error::TooLarge {
        what,
        elements: more,
    })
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

/// Appends clones of `items` to `values`, which has the capacity for them.
///
/// A clone of a `String` aborts if memory has run out. So values that may own memory are cloned in
/// blocks, each only if there is room for several kilobytes a value.
pub(crate) fn extend_cloned<'a, T: Clone + 'a>(
    what: &'static str,
    values: &mut Vec<T>,
    items: impl Iterator<Item = &'a T>,
) -> Result<()> {
    const BLOCK: usize = 1024;
    // A constant condition, so that only one branch is compiled for each `T`.
    if const { std::mem::needs_drop::<T>() } {
        for item in items {
            let starts_block = !values.is_empty() && values.len().is_multiple_of(BLOCK);
            if starts_block && probe::<[u8; 8192]>(what, BLOCK).is_err() {
                let elements = values.capacity();
                return Err(Error::TooLarge { what, elements });
            }
            values.push(item.clone());
        }
    } else {
        values.extend(items.cloned());
    }
    Ok(())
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
