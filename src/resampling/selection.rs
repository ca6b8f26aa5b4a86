//! Rows chosen from labels alone.

use std::fmt;

use ndarray::{Array, AsArray, RemoveAxis};

use super::change::SizeChange;
use super::labels::GroupedLabels;
use super::origin;
use crate::prevalence::{ClassCounts, PriorShift};
use crate::{Label, Result};

/// Row indices chosen at random within each class, with their correction.
///
/// A random sampler returns it for data that is not a matrix of floats: files, texts, a data frame
/// or a tensor.
///
/// ```
/// use counterweight::resampling::RandomUnder;
///
/// let files = ["a.png", "b.png", "c.png", "d.png"];
/// let chosen = RandomUnder::new().indices(&["cat", "cat", "lynx", "cat"], 42)?;
/// assert_eq!(chosen.rows().len(), 2);
/// assert!(chosen.carry(&files)?.iter().any(|&file| file == "c.png"));
/// assert_eq!(chosen.correction().factors(), [1.0, 1.0 / 3.0]);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Selection<L: Label> {
    pub(super) rows: Vec<usize>,
    pub(super) change: SizeChange<L>,
}

impl<L: Label> Selection<L> {
    /// Wraps rows that were drawn without regard to their features.
    pub(super) fn new(classes: &[L], labels: GroupedLabels, rows: Vec<usize>) -> Result<Self> {
        let sizes = labels.count(rows.iter().copied());
        let change = SizeChange::new(classes, labels.counts, sizes, true)?;
        Ok(Self { rows, change })
    }

    /// The chosen rows of the input. A row may appear more than once.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// The chosen rows, without a copy.
    pub fn into_rows(self) -> Vec<usize> {
        self.rows
    }

    /// The class sizes of the input.
    pub fn counts_before(&self) -> &ClassCounts<L> {
        &self.change.before
    }

    /// The class sizes of the chosen rows.
    pub fn counts_after(&self) -> &ClassCounts<L> {
        &self.change.after
    }

    /// The prior shift that moves the probabilities of a model trained on the chosen rows back to
    /// the prevalence of the input. It is exact, as each class keeps its own distribution.
    pub fn correction(&self) -> PriorShift<L> {
        self.change.correction.clone()
    }

    /// The chosen rows of any array whose first axis runs over the input rows.
    ///
    /// # Errors
    ///
    /// If `values` does not have one entry for each input row, or the result is too large.
    pub fn carry<'a, T: Clone + 'a, D: RemoveAxis>(
        &self,
        values: impl AsArray<'a, T, D>,
    ) -> Result<Array<T, D>> {
        let rows = self.rows.iter().copied();
        origin::carry(values.into(), self.change.before.total(), rows)
    }
}

impl<L: Label> fmt::Display for Selection<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.change.fmt(f)
    }
}
