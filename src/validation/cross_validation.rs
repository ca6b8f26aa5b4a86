//! Out-of-fold prediction, with resampling inside each training part.

use std::borrow::Borrow;
use std::fmt::Debug;
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, AsArray, Ix2};

use super::{Fold, OutOfFold, Split};
use crate::base::input;
use crate::base::label::{self, Encoded};
use crate::base::probability::{self, Probabilities, ProbabilityRows};
use crate::prevalence::PriorShift;
use crate::resampling::Resampler;
use crate::{Error, Float, Label, Result};

/// How errors name what the model returned.
const PREDICTIONS: &str = "predictions";

/// Predicts every test row with a model that has seen neither it nor anything made from it.
///
/// For each split in turn, it resamples the training rows only, hands them to your model with the
/// untouched test rows, and applies that round's correction to the probabilities that come back.
/// The model is a closure, so it can use any library, hold state and return its own error type.
///
/// This is scikit-learn's `cross_val_predict(method="predict_proba")` over an imbalanced-learn
/// pipeline, except that they leave the probabilities distorted, and refuse splits that test a row
/// twice or never.
///
/// ```
/// use counterweight::ndarray::Array2;
/// use counterweight::resampling::RandomOver;
/// use counterweight::validation::{CrossValidation, Fold, StratifiedKFold};
///
/// /// A model that learns only how common fraud is in its training rows.
/// fn model(fold: &Fold<f64, &str>) -> counterweight::Result<Vec<f64>> {
///     let fraud = fold.y_train().iter().filter(|&&label| label == "fraud").count();
///     Ok(vec![fraud as f64 / fold.y_train().len() as f64; fold.x_test().nrows()])
/// }
///
/// let x = Array2::zeros((100, 1));
/// let y: Vec<&str> = (0..100).map(|row| if row < 5 { "fraud" } else { "ok" }).collect();
/// let splits = StratifiedKFold::new().split(&y, 1)?;
/// let predicted = CrossValidation::new(&splits)
///     .sampler(RandomOver::new())
///     .predict_binary(&x, &y, &"fraud", model, 2)?;
///
/// // It saw balanced rows and said 0.5. The correction brings back the truth.
/// assert!((predicted.probabilities_of(&"fraud")?[0] - 0.05).abs() < 1e-12);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct CrossValidation<'a, F: Float, L: Label> {
    splits: &'a [Split],
    sampler: Option<Arc<dyn Resampler<F, L> + 'a>>,
    correct: bool,
}

impl<'a, F: Float, L: Label> CrossValidation<'a, F, L> {
    /// Cross-validation over these splits, with no resampling.
    pub fn new(splits: &'a [Split]) -> Self {
        Self {
            splits,
            sampler: None,
            correct: true,
        }
    }

    /// The sampler for each training part, or a reference to it.
    ///
    /// An error that it returns is passed on. A value of `x` that it refuses is reported by its
    /// input row; any other row number, and the size of a class, counts within the training part.
    #[must_use]
    pub fn sampler(mut self, sampler: impl Resampler<F, L> + 'a) -> Self {
        self.sampler = Some(Arc::new(sampler));
        self
    }

    /// Whether to apply the sampler's [correction](crate::resampling::Resampled::correction), as by
    /// default. Turn it off to see what the model itself says, or if the model calibrates itself on
    /// untouched rows.
    ///
    /// The correction assumes that the model took on the resampled class mix in full. One that can
    /// memorise rows, such as a forest, does not after oversampling, and is then corrected too far.
    /// [Calibrate](crate::calibration) its out-of-fold predictions instead.
    #[must_use]
    pub fn correct(mut self, correct: bool) -> Self {
        self.correct = correct;
        self
    }

