//! The largest sizes that a caller may choose. The module's documentation states them.

use crate::base::input;
use crate::{Error, Result};

const NEIGHBORS: usize = 10_000;
/// The most bags, clusters and iterations of k-means.
pub(super) const COUNT: usize = 1_000_000;
pub(super) const BATCH: usize = 100_000_000;

/// Checks a number of neighbours among `rows` rows. The upper limit does not apply to a small
/// input, where the number of rows caps `k` anyway.
pub(super) fn neighbors(
    argument: &'static str,
    k: usize,
    least: usize,
    rows: usize,
) -> Result<usize> {
    input::at_least(argument, k, least)?;
    if rows > NEIGHBORS + 1 {
        size(argument, k, NEIGHBORS)?;
    }
    Ok(k)
}

/// Checks that `value` is from 1 to `most`.
pub(super) fn size(argument: &'static str, value: usize, most: usize) -> Result<usize> {
    if value > most {
        return Err(Error::parameter(argument, value, format!("at most {most}")));
    }
    input::at_least(argument, value, 1)
}
