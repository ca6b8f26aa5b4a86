//! The options of temperature scaling, and the ways to fit it.

use std::borrow::Borrow;

use ndarray::{ArrayView1, ArrayView2, AsArray, Ix2};

use super::Temperature;
use super::curve::TemperatureMap;
use super::fit::{self, FitKind};
use super::rows::CalibrationSet;
use super::scores::{ScoreKind, ScoreMatrix};
use crate::base::class_list::ClassList;
use crate::base::input;
use crate::base::label::Encoded;
use crate::base::weights::Weights;
use crate::calibration::evidence;
use crate::data::Weighted;
use crate::{Error, Float, Label, Result};

/// Fits a [`Temperature`] to the probabilities or logits of any number of classes.
///
/// The fit minimises log loss over a temperature and a bias for each class (Alexandari, Kundaje and
/// Shrikumar). The biases make each class's mean probability equal its share of the calibration
/// set, which undoes rebalancing. They take time in proportion to rows × classes.
///
/// [Without biases](Self::bias_corrected) it is scikit-learn's `method="temperature"`, with these
/// differences. The caller says whether the input is logits, zeros get a
/// [floor](crate::calibration#exact-0-and-1), [confident
/// mistakes](crate::calibration#confident-mistakes) are flattened, and three cases without an
/// optimum are handled:
///
/// - **A row whose own class has a logit of −∞**, or is masked by 1e9 or more. No temperature helps
///   it, so it is left out, unless the logits hold nothing but masks.
/// - **Separable rows**, which a low enough temperature would make certain. The fit stops where
///   their log losses add up to ½, as if half a row had been wrong. With
///   [weights](crate::calibration#weights), the sum is over the effective sample size.
/// - **A model no better than chance.** The temperature is 1e9 times the largest range of a row's
///   logits, which gives the class prior, or without biases equal probabilities.
///
/// ```
/// use counterweight::{calibration::TemperatureScaling, ndarray::Array2};
///
/// // The model predicts 99%, and is right three times in four.
/// let actual = ["cat", "cat", "cat", "dog", "dog", "dog", "dog", "cat"];
/// let scores = Array2::from_shape_fn((8, 2), |(row, k)| if row / 4 == k { 0.99_f64 } else { 0.01 });
/// let fitted = TemperatureScaling::new().fit(&actual, &scores)?;
///
/// assert!(fitted.temperature() > 1.0);
/// assert!((fitted.apply(&scores)?[[0, 0]] - 0.75).abs() < 1e-9);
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

impl<L: Label> TemperatureScaling<L> {
    /// A temperature and biases, for the classes that occur in the labels.
    pub fn new() -> Self {
        Self {
            bias_corrected: true,
            classes: None,
        }
    }

    /// Whether to fit a bias for each class, as by default.
    ///
    /// Without them every row keeps its most probable class, and a wrong class prior stays wrong.
    #[must_use]
    pub fn bias_corrected(mut self, bias_corrected: bool) -> Self {
        self.bias_corrected = bias_corrected;
        self
    }

    /// The model's classes, in the order of its columns. Without this list, the columns are the
    /// classes that occur in the labels, sorted.
    ///
    /// Classes without rows are not ruled out. They share one bias, no higher than the others'
    /// mean, at which their expected number of rows is the number of classes with a single row (the
    /// Good–Turing estimate), or ½ if there is no such class.
    ///
    /// A row of weight 0 may then carry any label, as padding does.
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
    /// or does not hold probabilities; there is only one class; the
    /// declared classes repeat one or lack a label; or the columns
    /// [rank backwards](crate::calibration#backward-scores).
    pub fn fit<'a, 'p, F: Float>(
        &self,
        actual: impl Into<Weighted<'a, L>>,
        probabilities: impl AsArray<'p, F, Ix2>,
    ) -> Result<Temperature<L>>
    where
        L: 'a,
    {
        let (actual, weights) = actual.into().read("actual")?;
        let scores = probabilities.into();
        self.fit_views(actual, scores, ScoreKind::Probabilities, weights)
    }