    /// Runs `model` once for each split, in order, on the calling thread.
    ///
    /// `model` trains on a [`Fold`] and returns the [probabilities](crate#probabilities) of its test
    /// rows, with one column for each class in sorted order. `x` is only copied, so it may hold NaN
    /// if the sampler and the model allow that.
    ///
    /// A closure must name its error type, even if it never fails: end it with
    /// `Ok::<_, counterweight::Error>(probabilities)`, or with any error that is `From` that one.
    ///
    /// # Errors
    ///
    /// The first error from `model`, as it is. Converted to that type: if `x` is empty or differs
    /// from `y` in length; if there are no splits, a split names a row past the end, or a training
    /// part lacks a class (all found before any model runs); if the sampler fails; or if `model`
    /// returns anything but probabilities of the right shape, in which case the row that the error
    /// names counts within the test part.
    pub fn predict<'x, 'y, P: Float, E: From<Error>>(
        &self,
        x: impl AsArray<'x, F, Ix2>,
        y: impl AsArray<'y, L>,
        mut model: impl FnMut(&Fold<'_, F, L>) -> Result<Array2<P>, E>,
        seed: u64,
    ) -> Result<OutOfFold<P, L>, E>
    where
        L: 'y,
    {
        let (x, y) = (x.into(), y.into());
        let classes = self.check(x, y)?;
        self.run((x, y), &classes, seed, |fold| {
            let predictions = model(fold)?;
            check_rows(predictions.nrows(), fold)?;
            ProbabilityRows::new(PREDICTIONS, predictions.view(), classes.len())?;
            Ok(match self.correction(fold) {
                Some(correction) => correction.apply(&predictions)?,
                None => predictions,
            })
        })
    }

    /// As [`predict`](Self::predict) for two classes, with a model that returns only the
    /// probabilities of the `positive` one: a `Vec`, an array, or anything else that yields them.
    ///
    /// # Errors
    ///
    /// As for [`predict`](Self::predict), and if `y` does not have two classes with `positive`
    /// among them.
    pub fn predict_binary<'x, 'y, Q, V, P: Float, E: From<Error>>(
        &self,
        x: impl AsArray<'x, F, Ix2>,
        y: impl AsArray<'y, L>,
        positive: &Q,
        mut model: impl FnMut(&Fold<'_, F, L>) -> Result<V, E>,
        seed: u64,
    ) -> Result<OutOfFold<P, L>, E>
    where
        L: Borrow<Q> + 'y,
        Q: Ord + Debug + ?Sized,
        V: IntoIterator<Item = P>,
    {
        let (x, y) = (x.into(), y.into());
        let classes = self.check(x, y)?;
        if classes.len() != 2 {
            return Err(E::from(Error::ClassCount {
                argument: "y",
                found: classes.len(),
                expected: "2 (for more, use `predict`)",
            }));
        }
        let column = label::require("positive", &classes, positive)?;
        self.run((x, y), &classes, seed, |fold| {
            // Bounded, in case the iterator is endless, but enough to show a whole input or matrix.
            let most = y.len().saturating_mul(2);
            let mut p: Array1<P> = model(fold)?.into_iter().take(most).collect();
            check_rows(p.len(), fold)?;
            Probabilities::new(PREDICTIONS, p.view())?;
            if let Some(correction) = self.correction(fold) {
                correction.apply_binary_in_place(&mut p, positive)?;
            }
            Ok(Array2::from_shape_fn((p.len(), 2), |(row, class)| {
                let p = probability::read(p[row]);
                P::from_f64(if class == column { p } else { 1.0 - p })
            }))
        })
    }

    fn correction<'f>(&self, fold: &'f Fold<'_, F, L>) -> Option<&'f PriorShift<L>> {
        fold.correction().filter(|_| self.correct)
    }

    /// Checks all that can be checked before a model is trained, and gives the classes.
    fn check(&self, x: ArrayView2<'_, F>, y: ArrayView1<'_, L>) -> Result<Vec<L>> {
        let empty = |argument, unit| Err(Error::Empty { argument, unit });
        input::non_empty("x", x.nrows())?;
        if x.ncols() == 0 {
            return empty("x", "column");
        }
        input::same_length(("y", y.len()), ("x", x.nrows()))?;
        if self.splits.is_empty() {
            return empty("splits", "split");
        }
        let Encoded { classes, codes, .. } = Encoded::new("y", y)?;
        for split in self.splits {
            let last_rows = [split.train().last(), split.test().last()];
            if let Some(row) = last_rows.into_iter().flatten().find(|&&row| row >= y.len()) {
                let expected = format!("rows below {}, so split the same labels", y.len());
                let found = format_args!("a list with row {row}");
                return Err(Error::parameter("splits", found, expected));
            }
            let mut trained = vec![false; classes.len()];
            for &row in split.train() {
                trained[codes[row] as usize] = true;
            }
            if let Some(class) = trained.iter().position(|&seen| !seen) {
                let remedy = "every training part needs every class, as stratified splits ensure";
                return Err(Error::missing_class("splits", &classes[class], remedy));
            }
        }
        Ok(classes)
    }

    fn run<P: Float, E: From<Error>>(
        &self,
        input: (ArrayView2<'_, F>, ArrayView1<'_, L>),
        classes: &[L],
        seed: u64,
        mut predict: impl FnMut(&Fold<'_, F, L>) -> Result<Array2<P>, E>,
    ) -> Result<OutOfFold<P, L>, E> {
        let (mut pooled, places) = OutOfFold::blank(input.1, classes, self.splits)?;
        for (split, places) in self.splits.iter().enumerate().zip(places) {
            let fold = Fold::new(input, classes, split, self.sampler.as_deref(), seed)?;
            pooled.fill(&places, &predict(&fold)?);
        }
        Ok(pooled)
    }
}

fn check_rows<F: Float, L: Label>(found: usize, fold: &Fold<'_, F, L>) -> Result<()> {
    input::same_length((PREDICTIONS, found), ("x_test", fold.x_test().nrows()))
}
