//! Finds the knee below which relative logits are [flattened](crate::calibration::tails).

use super::curve::MASKED;
use super::likelihood::TemperatureFit;
use super::rows::CalibrationSet;
use crate::Result;
use crate::base::memory;
use crate::base::ties::{self, Tie};
use crate::calibration::evidence::CONVINCING;
use crate::calibration::tails::{FENCE, REACH, Tails, quantile};

/// This many halvings span every relative logit that is not masked.
const MOST_HALVINGS: usize = 40;

/// The tails that give the highest likelihood, and their fit. `fit` gets the best solution so far
/// as a warm start.
///
/// Only a mistake can gain by flattening, so the search goes inwards from the worst. On clean rows
/// its first step is convincingly worse, and it ends there.
pub(super) fn choose(
    rows: &CalibrationSet,
    fit: &dyn Fn(Tails, Option<&TemperatureFit>) -> Result<TemperatureFit>,
) -> Result<(Tails, TemperatureFit)> {
    // The least and the greatest distance of unmasked logits below their row's largest.
    let widths = |logits: &[f64]| {
        let unmasked = logits
            .iter()
            .filter(|&&logit| MASKED < logit && logit < 0.0);
        unmasked.fold([f64::INFINITY, 0.0], |[least, most], logit| {
            [least.min(-logit), most.max(-logit)]
        })
    };
    let own = rows
        .iter()
        .map(|(logits, own)| widths(&logits[own..=own])[1]);
    let worst = own.fold(0.0, f64::max);
    let mut narrowest = f64::INFINITY;
    let widest = rows.iter().zip(&rows.labels).map(|((logits, _), row)| {
        let [least, score] = widths(logits);
        narrowest = narrowest.min(least);
        Tie { score, mass: row.1 }
    });
    let bulk = quantile(
        ties::group(memory::collect("the ranges of the logits", widest)?).iter(),
        0.75,
    );
    let has_outliers = worst > FENCE * bulk;

    let size = rows.size();
    let attempt = |knee: f64, near: Option<&TemperatureFit>| {
        let tails = Tails {
            knees: [-knee, f64::INFINITY],
            reaches: [REACH * knee, 0.0],
        };
        let penalty = if has_outliers && knee >= bulk {
            0.0
        } else {
            CONVINCING
        };
        let solution = fit(tails, near).ok()?;
        Some((solution.loss * size + penalty, tails, solution))
    };
    let plain = fit(Tails::NONE, None);
    let mut least = plain
        .as_ref()
        .map_or(f64::INFINITY, |plain| plain.loss * size);
    let mut best = plain.map(|solution| (Tails::NONE, solution));
    // Keeps the better fit, and says whether the search should go on.
    let mut consider = |knee: f64, best: &mut Result<(Tails, TemperatureFit)>| {
        let near = best.as_ref().ok().map(|(_, solution)| solution);
        let Some((penalized_loss, tails, solution)) = attempt(knee, near) else {
            return true;
        };
        if penalized_loss < least {
            (least, *best) = (penalized_loss, Ok((tails, solution)));
        }
        penalized_loss <= least + 2.0 * CONVINCING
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
