//! DeLong's variance of ROC AUC.
//!
//! DeLong, DeLong and Clarke-Pearson (1988). A row's placement is the share of the other class that
//! it is correctly ordered against. Each class's placements average to the AUC, and the AUC's
//! variance is the sum of the variances of those two means.

use super::moments;
use super::placement::Placements;
use crate::base::floats::Floats;
use crate::base::sides::Sides;
use crate::base::weights::{self, WeightKind, Weights};
use crate::base::{memory, parallel};
use crate::{Error, Result};

/// The effective sample size for the mean of `values`, which have these `weights`.
///
/// For sampled rows that is Kish's size, or less if the values far from the mean are those of heavy
/// rows.
pub(super) fn size_for_mean(values: &[f64], weights: &[f64], kind: WeightKind) -> f64 {
    let (rows, mass) = (values.iter().zip(weights), weights.iter().sum::<f64>());
    if kind == WeightKind::Counts {
        return mass;
    }
    let center = moments::mean(rows.clone().map(|(&value, &weight)| (value, weight)));
    let heavy = moments::mean(rows.map(|(value, &w)| (w, w / mass * (value - center).powi(2))));
    weights::effective_size(weights.iter().copied()).min(mass / heavy)
}

/// The effective sample sizes of the positive and the negative class for the AUC of `scores`.
pub(super) fn sample_sizes(sides: &Sides, scores: &Floats, weights: &Weights) -> Result<[f64; 2]> {
    let of_side = |side| -> Result<f64> {
        let rows = rows_of(sides, side)?;
        let own: Vec<f64> = rows.iter().map(|&row| weights.get(row)).collect();
        Ok(size_for_mean(
            &placements(sides, side, &rows, scores, weights)?.0,
            &own,
            weights.kind(),
        ))
    };
    Ok([of_side(true)?, of_side(false)?])
}

pub(super) fn rows_of(sides: &Sides, side: bool) -> Result<Vec<usize>> {
    let mut rows = memory::with_capacity("the rows of a class", sides.size(side))?;
    sides.side(side).for_each(|row| rows.push(row));
    Ok(rows)
}

/// The variance of the mean placement of a class with `size` rows.
pub(super) fn variance_of_mean(variance: f64, size: f64) -> Result<f64> {
    checked_size(size).map(|size| variance / (size - 1.0))
}

pub(super) fn checked_size(size: f64) -> Result<f64> {
    // Weights that stand for two rows may sum to a little less.
    if size >= 2.0 - 1e-9 {
        Ok(size)
    } else {
        Err(Error::Undefined {
            quantity: "the variance of the AUC",
            class: None,
            cause: "it needs two positive and two negative rows, and with unequal sampling \
                    weights an effective sample size of two in each class",
        })
    }
}

/// The placements of `rows`, all of one class, among the other class, and the largest possible
/// placement.
pub(super) fn placements(
    sides: &Sides,
    side: bool,
    rows: &[usize],
    scores: &Floats<'_>,
    weights: &Weights<'_>,
) -> Result<(Vec<f64>, f64)> {
    let others = Placements::new(&sides.sorted(!side, scores, weights)?, side)?;
    let mut placed = memory::filled("the placements", rows.len(), 0.0)?;
    parallel::map_chunks_mut(&mut placed, parallel::CHUNK, |start, placed| {
        let score = |at: usize| scores.get(rows[start + at]);
        others.for_each(0..placed.len(), score, |at, value| placed[at] = value);
    });
    Ok((placed, others.total()))
}
