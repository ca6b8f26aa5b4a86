//! Which rows are trained on and which are held out.

use crate::base::seed;
use crate::metrics::{Guarantee, Promised};
use crate::validation::{Split, StratifiedKFold, StratifiedSplit};
use crate::{Error, Result};

const FOLDS: usize = 5;
/// The share of the rows that a guarantee is set on, unless it needs more.
const HELD_OUT: f64 = 1.0 / 3.0;

/// Input rows to train on and input rows to score, both ascending.
#[derive(Debug, Clone)]
pub(super) struct Part {
    pub(super) train: Vec<usize>,
    /// Originals only, each standing for its copies. None has a copy in `train`.
    pub(super) test: Vec<usize>,
}

/// Makes the parts of one run, from the user's splits or at random.
#[derive(Debug)]
pub(super) struct Splitter<'a> {
    given: Option<&'a [Split]>,
    codes: &'a [u32],
    /// For each row, the first row that it is a copy of, or else itself.
    originals: &'a [usize],
    /// The rows that take part, ascending.
    rows: Vec<usize>,
    seed: u64,
}

impl<'a> Splitter<'a> {
    pub(super) fn new(
        given: Option<&'a [Split]>,
        codes: &'a [u32],
        originals: &'a [usize],
        rows: Vec<usize>,
        seed: u64,
    ) -> Self {
        Self {
            given,
            codes,
            originals,
            rows,
            seed,
        }
    }

    /// The parts to cross-fit on. Each has test rows.
    pub(super) fn folds(&self) -> Result<Vec<Part>> {
        if let Some(splits) = self.given {
            let parts = splits.iter().map(|split| self.given_part(split));
            return Ok(parts.filter(|part| !part.test.is_empty()).collect());
        }
        let (rows, codes) = self.distinct();
        // With two classes, every fold then tests both.
        let mut sizes = sizes(&codes);
        sizes.sort_unstable();
        let folds = sizes
            .iter()
            .rev()
            .nth(1)
            .map_or(2, |&size| size.clamp(2, FOLDS));
        let splitter = StratifiedKFold::new()
            .folds(folds)
            .train_on_singletons(true);
        let splits = splitter.split(&codes, seed::derive(self.seed, &[0]))?;
        let part = |split: &Split| self.holding_out(split, &rows);
        Ok(splits.iter().map(part).collect())
    }

    /// The part that `guarantee` is set on, where `positive` is the code of the positive class.
    pub(super) fn holdout(&self, guarantee: Guarantee, positive: usize) -> Result<Part> {
        let needed = guarantee.rows_needed()?;
        if let Some(last) = self.given.and_then(<[Split]>::last) {
            return Ok(self.given_part(last));
        }
        let (rows, codes) = self.distinct();
        let (class, counted) = match guarantee.promised {
            Promised::FalsePositiveRate => {
                (1 - positive, "distinct negative rows, to hold out half")
            }
            _ => (positive, "distinct positive rows, to hold out half"),
        };
        let found = sizes(&codes).get(class).copied().unwrap_or(0);
        if found / 2 < needed {
            return Err(Error::TooFewRows {
                promise: guarantee.to_string(),
                rows: counted,
                found,
                needed: needed.saturating_mul(2),
            });
        }
        // Precision is the hardest to prove, as one sample must do for every threshold.
        let least = if guarantee.promised == Promised::Precision {
            0.5
        } else {
            HELD_OUT
        };
        let share = least.max((needed as f64 + 0.25) / found as f64);
        let splitter = StratifiedSplit::new()
            .test_share(share)
            .train_on_singletons(true);
        let split = splitter.split(&codes, seed::derive(self.seed, &[1]))?;
        Ok(self.holding_out(&split, &rows))
    }

    /// Keeps these originals and their copies out of all later parts.
    pub(super) fn set_aside(&mut self, originals: &[usize]) {
        self.rows = self.all_but(originals);
    }

    /// The originals among the rows, and their classes.
    fn distinct(&self) -> (Vec<usize>, Vec<u32>) {
        let originals = self.rows.iter().filter(|&&row| self.originals[row] == row);
        originals.map(|&row| (row, self.codes[row])).unzip()
    }

    /// The part that tests what a split of the list `distinct` does.
    fn holding_out(&self, split: &Split, distinct: &[usize]) -> Part {
        let test: Vec<usize> = split.test().iter().map(|&at| distinct[at]).collect();
        Part {
            train: self.all_but(&test),
            test,
        }
    }

    /// The rows that are neither these originals nor their copies.
    fn all_but(&self, originals: &[usize]) -> Vec<usize> {
        let left_out = self.marked(originals);
        let stays = |row: &usize| !left_out[self.originals[*row]];
        self.rows.iter().copied().filter(stays).collect()
    }

    /// Copies that the user's split parts go by the first of them, and leave the other side.
    fn given_part(&self, split: &Split) -> Part {
        let (in_train, in_test) = (self.marked(split.train()), self.marked(split.test()));
        let mut is_tested = vec![None; self.codes.len()];
        let mut train = Vec::new();
        for &row in (self.rows.iter()).filter(|&&row| in_train[row] || in_test[row]) {
            if !*is_tested[self.originals[row]].get_or_insert(in_test[row]) && in_train[row] {
                train.push(row);
            }
        }
        let test = (0..is_tested.len()).filter(|&row| is_tested[row] == Some(true));
        Part {
            train,
            test: test.collect(),
        }
    }

    fn marked(&self, rows: &[usize]) -> Vec<bool> {
        let mut marks = vec![false; self.codes.len()];
        rows.iter().for_each(|&row| marks[row] = true);
        marks
    }
}

fn sizes(codes: &[u32]) -> Vec<usize> {
    let mut sizes = vec![0; codes.iter().max().map_or(0, |&code| code as usize + 1)];
    codes.iter().for_each(|&code| sizes[code as usize] += 1);
    sizes
}
