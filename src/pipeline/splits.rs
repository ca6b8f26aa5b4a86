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
    pub(super) test: Vec<usize>,
}

/// Makes the parts of one run, from the user's splits or at random.
#[derive(Debug)]
pub(super) struct Splitter<'a> {
    given: Option<&'a [Split]>,
    codes: &'a [u32],
    /// The rows that may take part: not those of weight 0.
    usable: Vec<bool>,
    seed: u64,
}

impl<'a> Splitter<'a> {
    pub(super) fn new(
        given: Option<&'a [Split]>,
        codes: &'a [u32],
        weights: Option<&[f64]>,
        seed: u64,
    ) -> Result<Self> {
        if let Some(splits) = given {
            Split::check_all(splits, codes.len())?;
        }
        let has_weight = |row| weights.is_none_or(|weights| weights[row] > 0.0);
        Ok(Self {
            given,
            codes,
            usable: (0..codes.len()).map(has_weight).collect(),
            seed,
        })
    }

    /// The rows that take part.
    pub(super) fn rows(&self) -> Vec<usize> {
        (0..self.codes.len())
            .filter(|&row| self.usable[row])
            .collect()
    }

    /// The parts to cross-fit on.
    pub(super) fn folds(&self) -> Result<Vec<Part>> {
        if let Some(splits) = self.given {
            let parts = splits.iter().map(|split| self.usable_part(split));
            return Ok(parts.filter(|part| !part.test.is_empty()).collect());
        }
        let (rows, codes) = self.usable_codes();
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
        Ok(splits.iter().map(|split| among(split, &rows)).collect())
    }

    /// The part that `guarantee` is set on, where `positive` is the code of the positive class.
    pub(super) fn holdout(&self, guarantee: Guarantee, positive: usize) -> Result<Part> {
        let needed = guarantee.rows_needed()?;
        if let Some(last) = self.given.and_then(<[Split]>::last) {
            return Ok(self.usable_part(last));
        }
        let (rows, codes) = self.usable_codes();
        let (class, counted) = match guarantee.promised {
            Promised::FalsePositiveRate => (1 - positive, "negative rows, to hold out half"),
            _ => (positive, "positive rows, to hold out half"),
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
        Ok(among(
            &splitter.split(&codes, seed::derive(self.seed, &[1]))?,
            &rows,
        ))
    }

    /// Keeps these rows out of all later parts.
    pub(super) fn set_aside(&mut self, rows: &[usize]) {
        rows.iter().for_each(|&row| self.usable[row] = false);
    }

    fn usable_codes(&self) -> (Vec<usize>, Vec<u32>) {
        self.rows()
            .into_iter()
            .map(|row| (row, self.codes[row]))
            .unzip()
    }

    fn usable_part(&self, split: &Split) -> Part {
        let usable = |rows: &[usize]| {
            rows.iter()
                .copied()
                .filter(|&row| self.usable[row])
                .collect()
        };
        Part {
            train: usable(split.train()),
            test: usable(split.test()),
        }
    }
}

/// A split of the list `rows`, in input rows.
fn among(split: &Split, rows: &[usize]) -> Part {
    let named = |positions: &[usize]| positions.iter().map(|&at| rows[at]).collect();
    Part {
        train: named(split.train()),
        test: named(split.test()),
    }
}

fn sizes(codes: &[u32]) -> Vec<usize> {
    let mut sizes = vec![0; codes.iter().max().map_or(0, |&code| code as usize + 1)];
    codes.iter().for_each(|&code| sizes[code as usize] += 1);
    sizes
}
