//! Turns a plan into sparse rows.

use crate::base::memory;
use crate::neighbors::SparseRows;
use crate::resampling::Origin;
use crate::resampling::origin::Origins;
use crate::resampling::write::FEATURES;
use crate::{Float, Result};

/// The rows that have these `origins` in `x`. None of them is derived.
pub(super) fn features<F: Float>(
    x: &SparseRows<'_, F>,
    origins: &Origins,
) -> Result<SparseRows<'static, F>> {
    let mut starts = memory::with_capacity(FEATURES, origins.len() + 1)?;
    let stored = |row| x.row(row).0.len();
    let most = origins.iter().fold(0_usize, |sum, origin| {
        sum.saturating_add(match origin {
            Origin::Interpolated { base, neighbor, .. } => {
                x.ncols().min(stored(base) + stored(neighbor))
            }
            _ => stored(origin.source()),
        })
    });
    let mut columns = memory::with_capacity(FEATURES, most)?;
    let mut values = memory::with_capacity(FEATURES, most)?;
    let (mut parents, mut cells) = (Parents::default(), Vec::new());
    starts.push(0);
    for origin in origins.iter() {
        if let (
            Origin::Interpolated {
                base,
                neighbor,
                step,
            },
            Origins::Grown { new, .. },
        ) = (origin, origins)
        {
            parents.align(x.row(base), x.row(neighbor));
            cells.resize(parents.columns.len(), F::default());
            new.write_sparse(
                &parents.columns,
                [&parents.from, &parents.to],
                step,
                &mut cells,
            )?;
            for (&column, &cell) in parents.columns.iter().zip(&cells) {
                if cell != F::default() {
                    columns.push(column);
                    values.push(cell);
                }
            }
        } else {
            let row = x.row(origin.source());
            columns.extend_from_slice(row.0);
            values.extend_from_slice(row.1);
        }
        starts.push(columns.len());
    }
    columns.shrink_to_fit();
    values.shrink_to_fit();
    Ok(SparseRows::from_parts(x.ncols(), starts, columns, values))
}

/// Two rows side by side, over the columns that either stores.
#[derive(Default)]
struct Parents<F> {
    columns: Vec<usize>,
    from: Vec<F>,
    to: Vec<F>,
}

impl<F: Float> Parents<F> {
    fn align(&mut self, from: (&[usize], &[F]), to: (&[usize], &[F])) {
        self.columns.clear();
        self.from.clear();
        self.to.clear();
        let [mut from, mut to] =
            [from, to].map(|(columns, values)| columns.iter().zip(values).peekable());
        while let Some(column) = from
            .peek()
            .into_iter()
            .chain(to.peek())
            .map(|cell| cell.0)
            .min()
        {
            self.columns.push(*column);
            for (row, out) in [(&mut from, &mut self.from), (&mut to, &mut self.to)] {
                let cell = row.next_if(|cell| cell.0 == column);
                out.push(cell.map_or(F::default(), |cell| *cell.1));
            }
        }
    }
}
