//! All the growths of one run, and the arrays that they make.

use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2};

use super::{Grow, Growth, Need};
use crate::base::input::Matrix;
use crate::base::{memory, parallel};
use crate::resampling::change::Change;
use crate::resampling::input::{Input, Labels};
use crate::resampling::origin::Origins;
use crate::resampling::{Context, Origin, Resampled, gather};
use crate::{Error, Float, Label, Result};

/// Every new row of one run, in memory that does not depend on how many there are.
#[derive(Debug, Clone)]
pub(in crate::resampling) struct Plan {
    growths: Vec<Growth>,
    /// Where each growth's rows begin, and last where they all end.
    starts: Vec<usize>,
    integer: Vec<usize>,
}

impl Plan {
    /// Asks the sampler how to reach these class `sizes`.
    pub(super) fn new<F: Float, L: Label>(
        sampler: &(impl Grow<L> + ?Sized),
        input: &Input<'_, F, L>,
        sizes: Vec<usize>,
        context: &Context<'_>,
    ) -> Result<(Self, Change<L>)> {
        let columns = sampler.goal().1;
        columns.check(&input.x)?;
        let need = |class| Need {
            class,
            count: sizes[class] - input.labels.counts[class],
        };
        let mut needs: Vec<Need> = input.labels.by_first_row().into_iter().map(need).collect();
        needs.retain(|need| need.count > 0);
        let growths = sampler.grow(input, &needs, context)?;
        let mut starts = vec![0];
        for (at, growth) in growths.iter().enumerate() {
            starts.push(starts[at] + growth.len());
        }
        let plan = Self {
            growths,
            starts,
            integer: columns.integer.clone(),
        };
        debug_assert_eq!(plan.len(), needs.iter().map(|need| need.count).sum());
        Ok((plan, Change::new(&input.labels, sizes, needs.is_empty())?))
    }

    pub(in crate::resampling) fn len(&self) -> usize {
        self.starts[self.growths.len()]
    }

    pub(in crate::resampling) fn origin(&self, row: usize) -> Origin {
        let at = self.growth_of(row);
        self.growths[at].origin(row - self.starts[at])
    }

    fn growth_of(&self, row: usize) -> usize {
        self.starts.partition_point(|&start| start <= row) - 1
    }

    /// The growths that make these new rows, each with its turns.
    fn spans(&self, rows: Range<usize>) -> impl Iterator<Item = (&Growth, Range<usize>)> {
        (self.growth_of(rows.start)..self.growths.len())
            .take_while(move |&at| self.starts[at] < rows.end)
            .map(move |at| {
                let (start, end) = (self.starts[at], self.starts[at + 1]);
                let turns = rows.start.max(start) - start..rows.end.min(end) - start;
                (&self.growths[at], turns)
            })
    }

    /// Fills `out` with the new rows from `first` on.
    pub(super) fn write<F: Float>(
        &self,
        x: &Matrix<'_, F>,
        first: usize,
        out: &mut [F],
    ) -> Result<()> {
        let columns = x.ncols();
        let size = parallel::rows_per_chunk(columns) * columns;
        let finite = parallel::map_chunks_mut(out, size, |start, chunk| {
            let start = first + start / columns;
            let spans = self.spans(start..start + chunk.len() / columns);
            let mut done = 0;
            for (growth, turns) in spans {
                let cells = &mut chunk[done..][..turns.len() * columns];
                done += cells.len();
                growth.write(turns, x, &self.integer, cells);
            }
            let cells = chunk.iter().map(|cell| cell.to_f64());
            cells.fold(true, |all, cell| all & cell.is_finite())
        });
        if finite.contains(&false) {
            return Err(Error::OutOfRange {
                quantity: "a value of a new row",
                remedy: "rescale the columns",
            });
        }
        Ok(())
    }

    /// Appends the labels of these new rows.
    pub(super) fn label<L: Label>(&self, classes: &[L], rows: Range<usize>, out: &mut Vec<L>) {
        for (growth, turns) in self.spans(rows) {
            out.resize(out.len() + turns.len(), classes[growth.class()].clone());
        }
    }
}

/// The input followed by the sampler's new rows.
pub(in crate::resampling) fn resample<F: Float, L: Label>(
    sampler: &impl Grow<L>,
    x: ArrayView2<'_, F>,
    y: ArrayView1<'_, L>,
    context: &Context<'_>,
) -> Result<Resampled<F, L>> {
    let (kept, columns) = x.dim();
    // The class lists, and any row-major copy of `x`, are freed before the output is allocated.
    let (plan, change) = {
        let labels = Labels::of(&x, y)?;
        let sizes = sampler.goal().0.over(&labels)?;
        gather::check_room::<F, L>(sizes.iter().sum(), columns)?;
        Plan::new(sampler, &Input::with_labels(x, labels)?, sizes, context)?
    };
    let rows = kept + plan.len();
    let mut values = gather::allocate(rows, columns)?;
    let mut labels = memory::with_capacity(gather::LABELS, rows)?;
    let (written, ()) = parallel::join(
        || {
            let (head, tail) = values.split_at_mut(kept * columns);
            gather::copy_rows(x, |row| row, head);
            plan.write(&Matrix::from_values(&*head, columns), 0, tail)
        },
        || {
            match y.as_slice() {
                Some(y) => labels.extend_from_slice(y),
                None => labels.extend(y.iter().cloned()),
            }
            plan.label(change.before.classes(), 0..plan.len(), &mut labels);
        },
    );
    written?;
    Ok(Resampled {
        x: memory::matrix(rows, columns, values)?,
        y: labels.into(),
        origins: Origins::Grown { kept, plan },
        change,
    })
}
