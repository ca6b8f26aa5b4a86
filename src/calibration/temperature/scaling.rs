//! The options of temperature scaling, and the ways to fit it.

use std::borrow::Borrow;

use ndarray::{ArrayView1, ArrayView2, AsArray, Ix2};

use super::gaps::Rows;
use super::{Temperature, likelihood};
use crate::base::label::{self, Encoded};
use crate::base::probability::ProbabilityRows;
use crate::base::weights::Weights;
use crate::base::{input, memory};
use crate::calibration::limits;
use crate::{Error, Float, Label, Result};

/// Fits a [`Temperature`] to the probabilities or logits of any number of classes.
///
/// The fit minimises log loss. Without biases it is scikit-learn's `method="temperature"`, except
/// that the caller says whether the input is logits, and in the two cases that have no optimum:
///
/// - **Separable rows**, which a low enough temperature would make certain. The fit stops where
///   their log losses add up to ½, as if half a row had been wrong. Sample weights count as rows
///   here, after being scaled up if the least of them is below 1.
/// - **A model no better than chance.** The temperature is 1e9 times the widest gap between two
///   logits of a row, which leaves equal probabilities, or with biases the class shares.
///
/// ```
/// use counterweight::{calibration::TemperatureScaling, ndarray::array};
///
/// // The model says 99%, and is right three times in four.
/// let actual = ["cat", "cat", "dog", "dog"];
/// let said = array![[0.99_f64, 0.01], [0.99, 0.01], [0.01, 0.99], [0.99, 0.01]];
/// let fitted = TemperatureScaling::new().fit(&actual, &said)?;
///
/// assert!(fitted.temperature() > 1.0);
/// assert!((fitted.apply(&said)?[[0, 0]] - 0.75).abs() < 1e-9);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct TemperatureScaling<L: Label> {
    bias_corrected: bool,
    classes: Option<Vec<L>>,
}

impl<L: Label> Default for TemperatureScaling<L> {
    fn default() -> Self {
        Self::new()
    }
}

#[derive(Debug, Clone, Copy)]
enum Input {
    Probabilities,
    Logits,
}

impl<L: Label> TemperatureScaling<L> {
    /// One temperature and no biases, for the classes that occur in the labels.
    pub fn new() -> Self {
        Self {
            bias_corrected: false,
            classes: None,
        }
    }

    /// Whether to fit a bias for each class as well (Alexandari, Kundaje and Shrikumar). By default
    /// there are none.
    ///
    /// Biases make each class's mean probability equal its share of the fitting rows. Use them
    /// after any rebalancing, which a temperature alone cannot undo, and before estimating
    /// prevalence. Fitting them takes time in proportion to rows × classes².
    #[must_use]
    pub fn bias_corrected(mut self, bias_corrected: bool) -> Self {
        self.bias_corrected = bias_corrected;
        self
    }

    /// The model's classes, for when the fitting rows lack some. However they are listed here, the
    /// columns are in sorted class order.
    #[must_use]
    pub fn classes(mut self, classes: impl IntoIterator<Item: Borrow<L>>) -> Self {
        let copies = classes.into_iter().map(|class| L::clone(class.borrow()));
        self.classes = Some(copies.collect());
        self
    }

    /// Fits to [probabilities](crate#probabilities) with one column for each class.
    ///
    /// # Errors
    ///
    /// If the inputs are empty or differ in length; `probabilities` has the wrong number of columns
    /// or does not hold probabilities; there is only one class; the declared classes repeat one or
    /// lack a label; or a bias is wanted for a class that has no rows.
    pub fn fit<'a, 'p, F: Float>(
        &self,
        actual: impl AsArray<'a, L>,
        probabilities: impl AsArray<'p, F, Ix2>,
    ) -> Result<Temperature<L>>
    where
        L: 'a,
    {
        let (actual, scores) = (actual.into(), probabilities.into());
        self.fit_views(actual, scores, Input::Probabilities, &Weights::UNIT)
    }

