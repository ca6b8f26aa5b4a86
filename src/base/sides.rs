//! Labels read as one positive class against the rest.

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::fmt::Debug;

use ndarray::ArrayView1;

use super::class_key::ClassKey;
use super::error::{Error, Result};
use super::floats::Floats;
use super::input::{self, Empty};
use super::label::Label;
use super::ties::{ScoreGroup, ScoreGroups, SortedScores};
use super::weights::Weights;
use super::{memory, parallel, sort};

/// Which rows are positive.
#[derive(Debug, Clone)]
pub(crate) struct Sides {
    pub(crate) is_positive: Vec<bool>,
    positive_rows: usize,
    /// The positive class, if it was [named](Self::named).
    pub(crate) key: ClassKey,
}

impl Sides {
    /// Neither class need occur, as in a small batch. But if two other labels have weight and
    /// `positive` does not occur, it is taken to be misspelt.
    pub(crate) fn named<L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized>(
        argument: &'static str,
        labels: ArrayView1<'_, L>,
        positive: &Q,
        weights: &Weights<'_>,
        empty: Empty,
    ) -> Result<Self> {
        let sides = Self::read(argument, labels, positive, empty)?;
        sides.check_spelling(labels, &positive, weights)?;
        let key = ClassKey::of(&positive);
        Ok(Self { key, ..sides })
    }

    fn check_spelling<L: Label>(
        &self,
        labels: ArrayView1<'_, L>,
        positive: &dyn Debug,
        weights: &Weights<'_>,
    ) -> Result<()> {
        if self.positive_rows > 0 {
            return Ok(());
        }
        let weighted = (labels.iter().enumerate()).filter(|&(row, _)| weights.get(row) > 0.0);
        let mut others = weighted.map(|(_, label)| label);
        let first = others.next();
        if others.clone().all(|label| Some(label) == first) {
            return Ok(());
        }
        let mut known = BTreeSet::new();
        known.extend(others.chain(first));
        let known = Vec::from_iter(known);
        Err(Error::unknown_class("positive", positive, &known))
    }

    fn read<L: Label + Borrow<Q>, Q: Ord + ?Sized>(
        argument: &'static str,
        labels: ArrayView1<'_, L>,
        positive: &Q,
        empty: Empty,
    ) -> Result<Self> {
        empty.check(argument, labels.len())?;
        let labels = input::contiguous(labels)?;
        // `Q` need not be `Sync`, so the threads compare against a label that equals it.
        let positive = labels.iter().find(|&label| label.borrow() == positive);
        Self::marked(labels.len(), &|start, flags| {
            if let Some(positive) = positive {
                for (flag, label) in flags.iter_mut().zip(&labels[start..]) {
                    *flag = label == positive;
                }
            }
        })
    }

    /// Reads the argument `actual`, in which the positive and the negative class must both have
    /// weight. `weights` has been checked against it.
    pub(crate) fn both<L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized>(
        actual: ArrayView1<'_, L>,
        positive: &Q,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        let sides = Self::read("actual", actual, positive, Empty::Reject)?;
        sides.require_both(&positive, weights).map(|()| sides)
    }

    /// The rows whose code is `positive`, against the rest.
    pub(crate) fn of_codes(codes: &[u32], positive: Option<usize>) -> Result<Self> {
        Self::marked(codes.len(), &|start, flags| {
            for (flag, &code) in flags.iter_mut().zip(&codes[start..]) {
                *flag = Some(code as usize) == positive;
            }
        })
    }

    pub(crate) fn of_flags(is_positive: Vec<bool>) -> Self {
        Self {
            positive_rows: is_positive.iter().filter(|&&flag| flag).count(),
            is_positive,
            key: ClassKey::UNKNOWN,
        }
    }

