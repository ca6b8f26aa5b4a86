//! Fits an increasing line from scores to log odds.

use std::cell::Cell;

use super::evidence;
use super::logistic::{self, Feature, LogisticFit, Targets};
use super::newton::Accuracy;
use super::sorted_scores::LabelledScores;
use super::tails::Tails;
use crate::Result;

const METHOD: &str = "Platt scaling";

/// The least slope, in standard errors. It keeps the ranking, and costs 1/32 of log likelihood on
/// uninformative scores.
const FLATTEST: f64 = 0.25;
/// Log odds that span less than this differ only by rounding.
const ROUNDING: f64 = 1e-9;

/// The increasing line with the least loss against Platt's targets. Its slope is 0 for constant
/// scores. Otherwise it is at least [`FLATTEST`] standard errors, or `natural` if that is less.
/// `near` is a warm start.
pub(super) fn rising(
    sorted: &LabelledScores,
    natural: f64,
    near: Option<LogisticFit<1>>,
    accuracy: Accuracy,
) -> Result<LogisticFit<1>> {
    let feature = Feature::new(sorted, |score| score)?;
    let fit = logistic::fit(METHOD, sorted, [&feature], near, accuracy)?;
    let least = (FLATTEST * feature.standard_error(sorted)).min(natural);
    if fit.slopes[0] >= least {
        return Ok(fit);
    }
    logistic::fit_intercept(
        METHOD,
        sorted,
        (&feature, least),
        Targets::Smoothed,
        None,
        accuracy,
    )
}

/// Chooses the tails for a [`rising`] line.
pub(super) fn tails(sorted: &LabelledScores, natural: f64) -> Tails {
    let last = Cell::new(None);
    Tails::choose(sorted, &|sorted| {
        let fit = rising(sorted, natural, last.get(), Accuracy::trial(sorted.rows))?;
        last.set(Some(fit));
        Ok(fit.log_loss)
    })
}

/// The line whose slope is shrunk towards 1 where the evidence is weak, and whose mean probability
/// is the prevalence. The scores are log odds.
pub(super) fn shrunk(
    sorted: &LabelledScores,
    near: Option<LogisticFit<1>>,
    accuracy: Accuracy,
) -> Result<LogisticFit<1>> {
    let feature = Feature::new(sorted, |score| score)?;
    let at = |slope, near| {
        logistic::fit_intercept(
            METHOD,
            sorted,
            (&feature, slope),
            Targets::Labels,
            near,
            accuracy,
        )
    };
    let corrected = at(1.0, near)?;
    if feature.range() < ROUNDING {
        return Ok(corrected);
    }
    let smoothed = rising(sorted, 1.0, near.or(Some(corrected)), accuracy)?;
    let fitted = at(smoothed.slopes[0], Some(smoothed))?;
    let gain = (corrected.log_loss - fitted.log_loss) * sorted.rows;
    let rare = sorted.counts[0].min(sorted.counts[1]);
    at(
        evidence::shrunk_slope(fitted.slopes[0], gain, rare),
        Some(fitted),
    )
}

/// The offset to the log odds that makes their mean probability equal the prevalence.
pub(super) fn correction(sorted: &LabelledScores) -> Result<f64> {
    let feature = Feature::new(sorted, |score| score)?;
    let unchanged = LogisticFit {
        slopes: [1.0],
        intercept: 0.0,
        loss: f64::NAN,
        log_loss: f64::NAN,
    };
    let (slope, near) = ((&feature, 1.0), Some(unchanged));
    let fit =
        logistic::fit_intercept(METHOD, sorted, slope, Targets::Labels, near, Accuracy::FULL)?;
    Ok(fit.intercept)
}
