//! The calibration set of a two-class fit: the sorted scores of the negative and the positive rows.
//!
//! A *tie* is one score in one class, with the total weight (*mass*) of its rows. Its *cases* are
//! the independent observations that it stands for.

use super::evidence::{self, Direction};
use crate::Result;
use crate::base::ties::{ScoreGroup, Tie};
use crate::base::weights::{WeightKind, effective_size};
use crate::base::{memory, parallel};

pub(super) const WHAT: &str = "the sorted scores";

/// Beyond this many rows, a smoothed target could not be told from 0 or 1.
pub(super) const LARGEST_COUNT: f64 = 1e15;
/// A bin of the condensed scores holds at most this fraction of the weight between it and the
/// nearer end.
const BIN: f64 = 1.0 / 16.0;

/// Each pair is for the negative and then the positive class. Both have weight above 0.
#[derive(Debug)]
pub(super) struct LabelledScores {
    /// The negative rows and then the positive ones, each ascending. Scores may repeat.
    pub(super) ties: Vec<Tie>,
    negatives: usize,
    pub(super) masses: [f64; 2],
    /// The effective sample size of each class.
    pub(super) counts: [f64; 2],
    /// The effective sample size, which turns a mean log loss into a log likelihood.
    pub(super) rows: f64,
    /// The weight that counts as one row.
    one_row: f64,
    kind: WeightKind,
}

impl LabelledScores {
    /// The first `negatives` of `ties` are negative, and a weight of `one_row` counts as a row.
    pub(super) fn of_counts(ties: Vec<Tie>, negatives: usize, one_row: f64) -> Self {
        let classes: [&[Tie]; 2] = ties.split_at(negatives).into();
        let masses = classes.map(|class| class.iter().map(|tie| tie.mass).sum::<f64>());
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
        for class in <[&mut [Tie]; 2]>::from(ties.split_at_mut(negatives)) {
            parallel::sort_by(class, |a, b| {
                (a.score.total_cmp(&b.score)).then(a.mass.total_cmp(&b.mass))
            });
        }
        Self::of_sorted_rows(ties, negatives)
    }

    fn of_sorted_rows(ties: Vec<Tie>, negatives: usize) -> Self {
        let mut sorted = Self::of_counts(ties, negatives, 1.0);
        let weights = |positive| sorted.class_ties(positive).iter().map(|tie| tie.mass);
        let counts = [false, true].map(|positive| effective_size(weights(positive)));
        let rows = sorted
            .iter()
            .map(|(positive, tie)| (usize::from(positive), tie.mass));
        let one_row = evidence::effective_row(rows, &sorted.masses);
        (sorted.counts, sorted.kind) = (counts, WeightKind::Sampled);
        sorted.one_row = one_row;
        sorted.rows = sorted.worth(sorted.total());
        sorted
    }

    /// The effective number of rows for a weight.
    pub(super) fn worth(&self, mass: f64) -> f64 {
        (mass / self.one_row).min(LARGEST_COUNT)
    }

    /// The number of independent cases in a tie, which share its weight equally.
    #[inline]
    pub(super) fn cases(&self, tie: Tie) -> f64 {
        match self.kind {
            WeightKind::Counts if tie.mass > self.one_row => self.worth(tie.mass).round(),
            _ => 1.0,
        }
    }

    pub(super) fn total(&self) -> f64 {
        self.masses[0] + self.masses[1]
    }

    #[inline]
    pub(super) fn is_positive(&self, at: usize) -> bool {
        at >= self.negatives
    }

    pub(super) fn class_ties(&self, positive: bool) -> &[Tie] {
        let (negatives, positives) = self.ties.split_at(self.negatives);
        if positive { positives } else { negatives }
    }

    /// Whether each tie is positive, and the tie.
    pub(super) fn iter(&self) -> impl Iterator<Item = (bool, Tie)> + Clone {
        (self.ties.iter().enumerate()).map(|(at, &tie)| (self.is_positive(at), tie))
    }

    /// The distinct scores, ascending.
    pub(super) fn groups(&self) -> impl Iterator<Item = ScoreGroup> {
        let (mut negatives, mut positives) = self.ties.split_at(self.negatives);
        std::iter::from_fn(move || {
            let score = match (negatives.first(), positives.first()) {
                (Some(a), Some(b)) if b.score < a.score => b.score,
                (a, b) => a.or(b)?.score,
            };
            let take = |class: &mut &[Tie]| {
                let mut mass = 0.0;
                while let [tie, rest @ ..] = *class
                    && tie.score <= score
                {
                    (mass, *class) = (mass + tie.mass, rest);
                }
                mass
            };
            let (negatives, positives) = (take(&mut negatives), take(&mut positives));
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

    /// The same rows after a non-decreasing `change` of their scores.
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

    /// The rows without some [cases](Self::cases), given the ascending positions of their ties and
    /// their number in each.
    pub(super) fn without(&self, removed: &[(usize, f64)]) -> Result<Self> {
        let mut ties = memory::with_capacity(WHAT, self.ties.len())?;
        let (mut negatives, mut next) = (self.negatives, 0);
        for &(at, cases) in removed {
            ties.extend_from_slice(&self.ties[next..at]);
            let (tie, all) = (self.ties[at], self.cases(self.ties[at]));
            if all > cases {
                let mass = tie.mass / all * (all - cases);
                ties.push(Tie { mass, ..tie });
            } else {
                negatives -= usize::from(!self.is_positive(at));
            }
            next = at + 1;
        }
        ties.extend_from_slice(&self.ties[next..]);
        Ok(match self.kind {
            WeightKind::Counts => Self::of_counts(ties, negatives, self.one_row),
            WeightKind::Sampled => Self::of_sorted_rows(ties, negatives),
        })
    }

    /// Pools the finite scores into a few hundred bins, each at its mean, which barely changes a
    /// smooth fit. The bins narrow towards both ends, where each holds one row.
    pub(super) fn condensed(&self) -> Self {
        let mut ties = condense(self.class_ties(false), self.masses[0]);
        let negatives = ties.len();
        ties.extend(condense(self.class_ties(true), self.masses[1]));
        Self {
            ties,
            negatives,
            ..*self
        }
    }
}

/// The bins of one class, whose `ties` have this `total` weight.
fn condense(mut ties: &[Tie], total: f64) -> Vec<Tie> {
    let (mut bins, mut before) = (Vec::new(), 0.0_f64);
    while let [first, later @ ..] = ties {
        let (mut mass, mut len) = (first.mass, 1);
        before += first.mass;
        for tie in later {
            let through = before + tie.mass;
            // The slack keeps the scale of the weights from deciding, through rounding.
            let room = (BIN + 1e-9) * through.min(total - through);
            if tie.score != first.score && mass + tie.mass > room {
                break;
            }
            (mass, len, before) = (mass + tie.mass, len + 1, through);
        }
        let bin;
        (bin, ties) = ties.split_at(len);
        let mean: f64 = bin.iter().map(|tie| tie.mass / mass * tie.score).sum();
        let score = mean.max(first.score).min(bin[len - 1].score);
        bins.push(Tie { score, mass });
    }
    bins
}
