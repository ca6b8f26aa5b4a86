//! Shared by all kinds of cost: their valid range, and making decisions under a limit.

use crate::Result;
use crate::base::floats::Allowed;
use crate::base::{memory, parallel};

/// The largest size of a cost, which leaves room to add and subtract them.
pub(crate) const MAX_COST: f64 = 1e300;

/// The valid range of a cost that may be a benefit.
pub(super) const ANY_COST: Allowed = Allowed {
    lowest: -MAX_COST,
    highest: MAX_COST,
    expected: "a number from -1e300 to 1e300",
};

/// The probability at which two errors, whose costs are 0 or more and not both 0, break even.
#[inline]
pub(super) fn break_even(false_positive: f64, false_negative: f64) -> f64 {
    false_positive / (false_positive + false_negative)
}

/// One value for each row. `work` is about how many elements a row reads.
pub(super) fn for_each_row<T: Clone + Default + Send>(
    rows: usize,
    work: usize,
    value: impl Fn(usize) -> T + Sync,
) -> Result<Vec<T>> {
    let mut values = memory::filled("the result", rows, T::default())?;
    let size = parallel::rows_per_chunk(work);
    parallel::map_chunks_mut(&mut values, size, |start, chunk| {
        for (row, slot) in (start..).zip(chunk) {
            *slot = value(row);
        }
    });
    Ok(values)
}

/// Keeps the `limit` wanted rows with the largest `gain`, and the earliest on a tie.
pub(super) fn ration(wanted: &mut [bool], limit: usize, gain: &dyn Fn(usize) -> f64) -> Result<()> {
    let count = wanted.iter().filter(|&&wanted| wanted).count();
    if count <= limit {
        return Ok(());
    }
    let mut queue = memory::with_capacity("the rows to select from", count)?;
    let rows = (0..wanted.len()).filter(|&row| wanted[row]);
    // Adding 0 turns −0 into 0.
    queue.extend(rows.map(|row| (gain(row) + 0.0, row)));
    queue.select_nth_unstable_by(limit, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    for &(_, row) in &queue[limit..] {
        wanted[row] = false;
    }
    Ok(())
}
