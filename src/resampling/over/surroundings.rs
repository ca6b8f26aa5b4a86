//! How far each row of a growing class is surrounded by other classes.

use crate::Result;
use crate::neighbors::{Distances, Voters};
use crate::resampling::input::Input;

/// The k nearest rows of any class around one row, with all that tie with the k-th.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Around {
    pub(super) voters: u64,
    /// How many of them are of other classes.
    pub(super) rivals: u64,
    pub(super) nearest_rival: Option<usize>,
}

/// What is around each row of the growing classes.
#[derive(Debug)]
pub(super) struct Surroundings {
    /// The rows of the growing classes, ascending.
    rows: Vec<usize>,
    around: Vec<Around>,
}

impl Surroundings {
    /// Looks at the `k` nearest rows of any class, in one search for all classes.
    pub(super) fn new(
        distances: &Distances<'_>,
        input: &Input<'_>,
        needs: &[(usize, usize)],
        k: usize,
    ) -> Result<Self> {
        let labels = input.labels;
        let members = needs.iter().flat_map(|&(class, _)| &labels.rows[class]);
        let mut rows: Vec<usize> = members.copied().collect();
        rows.sort();
        let mut around = vec![Around::default(); rows.len()];
        if k > 0 {
            let all: Vec<usize> = (0..labels.nrows()).collect();
            let poll = input.poll(distances, &all, k);
            poll.run(&rows, &mut |copies, voters| {
                let is_rival = |v: &&Voters<'_>| labels.codes[v.rows[0]] != labels.codes[copies[0]];
                let rivals = || voters.iter().filter(is_rival);
                let found = Around {
                    voters: voters.iter().map(|v| v.votes as u64).sum(),
                    rivals: rivals().map(|v| v.votes as u64).sum(),
                    nearest_rival: rivals().next().map(|v| v.rows[0]),
                };
                (copies.iter()).for_each(|&row| around[position(&rows, row)] = found);
            })?;
        }
        Ok(Self { rows, around })
    }

    pub(super) fn of(&self, row: usize) -> Around {
        self.around[position(&self.rows, row)]
    }
}

fn position(rows: &[usize], row: usize) -> usize {
    rows.partition_point(|&other| other < row)
}