    /// Fits to softmax logits, or log probabilities, with one column for each class.
    ///
    /// # Errors
    ///
    /// As for [`fit`](Self::fit), except that any logit is allowed but NaN, +∞ and a whole row of
    /// −∞; and if the logits lie so close together that the temperature underflows.
    pub fn fit_logits<'a, 'z, F: Float>(
        &self,
        actual: impl Into<Weighted<'a, L>>,
        logits: impl AsArray<'z, F, Ix2>,
    ) -> Result<Temperature<L>>
    where
        L: 'a,
    {
        let (actual, weights) = actual.into().read("actual")?;
        self.fit_views(actual, logits.into(), ScoreKind::Logits, weights)
    }

    fn fit_views<F: Float>(
        &self,
        actual: ArrayView1<'_, L>,
        scores: ArrayView2<'_, F>,
        kind: ScoreKind,
        weights: Weights<'_>,
    ) -> Result<Temperature<L>> {
        input::same_length((kind.argument(), scores.nrows()), ("actual", actual.len()))?;
        let (classes, codes) = self.encode(actual, scores.ncols(), &weights)?;
        let labels = (&*codes, classes.len());
        let family = FitKind {
            biased: self.bias_corrected,
            shrunk: false,
        };
        Ok(Temperature {
            curve: fit_curve(labels, (scores, kind), weights, family)?,
            classes,
        })
    }

    /// The class of each column, and the column of each row's class.
    fn encode(
        &self,
        actual: ArrayView1<'_, L>,
        columns: usize,
        weights: &Weights<'_>,
    ) -> Result<(Vec<L>, Vec<u32>)> {
        let (argument, classes, codes) = match &self.classes {
            Some(declared) => {
                let classes = ClassList::new("classes", declared.iter().cloned())?;
                let codes = classes.codes("actual", actual, weights)?;
                ("classes", declared.clone(), codes)
            }
            None => {
                let encoded = Encoded::new("actual", actual)?;
                ("actual", encoded.classes, encoded.codes)
            }
        };
        let found = classes.len();
        let expected = if found < columns {
            "one for each column, so list all of the model's classes with `classes`"
        } else if found < 2 {
            "2 or more"
        } else {
            return Ok((classes, codes));
        };
        Err(Error::ClassCount {
            argument,
            found,
            expected,
        })
    }
}

impl<L: Label> Temperature<L> {
    /// The calibration of a policy: fits to probabilities, with each row's class given by its
    /// position among `classes`. It has biases, and its temperature is shrunk towards 1.
    pub(crate) fn fit_codes(
        classes: Vec<L>,
        codes: &[u32],
        probabilities: ArrayView2<'_, f64>,
        weights: Weights<'_>,
    ) -> Result<Self> {
        let (scores, rows) = (
            (probabilities, ScoreKind::Probabilities),
            probabilities.nrows(),
        );
        input::non_empty("actual", codes.len())?;
        input::same_length(("probabilities", rows), ("actual", codes.len()))?;
        let family = FitKind {
            biased: true,
            shrunk: true,
        };
        let curve = fit_curve((codes, classes.len()), scores, weights, family)?;
        Ok(Self { classes, curve })
    }
}

fn fit_curve<F: Float>(
    (codes, classes): (&[u32], usize),
    (view, kind): (ArrayView2<'_, F>, ScoreKind),
    weights: Weights<'_>,
    family: FitKind,
) -> Result<TemperatureMap> {
    let weights = &evidence::for_fit(weights);
    let scores = ScoreMatrix::new(kind.argument(), view, classes, kind, weights)?;
    fit::fit(
        CalibrationSet::new(codes, classes, weights, &scores)?,
        kind,
        family,
    )
}
