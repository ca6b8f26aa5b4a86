//! A rising line from scores to log odds.

use std::cell::Cell;

use super::evidence;
use super::logistic::{self, Feature, Fit, Targets};
use super::sample::Sample;
use super::tails::Tails;
use crate::Result;

const METHOD: &str = "Platt scaling";

/// The least slope, in standard errors. It keeps the ranking, at 1/32 of log likelihood on scores
/// that say nothing.
const FLATTEST: f64 = 0.25;
/// Log odds that span less than this differ only by rounding.
const ROUNDING: f64 = 1e-9;

/// The line of least loss against Platt's targets, among those that rise. Its slope is 0 for
/// constant scores, and is raised for the ranking's sake to no more than `natural`. A line that
/// is `near` saves steps.
pub(super) fn rising(sample: &Sample, natural: f64, near: Option<Fit<1>>) -> Result<Fit<1>> {
    let feature = Feature::new(sample, |score| score)?;
    let fit = logistic::fit(METHOD, sample, [&feature], near)?;
    let least = (FLATTEST * feature.standard_error(sample)).min(natural);
    if fit.slopes[0] >= least {
        return Ok(fit);
    }
    logistic::fit_intercept(METHOD, sample, (&feature, least), Targets::Smoothed, None)
}

/// The tails that suit a [`rising`] line.
pub(super) fn tails(sample: &Sample, natural: f64) -> Tails {
    let last = Cell::new(None);
    Tails::choose(sample, &|sample| {
        let fit = rising(sample, natural, last.get())?;
        last.set(Some(fit));
        Ok(fit.log_loss)
    })
}

/// The line through log odds whose slope leaves 1 only as far as the rows bear out, and whose mean
/// probability is the share of positive rows.
pub(super) fn shrunk(sample: &Sample, near: Option<Fit<1>>) -> Result<Fit<1>> {
    let feature = Feature::new(sample, |score| score)?;
    let at = |slope, near| {
        logistic::fit_intercept(METHOD, sample, (&feature, slope), Targets::Labels, near)
    };
    let corrected = at(1.0, near)?;
    if feature.range() < ROUNDING {
        return Ok(corrected);
    }
    let smoothed = rising(sample, 1.0, near.or(Some(corrected)))?;
    let fitted = at(smoothed.slopes[0], Some(smoothed))?;
    let gain = (corrected.log_loss - fitted.log_loss) * sample.rows;
    let rare = sample.counts[0].min(sample.counts[1]);
    at(
        evidence::shrunk_slope(fitted.slopes[0], gain, rare),
        Some(fitted),
    )
}

/// What must be added to log odds for their mean probability to be the share of positive rows.
pub(super) fn correction(sample: &Sample) -> Result<f64> {
    let feature = Feature::new(sample, |score| score)?;
    let fit = logistic::fit_intercept(METHOD, sample, (&feature, 1.0), Targets::Labels, None)?;
    Ok(fit.intercept)
}
