//! The rows that a cleaner has not yet removed, and the searches among them.

use crate::neighbors::{Distances, Poll};
use crate::resampling::input::SamplerInput;
use crate::resampling::labels::GroupedLabels;
use crate::resampling::limits;
use crate::resampling::plan::Plan;
use crate::{Error, Result};

/// One run of a cleaner. Every list of rows here is ascending.
pub(super) struct Remaining<'a> {
    pub(super) input: &'a SamplerInput<'a>,
    pub(super) labels: &'a GroupedLabels,
    pub(super) distances: Distances<'a>,
    /// For each class, whether it may lose rows.
    pub(super) cleaned: Vec<bool>,
    /// The rows still kept. Every class has one.
    pub(super) kept: Vec<usize>,
}

impl Remaining<'_> {
    /// Runs `cleaner` on all rows, and plans to keep the rows that remain.
    pub(super) fn plan(
        input: &SamplerInput<'_>,
        cleaned: Vec<bool>,
        cleaner: &dyn Fn(&mut Remaining<'_>) -> Result<()>,
    ) -> Result<Plan> {
        input.check()?;
        let mut remaining = Remaining {
            input,
            labels: input.labels,
            distances: input.distances()?,
            cleaned,
            kept: (0..input.x.nrows()).collect(),
        };
        cleaner(&mut remaining)?;
        Ok(Plan::kept(input.labels, remaining.kept))
    }

    pub(super) fn is_cleaned(&self, row: usize) -> bool {
        self.cleaned[self.labels.class_of(row)]
    }

    pub(super) fn differ(&self, row: usize, other: usize) -> bool {
        self.labels.codes[row] != self.labels.codes[other]
    }

    pub(super) fn kept_where(&self, wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let kept = self.kept.iter().copied();
        kept.filter(|&row| wanted(row)).collect()
    }

    /// The kept rows of the largest class, and all other kept rows.
    pub(super) fn largest_and_rest(&self) -> (Vec<usize>, Vec<usize>) {
        let counts = self.counts();
        let class_of = |row| self.labels.class_of(row);
        let first = self.kept.iter().rev().max_by_key(|&&r| counts[class_of(r)]);
        let largest = first.map(|&row| class_of(row));
        let kept = self.kept.iter();
        kept.partition(|&&row| Some(class_of(row)) == largest)
    }

    /// Checks that every kept row has `k` others to vote on it.
    pub(super) fn check_voters(&self, k: usize) -> Result<()> {
        let rows = self.kept.len();
        if (1..rows).contains(&k) {
            return limits::neighbors("neighbors", k, 1, rows).map(drop);
        }
        let expected = format!("at least 1 and fewer than the {rows} rows that can vote");
        Err(Error::parameter("neighbors", k, expected))
    }

    /// Votes of `k` among the `candidates`.
    pub(super) fn poll<'p>(&'p self, candidates: &'p [usize], k: usize) -> Poll<'p> {
        self.input.poll(&self.distances, candidates, k)
    }

    /// Removes the `marked` rows, except protected ones. `remedy` goes into the error if a class
    /// loses all its rows.
    pub(super) fn remove(
        &mut self,
        marked: impl Fn(usize) -> bool,
        remedy: &'static str,
    ) -> Result<()> {
        self.kept = self.kept_where(|row| !(self.is_cleaned(row) && marked(row)));
        match self.counts().iter().position(|&count| count == 0) {
            None => Ok(()),
            Some(class) => Err(Error::ClassEmptied {
                class: self.input.name(class),
                remedy,
            }),
        }
    }

    /// One flag for each input row, all clear.
    pub(super) fn flags(&self) -> Vec<bool> {
        vec![false; self.labels.nrows()]
    }

    fn counts(&self) -> Vec<usize> {
        self.labels.count(self.kept.iter().copied())
    }
}
