//! Decides when the served rows are not a mixture of the reference's classes.
//!
//! A *look* is one test of the served rows. There are two sources of noise. The reference is drawn
//! once, so a single limit on its deviance from the true distributions covers every look. Served
//! rows are new at each look, so each look has its own limit, and the probabilities of exceeding
//! those limits have a finite sum (alpha spending). While all limits hold, the true distributions
//! satisfy
//!
//! ```text
//! t × reference's deviance / its limit + (1 − t) × served rows' deviance / theirs ≤ 1
//! ```
//!
//! for every t from 0 to 1. The alarm is raised when no two class distributions and no prevalence
//! satisfy this.

use super::limits::served_limit;
use super::reference::{BinCounts, MAX_BINS, Reference};

/// The fraction of the stream's false-alarm probability that is spent on open blocks. It is left
/// over from the first looks, which have fewer blocks than there are spans.
const OPEN_PART: f64 = 0.4;

/// An open block is tested from this many rows on.
pub(super) const FEWEST_OPEN_ROWS: f64 = 16.0;

/// Four looks for each doubling of its rows, up to 2⁶⁴.
const MOST_OPEN_LOOKS: f64 = 240.0;

pub(super) const LONGEST_SPAN: usize = 32;

/// Each look pools this many of the latest blocks, so that earlier rows do not dilute a change.
const SPANS: [usize; 6] = [1, 2, 4, 8, 16, LONGEST_SPAN];
const EACH_SPAN: f64 = 1.0 / SPANS.len() as f64;

/// Whether the `open` block raises the alarm. It had `before` rows until the latest batch and will
/// close at `look`.
pub(super) fn alarms_early(
    reference: &Reference,
    open: &BinCounts,
    before: f64,
    look: u64,
) -> bool {
    // The exponent and the next two bits, which change four times in each doubling.
    let step = |rows: f64| rows.to_bits() >> (f64::MANTISSA_DIGITS - 3);
    let rows: f64 = open.iter().sum();
    if rows < FEWEST_OPEN_ROWS || step(rows) == step(before) {
        return false;
    }
    let limit = served_limit(reference.bins(), look, OPEN_PART / MOST_OPEN_LOOKS);
    misfits(reference, open, limit, &mut None)
}

/// Whether the closed `blocks`, latest first, raise the alarm.
pub(super) fn alarms(reference: &Reference, blocks: &[BinCounts], look: u64) -> bool {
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

/// Whether no mixture fits the `served` rows within the limits. `guess` is the best share of an
/// earlier span, which usually fits this one too and saves the search.
fn misfits(reference: &Reference, served: &BinCounts, limit: f64, guess: &mut Option<f64>) -> bool {
    let [negatives, positives] = reference.sizes();
    let rows: f64 = served.iter().sum();
    // Any t is valid. The most powerful weighs the two sources of noise by the errors that their
    // limits allow.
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
    use super::super::limits::{HIGHEST, STREAM_CHANCE};
    use super::*;
    use crate::base::special::chi_squared::upper_tail;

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
