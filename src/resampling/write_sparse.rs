//! Turns a plan into sparse rows.

use std::ops::Range;

use crate::base::memory;
use crate::neighbors::{InputRows, SparseRows};
use crate::resampling::Origin;
use crate::resampling::origins::Origins;
use crate::resampling::write::FEATURES;
use crate::{Float, Result};

/// The rows that have these `origins` in `x`. None of them is derived.
pub(super) fn features<F: Float>(
    x: &SparseRows<'_, F>,
    origins: &Origins,
) -> Result<SparseRows<'static, F>> {
    let (starts, columns, given) = x.parts();
    let writer = SparseWriter {
        x: InputRows::sparse(x),
        starts,
        columns,
        origins,
        narrow: |value| F::from_f64(value).to_f64(),
    };
    let most = writer.most_values();
    let mut values = memory::with_capacity(FEATURES, most)?;
    let (starts, columns) = writer.write(most, &mut |row| match row {
        RowValues::Kept(stored) => values.extend_from_slice(&given[stored]),
        RowValues::New(cells) => values.extend(cells.iter().map(|&cell| F::from_f64(cell))),
    })?;
    values.shrink_to_fit();
    Ok(SparseRows::from_parts(x.ncols(), starts, columns, values))
}

/// What one row of the result stores.
enum RowValues<'a> {
    /// This range of the input's values, bit for bit.
    Kept(Range<usize>),
    New(&'a [f64]),
}

struct SparseWriter<'a> {
    x: InputRows<'a>,
    starts: &'a [usize],
    columns: &'a [usize],
    origins: &'a Origins,
    /// Rounds to the caller's float type.
    narrow: fn(f64) -> f64,
}

impl SparseWriter<'_> {
    fn stored(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    fn most_values(&self) -> usize {
        let most = |origin| match origin {
            Origin::Interpolated { base, neighbor, .. } => {
                (self.stored(base).len() + self.stored(neighbor).len()).min(self.x.ncols())
            }
            _ => self.stored(origin.source()).len(),
        };
        self.origins.iter().map(most).fold(0, usize::saturating_add)
    }

    /// The row starts and columns of the result. Each row's values go to `push`.
    fn write(
        &self,
        most: usize,
        push: &mut dyn FnMut(RowValues<'_>),
    ) -> Result<(Vec<usize>, Vec<usize>)> {
        let mut starts = memory::with_capacity(FEATURES, self.origins.len() + 1)?;
        let mut columns = memory::with_capacity(FEATURES, most)?;
        let grown = match self.origins {
            Origins::Grown { new, .. } => Some((new, self.x.stored()?)),
            _ => None,
        };
        let (mut parents, mut cells) = (Parents::default(), Vec::new());
        starts.push(0);
        for origin in self.origins.iter() {
            let base = self.stored(origin.source());
            if let Origin::Interpolated { neighbor, step, .. } = origin
                && let Some((new, values)) = &grown
            {
                parents.align(self.columns, values, [base, self.stored(neighbor)]);
                let Parents { either, values_of } = &parents;
                cells.resize(either.len(), 0.0);
                new.write_sparse(either, values_of, step, self.narrow, &mut cells)?;
                let stored = either.iter().zip(&cells).filter(|cell| *cell.1 != 0.0);
                columns.extend(stored.map(|cell| cell.0));
                cells.retain(|&cell| cell != 0.0);
                push(RowValues::New(&cells));
            } else {
                columns.extend_from_slice(&self.columns[base.clone()]);
                push(RowValues::Kept(base));
            }
            starts.push(columns.len());
        }
        columns.shrink_to_fit();
        Ok((starts, columns))
    }
}

/// Two rows side by side, over the columns that either stores.
#[derive(Default)]
struct Parents {
    either: Vec<usize>,
    values_of: [Vec<f64>; 2],
}

impl Parents {
    /// Each of `rows` is a range of the stored `columns` and `values`.
    fn align(&mut self, columns: &[usize], values: &[f64], mut rows: [Range<usize>; 2]) {
        self.either.clear();
        self.values_of.iter_mut().for_each(Vec::clear);
        let next = |row: &Range<usize>| columns[row.clone()].first().copied();
        while let Some(column) = rows.iter().filter_map(next).min() {
            self.either.push(column);
            for (row, parent) in rows.iter_mut().zip(&mut self.values_of) {
                let is_stored = next(row) == Some(column);
                parent.push(if is_stored { values[row.start] } else { 0.0 });
                row.start += usize::from(is_stored);
            }
        }
    }
}
