//! Stratified k-fold cross-validation.

use ndarray::AsArray;

use super::groups::Groups;
use super::strata::Strata;
use super::{Split, limits};
use crate::base::{memory, parallel, seed};
use crate::{Error, Label, Result};

/// Divides rows into folds with the same prevalence, and tests on each fold in turn.
///
/// Every training part has every class, and no fold is empty. A class with fewer rows than there
/// are folds is missing from some test parts, so measure on the [pooled
/// predictions](crate::pipeline::OutOfFold) and not fold by fold.
///
/// This covers scikit-learn's `StratifiedKFold`, `RepeatedStratifiedKFold` and
/// `StratifiedGroupKFold`. Unlike the first and the last it shuffles by default. It returns an
/// error for a class of one row, which one training part would lack.
///
/// ```
/// use counterweight::validation::StratifiedKFold;
///
/// let y = [0, 0, 0, 0, 0, 0, 1, 1, 1];
/// for split in StratifiedKFold::new().folds(3).split(&y, 42)? {
///     let rare = split.test().iter().filter(|&&row| y[row] == 1).count();
///     assert_eq!((split.train().len(), split.test().len(), rare), (6, 3, 1));
/// }
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct StratifiedKFold {
    folds: usize,
    repeats: usize,
    shuffle: bool,
    train_on_singletons: bool,
}

impl Default for StratifiedKFold {
    fn default() -> Self {
        Self::new()
    }
}

impl StratifiedKFold {
    /// Five shuffled folds, once.
    pub fn new() -> Self {
        Self {
            folds: 5,
            repeats: 1,
            shuffle: true,
            train_on_singletons: false,
        }
    }

    /// The number of folds, from 2 to 100,000. The default is 5.
    #[must_use]
    pub fn folds(mut self, folds: usize) -> Self {
        self.folds = folds;
        self
    }

    /// How many times to shuffle and divide the rows, for at most 100,000 splits in all. The
    /// default is 1.
    ///
    /// The splits come one repeat after another, and adding repeats leaves the earlier ones as they
    /// were.
    #[must_use]
    pub fn repeats(mut self, repeats: usize) -> Self {
        self.repeats = repeats;
        self
    }

    /// Whether to shuffle, as by default. If not, the seed is ignored, and [`split`](Self::split)
    /// gives each fold a run of consecutive rows of each class, exactly as scikit-learn does.
    #[must_use]
    pub fn shuffle(mut self, shuffle: bool) -> Self {
        self.shuffle = shuffle;
        self
    }

    /// Whether a class with one row, or one group, stays in every training part and is never
    /// tested. By default it is an error.
    #[must_use]
    pub fn train_on_singletons(mut self, train_on_singletons: bool) -> Self {
        self.train_on_singletons = train_on_singletons;
        self
    }

    /// The `folds × repeats` splits of the rows of `labels`.
    ///
    /// Within a repeat, folds differ by at most one row in size and in each class.
    ///
    /// # Errors
    ///
    /// If the folds or repeats are outside their limits, or there are repeats without shuffling; if
    /// there are fewer rows than folds; if a class has one row and
    /// [`train_on_singletons`](Self::train_on_singletons) is off; or if the splits are too large to
    /// hold.
    pub fn split<'a, L: Label + 'a>(
        &self,
        labels: impl AsArray<'a, L>,
        seed: u64,
    ) -> Result<Vec<Split>> {
        self.check()?;
        let labels = labels.into();
        let strata = Strata::new(labels, ("folds", self.folds), self.train_on_singletons)?;
        self.repeat(labels.len(), seed, |seed| {
            // A class's spare rows go to the folds after those that took the last class's.
            let mut first = 0;
            let quotas = |_, parts: &mut [u32]| {
                let (each, spare) = (parts.len() / self.folds, parts.len() % self.folds);
                let mut start = 0;
                for fold in 0..self.folds {
                    let turn = (fold + self.folds - first) % self.folds;
                    let size = each + usize::from(turn < spare);
                    parts[start..][..size].fill(fold as u32);
                    start += size;
                }
                first = (first + spare) % self.folds;
            };
            strata.assign(quotas, seed)
        })
    }

    /// As [`split`](Self::split), keeping the rows of one group, such as a patient or an account,
    /// in one fold.
    ///
    /// Groups are placed roughly from the largest down, each where it leaves the classes most
    /// evenly distributed, and are then moved while a move brings a class to a fold that lacks it
    /// or makes the distribution more even. This is a local search, so a better arrangement may
    /// exist. With two classes, each reaches as many folds as it has groups. If that leaves a class
    /// in one fold only, a search with backtracking looks for an arrangement that does not.
    ///
    /// The draw is not uniform: where a group goes depends on its size and classes.
    ///
    /// ```
    /// use counterweight::validation::StratifiedKFold;
    ///
    /// let ill = [true, false, true, false, false, false];
    /// let patient = ["ann", "ann", "bo", "bo", "cy", "di"];
    /// for split in StratifiedKFold::new().folds(2).split_groups(&ill, &patient, 42)? {
    ///     assert_eq!(split.test().contains(&0), split.test().contains(&1));
    ///     assert_eq!(split.test().len(), 3);
    /// }
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`split`](Self::split), counting groups in place of rows; if `groups` and `labels`
    /// differ in length; or if no arrangement is found that trains on every class every time.
    pub fn split_groups<'a, 'g, L: Label + 'a, G: Label + 'g>(
        &self,
        labels: impl AsArray<'a, L>,
        groups: impl AsArray<'g, G>,
        seed: u64,
    ) -> Result<Vec<Split>> {
        self.check()?;
        let labels = labels.into();
        let groups = Groups::new(labels, groups.into(), self.folds, self.train_on_singletons)?;
        let shares = vec![1.0 / self.folds as f64; self.folds];
        let splits = self.repeat(labels.len(), seed, |seed| {
            groups.assign(&shares, self.folds, seed)
        })?;
        let structure = groups.structure();
        Ok(splits
            .into_iter()
            .map(|split| split.with(&structure))
            .collect())
    }

    fn check(&self) -> Result<()> {
        limits::repeats(self.repeats, limits::folds(self.folds, 2)?)?;
        if self.repeats > 1 && !self.shuffle {
            let expected = "1 without shuffling, as every repeat would be the same";
            return Err(Error::parameter("repeats", self.repeats, expected));
        }
        Ok(())
    }

    /// The splits of every repeat. `assign` gives each row's fold.
    fn repeat(
        &self,
        rows: usize,
        seed: u64,
        assign: impl Fn(Option<u64>) -> Result<Vec<u32>>,
    ) -> Result<Vec<Split>> {
        const WHAT: &str = "the splits";
        let count = memory::area(WHAT, self.folds, self.repeats)?;
        memory::probe::<usize>(WHAT, memory::area(WHAT, count, rows)?)?;
        let mut splits = memory::with_capacity(WHAT, count)?;
        for repeat in 0..self.repeats {
            let parts = assign(self.shuffle.then(|| seed::derive(seed, &[repeat])))?;
            let folds_per_task = parallel::rows_per_chunk(rows);
            let made = parallel::try_map_ranges(self.folds, folds_per_task, |folds| {
                folds
                    .map(|fold| Split::holding_out(&parts, fold))
                    .collect::<Result<Vec<_>>>()
            })?;
            splits.extend(made.into_iter().flatten());
        }
        Ok(splits)
    }
}