    /// `mark` sets the flags of the rows from a position on.
    fn marked(rows: usize, mark: &(dyn Fn(usize, &mut [bool]) + Sync)) -> Result<Self> {
        let mut is_positive = memory::filled("the positive flags", rows, false)?;
        let counts = parallel::map_chunks_mut(&mut is_positive, parallel::CHUNK, |start, flags| {
            mark(start, flags);
            flags.iter().map(|&flag| u32::from(flag)).sum::<u32>() as usize
        });
        Ok(Self {
            is_positive,
            positive_rows: counts.iter().sum(),
            key: ClassKey::UNKNOWN,
        })
    }

    /// Checks that the positive and the negative class both have weight in the argument `actual`.
    pub(crate) fn require_both(&self, positive: &dyn Debug, weights: &Weights<'_>) -> Result<()> {
        if !self.has_weight(true, weights) {
            let remedy = "include rows of it with a weight above 0, or check its spelling";
            return Err(Error::missing_class("actual", positive, remedy));
        }
        if !self.has_weight(false, weights) {
            return Err(Error::ClassCount {
                argument: "actual",
                found: 1,
                expected: "2 or more with a weight above 0, so include negative rows",
            });
        }
        Ok(())
    }

    pub(crate) fn has_weight(&self, positive: bool, weights: &Weights<'_>) -> bool {
        self.side(positive).any(|row| weights.get(row) > 0.0)
    }

    pub(crate) fn len(&self) -> usize {
        self.is_positive.len()
    }

    /// The number of positive or of negative rows, whatever they weigh.
    pub(crate) fn size(&self, positive: bool) -> usize {
        if positive {
            self.positive_rows
        } else {
            self.len() - self.positive_rows
        }
    }

    /// The total weight of the positive or of the negative rows.
    pub(crate) fn mass(&self, positive: bool, weights: &Weights<'_>) -> f64 {
        match weights.values() {
            None => self.size(positive) as f64,
            Some(weights) => self.side(positive).fold(0.0, |sum, row| sum + weights[row]),
        }
    }

    /// The positive or the negative rows, ascending.
    pub(crate) fn side(&self, positive: bool) -> impl Iterator<Item = usize> + Clone + '_ {
        // One wide compare passes over a block that holds no row of a rare class.
        const BLOCK: usize = 16;
        let blocks = self.is_positive.chunks(BLOCK).zip((0..).step_by(BLOCK));
        blocks
            .filter(move |(flags, _)| **flags != [!positive; BLOCK])
            .flat_map(|(flags, start)| flags.iter().zip(start..))
            .filter_map(move |(&flag, row)| (flag == positive).then_some(row))
    }

    /// The scores of the positive or of the negative rows, in order.
    pub(crate) fn sorted(
        &self,
        positive: bool,
        scores: &Floats<'_>,
        weights: &Weights<'_>,
    ) -> Result<SortedScores> {
        let size = self.size(positive);
        // The bucket sort reads every row twice, which a rare class repays later.
        let fewest = (self.len() / 8).clamp(sort::FEWEST_KEYS, 4 * sort::FEWEST_KEYS);
        if weights.values().is_none() && size >= fewest {
            return SortedScores::from_keys(sort::keys(scores, &self.is_positive, positive, size)?);
        }
        let rows = self.side(positive).map(|row| (row, scores.get(row)));
        SortedScores::of_rows(rows, size, weights)
    }

    /// The scores of the positive and of the negative rows, in order.
    pub(crate) fn both_sorted(
        &self,
        scores: &Floats<'_>,
        weights: &Weights<'_>,
    ) -> Result<[SortedScores; 2]> {
        let sorted = |positive| self.sorted(positive, scores, weights);
        Ok([sorted(true)?, sorted(false)?])
    }

    /// The distinct scores that have weight, descending, with the positive and negative weight at
    /// each.
    pub(crate) fn groups(
        &self,
        scores: &Floats<'_>,
        weights: &Weights<'_>,
    ) -> Result<Vec<ScoreGroup>> {
        let sorted = self.both_sorted(scores, weights)?;
        let merged = ScoreGroups::new(&sorted);
        let mut groups = memory::with_capacity("the ranking", merged.most())?;
        groups.extend(merged);
        Ok(groups)
    }
}
