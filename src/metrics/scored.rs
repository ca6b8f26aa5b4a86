//! Checked scores of a positive and a negative class, and each class's scores in order.

use std::borrow::{Borrow, Cow};
use std::fmt::Debug;

use ndarray::ArrayView1;

use crate::base::weights::Weights;
use crate::base::{input, label, memory, parallel};
use crate::{Error, Float, Label, Result};

/// Which rows are positive. Both sides have weight.
#[derive(Debug)]
pub(super) struct Sides {
    pub(super) is_positive: Vec<bool>,
    positive_rows: usize,
}

impl Sides {
    pub(super) fn new<L: Label + Borrow<Q>, Q: Ord + Debug + ?Sized>(
        actual: ArrayView1<'_, L>,
        positive: &Q,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        let is_positive = label::positives("actual", actual, positive)?;
        let occurs = |side| {
            let mut rows = is_positive.iter().enumerate();
            rows.any(|(row, &flag)| flag == side && weights.get(row) > 0.0)
        };
        if !occurs(true) {
            let remedy = "check the name of the positive class, and include rows of it with weight";
            return Err(Error::missing_class("actual", positive, remedy));
        }
        if !occurs(false) {
            return Err(Error::ClassCount {
                argument: "actual",
                found: 1,
                expected: "negative rows with weight too, to rank the positive ones against",
            });
        }
        let count =
            |flags: &[bool]| flags.iter().map(|&flag| u32::from(flag)).sum::<u32>() as usize;
        Ok(Self {
            positive_rows: is_positive.chunks(parallel::CHUNK).map(count).sum(),
            is_positive,
        })
    }

    /// The positive or the negative rows, ascending.
    pub(super) fn rows(&self, positive: bool) -> Result<Vec<usize>> {
        let mut rows = memory::with_capacity("the rows of a class", self.size(positive))?;
        self.side(positive).for_each(|row| rows.push(row));
        Ok(rows)
    }

    /// The distinct scores of the positive or of the negative rows.
    pub(super) fn ties<F: Float>(
        &self,
        positive: bool,
        scores: &[F],
        weights: &Weights<'_>,
    ) -> Result<Vec<Tie>> {
        let rows = self.side(positive).map(|row| (row, scores[row].to_f64()));
        ties(rows, self.size(positive), weights)
    }

    fn side(&self, positive: bool) -> impl Iterator<Item = usize> + '_ {
        // One wide compare passes over a block that holds no row of a rare side.
        const BLOCK: usize = 16;
        let blocks = self.is_positive.chunks(BLOCK).zip((0..).step_by(BLOCK));
        blocks
            .filter(move |(flags, _)| **flags != [!positive; BLOCK])
            .flat_map(|(flags, start)| flags.iter().zip(start..))
            .filter_map(move |(&flag, row)| (flag == positive).then_some(row))
    }

    /// The number of positive or of negative rows.
    pub(super) fn size(&self, positive: bool) -> usize {
        if positive {
            self.positive_rows
        } else {
            self.is_positive.len() - self.positive_rows
        }
    }
}

/// Reads one finite score for each of the rows of `actual`.
pub(super) fn read_scores<'s, F: Float>(
    argument: &'static str,
    scores: ArrayView1<'s, F>,
    rows: usize,
) -> Result<Cow<'s, [F]>> {
    input::same_length((argument, scores.len()), ("actual", rows))?;
    input::non_empty("actual", rows)?;
    input::finite_vector(argument, scores)
}

/// A score, and the weight of the rows that have it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Tie {
    pub(super) score: f64,
    pub(super) mass: f64,
}

/// The distinct scores, ascending, of `size` rows given as (row, score). Rows of weight 0 are left
/// out. The result does not depend on the order of the rows.
pub(super) fn ties(
    rows: impl Iterator<Item = (usize, f64)>,
    size: usize,
    weights: &Weights<'_>,
) -> Result<Vec<Tie>> {
    const WHAT: &str = "the sorted scores";
    let mut ties = memory::with_capacity(WHAT, size)?;
    let tie = |key, mass| Tie {
        score: from_key(key),
        mass,
    };
    if let Some(weights) = weights.values() {
        let mut pairs = memory::with_capacity(WHAT, size)?;
        let rows = rows.filter(|&(row, _)| weights[row] > 0.0);
        pairs.extend(rows.map(|(row, score)| (to_key(score), weights[row].to_bits())));
        parallel::sort_by(&mut pairs, Ord::cmp);
        let mass = |run: &[(i64, u64)]| run.iter().map(|pair| f64::from_bits(pair.1)).sum();
        let runs = pairs.chunk_by(|a, b| a.0 == b.0);
        ties.extend(runs.map(|run| tie(run[0].0, mass(run))));
    } else {
        let mut keys = memory::with_capacity(WHAT, size)?;
        rows.for_each(|(_, score)| keys.push(to_key(score)));
        parallel::sort_by(&mut keys, Ord::cmp);
        let runs = keys.chunk_by(|a, b| a == b);
        ties.extend(runs.map(|run| tie(run[0], run.len() as f64)));
    }
    Ok(ties)
}

/// An integer that orders as the score does, and compares faster. −0 and 0 get the same one.
#[inline]
fn to_key(score: f64) -> i64 {
    flip_negative((score + 0.0).to_bits() as i64)
}

#[inline]
fn from_key(key: i64) -> f64 {
    f64::from_bits(flip_negative(key) as u64)
}

#[inline]
fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}
