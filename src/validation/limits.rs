//! The largest sizes that can be asked for.

use crate::{Error, Result};

/// Enough to leave one row out at a time wherever the splits would fit in memory.
const MAX_SPLITS: usize = 100_000;
const MAX_RESAMPLES: usize = 1_000_000;

pub(crate) fn folds(folds: usize, least: usize) -> Result<usize> {
    within("folds", folds, least, MAX_SPLITS)
}

/// `folds` has been checked.
pub(super) fn repeats(repeats: usize, folds: usize) -> Result<usize> {
    within("repeats", repeats, 1, MAX_SPLITS / folds)
}

pub(super) fn resamples(resamples: usize, least: usize) -> Result<usize> {
    within("resamples", resamples, least, MAX_RESAMPLES)
}

fn within(argument: &'static str, value: usize, least: usize, most: usize) -> Result<usize> {
    if (least..=most).contains(&value) {
        return Ok(value);
    }
    let expected = format!("{least} or more, and at most {most}");
    Err(Error::parameter(argument, value, expected))
}
