//! Turns a model's scores into calibrated probabilities.
//!
//! Costs and prior shifts assume that, of the cases given 0.2, one in five is positive. A
//! calibrator learns the map that makes this so, from rows that the model was not trained on and
//! that were never resampled: a validation set, or [out-of-fold](crate::validation) predictions.
//!
//! ```
//! use counterweight::calibration::Platt;
//!
//! // On held-out rows, a model trained after SMOTE predicts 0.5 on average. The prevalence is 0.25.
//! let actual = ["ok", "ok", "ok", "ok", "fraud", "ok", "ok", "fraud"];
//! let scores = [0.1_f64, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9];
//! let platt = Platt::fit(&actual, &scores, &"fraud")?;
//!
//! let calibrated = platt.apply(&scores)?;
//! assert!((calibrated.sum() / 8.0 - 0.25).abs() < 0.05);
//! # Ok::<(), counterweight::Error>(())
//! ```
//!
//! # Which one
//!
//! A [`Policy`](crate::pipeline::Policy) chooses its own calibration, and is the safest with few
//! positive rows. Use these to choose the method yourself.
//!
//! | Calibrator | Classes | Takes | Fits | Choose it |
//! |---|---|---|---|---|
//! | [`Platt`] | one against the rest | probabilities or scores | 2 coefficients | if unsure |
//! | [`Beta`] | one against the rest | probabilities | 3 coefficients | when the two ends are wrong in different ways |
//! | [`Isotonic`] | one against the rest | any scores | any non-decreasing curve | when the error has no simple shape |
//! | [`TemperatureScaling`] | any number | probabilities or logits | a temperature, and a bias for each class | for more than two classes |
//!
//! The result is calibrated at the class prior of the calibration set, after any weights. A
//! [`PriorShift`](crate::prevalence::PriorShift) moves it to another prior. A calibrator also
//! undoes rebalancing, so do not apply a sampler's `correction()` after it.
//!
//! A fitted calibrator is plain data, and is serialisable with the `serde` feature.
//!
//! # Weights
//!
//! Labels may be [`Weighted`](crate::data::Weighted). Weights always set the class prior. Their
//! kind says how much evidence the rows are, which decides how far a fit is smoothed.
//!
//! | Kind | The fit |
//! |---|---|
//! | counts | equals the fit to repeated rows. If a class's mean count is below 1, all counts are first scaled up to make it 1 |
//! | sampling weights | is the same at any scale, and uses Kish's effective sample size |
//!
//! # Exact 0 and 1
//!
//! All but [`Isotonic`] take logarithms, so they first clamp probabilities to a range that is fixed
//! when they are fitted. Within the calibration set, clamping moves only exact 0 and 1, so a
//! confident model keeps its ranking.
//!
//! | The calibration set | The range starts at |
//! |---|---|
//! | has an exact 0 | half its smallest probability above 0, and at most 0.1 |
//! | has none, but goes below 1e-15 | the smallest `f64` above 0 |
//! | does neither | 1e-15 |
//!
//! For [`Platt`] and [`Beta`] the upper end mirrors this, up to the largest `f64` below 1.
//!
//! A forest of 100 trees that predicts 0 means "under 1 in 100". Reading that as 1e-15 would put
//! those rows so far out that they alone would decide the fit.
//!
//! # Confident mistakes
//!
//! One positive row that was given 1e-100 would outweigh a thousand others. So all but
//! [`Isotonic`], which reads only ranks, look for a *knee* at each end of the log odds. Temperature
//! scaling looks for one in the *relative logits*: each logit minus the largest in its row. Values
//! beyond a knee are compressed to just past it, keeping their order, both in the fit and on new
//! rows. This is a soft form of winsorising. The probabilities then level off at about the error
//! rate in that tail.
//!
//! A knee is kept if it makes the labels 20 times as likely, or if it compresses only outliers and
//! raises the likelihood at all. Otherwise the fit is the textbook one. Printing a calibrator shows
//! its knees.
//!
//! # Backward scores
//!
//! No calibrator reverses a model on weak evidence. Scores whose AUC is below 0.45, and five
//! standard errors below chance, most likely belong to another class, so the fit returns an error.
//! With a column for each class, that must hold for more than half of them. Only
//! [`Platt::fit_scores`] takes scores that rank in either direction.

mod automatic;
mod beta;
mod evidence;
mod folds;
mod hessian;
mod isotonic;
mod labelled;
mod limits;
mod line;
mod logistic;
mod newton;
mod platt;
mod sorted_scores;
mod tails;
mod temperature;

pub(crate) use automatic::Calibration;
pub use beta::Beta;
pub(crate) use evidence::{Direction, effective_row, one_row};
pub use isotonic::Isotonic;
pub use platt::Platt;
pub use temperature::{Temperature, TemperatureScaling};

use ndarray::Array1;

use crate::base::floats;
use crate::{Float, Result};

/// The calibrated probability of each of `rows` rows.
fn map_rows<F: Float>(rows: usize, probability: impl Fn(usize) -> f64 + Sync) -> Result<Array1<F>> {
    let values = floats::collect(rows, 1, &|rows, values| {
        rows.zip(values).for_each(|(row, p)| *p = probability(row));
        Ok(())
    });
    values.map(Array1::from)
}
