//! The part of a run that needs neither the float type nor the label type, and so is compiled once.

use std::ops::Range;

use super::batch::Provenance;
use super::notes::Notes;
use super::options::GroupsInTime;
use super::pooled;
use crate::base::weights::{WeightKind, Weights};
use crate::base::{input, seed};
use crate::learners::folds::{self, FoldRows, MOST_CASES, Part, Splitter};
use crate::learners::rows::AnyRows;
use crate::validation::{Split, Structure};
use crate::{Error, Result};

/// What a run knows about its input rows, apart from their features.
pub(super) struct RunRows<'r> {
    pub(super) codes: &'r [u32],
    pub(super) classes: usize,
    pub(super) weights: &'r Weights<'r>,
    pub(super) splits: Option<&'r [Split]>,
    pub(super) structure: Option<&'r Structure>,
    pub(super) groups_in_time: Option<&'r GroupsInTime>,
    /// The rows whose weight is above 0.
    pub(super) rows: &'r [usize],
    /// For each row, the first row that it is a duplicate of, or else itself.
    pub(super) originals: &'r [usize],
    pub(super) seed: u64,
}

/// The weights, if they are counts.
pub(super) fn counts<'w>(weights: &'w Weights<'_>) -> Option<&'w [f64]> {
    (weights.values()).filter(|_| weights.kind() == WeightKind::Counts)
}

/// Checks any counts, and returns the [`rows`](RunRows::rows) and [`originals`](RunRows::originals).
pub(super) fn rows_and_originals(
    x: &dyn AnyRows,
    codes: &[u32],
    weights: &Weights<'_>,
) -> Result<(Vec<usize>, Vec<usize>)> {
    let len = codes.len();
    let rows = Vec::from_iter((0..len).filter(|&row| weights.get(row) > 0.0));
    let Some(counts) = counts(weights) else {
        let originals = folds::originals(x, codes, &rows);
        return Ok((rows, originals));
    };
    let expected = "a whole number of rows (other weights are `Weighted::sampled`)";
    input::check_each("weights", counts, None, expected, |count: f64| {
        count.fract() == 0.0
    })?;
    let total = weights.total(len);
    if total > MOST_CASES {
        let found = format_args!("counts of {total:e} rows");
        let expected = "at most 1e15 (other weights are `Weighted::sampled`)";
        return Err(Error::parameter("weights", found, expected));
    }
    // With counts, equal rows are independent observations and not duplicates.
    Ok((rows, (0..len).collect()))
}

impl<'r> RunRows<'r> {
    /// All the rows that take part.
    pub(super) fn whole(&self) -> FoldRows {
        FoldRows::whole(self.rows.to_vec(), counts(self.weights))
    }

