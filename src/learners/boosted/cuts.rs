//! Where to cut a column of numbers into bins.

use crate::base::float::Precision;

pub(super) const MOST_CUTS: usize = 254;

/// Sorts `cells`, which has no NaN, and gives at most `most` cuts between them. If not every
/// distinct value can have a bin, the bins are narrowest in the tails, where rare classes tend to be.
pub(super) fn cuts(cells: &mut [f64], most: usize, precision: Precision) -> Vec<f64> {
    cells.sort_unstable_by(f64::total_cmp);
    let differs = |&at: &usize| {
        let (low, high) = (cells[at - 1], cells[at]);
        high - low > precision.rounding_error(low.abs().min(high.abs()).min(f64::MAX))
    };
    let mut steps = Vec::from_iter((1..cells.len()).filter(differs));
    if steps.len() > most {
        let section = |at: usize| {
            let angle = libm::asin((at as f64 / cells.len() as f64).sqrt());
            (angle / std::f64::consts::FRAC_PI_2 * (most + 1) as f64) as usize
        };
        let mut reached = 0;
        steps.retain(|&at| {
            section(at).min(most) > std::mem::replace(&mut reached, section(at).min(most))
        });
    }
    steps
        .iter()
        .map(|&at| between(cells[at - 1], cells[at]))
        .collect()
}

/// The middle, or else `low`: at least `low`, and below `high`.
pub(super) fn between(low: f64, high: f64) -> f64 {
    let middle = low / 2.0 + high / 2.0;
    if low <= middle && middle < high {
        middle
    } else {
        low
    }
}
