//! What every cleaner shares: checked input, a metric, the classes to clean and the rows left.

use ndarray::{ArrayView1, ArrayView2};

use super::Clean;
use crate::base::progress::Callback;
use crate::neighbors::{Neighbors, Search, Space};
use crate::resampling::input::{Input, Labels};
use crate::resampling::{Context, Resampled};
use crate::{Error, Float, Label, Result};

/// One run of a cleaner. Every list of rows here is ascending.
pub(super) struct Cleaning<'a, F: Float, L> {
    pub(super) labels: &'a Labels<L>,
    pub(super) space: Space<'a, F>,
    pub(super) report: Callback<'a>,
    /// For each class, whether it may lose rows.
    pub(super) cleaned: Vec<bool>,
    /// The rows still kept. Every class has one.
    pub(super) kept: Vec<usize>,
}

/// Runs `cleaner` on all rows and returns those that it leaves.
pub(super) fn run<F: Float, L: Label>(
    (x, y): (ArrayView2<'_, F>, ArrayView1<'_, L>),
    search: &Search,
    clean: &Clean<L>,
    context: &Context<'_>,
    cleaner: impl FnOnce(&mut Cleaning<'_, F, L>) -> Result<()>,
) -> Result<Resampled<F, L>> {
    let input = Input::new(x, y)?;
    let mut cleaning = Cleaning {
        labels: &input.labels,
        cleaned: clean.resolve(&input.labels)?,
        space: Space::new(search, &input.x)?,
        report: context.callback(),
        kept: (0..input.x.nrows()).collect(),
    };
    cleaner(&mut cleaning)?;
    input.keep(cleaning.kept)
}

impl<F: Float, L: Label> Cleaning<'_, F, L> {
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
            return Ok(());
        }
        let expected = format!("at least 1 and fewer than the {rows} rows that can vote");
        Err(Error::parameter("neighbors", k, expected))
    }

    pub(super) fn nearest(
        &self,
        queries: &[usize],
        among: &[usize],
        k: usize,
    ) -> Result<Neighbors> {
        self.space.nearest(queries, among, k, self.report)
    }

    /// Calls `visit` with each of `queries` and its `k` nearest other kept rows.
    pub(super) fn for_each_list(
        &self,
        queries: &[usize],
        k: usize,
        mut visit: impl FnMut(usize, &[usize]),
    ) -> Result<()> {
        if queries.is_empty() {
            return Ok(());
        }
        // A search of all rows against themselves computes each pair once, for both.
        let is_most = queries.len() > self.kept.len() / 2;
        let searched = if is_most { &self.kept } else { queries };
        let (lists, _) = self.nearest(searched, &self.kept, k)?.into_parts();
        let (lists, _) = lists.into_raw_vec_and_offset();
        let mut wanted = queries.iter().peekable();
        for (row, list) in searched.iter().zip(lists.chunks_exact(k)) {
            if wanted.next_if_eq(&row).is_some() {
                visit(*row, list);
            }
        }
        Ok(())
    }

    /// Removes the `marked` rows, but for protected ones. `remedy` is for a class left empty.
    pub(super) fn remove(
        &mut self,
        marked: impl Fn(usize) -> bool,
        remedy: &'static str,
    ) -> Result<()> {
        self.kept = self.kept_where(|row| !(self.is_cleaned(row) && marked(row)));
        match self.counts().iter().position(|&count| count == 0) {
            None => Ok(()),
            Some(class) => Err(Error::ClassEmptied {
                class: self.labels.name(class),
                remedy,
            }),
        }
    }

    /// One flag for each input row, all clear.
    pub(super) fn flags(&self) -> Vec<bool> {
        vec![false; self.labels.nrows()]
    }

    fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.labels.classes.len()];
        for &row in &self.kept {
            counts[self.labels.class_of(row)] += 1;
        }
        counts
    }
}
