//! Fills a matrix of either float type from rows that several threads write in `f64`.

use std::ops::Range;

use super::error::Result;
use super::{memory, parallel};

/// Writes the values of a range of rows, row by row.
pub(crate) type WriteRows<'a> = dyn Fn(Range<usize>, &mut [f64]) -> Result<()> + Sync + 'a;

pub(super) fn collect_single(rows: usize, columns: usize, write: &WriteRows) -> Result<Vec<f32>> {
    collect_with(rows, columns, |rows, values| {
        let mut wide = vec![0.0; values.len()];
        write(rows, &mut wide)?;
        let pairs = values.iter_mut().zip(wide);
        pairs.for_each(|(value, wide)| *value = wide as f32);
        Ok(())
    })
}

pub(super) fn collect_double(rows: usize, columns: usize, write: &WriteRows) -> Result<Vec<f64>> {
    collect_with(rows, columns, write)
}

fn collect_with<F: Copy + Default + Send>(
    rows: usize,
    columns: usize,
    write: impl Fn(Range<usize>, &mut [F]) -> Result<()> + Sync,
) -> Result<Vec<F>> {
    const WHAT: &str = "the result";
    let mut values = memory::filled(WHAT, memory::area(WHAT, rows, columns)?, F::default())?;
    let chunk = parallel::rows_per_chunk(columns) * columns;
    let done = parallel::map_chunks_mut(&mut values, chunk, |start, values| {
        write(start / columns..(start + values.len()) / columns, values)
    });
    done.into_iter().collect::<Result<()>>().map(|()| values)
}
