//! The one way to sort scores and group the equal ones.

use super::error::Result;
use super::order::{float_key, key_to_float};
use super::weights::Weights;
use super::{memory, parallel};

pub(super) const WHAT: &str = "the sorted scores";

/// A score, and the weight of the rows that have it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tie {
    pub(crate) score: f64,
    pub(crate) mass: f64,
}

/// A distinct score, with the weight of the positive and of the negative rows that have it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct ScoreGroup {
    pub(crate) score: f64,
    pub(crate) positives: f64,
    pub(crate) negatives: f64,
}

/// The scores of some rows in ascending order, in 8 bytes a row or 16 a distinct score.
#[derive(Debug, Clone)]
pub(crate) struct SortedScores {
    keys: Vec<u64>,
    /// The weight of each key, above 0, and the keys are then distinct. With `None`, each key is
    /// one row.
    masses: Option<Vec<f64>>,
}

impl SortedScores {
    /// Sorts at most `size` rows given as (row, score). Rows of weight 0 are left out. The result
    /// does not depend on the order of the rows.
    pub(crate) fn of_rows(
        rows: impl Iterator<Item = (usize, f64)>,
        size: usize,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        let Some(weights) = weights.values() else {
            let mut keys = memory::with_capacity(WHAT, size)?;
            rows.for_each(|(_, score)| keys.push(to_key(score)));
            parallel::sort_by(&mut keys, Ord::cmp);
            return Self::from_keys(keys);
        };
        let mut ties = memory::with_capacity(WHAT, size)?;
        ties.extend(rows.map(|(row, score)| Tie {
            score,
            mass: weights[row],
        }));
        let ties = group(ties);
        Self::from_ties(ties.iter().copied(), ties.len())
    }

    /// Wraps the ascending keys of unweighted rows.
    pub(super) fn from_keys(keys: Vec<u64>) -> Result<Self> {
        let rises = parallel::map_ranges(keys.len().saturating_sub(1), parallel::CHUNK, |range| {
            let pairs = keys[range.clone()].iter().zip(&keys[range.start + 1..]);
            pairs.filter(|(key, next)| key != next).count()
        });
        let distinct = 1 + rises.iter().sum::<usize>();
        let rows = Self { keys, masses: None };
        // Either way, a pass takes time in proportion to the distinct scores.
        if distinct <= rows.keys.len() / 4 {
            Self::from_ties(rows.ties(), distinct)
        } else {
            Ok(rows)
        }
    }

    /// Holds those of at most `size` ties, strictly ascending, that have weight.
    pub(crate) fn from_ties(ties: impl Iterator<Item = Tie>, size: usize) -> Result<Self> {
        let room = (
            memory::with_capacity(WHAT, size)?,
            memory::with_capacity(WHAT, size)?,
        );
        Ok(Self::filled(room, ties))
    }

    fn filled(mut room: (Vec<u64>, Vec<f64>), ties: impl Iterator<Item = Tie>) -> Self {
        let ties = ties.filter(|tie| tie.mass > 0.0);
        room.extend(ties.map(|tie| (to_key(tie.score), tie.mass)));
        Self {
            keys: room.0,
            masses: Some(room.1),
        }
    }

    /// The positive and the negative class's scores, from groups that strictly descend.
    pub(crate) fn from_groups(groups: &[ScoreGroup]) -> [Self; 2] {
        [true, false].map(|positive| {
            let ties = groups.iter().rev().map(|group| Tie {
                score: group.score,
                mass: if positive {
                    group.positives
                } else {
                    group.negatives
                },
            });
            Self::filled((Vec::new(), Vec::new()), ties)
        })
    }

    /// The distinct scores, ascending.
    #[inline]
    pub(crate) fn ties(&self) -> Ties<'_> {
        Ties {
            keys: &self.keys,
            masses: self.masses.as_deref(),
        }
    }
}

/// The distinct scores of [`SortedScores`], ascending.
#[derive(Debug, Clone)]
pub(crate) struct Ties<'a> {
    keys: &'a [u64],
    masses: Option<&'a [f64]>,
}

