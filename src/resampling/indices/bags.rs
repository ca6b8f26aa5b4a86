//! Balanced sets of rows for the members of an ensemble.

use std::fmt;

use ndarray::AsArray;

use crate::base::seed;
use crate::prevalence::{ClassCounts, PriorShift};
use crate::resampling::change::SizeChange;
use crate::resampling::labels::GroupedLabels;
use crate::resampling::{Selection, Target, limits};
use crate::{Label, Result};

/// Draws independent undersamples of the rows, one for each member of an ensemble.
///
/// One undersample discards most of the majority class; many undersamples, each with its own model,
/// use all of it. With boosted members that is EasyEnsemble (Liu, Wu and Zhou, 2009), and with
/// trees and [`bootstrap`](Self::bootstrap) a balanced random forest (Chen, Liaw and Breiman,
/// 2004). Every bag has the same class sizes, so one exact correction serves the averaged
/// probabilities.
///
/// ```
/// use counterweight::resampling::BalancedBags;
///
/// // One feature with two values. Fraud is 1% of the rows at 0, and 20% of those at 1.
/// let x: Vec<usize> = (0..2200).map(|row| usize::from(row >= 2000)).collect();
/// let y: Vec<bool> = (0..2200).map(|row| row < 20 || row >= 2160).collect();
///
/// // Any learner will do. This one predicts the share of fraud at each value.
/// let fit = |rows: &[usize]| {
///     [0, 1].map(|value| {
///         let here = rows.iter().filter(|&&row| x[row] == value);
///         here.clone().filter(|&&row| y[row]).count() as f64 / here.count() as f64
///     })
/// };
///
/// let bags = BalancedBags::new().bags(50).draw(&y, 42)?;
/// let models: Vec<[f64; 2]> = bags.iter().map(|bag| fit(bag.rows())).collect();
/// let mean = [0, 1].map(|value| models.iter().map(|model| model[value]).sum::<f64>() / 50.0);
/// assert!(mean[0] > 0.25 && mean[1] > 0.85);
///
/// let p = bags.correction().apply_binary(&mean, &true)?;
/// assert!((p[0] - 0.01).abs() < 0.001 && (p[1] - 0.2).abs() < 0.03);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[doc(alias("EasyEnsemble", "BalancedBagging", "BalancedRandomForest"))]
#[derive(Debug, Clone, PartialEq)]
pub struct BalancedBags<L: Label> {
    bags: usize,
    target: Target<L>,
    bootstrap: bool,
}

impl<L: Label> BalancedBags<L> {
    /// 10 bags, each with the whole smallest class and as many distinct rows of every other.
    pub fn new() -> Self {
        Self {
            bags: 10,
            target: Target::Balance,
            bootstrap: false,
        }
    }

    /// Sets the number of bags. Asking for more leaves the earlier ones as they were.
    #[must_use]
    pub fn bags(mut self, bags: usize) -> Self {
        self.bags = bags;
        self
    }

    /// Sets the class sizes of each bag, as for an undersampler.
    #[must_use]
    pub fn target(mut self, target: Target<L>) -> Self {
        self.target = target;
        self
    }

    /// Sets whether to draw every class with replacement, the smallest too, so that the bags differ
    /// in their minority rows as well and each leaves some [out](Bags::out_of_bag).
    #[must_use]
    pub fn bootstrap(mut self, bootstrap: bool) -> Self {
        self.bootstrap = bootstrap;
        self
    }

    /// The bags for the labels `y`.
    ///
    /// # Errors
    ///
    /// If `y` is empty, the number of bags is not from 1 to 1,000,000, or the target is not
    /// valid.
    pub fn draw<'a>(&self, y: impl AsArray<'a, L>, seed: u64) -> Result<Bags<L>>
    where
        L: 'a,
    {
        let len = limits::size("bags", self.bags, limits::COUNT)?;
        let (classes, labels) = GroupedLabels::encode(y.into())?;
        let sizes = self.target.under(&classes, &labels.counts)?;
        Ok(Bags {
            change: SizeChange::new(&classes, labels.counts.clone(), sizes, true)?,
            labels,
            len,
            bootstrap: self.bootstrap,
            seed,
        })
    }
}

impl<L: Label> Default for BalancedBags<L> {
    fn default() -> Self {
        Self::new()
    }
}

/// The bags that [`BalancedBags`] drew.
///
/// Each bag is made on demand, the same every time, so they take no memory and threads can fetch
/// their own with [`get`](Self::get). Printing it gives a table of one bag's class sizes.
#[derive(Debug, Clone)]
pub struct Bags<L: Label> {
    labels: GroupedLabels,
    change: SizeChange<L>,
    len: usize,
    bootstrap: bool,
    seed: u64,
}

impl<L: Label> Bags<L> {
    /// The number of bags, at least 1.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// One bag, with its rows ascending, or `None` past the last.
    pub fn get(&self, bag: usize) -> Option<Selection<L>> {
        (bag < self.len).then(|| self.selection(bag))
    }

    /// Every bag, in order.
    pub fn iter(
        &self,
    ) -> impl ExactSizeIterator<Item = Selection<L>> + DoubleEndedIterator + Clone + Send + Sync
    {
        (0..self.len).map(|bag| self.selection(bag))
    }

    /// The rows that a bag lacks, ascending, on which its model can be evaluated. `None` past the
    /// last bag.
    ///
    /// They hold a far smaller share of the minority class than the input does, and none of it
    /// without [`bootstrap`](BalancedBags::bootstrap).
    pub fn out_of_bag(&self, bag: usize) -> Option<Vec<usize>> {
        let mut is_out = vec![true; self.labels.nrows()];
        for &row in self.get(bag)?.rows() {
            is_out[row] = false;
        }
        Some((0..is_out.len()).filter(|&row| is_out[row]).collect())
    }

    /// The class sizes of the input.
    pub fn counts_before(&self) -> &ClassCounts<L> {
        &self.change.before
    }

    /// The class sizes of every bag.
    pub fn counts_after(&self) -> &ClassCounts<L> {
        &self.change.after
    }

    /// The prior shift that moves probabilities learnt from any of the bags back to the prevalence
    /// of the input. Average the members' probabilities first, then correct the mean: no shift
    /// moves a single member's prediction of 0 or 1.
    pub fn correction(&self) -> PriorShift<L> {
        self.change.correction.clone()
    }

    fn selection(&self, bag: usize) -> Selection<L> {
        let seed = seed::derive(self.seed, &[bag]);
        let sizes = self.change.after.counts();
        Selection {
            rows: self.labels.sample_all(sizes, &|_| self.bootstrap, seed),
            change: self.change.clone(),
        }
    }
}

impl<L: Label> fmt::Display for Bags<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.change.fmt(f)
    }
}
