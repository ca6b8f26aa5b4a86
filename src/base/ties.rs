//! The one way to sort scores and group the equal ones.

use super::error::Result;
use super::weights::Weights;
use super::{memory, parallel};

const WHAT: &str = "the sorted scores";

/// A score, and the weight of the rows that have it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tie {
    pub(crate) score: f64,
    pub(crate) mass: f64,
}

/// The distinct scores, ascending, of `size` rows given as (row, score). Rows of weight 0 are left
/// out. The result does not depend on the order of the rows.
pub(crate) fn of_rows(
    rows: impl Iterator<Item = (usize, f64)>,
    size: usize,
    weights: &Weights<'_>,
) -> Result<Vec<Tie>> {
    if let Some(weights) = weights.values() {
        let mut ties = memory::with_capacity(WHAT, size)?;
        let rows = rows.map(|(row, score)| Tie {
            score,
            mass: weights[row],
        });
        ties.extend(rows.filter(|tie| tie.mass > 0.0));
        return Ok(group(ties));
    }
    let mut keys = memory::with_capacity(WHAT, size)?;
    rows.for_each(|(_, score)| keys.push(to_key(score)));
    of_keys(keys)
}

fn of_keys(mut keys: Vec<i64>) -> Result<Vec<Tie>> {
    parallel::sort_by(&mut keys, Ord::cmp);
    let mut ties = memory::with_capacity(WHAT, keys.len())?;
    ties.extend(keys.chunk_by(|a, b| a == b).map(|run| Tie {
        score: from_key(run[0]),
        mass: run.len() as f64,
    }));
    Ok(ties)
}

/// Sorts rows by ascending score and adds up the masses of equal scores, in an order that does not
/// depend on that of the rows.
pub(crate) fn group(mut rows: Vec<Tie>) -> Vec<Tie> {
    rows.iter_mut().for_each(|row| row.score = rank(row.score));
    let key = |row: &Tie| {
        (
            flip_negative(row.score.to_bits() as i64),
            row.mass.to_bits(),
        )
    };
    parallel::sort_by(&mut rows, |a, b| key(a).cmp(&key(b)));
    rows.dedup_by(|row, tie| {
        let equal = row.score == tie.score;
        tie.mass += if equal { row.mass } else { 0.0 };
        equal
    });
    rows
}

/// A score as it is ranked: −0 as 0, and +∞ as the largest finite number, which leaves +∞ free to
/// be the threshold that flags nothing.
#[inline]
pub(crate) fn rank(score: f64) -> f64 {
    if score < f64::MAX {
        score + 0.0
    } else {
        f64::MAX
    }
}

/// An integer that orders as the score ranks, and compares faster.
#[inline]
fn to_key(score: f64) -> i64 {
    flip_negative(rank(score).to_bits() as i64)
}

#[inline]
fn from_key(key: i64) -> f64 {
    f64::from_bits(flip_negative(key) as u64)
}

#[inline]
fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}
