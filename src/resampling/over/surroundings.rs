//! How far each row of a growing class is surrounded by other classes.

use crate::Result;
use crate::neighbors::{Distances, Ties};
use crate::resampling::input::Input;

/// For each row of the growing classes, the rows of other classes among its nearest: its rivals.
#[derive(Debug)]
pub(super) struct Surroundings {
    /// The rows of the growing classes, ascending.
    rows: Vec<usize>,
    counts: Vec<usize>,
    nearest: Vec<Option<usize>>,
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
        let (mut counts, mut nearest) = (vec![0; rows.len()], vec![None; rows.len()]);
        if k > 0 && !rows.is_empty() {
            let all: Vec<usize> = (0..labels.nrows()).collect();
            let found = distances.nearest(&rows, &all, k, Ties::Shuffled, input.report())?;
            for (at, near) in found.indices().rows().into_iter().enumerate() {
                let is_rival = |&other: &usize| labels.class_of(other) != labels.class_of(rows[at]);
                counts[at] = near.iter().copied().filter(is_rival).count();
                nearest[at] = near.iter().copied().find(is_rival);
            }
        }
        Ok(Self {
            rows,
            counts,
            nearest,
        })
    }

    pub(super) fn rivals(&self, row: usize) -> usize {
        self.counts[self.position(row)]
    }

    pub(super) fn nearest_rival(&self, row: usize) -> Option<usize> {
        self.nearest[self.position(row)]
    }

    fn position(&self, row: usize) -> usize {
        self.rows.partition_point(|&other| other < row)
    }
}
