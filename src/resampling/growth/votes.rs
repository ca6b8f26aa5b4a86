//! The categories that new rows take.

use crate::base::input::Matrix;
use crate::base::seed::Stream;
use crate::base::{memory, order};
use crate::neighbors::{InputRows, code_key};
use crate::{Float, Result};

/// The categorical columns, in sets that a new row takes from one voter.
///
/// A column of more than two codes is a set of its own. The other columns may be the one-hot
/// encoding of a category, which separate votes could leave all 0, so together they are one set.
#[derive(Debug, Clone)]
pub(in crate::resampling) struct ColumnSets(Vec<Vec<usize>>);

impl ColumnSets {
    pub(in crate::resampling) fn new(x: InputRows<'_>, columns: &[usize]) -> Self {
        let is_dummy = |&column: &usize| {
            let codes = (0..x.nrows()).map(|row| x.value(row, column));
            let mut codes = codes.filter(|code| !code.is_nan());
            let first = codes.next();
            let mut others = codes.filter(|&code| Some(code) != first);
            let second = others.next();
            others.all(|code| Some(code) == second)
        };
        let (dummies, others): (Vec<usize>, Vec<usize>) =
            columns.iter().copied().partition(is_dummy);
        let mut sets: Vec<Vec<usize>> = others.into_iter().map(|column| vec![column]).collect();
        sets.extend((!dummies.is_empty()).then_some(dummies));
        Self(sets)
    }
}

/// For each base row and set of columns, the voters whose codes agree most with all the voters'. In
/// one column, or in the dummies of one category, those voters have the most frequent level.
#[derive(Debug, Clone)]
pub(super) struct CategoryVotes {
    sets: ColumnSets,
    /// Where each base's winners for each set begin, and last where they all end.
    starts: Vec<usize>,
    /// One row for each distinct choice of codes.
    winners: Vec<usize>,
}

impl CategoryVotes {
    /// `voters` holds `width` rows of `x` for each base.
    pub(super) fn count(
        x: InputRows<'_>,
        sets: &ColumnSets,
        voters: &[usize],
        width: usize,
    ) -> Result<Self> {
        let polls = voters.len() / width * sets.0.len();
        let mut starts = memory::with_capacity("the votes", polls + 1)?;
        let mut winners = memory::with_capacity("the votes", polls)?;
        let (mut ballots, mut agreements, mut best) = (Vec::new(), Vec::new(), Vec::new());
        for rows in voters.chunks_exact(width) {
            for columns in &sets.0 {
                agreements.clear();
                agreements.resize(width, 0);
                for &column in columns {
                    ballots.clear();
                    ballots.extend(rows.iter().map(|&row| code(x, row, column)).zip(0..width));
                    order::sort_keys(&mut ballots);
                    for alike in ballots.chunk_by(|a, b| a.0 == b.0) {
                        alike
                            .iter()
                            .for_each(|&(_, at)| agreements[at] += alike.len());
                    }
                }
                let most = agreements.iter().copied().fold(0, usize::max);
                let codes = |row: usize| columns.iter().map(move |&column| code(x, row, column));
                best.clear();
                best.extend(
                    (0..width)
                        .filter(|&at| agreements[at] == most)
                        .map(|at| rows[at]),
                );
                best.sort_unstable_by(|&a, &b| codes(a).cmp(codes(b)));
                best.dedup_by(|a, b| codes(*a).eq(codes(*b)));
                starts.push(winners.len());
                winners.extend(&best);
            }
        }
        starts.push(winners.len());
        Ok(Self {
            sets: sets.clone(),
            starts,
            winners,
        })
    }

    /// Writes the categories of a new row of this base. Each new row breaks a tie between winners
    /// at random.
    pub(super) fn write<F: Float>(
        &self,
        base: usize,
        stream: &mut Stream,
        x: &Matrix<'_, F>,
        out: &mut [F],
    ) {
        let polls = self.starts[base * self.sets.0.len()..].windows(2);
        for (columns, poll) in self.sets.0.iter().zip(polls) {
            let winner = x.row(self.winners[poll[0] + stream.below(poll[1] - poll[0])]);
            (columns.iter()).for_each(|&column| out[column] = winner[column]);
        }
    }
}

fn code(x: InputRows<'_>, row: usize, column: usize) -> u64 {
    code_key(x.value(row, column))
}
