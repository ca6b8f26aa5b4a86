//! The categories that new rows take.

use crate::base::memory;
use crate::base::seed::Stream;
use crate::neighbors::Rows;
use crate::{Float, Result};

/// For each base row and categorical column, the commonest codes among the base's voters.
#[derive(Debug, Clone)]
pub(super) struct Votes {
    columns: Vec<usize>,
    /// Where each base's winners for each column begin, and last where they all end.
    starts: Vec<usize>,
    winners: Vec<f64>,
}

impl Votes {
    /// `voters` holds `width` rows of `x` for each base.
    pub(super) fn count(
        x: Rows<'_>,
        columns: &[usize],
        voters: &[usize],
        width: usize,
    ) -> Result<Self> {
        let polls = voters.len() / width * columns.len();
        let mut starts = memory::with_capacity("the votes", polls + 1)?;
        let mut winners = memory::with_capacity("the votes", polls)?;
        let mut ballots = Vec::new();
        for rows in voters.chunks_exact(width) {
            for &column in columns {
                ballots.clear();
                ballots.extend(rows.iter().map(|&row| code(x.value(row, column))));
                ballots.sort_unstable_by(f64::total_cmp);
                let tallies = || ballots.chunk_by(|a, b| a == b || a.is_nan());
                let most = tallies().map(<[f64]>::len).fold(0, usize::max);
                starts.push(winners.len());
                winners.extend(tallies().filter(|t| t.len() == most).map(|t| t[0]));
            }
        }
        starts.push(winners.len());
        Ok(Self {
            columns: columns.to_vec(),
            starts,
            winners,
        })
    }

    /// Writes the categories of a new row of this base. Each row draws among tied codes afresh.
    pub(super) fn write<F: Float>(&self, base: usize, stream: &mut Stream, out: &mut [F]) {
        let polls = self.starts[base * self.columns.len()..].windows(2);
        for (&column, poll) in self.columns.iter().zip(polls) {
            out[column] = F::from_f64(self.winners[poll[0] + stream.below(poll[1] - poll[0])]);
        }
    }
}

/// Every gap is one level, which sorts last.
fn code(value: f64) -> f64 {
    if value.is_nan() {
        f64::NAN.abs()
    } else {
        value
    }
}
