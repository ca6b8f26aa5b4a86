//! The scores of the negative and of the positive rows, sorted, which every two-class fit reads.

use super::evidence::{self, Direction};
use crate::Result;
use crate::base::ties::{ScoreGroup, Tie};
use crate::base::weights::{WeightKind, effective_size};
use crate::base::{memory, parallel};

pub(super) const WHAT: &str = "the sorted scores";

/// Beyond this many rows, a smoothed target could not be told from 0 or 1.
const LARGEST_COUNT: f64 = 1e15;
/// A bin of a condensed sample holds at most this part of the weight between it and the nearer end.
const BIN: f64 = 1.0 / 16.0;

/// Pairs are for the negative and the positive side, both of which have weight.
#[derive(Debug)]
pub(super) struct Sample {
    /// The negative rows and then the positive ones, each ascending. Scores may repeat.
    pub(super) ties: Vec<Tie>,
    negatives: usize,
    pub(super) masses: [f64; 2],
    /// The number of rows that each side counts as.
    pub(super) counts: [f64; 2],
    /// What turns a mean log loss into a log likelihood.
    pub(super) rows: f64,
    /// The weight that counts as one row.
    one_row: f64,
    kind: WeightKind,
}

impl Sample {
    /// The first `negatives` of `ties` are negative, and a weight of `one_row` counts as a row.
    pub(super) fn of_counts(ties: Vec<Tie>, negatives: usize, one_row: f64) -> Self {
        let sides: [&[Tie]; 2] = ties.split_at(negatives).into();
        let masses = sides.map(|side| side.iter().map(|tie| tie.mass).sum::<f64>());
        let count = |mass: f64| (mass / one_row).min(LARGEST_COUNT);
        Self {
            ties,
            negatives,
            masses,
            counts: masses.map(count),
            rows: count(masses[0] + masses[1]),
            one_row,
            kind: WeightKind::Counts,
        }
    }

    /// Rows with sampling weights, one to a tie, of which the first `negatives` are negative.
    pub(super) fn of_rows(mut ties: Vec<Tie>, negatives: usize) -> Self {
        for side in <[&mut [Tie]; 2]>::from(ties.split_at_mut(negatives)) {
            parallel::sort_by(side, |a, b| {
                (a.score.total_cmp(&b.score)).then(a.mass.total_cmp(&b.mass))
            });
        }
        Self::of_sorted_rows(ties, negatives)
    }

    fn of_sorted_rows(ties: Vec<Tie>, negatives: usize) -> Self {
        let mut sample = Self::of_counts(ties, negatives, 1.0);
        let weights = |side| sample.side(side).iter().map(|tie| tie.mass);
        let counts = [false, true].map(|side| effective_size(weights(side)));
        let rows = sample
            .iter()
            .map(|(side, tie)| (usize::from(side), tie.mass));
        let one_row = evidence::effective_row(rows, &sample.masses);
        (sample.counts, sample.kind) = (counts, WeightKind::Sampled);
        sample.one_row = one_row;
        sample.rows = sample.worth(sample.total());
        sample
    }

    /// The number of rows that a weight is worth as evidence.
    pub(super) fn worth(&self, mass: f64) -> f64 {
        (mass / self.one_row).min(LARGEST_COUNT)
    }

    /// The number of independent cases in a tie, which share its weight equally.
    pub(super) fn cases(&self, tie: Tie) -> f64 {
        match self.kind {
            WeightKind::Counts => self.worth(tie.mass).round().max(1.0),
            WeightKind::Sampled => 1.0,
        }
    }

    pub(super) fn total(&self) -> f64 {
        self.masses[0] + self.masses[1]
    }

    #[inline]
    pub(super) fn is_positive(&self, at: usize) -> bool {
        at >= self.negatives
    }

    pub(super) fn side(&self, positive: bool) -> &[Tie] {
        let (negatives, positives) = self.ties.split_at(self.negatives);
        if positive { positives } else { negatives }
    }