impl Ties<'_> {
    /// An upper bound on the number of ties left.
    pub(crate) fn most(&self) -> usize {
        self.keys.len()
    }

    /// Takes the lowest tie if it has `key`, and gives its weight, or else 0.
    #[inline]
    fn take_lowest(&mut self, key: u64) -> f64 {
        let len = self.keys.iter().take_while(|&&next| next == key).count();
        self.keys = &self.keys[len..];
        match &mut self.masses {
            Some(masses) if len > 0 => masses.split_off_first().map_or(0.0, |&mass| mass),
            _ => len as f64,
        }
    }

    #[inline]
    fn take_highest(&mut self, key: u64) -> f64 {
        let len = self
            .keys
            .iter()
            .rev()
            .take_while(|&&next| next == key)
            .count();
        self.keys = &self.keys[..self.keys.len() - len];
        match &mut self.masses {
            Some(masses) if len > 0 => masses.split_off_last().map_or(0.0, |&mass| mass),
            _ => len as f64,
        }
    }

    /// Takes the ties at or above `score` and gives `sum` plus their weights, added from the top.
    #[inline]
    pub(crate) fn add_down_to(&mut self, score: f64, sum: f64) -> f64 {
        self.add_down_to_key(to_key(score), sum)
    }

    /// Takes the ties above `score`, and gives their weight.
    #[inline]
    pub(crate) fn take_above(&mut self, score: f64) -> f64 {
        self.add_down_to_key(to_key(score) + 1, 0.0)
    }

    #[inline]
    fn add_down_to_key(&mut self, key: u64, sum: f64) -> f64 {
        // An exponential search from the top finds a nearby score sooner than a binary search
        // would.
        let (len, mut reach) = (self.keys.len(), 1);
        while reach < len && self.keys[len - reach] >= key {
            reach *= 2;
        }
        let start = len.saturating_sub(reach);
        let kept = start + self.keys[start..len - reach / 2].partition_point(|&next| next < key);
        self.keys = &self.keys[..kept];
        match &mut self.masses {
            Some(masses) => {
                let taken;
                (*masses, taken) = masses.split_at(kept);
                taken.iter().rfold(sum, |sum, mass| sum + mass)
            }
            None => sum + (len - kept) as f64,
        }
    }

    /// The weight of the ties that are left, added from the top.
    pub(crate) fn total(mut self) -> f64 {
        self.add_down_to(f64::NEG_INFINITY, 0.0)
    }
}

impl Iterator for Ties<'_> {
    type Item = Tie;

    #[inline]
    fn next(&mut self) -> Option<Tie> {
        let key = *self.keys.first()?;
        Some(Tie {
            score: key_to_float(key),
            mass: self.take_lowest(key),
        })
    }
}

impl DoubleEndedIterator for Ties<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Tie> {
        let key = *self.keys.last()?;
        Some(Tie {
            score: key_to_float(key),
            mass: self.take_highest(key),
        })
    }
}

/// The distinct scores of both classes, descending.
#[derive(Debug, Clone)]
pub(crate) struct ScoreGroups<'a> {
    positives: Ties<'a>,
    negatives: Ties<'a>,
}

impl<'a> ScoreGroups<'a> {
    /// Merges the scores of the positive and the negative class.
    pub(crate) fn new([positives, negatives]: &'a [SortedScores; 2]) -> Self {
        Self {
            positives: positives.ties(),
            negatives: negatives.ties(),
        }
    }

    /// An upper bound on the number of groups left.
    pub(crate) fn most(&self) -> usize {
        self.positives.most() + self.negatives.most()
    }
}

impl Iterator for ScoreGroups<'_> {
    type Item = ScoreGroup;

    #[inline]
    fn next(&mut self) -> Option<ScoreGroup> {
        let key = *self.positives.keys.last().max(self.negatives.keys.last())?;
        Some(ScoreGroup {
            score: key_to_float(key),
            positives: self.positives.take_highest(key),
            negatives: self.negatives.take_highest(key),
        })
    }
}

impl DoubleEndedIterator for ScoreGroups<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<ScoreGroup> {
        let lowest = [self.positives.keys.first(), self.negatives.keys.first()];
        let key = *lowest.into_iter().flatten().min()?;
        Some(ScoreGroup {
            score: key_to_float(key),
            positives: self.positives.take_lowest(key),
            negatives: self.negatives.take_lowest(key),
        })
    }
}

/// Sorts rows by ascending score and adds up the masses of equal scores, in an order that does not
/// depend on that of the rows.
pub(crate) fn group(mut rows: Vec<Tie>) -> Vec<Tie> {
    rows.iter_mut().for_each(|row| row.score = rank(row.score));
    let key = |row: &Tie| (float_key(row.score), row.mass.to_bits());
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
pub(super) fn to_key(score: f64) -> u64 {
    float_key(rank(score))
}