    /// As [`fit`](Self::fit), with a weight for each row.
    ///
    /// # Errors
    ///
    /// As for [`fit`](Self::fit), and if a weight is negative or not finite, or all are 0.
    pub fn fit_weighted<'a, 'p, 'w, F: Float, W: Float>(
        &self,
        actual: impl AsArray<'a, L>,
        probabilities: impl AsArray<'p, F, Ix2>,
        weights: impl AsArray<'w, W>,
    ) -> Result<Temperature<L>>
    where
        L: 'a,
    {
        let actual = actual.into();
        let weights = Weights::new(weights.into(), ("actual", actual.len()))?;
        self.fit_views(actual, probabilities.into(), Input::Probabilities, &weights)
    }

    /// Fits to softmax logits, or log probabilities, with one column for each class.
    ///
    /// # Errors
    ///
    /// As for [`fit`](Self::fit), except that any logit is allowed but NaN, +∞ and a whole row of
    /// −∞; and if the logits lie so close together that the temperature underflows.
    pub fn fit_logits<'a, 'z, F: Float>(
        &self,
        actual: impl AsArray<'a, L>,
        logits: impl AsArray<'z, F, Ix2>,
    ) -> Result<Temperature<L>>
    where
        L: 'a,
    {
        self.fit_views(actual.into(), logits.into(), Input::Logits, &Weights::UNIT)
    }

    /// As [`fit_logits`](Self::fit_logits), with a weight for each row.
    ///
    /// # Errors
    ///
    /// As for [`fit_logits`](Self::fit_logits), and if a weight is negative or not finite, or all
    /// are 0.
    pub fn fit_logits_weighted<'a, 'z, 'w, F: Float, W: Float>(
        &self,
        actual: impl AsArray<'a, L>,
        logits: impl AsArray<'z, F, Ix2>,
        weights: impl AsArray<'w, W>,
    ) -> Result<Temperature<L>>
    where
        L: 'a,
    {
        let actual = actual.into();
        let weights = Weights::new(weights.into(), ("actual", actual.len()))?;
        self.fit_views(actual, logits.into(), Input::Logits, &weights)
    }

    fn fit_views<F: Float>(
        &self,
        actual: ArrayView1<'_, L>,
        scores: ArrayView2<'_, F>,
        kind: Input,
        weights: &Weights<'_>,
    ) -> Result<Temperature<L>> {
        let argument = match kind {
            Input::Probabilities => "probabilities",
            Input::Logits => "logits",
        };
        input::same_length((argument, scores.nrows()), ("actual", actual.len()))?;
        let actual = self.encode(actual, scores.ncols())?;
        let classes = actual.classes.len();
        let mut kept = memory::with_capacity("the fitting rows", scores.nrows())?;
        kept.extend((0..scores.nrows()).filter(|&row| weights.get(row) > 0.0));
        let scores = match kind {
            Input::Logits => Rows::logits(argument, scores, classes)?,
            Input::Probabilities => {
                let rows = ProbabilityRows::new(argument, scores, classes)?;
                let floor = limits::margin(kept.iter().flat_map(|&row| rows.row(row)));
                Rows::Probabilities { rows, floor }
            }
        };
        let (temperature, biases) =
            likelihood::fit(&actual, &scores, &kept, weights, self.bias_corrected)?;
        Ok(Temperature {
            classes: actual.classes,
            temperature,
            biases,
            floor: scores.floor(),
        })
    }

    fn encode(&self, actual: ArrayView1<'_, L>, columns: usize) -> Result<Encoded<L>> {
        let (argument, encoded) = match &self.classes {
            Some(declared) => {
                let classes = label::sorted_classes("classes", declared.iter().cloned())?;
                (
                    "classes",
                    Encoded::with_classes("actual", actual, &classes)?,
                )
            }
            None => ("actual", Encoded::new("actual", actual)?),
        };
        let found = encoded.classes.len();
        let expected = if found < columns {
            "one for each column, so list all of the model's classes with `classes`"
        } else if found < 2 {
            "2 or more"
        } else {
            return Ok(encoded);
        };
        Err(Error::ClassCount {
            argument,
            found,
            expected,
        })
    }
}