    /// Each tie, after whether it is positive.
    pub(super) fn iter(&self) -> impl Iterator<Item = (bool, Tie)> + Clone {
        (self.ties.iter().enumerate()).map(|(at, &tie)| (self.is_positive(at), tie))
    }

    /// The distinct scores, ascending.
    pub(super) fn groups(&self) -> impl Iterator<Item = ScoreGroup> {
        let mut sides = [false, true].map(|side| self.side(side));
        std::iter::from_fn(move || {
            let firsts = sides.iter().filter_map(|side| side.first());
            let score = firsts.map(|tie| tie.score).reduce(f64::min)?;
            let [negatives, positives] = sides.each_mut().map(|side| {
                let len = side.iter().take_while(|tie| tie.score <= score).count();
                let taken;
                (taken, *side) = side.split_at(len);
                taken.iter().fold(0.0, |sum, tie| sum + tie.mass)
            });
            Some(ScoreGroup {
                score,
                positives,
                negatives,
            })
        })
    }

    pub(super) fn direction(&self) -> Direction {
        let (mut below, mut auc) = (0.0, 0.0);
        for group in self.groups() {
            let tied = group.negatives / self.masses[0];
            auc += group.positives / self.masses[1] * (below + tied / 2.0);
            below += tied;
        }
        Direction {
            auc,
            sizes: self.counts,
        }
    }

    /// The same rows after a `change` of their scores that never falls.
    pub(super) fn map(mut self, change: impl Fn(f64) -> f64) -> Self {
        (self.ties.iter_mut()).for_each(|tie| tie.score = change(tie.score));
        self
    }

    /// The same rows with their scores negated.
    pub(super) fn mirrored(mut self) -> Self {
        let (negatives, positives) = self.ties.split_at_mut(self.negatives);
        negatives.reverse();
        positives.reverse();
        (self.ties.iter_mut()).for_each(|tie| tie.score = -tie.score);
        self
    }

    pub(super) fn copy(&self) -> Result<Self> {
        let ties = memory::collect(WHAT, self.ties.iter().copied())?;
        Ok(Self { ties, ..*self })
    }

    /// What is left without this many of each tie's [cases](Self::cases).
    pub(super) fn without(&self, cases: &[f64]) -> Result<Self> {
        let (mut ties, mut negatives) = (memory::with_capacity(WHAT, self.ties.len())?, 0);
        for ((positive, tie), removed) in self.iter().zip(cases) {
            let all = self.cases(tie);
            if all > *removed {
                let mass = tie.mass / all * (all - removed);
                ties.push(Tie { mass, ..tie });
                negatives += usize::from(!positive);
            }
        }
        Ok(match self.kind {
            WeightKind::Counts => Self::of_counts(ties, negatives, self.one_row),
            WeightKind::Sampled => Self::of_sorted_rows(ties, negatives),
        })
    }

    /// A few hundred bins, each at the mean of its finite scores, on which a smooth fit is all but
    /// the same. They narrow towards the ends, where each row keeps its own.
    pub(super) fn condensed(&self) -> Self {
        let [mut ties, positives] = [false, true].map(|side| {
            let (mut bins, mut before) = (Vec::<Tie>::new(), 0.0_f64);
            let total = self.masses[usize::from(side)];
            for &tie in self.side(side) {
                before += tie.mass;
                // The slack keeps the scale of the weights from deciding, through rounding.
                let room = (BIN + 1e-9) * before.min(total - before);
                match bins.last_mut() {
                    Some(bin) if bin.score == tie.score || bin.mass + tie.mass <= room => {
                        bin.mass += tie.mass;
                        let part = tie.mass / bin.mass;
                        let mean = (1.0 - part) * bin.score + part * tie.score;
                        bin.score = mean.max(bin.score).min(tie.score);
                    }
                    _ => bins.push(tie),
                }
            }
            bins
        });
        let negatives = ties.len();
        ties.extend(positives);
        Self {
            ties,
            negatives,
            ..*self
        }
    }
}
