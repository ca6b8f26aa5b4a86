//! The usual plots of a two-class model, as SVG. It needs the `plot` feature.
//!
//! To draw something else, take the `points()` of any curve to a plotting crate.

mod draw;
mod panels;

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::AsArray;

use crate::cost::BinaryCosts;
use crate::metrics::{Binning, GuaranteedRate, Ranking, Reliability};
use crate::policy::Adaptive;
use crate::{Error, Float, Label, Result};
use panels::ModelCurves;

/// An SVG picture of four panels: ROC, precision against recall, reliability, and the mean cost at
/// each threshold.
///
/// `models` holds one to six names, each with its probabilities of `positive` for the held-out rows
/// whose labels are `actual`. The legends give each one's AUC, average precision, expected
/// calibration error in 8 bins of equal mass, and cost at the [threshold](BinaryCosts::threshold)
/// that the costs imply. Axes shrink to fit a rare class, and the picture's size does not grow with
/// the rows.
///
/// ```
/// use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
/// use counterweight::plot;
///
/// let actual = ["ok", "ok", "fraud", "ok", "fraud"];
/// let (old, new) = ([0.1, 0.6, 0.4, 0.3, 0.9], [0.1, 0.2, 0.7, 0.3, 0.9]);
/// let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(4.0))?;
///
/// let svg = plot::curves(&actual, [("old", &old), ("new", &new)], &"fraud", costs)?;
/// assert!(svg.contains("new (AUC 1.000)")); // ready for `std::fs::write("curves.svg", svg)`
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// If there is no model or more than six, a model does not have one probability for each row, or
/// the rows are not both positive and negative.
pub fn curves<'a, 'n, 'p, L: Label + Borrow<Q> + 'a, Q: Ord + Debug + ?Sized, F: Float>(
    actual: impl AsArray<'a, L>,
    models: impl IntoIterator<Item = (&'n str, impl AsArray<'p, F>)>,
    positive: &Q,
    costs: BinaryCosts,
) -> Result<String> {
    let actual = actual.into();
    let mut scored = Vec::new();
    for (name, probabilities) in models {
        if scored.len() == panels::COLORS.len() {
            let found = format_args!("more than six");
            let expected = "six at most, so that their colours can be told apart";
            return Err(Error::parameter("models", found, expected));
        }
        let p = probabilities.into();
        scored.push(ModelCurves {
            name,
            reliability: Reliability::new(actual, p, positive, Binning::Quantile(8))?,
            ranking: Ranking::new(actual, p, positive)?,
        });
    }
    if scored.is_empty() {
        return Err(Error::Empty {
            argument: "models",
            unit: "model",
        });
    }
    draw::page(&panels::all(&scored, costs))
}

/// An SVG picture of an [`Adaptive`]'s recall and of the share of rows that it flags, against the
/// rows decided: to date, and over the latest twentieth of its batches.
///
/// # Errors
///
/// If the picture cannot be drawn.
pub fn service<L: Label>(live: &Adaptive<L>) -> Result<String> {
    let recall = live
        .guarantee()
        .filter(|guarantee| guarantee.rate == GuaranteedRate::Recall);
    draw::page(&panels::service(
        &live.history(),
        recall.map(|guarantee| 1.0 - guarantee.error_rate()),
    ))
}
