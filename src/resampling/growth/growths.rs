//! All the growths of one run.

use std::ops::Range;

use super::Growth;
use super::blend::Blend;
use crate::base::input::Matrix;
use crate::base::parallel;
use crate::resampling::Origin;
use crate::{Error, Float, Result};

const OVERFLOW: Error = Error::OutOfRange {
    quantity: "a value of a new row",
    remedy: "rescale the columns",
};

/// Every new row of one run, in memory that does not depend on how many there are.
#[derive(Debug, Clone)]
pub(in crate::resampling) struct Growths {
    growths: Vec<Growth>,
    /// Where each growth's rows begin, and last where they all end.
    starts: Vec<usize>,
    blend: Blend,
}

impl Growths {
    pub(super) fn new(growths: Vec<Growth>, blend: Blend) -> Self {
        let mut starts = vec![0];
        for (at, growth) in growths.iter().enumerate() {
            starts.push(starts[at] + growth.len());
        }
        Self {
            growths,
            starts,
            blend,
        }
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
    pub(in crate::resampling) fn write<F: Float>(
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
                growth.write(turns, x, &self.blend, cells);
            }
            self.blend.in_range(chunk)
        });
        if finite.contains(&false) {
            return Err(OVERFLOW);
        }
        Ok(())
    }

    /// Writes the new row between two parents that hold only these ascending `columns`. `narrow`
    /// rounds to the caller's float type.
    pub(in crate::resampling) fn write_sparse(
        &self,
        columns: &[usize],
        [from, to]: &[Vec<f64>; 2],
        step: f64,
        narrow: fn(f64) -> f64,
        out: &mut [f64],
    ) -> Result<()> {
        let blend = self.blend.among(columns);
        blend.between(from, to, step, out);
        out.iter_mut().for_each(|cell| *cell = narrow(*cell));
        blend.round(out);
        if blend.in_range(out) {
            Ok(())
        } else {
            Err(OVERFLOW)
        }
    }

    /// The classes of these new rows, each with the number of consecutive rows that have it.
    pub(in crate::resampling) fn runs(&self, rows: Range<usize>) -> Vec<(usize, usize)> {
        let spans = self.spans(rows);
        spans
            .map(|(growth, turns)| (growth.class(), turns.len()))
            .collect()
    }
}
