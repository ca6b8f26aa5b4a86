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

/// The part of [`STREAM_CHANCE`] that goes to blocks still open. It is free, since the first looks
/// have fewer blocks than there are spans.
const OPEN_PART: f64 = 0.4;

/// An open block is looked at from this many rows on.
pub(super) const FEWEST_OPEN_ROWS: f64 = 16.0;

/// Four looks for each doubling of its rows, up to 2⁶⁴.
const MOST_OPEN_LOOKS: f64 = 240.0;

pub(super) const LONGEST_SPAN: usize = 32;

/// Each look pools this many of the latest blocks, so that quiet times do not dilute a change.
const SPANS: [usize; 6] = [1, 2, 4, 8, 16, LONGEST_SPAN];
const EACH_SPAN: f64 = 1.0 / SPANS.len() as f64;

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

/// The limit on the deviance of served rows at the `look`th look from 1, for a test that gets
/// `portion` of that look's chance.
fn served_limit(bins: usize, look: u64, portion: f64) -> f64 {
    // 1 / log₂(k + 1) − 1 / log₂(k + 2), which sums to 1 and falls nearly as slowly as a sum can.
    let next = look as f64 + 1.0;
    let part = next.recip().ln_1p() / (next.ln() * (next + 1.0).log2());
    let chance = STREAM_CHANCE * part * portion;
    bisect(1.0, HIGHEST, |limit| upper_tail(limit, bins - 1) > chance)
}

/// For the `open` block, which had `before` rows until the latest batch and will close at `look`.
pub(super) fn is_due_early(reference: &Reference, open: &Counts, before: f64, look: u64) -> bool {
    // The exponent and the next two bits, which change four times in each doubling.
    let step = |rows: f64| rows.to_bits() >> (f64::MANTISSA_DIGITS - 3);
    let rows: f64 = open.iter().sum();
    if rows < FEWEST_OPEN_ROWS || step(rows) == step(before) {
        return false;
    }
    let limit = served_limit(reference.bins(), look, OPEN_PART / MOST_OPEN_LOOKS);
    misfits(reference, open, limit, &mut None)
}

/// `blocks` has the latest first.
pub(super) fn is_due(reference: &Reference, blocks: &[Counts], look: u64) -> bool {
    let limit = served_limit(reference.bins(), look, EACH_SPAN);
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
        let chance = |look| upper_tail(served_limit(6, look, EACH_SPAN), 5) / STREAM_CHANCE;
        let spent: f64 = (1..=254)
            .map(|look| SPANS.len() as f64 * chance(look))
            .sum();
        assert!((spent - 7.0 / 8.0).abs() < 1e-9, "{spent}");
        // The kth look has at most k blocks.
        let unused = (1..6).map(|look| (SPANS.len() as u64 - look) as f64 * chance(look));
        assert!(unused.sum::<f64>() > OPEN_PART);
        assert!(served_limit(6, u64::MAX, OPEN_PART / MOST_OPEN_LOOKS) < HIGHEST / 2.0);
    }
}
