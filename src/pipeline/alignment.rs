//! Brings the scores of the folds' models to one scale, so that they can be pooled.

use ndarray::{Array1, Array2, ArrayView1, Axis};

use super::pooled::HeldOut;
use crate::Result;
use crate::prevalence::PriorShift;

/// From this correlation on, two models are taken to differ only in scale. A model that memorises
/// falls far below it on rows that only one of the two has seen.
const SAME_BUT_FOR_SCALE: f64 = 0.98;
/// Smaller probabilities are left out of the correlation, as their logarithms would dominate it.
const NEGLIGIBLE: f64 = 1e-6;
/// The fewest rows to compute the correlation on.
const LEAST_ROWS: usize = 20;

/// Puts the folds' scores on the scale of the refitted model, whose scores for the same rows are
/// `refitted`.
///
/// A penalty shrinks a fold's model more than a model trained on all rows, so a calibration fitted
/// to the folds would not suit the served model. If the models differ only in scale, each fold's
/// log odds get the mean and standard deviation of the refitted model's, which uses no labels.
/// Otherwise only the class prior is matched.
pub(super) fn to_refitted(parts: Vec<HeldOut>, refitted: &[HeldOut]) -> Result<Vec<HeldOut>> {
    let each = parts.iter().zip(refitted);
    match each.map(|(part, like)| rescaled(part, like)).collect() {
        Some(parts) => Ok(parts),
        None => to_prior(parts, &refitted[0].learnt),
    }
}

fn rescaled(part: &HeldOut, like: &HeldOut) -> Option<HeldOut> {
    let is_moderate = |&row: &usize| {
        let both = [part.scores.row(row), like.scores.row(row)];
        both.iter().flatten().all(|&p| p >= NEGLIGIBLE)
    };
    let rows: Vec<usize> = (0..part.rows.len()).filter(is_moderate).collect();
    if rows.len() < LEAST_ROWS.max(part.rows.len() / 2) {
        return None;
    }
    let [(own, own_means), (other, other_means)] =
        [part, like].map(|of| centred_logs(of.scores.select(Axis(0), &rows)));
    let (own_squares, other_squares) = (own.pow2().sum(), other.pow2().sum());
    let correlation = (&own * &other).sum() / (own_squares * other_squares).sqrt();
    // Constant scores give NaN or only rounding.
    if !(correlation >= SAME_BUT_FOR_SCALE && own_squares > 1e-20 * rows.len() as f64) {
        return None;
    }
    let slope = (other_squares / own_squares).sqrt();
    let mut scores = (part.scores.mapv(libm::log) - own_means) * slope + other_means;
    for mut row in scores.rows_mut() {
        let largest = row.fold(f64::NEG_INFINITY, |a, &b| a.max(b));
        row.mapv_inplace(|log| libm::exp(log - largest));
        row /= row.sum();
    }
    Some(HeldOut {
        rows: part.rows.clone(),
        counts: part.counts.clone(),
        scores,
        learnt: like.learnt.clone(),
    })
}

/// The logarithms, centred by row and then by column, and the column means that were subtracted.
fn centred_logs(mut scores: Array2<f64>) -> (Array2<f64>, Array1<f64>) {
    scores.mapv_inplace(libm::log);
    let (rows, classes) = scores.dim();
    scores -= &(scores.sum_axis(Axis(1)) / classes as f64).insert_axis(Axis(1));
    let means = scores.sum_axis(Axis(0)) / rows as f64;
    (scores - &means, means)
}

/// The folds' scores as if every fold's model had been trained at the class prior `learnt`.
///
/// A fold with fewer rare rows in training has more in its test set, and its model scores them
/// lower. So scores pooled as they are would be biased against the labels. But if the model ignores
/// its training prior, correcting each fold would add the opposite bias. That shows as fold means
/// that lie further apart than before, and all folds then get the same correction.
pub(super) fn to_prior(mut parts: Vec<HeldOut>, learnt: &[f64]) -> Result<Vec<HeldOut>> {
    let typical = mean_prior(&parts);
    if variance_of_means(&corrected(&parts, &typical)?) > variance_of_means(&parts) {
        parts
            .iter_mut()
            .for_each(|part| part.learnt.clone_from(&typical));
    }
    corrected(&parts, learnt)
}

/// The mean training prior of the folds' models, up to a factor. There is at least one fold.
pub(super) fn mean_prior(parts: &[HeldOut]) -> Vec<f64> {
    let share = |part: &HeldOut, class: usize| part.learnt[class] / part.learnt.iter().sum::<f64>();
    let classes = 0..parts[0].learnt.len();
    classes
        .map(|class| parts.iter().map(|part| share(part, class)).sum())
        .collect()
}

/// The folds' scores, each corrected from its model's training prior to `masses`.
pub(super) fn corrected(parts: &[HeldOut], masses: &[f64]) -> Result<Vec<HeldOut>> {
    let correct = |part: &HeldOut| {
        let factors = masses.iter().zip(&part.learnt).map(|(to, from)| to / from);
        Ok(HeldOut {
            rows: part.rows.clone(),
            counts: part.counts.clone(),
            scores: PriorShift::from_factors((0_u32..).zip(factors))?.apply(&part.scores)?,
            learnt: masses.to_vec(),
        })
    };
    parts.iter().map(correct).collect()
}

/// The variance of the folds' mean scores, summed over the classes.
fn variance_of_means(parts: &[HeldOut]) -> f64 {
    let means: Vec<_> = parts
        .iter()
        .filter_map(|part| part.scores.mean_axis(Axis(0)))
        .collect();
    let of_class = |class: usize| {
        let means: Vec<f64> = means.iter().map(|mean| mean[class]).collect();
        ArrayView1::from(&means).var(0.0)
    };
    (0..means.first().map_or(0, |mean| mean.len()))
        .map(of_class)
        .sum()
}
