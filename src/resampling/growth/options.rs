//! The options that every kind of SMOTE has.

use super::{Columns, Need};
use crate::base::input;
use crate::neighbors::Search;
use crate::resampling::Target;
use crate::resampling::input::Labels;
use crate::{Error, Label, Result};

#[derive(Debug, Clone, PartialEq)]
pub(in crate::resampling) struct Options<L: Label> {
    pub(in crate::resampling) target: Target<L>,
    pub(in crate::resampling) neighbors: usize,
    pub(in crate::resampling) shrink_neighbors: bool,
    pub(in crate::resampling) search: Search,
    pub(in crate::resampling) columns: Columns,
}

impl<L: Label> Options<L> {
    pub(in crate::resampling) fn new() -> Self {
        Self {
            target: Target::Balance,
            neighbors: 5,
            shrink_neighbors: false,
            search: Search::new(),
            columns: Columns::default(),
        }
    }

    /// Checks, before any search, that each class that grows is large enough.
    pub(in crate::resampling) fn check(&self, labels: &Labels<L>, needs: &[Need]) -> Result<()> {
        input::at_least("neighbors", self.neighbors, 1)?;
        let too_small = |need: &&Need| labels.counts[need.class] <= self.neighbors;
        match needs.iter().find(too_small) {
            Some(need) if !self.shrink_neighbors => Err(Error::ClassTooSmall {
                class: labels.name(need.class),
                size: labels.counts[need.class],
                argument: "neighbors",
                value: self.neighbors,
                remedy: "a class needs more rows than neighbours, so lower `neighbors`, set \
                         `shrink_neighbors(true)`, or leave the class out of the target",
            }),
            _ => Ok(()),
        }
    }

    /// The neighbours to use among this many rows: 0 for a single row.
    pub(in crate::resampling) fn neighbors_among(&self, rows: usize) -> usize {
        self.neighbors.min(rows - 1)
    }
}
