//! The best split of one feature, from its histogram.

use super::sample::{FixedPoint, Sums};
use super::tree::SplitRule;

/// The minimum Hessian of a leaf. A minimum number of rows would deny ten positives their own leaf.
pub(super) const LEAST_HESSIAN: f64 = 0.05;

/// The number of levels at which a category is fully regularised. Among many levels, some look
/// risky by chance.
const MANY_LEVELS: f64 = 22.0;
/// Under full regularisation, a level can move only if it has this much Hessian, or twice as much
/// gradient.
const LEVEL_EVIDENCE: f64 = 2.0;
/// The Hessian at which smoothing pulls a level's mean gradient halfway to the leaf's.
const SMOOTHING: f64 = 3.0;

/// Finds the best split of one leaf.
#[derive(Debug, Clone, Copy)]
pub(super) struct SplitFinder {
    pub(super) fixed_point: FixedPoint,
    pub(super) penalty: f64,
    pub(super) total: Sums,
}

/// A way to split a leaf.
#[derive(Debug, Clone, Copy)]
pub(super) struct Candidate {
    pub(super) rule: SplitRule,
    /// The sums of the rows that move.
    pub(super) moved: Sums,
    /// Twice the fall in the loss.
    pub(super) gain: f64,
}

impl SplitFinder {
    /// G² / (H + penalty) of the leaf, where G and H are its sums of gradients and Hessians.
    fn unsplit(&self) -> f64 {
        let (gradient, hessian) = self.fixed_point.read(self.total);
        gradient * gradient / (hessian + self.penalty)
    }

    /// The sum of G² / (H + penalty) over `part` and the rest, or 0 if either has too little
    /// Hessian.
    #[inline]
    fn objective(&self, part: Sums) -> f64 {
        let ((g, h), (other_g, other_h)) = (
            self.fixed_point.read(part),
            self.fixed_point.read(self.total - part),
        );
        let (a, b) = (h + self.penalty, other_h + self.penalty);
        let objective = (g * g * b + other_g * other_g * a) / (a * b);
        if h.min(other_h) >= LEAST_HESSIAN {
            objective
        } else {
            0.0
        }
    }

    /// Whether the `moved` rows have more than half the Hessian `of` all.
    fn is_heavier(&self, moved: Sums, of: Sums) -> bool {
        moved as i32 > (of - moved) as i32
    }

    /// The best cut of ordered `bins`, of which the first is for missing values. Only every
    /// `stride`-th cut from the `first` is tried.
    pub(super) fn ordered(
        &self,
        bins: &[Sums],
        (first, stride): (usize, usize),
    ) -> Option<Candidate> {
        let missing_sums = bins[0];
        // The first bin that moves, the sums that stay, and whether missing values move.
        let (mut best, mut most) = (None, self.unsplit());
        let mut consider = |from: usize, stays: Sums, missing: bool| {
            let objective = self.objective(stays);
            if objective > most {
                (best, most) = (Some((from, stays, missing)), objective);
            }
        };
        if missing_sums != 0 {
            consider(1, missing_sums, false);
        }
        let (mut below, mut start, mut from) = (0, 1, 2 + first);
        while from < bins.len() {
            let added: Sums = bins[start..from].iter().sum();
            below += added;
            if added != 0 {
                consider(from, below, true);
                if missing_sums != 0 {
                    consider(from, below + missing_sums, false);
                }
            }
            (start, from) = (from, from + stride);
        }
        let (mut from, stays, missing) = best?;
        let moved = self.total - stays;
        if from > 1 {
            // Where the leaf has no rows, the cut goes in the middle.
            let empty_below = bins[2..from]
                .iter()
                .rev()
                .take_while(|&&sums| sums == 0)
                .count();
            let empty_above = bins[from..].iter().take_while(|&&sums| sums == 0).count();
            from = from - empty_below + (empty_below + empty_above) / 2;
        }
        Some(Candidate {
            rule: SplitRule::From {
                bin: from as u8,
                missing,
            },
            moved,
            gain: most - self.unsplit(),
        })
    }

    /// The best cut of a sparse column, whose bin `zero` lacks the cells that rows leave out.
    #[inline]
    pub(super) fn with_zeros(&self, bins: &mut [Sums], zero: u8) -> Option<Candidate> {
        let stored: Sums = bins.iter().sum();
        if self.fixed_point.read(stored).1 < LEAST_HESSIAN {
            return None;
        }
        bins[usize::from(zero)] += self.total - stored;
        let found = self.ordered(bins, (0, 1));
        bins[usize::from(zero)] -= self.total - stored;
        found
    }

    /// The best division of levels, in the order of their mean gradients. Levels with too little
    /// weight to tell stay with the heavier side.
    pub(super) fn levels(&self, bins: &[Sums], sorted: &mut Vec<(f32, u8)>) -> Option<Candidate> {
        let (gradient, hessian) = self.fixed_point.read(self.total);
        let mean = gradient / hessian.max(f64::MIN_POSITIVE);
        let (mut freedom, mut placed) = (0.0, 0);
        // Two bins are for missing and unseen levels, and two levels leave no choice.
        let regularization = ((bins.len() as f64 - 4.0) / (MANY_LEVELS - 2.0)).clamp(0.0, 1.0);
        sorted.clear();
        for (bin, &sums) in bins.iter().enumerate().filter(|bin| *bin.1 != 0) {
            let (g, h) = self.fixed_point.read(sums);
            if h >= LEVEL_EVIDENCE * regularization
                || g.abs() >= 2.0 * LEVEL_EVIDENCE * regularization
            {
                sorted.push((((g - mean * h) / (h + SMOOTHING)) as f32, bin as u8));
                freedom += h / (h + LEVEL_EVIDENCE);
                placed += sums;
            }
        }
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        // Choosing among many levels finds some gain in noise alone.
        let least = self.unsplit() + regularization * (freedom - 2.0).max(0.0);
        let (mut best, mut most, mut low) = (None, least, 0);
        for (at, level) in sorted.iter().enumerate() {
            low += bins[usize::from(level.1)];
            let (moved, levels) = match self.is_heavier(low, placed) && low != placed {
                true => (placed - low, at + 1..sorted.len()),
                false => (low, 0..at + 1),
            };
            let objective = self.objective(moved);
            if objective > most {
                (best, most) = (Some((moved, levels)), objective);
            }
        }
        let (moved, levels) = best?;
        Some(Candidate {
            rule: SplitRule::among(sorted[levels].iter().map(|level| level.1)),
            moved,
            gain: most - least,
        })
    }
}
