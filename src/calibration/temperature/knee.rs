//! Finds the gap beyond which logits are [flattened](crate::calibration::tails).

use super::curve::MASKED;
use super::likelihood::Solution;
use super::rows::Rows;
use crate::Result;
use crate::base::memory;
use crate::base::ties::{self, Tie};
use crate::calibration::evidence::CONVINCING;
use crate::calibration::tails::{FENCE, REACH, Tails, quantile};

/// This many halvings span every gap that is not a mask.
const MOST_HALVINGS: usize = 40;

/// The tails with which `fit` is likeliest, and that fit. It is given the best so far to start from.
///
/// Only a mistake can gain by flattening, so the search goes inwards from the worst. On clean rows
/// its first step is convincingly worse, and it ends there.
pub(super) fn choose(
    rows: &Rows,
    fit: &dyn Fn(Tails, Option<&Solution>) -> Result<Solution>,
) -> Result<(Tails, Solution)> {
    let widths = |gaps: &[f64]| {
        let unmasked = gaps.iter().filter(|&&gap| MASKED < gap && gap < 0.0);
        unmasked.fold([f64::INFINITY, 0.0], |[least, most], gap| {
            [least.min(-gap), most.max(-gap)]
        })
    };
    let own = rows.iter().map(|(gaps, own)| widths(&gaps[own..=own])[1]);
    let worst = own.fold(0.0, f64::max);
    let narrowest = widths(&rows.values)[0];
    let widest = rows.iter().zip(&rows.labels).map(|((gaps, _), row)| Tie {
        score: widths(gaps)[1],
        mass: row.1,
    });
    let bulk = quantile(
        ties::group(memory::collect("the widest gaps", widest)?).iter(),
        0.75,
    );
    let has_outliers = worst > FENCE * bulk;

    let size = rows.size();
    let attempt = |knee: f64, near: Option<&Solution>| {
        let tails = Tails {
            knees: [-knee, f64::INFINITY],
            reaches: [REACH * knee, 0.0],
        };
        let price = if has_outliers && knee >= bulk {
            0.0
        } else {
            CONVINCING
        };
        let solution = fit(tails, near).ok()?;
        Some((solution.loss * size + price, tails, solution))
    };
    let plain = fit(Tails::NONE, None);
    let mut least = plain
        .as_ref()
        .map_or(f64::INFINITY, |plain| plain.loss * size);
    let mut best = plain.map(|solution| (Tails::NONE, solution));
    // Keeps the better fit, and says whether the search should go on.
    let mut consider = |knee: f64, best: &mut Result<(Tails, Solution)>| {
        let near = best.as_ref().ok().map(|(_, solution)| solution);
        let Some((badness, tails, solution)) = attempt(knee, near) else {
            return true;
        };
        if badness < least {
            (least, *best) = (badness, Ok((tails, solution)));
        }
        badness <= least + 2.0 * CONVINCING
    };

    let mut knee = if bulk > 0.0 {
        (worst / 2.0).min(2.0 * bulk)
    } else {
        worst / 2.0
    };
    for _ in 0..MOST_HALVINGS {
        if 2.0 * knee <= narrowest || !consider(knee, &mut best) {
            break;
        }
        knee /= 2.0;
    }
    for factor in [0.5, 0.25].map(f64::exp2) {
        let knee = best
            .as_ref()
            .map_or(f64::INFINITY, |(tails, _)| -tails.knees[0]);
        if knee.is_finite() {
            consider(knee * factor, &mut best);
            consider(knee / factor, &mut best);
        }
    }
    best
}