    pub(super) fn splitter(&self) -> Splitter<'r> {
        let given = (self.splits, self.structure);
        Splitter::new(given, self.codes, self.originals, self.whole(), self.seed)
    }

    /// The folds of `side` for early stopping: the user's splits as far as they lie within it, or
    /// else the pipeline's own folds.
    pub(super) fn stopping_parts(&self, side: &FoldRows) -> Option<Vec<Part>> {
        let seed = seed::derive(self.seed, &[1, 0]);
        [self.splits, None].into_iter().find_map(|splits| {
            Splitter::new(
                (splits, self.structure),
                self.codes,
                self.originals,
                side.clone(),
                seed,
            )
            .stopping_parts(self.classes)
        })
    }

    /// The range of folds in each repeat. A new repeat starts where a row would be tested again.
    pub(super) fn repeats(&self, parts: &[Part]) -> Vec<Range<usize>> {
        let (mut starts, mut last_tested) = (vec![0], vec![None; self.originals.len()]);
        for (at, part) in parts.iter().enumerate().filter(|_| self.splits.is_some()) {
            if (part.test.rows.iter()).any(|&row| last_tested[row] >= starts.last().copied()) {
                starts.push(at);
            }
            (part.test.rows.iter()).for_each(|&row| last_tested[row] = Some(at));
        }
        starts.push(parts.len());
        starts.windows(2).map(|ends| ends[0]..ends[1]).collect()
    }

    /// Keeps the folds that have every class to train on, which an early period may not.
    /// `missing_class` makes the error for a class code and a remedy.
    pub(super) fn keep_trainable(
        &self,
        parts: &mut Vec<Part>,
        missing_class: &dyn Fn(usize, &'static str) -> Error,
    ) -> Result<Notes> {
        if parts.iter().all(|part| part.test.rows.is_empty()) {
            let found = format_args!("a list with no rows to test on");
            let expected = "test rows that have weight and are not duplicates of training rows \
                            (and, to compare for a guarantee, a split before the last)";
            return Err(Error::parameter("splits", found, expected));
        }
        if let (Some(GroupsInTime { times, .. }), None) = (self.groups_in_time, self.splits) {
            parts.iter_mut().for_each(|part| drop_future(part, times));
        }
        let (codes, classes) = (self.codes, self.classes);
        let untrained = |part: &Part| absent_classes(&mut part.train.rows.iter(), codes, classes);
        let (splits, absent_from_last) = (parts.len(), untrained(&parts[parts.len() - 1]));
        parts.retain(|part| untrained(part).is_empty());
        if parts.is_empty() {
            let remedy = "the last split's training rows lack it, and no split in use has every \
                          class to train on";
            return Err(missing_class(absent_from_last[0], remedy));
        }
        let mut tested = parts.iter().flat_map(|part| &part.test.rows);
        let untested = absent_classes(&mut tested, codes, classes);
        if classes - untested.len() < 2 {
            let remedy = "some of its rows must be held out, so it needs at least two that differ";
            return Err(missing_class(untested[0], remedy));
        }
        let is_duplicate = |&(row, &original): &(usize, &usize)| row != original;
        Ok(Notes {
            copies: self
                .originals
                .iter()
                .enumerate()
                .filter(is_duplicate)
                .count(),
            splits,
            skipped_splits: splits - parts.len(),
            backtest: Vec::new(),
        })
    }

    /// The input rows and weights that a fit on `side` starts from. With `repeat`, counted rows of
    /// `width` cells are repeated and get no weights.
    pub(super) fn provenance(
        &self,
        side: &FoldRows,
        repeat: bool,
        width: usize,
    ) -> Result<Provenance> {
        let is_repeated = repeat && side.counts.is_some();
        let FoldRows { rows, counts } = match is_repeated {
            true => side.repeated(width)?,
            false => side.clone(),
        };
        let units = match (self.structure, self.groups_in_time) {
            (Some(Structure::Groups(groups)), _) | (_, Some(GroupsInTime { groups, .. })) => {
                rows.iter().map(|&row| groups[row] as usize).collect()
            }
            _ if is_repeated => (0..rows.len()).collect(),
            _ => rows.iter().map(|&row| self.originals[row]).collect(),
        };
        let weights_count = counts.is_some();
        let sampled = self.weights.values().filter(|_| !is_repeated);
        let weights =
            counts.or_else(|| sampled.map(|all| rows.iter().map(|&row| all[row]).collect()));
        Ok(Provenance::new(rows, units, weights, weights_count))
    }

    /// Rewords an error about one training fold, for a caller who knows only the whole input.
    pub(super) fn explain(&self, mut error: Error, side: &FoldRows) -> Error {
        let is_part = *side != self.whole();
        match &mut error {
            Error::ClassTooSmall { remedy, .. } if is_part => {
                *remedy = "that counts one training fold, without the rows held out from it, so \
                           lower that option or label more rows";
            }
            Error::UnreachableTarget { remedy, .. } if is_part => {
                *remedy = "that counts one training fold, without the rows held out from it, so \
                           give a target that the sampler can reach from there, such as a ratio";
            }
            _ => {}
        }
        error
    }

    /// The classes of a fold's test rows, with weights that rebalance them as its training rows
    /// were rebalanced to the class totals `learnt`. A row's weight includes its duplicates.
    pub(super) fn as_learnt(&self, part: &Part, learnt: &[f64]) -> (Vec<u32>, Vec<f64>) {
        let (codes, weights) = (self.codes, self.weights);
        let with_duplicates = pooled::with_duplicates(weights, self.originals);
        let mut given = vec![0.0; learnt.len()];
        for (at, &row) in part.train.rows.iter().enumerate() {
            given[codes[row] as usize] += part
                .train
                .counts
                .as_ref()
                .map_or(weights.get(row), |counts| counts[at]);
        }
        let scale = given.iter().sum::<f64>() / learnt.iter().sum::<f64>();
        let label = |(at, &row): (usize, &usize)| {
            let weight = part
                .test
                .counts
                .as_ref()
                .map_or(with_duplicates[row], |counts| counts[at]);
            let class = codes[row] as usize;
            (codes[row], weight / given[class] * learnt[class] * scale)
        };
        part.test.rows.iter().enumerate().map(label).unzip()
    }
}

/// Removes the training rows that are not earlier than every test row. A group that started before
/// the test period may have such rows.
fn drop_future(Part { train, test }: &mut Part, times: &[i64]) {
    let Some(start) = test.rows.iter().map(|&row| times[row]).min() else {
        return;
    };
    if let Some(counts) = &mut train.counts {
        let mut rows = train.rows.iter();
        counts.retain(|_| rows.next().is_some_and(|&row| times[row] < start));
    }
    train.rows.retain(|&row| times[row] < start);
}

/// The codes below `classes` that none of `rows` has.
fn absent_classes(
    rows: &mut dyn Iterator<Item = &usize>,
    codes: &[u32],
    classes: usize,
) -> Vec<usize> {
    let mut seen = vec![false; classes];
    rows.for_each(|&row| seen[codes[row] as usize] = true);
    (0..classes).filter(|&class| !seen[class]).collect()
}
