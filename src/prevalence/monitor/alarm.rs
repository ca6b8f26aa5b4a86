//! Decides when served rows are no mixture of the reference's classes.
//!
//! Two things are noisy. The reference is drawn once, so one limit on its deviance from the truth
//! serves for ever. Served rows are drawn afresh, so each look at them gets a limit of its own,
//! with chances that add up to a finite total. While all these limits hold, the truth satisfies
//!
//! ```text
//! t × reference's deviance / its limit + (1 − t) × served rows' deviance / theirs ≤ 1
//! ```
//!
//! for every t from 0 to 1. The alarm is raised when no pair of classes and no mix of them does.

use std::f64::consts::{FRAC_PI_2, PI};

use super::reference::{Counts, MAX_BINS, Reference};
use crate::base::solve::bisect;
use crate::base::special::chi_squared::upper_tail;

/// The chance of a false alarm that is left to the reference, and to all served rows together.
const REFERENCE_CHANCE: f64 = 0.04;
const STREAM_CHANCE: f64 = 0.01;

pub(super) const LONGEST_SPAN: usize = 32;

/// Each look pools this many of the latest blocks, so that quiet times do not dilute a change.
const SPANS: [usize; 6] = [1, 2, 4, 8, 16, LONGEST_SPAN];

/// Far above any limit.
const HIGHEST: f64 = 1000.0;

/// The limit on the part of the reference's deviance that a change of mix cannot absorb.
///
/// At one mix that part is chi-squared on the bins less 2, or less 1 where the mix is near an end.
/// As the mix moves, the two classes' errors blend along a quarter circle, and Rice's formula gives
/// how often their blend rises through the limit on the way.
pub(super) fn reference_limit(bins: usize) -> f64 {
    let freedom = bins - 2;
    bisect(freedom as f64, HIGHEST, |limit| {
        let root = limit.sqrt();
        let gained = upper_tail(limit, freedom + 2) - upper_tail(limit, freedom);
        let density_of_root = gained * freedom as f64 / root;
        let crossings = FRAC_PI_2 * density_of_root / (2.0 * PI).sqrt();
        upper_tail(limit, freedom + 1) + crossings > REFERENCE_CHANCE
    })
}

/// The limit on the deviance of each span of served rows, at the `look`th look from 1.
fn served_limit(bins: usize, look: u64) -> f64 {
    // 1 / log₂(k + 1) − 1 / log₂(k + 2), which sums to 1 and falls nearly as slowly as a sum can.
    let next = look as f64 + 1.0;
    let part = next.recip().ln_1p() / (next.ln() * (next + 1.0).log2());
    let chance = STREAM_CHANCE * part / SPANS.len() as f64;
    bisect(1.0, HIGHEST, |limit| upper_tail(limit, bins - 1) > chance)
}

/// `blocks` has the latest first.
pub(super) fn is_due(reference: &Reference, blocks: &[Counts], look: u64) -> bool {
    let limit = served_limit(reference.bins(), look);
    let (mut served, mut share) = ([0.0; MAX_BINS], None);
    for (span, block) in (1..).zip(blocks) {
        served.iter_mut().zip(block).for_each(|(sum, n)| *sum += n);
        if (SPANS.contains(&span) || span == blocks.len())
            && misfits(reference, &served, limit, &mut share)
        {
            return true;
        }
    }
    false
}

/// `guess` is the best share of a span that was tried earlier, which most often settles this one.
fn misfits(reference: &Reference, served: &Counts, limit: f64, guess: &mut Option<f64>) -> bool {
    let [negatives, positives] = reference.sizes();
    let rows: f64 = served.iter().sum();
    // Any t is valid. The sharpest is each side's part of the room that the two limits leave.
    let blend = |share: f64| {
        let noise = (1.0 - share).powi(2) / negatives + share.powi(2) / positives;
        let odds = (reference.limit * noise / (limit / rows)).sqrt();
        let table = reference.table(odds * limit / reference.limit, served);
        (table, (1.0 + odds) * limit)
    };
    if let Some(share) = *guess {
        let (table, allowed) = blend(share);
        if table.deviance(share) <= allowed {
            return false;
        }
    }
    let share = reference.table(1.0, served).best_share([0.0; 2]);
    *guess = Some(share);
    let (table, allowed) = blend(share);
    table.deviance(share) > allowed && table.deviance(table.best_share([0.0; 2])) > allowed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_looks_together_stay_within_their_chance() {
        let chance = |look| SPANS.len() as f64 * upper_tail(served_limit(6, look), 5);
        let spent: f64 = (1..=254).map(chance).sum();
        assert!((spent / STREAM_CHANCE - 7.0 / 8.0).abs() < 1e-9, "{spent}");
        assert!(served_limit(6, u64::MAX) < HIGHEST / 2.0);
    }
}
