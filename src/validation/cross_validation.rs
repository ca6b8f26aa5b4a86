//! Out-of-fold prediction, with resampling inside each training part.

use std::borrow::Borrow;
use std::fmt::Debug;
use std::ops::ControlFlow;
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, AsArray, Ix2};

use super::{Fold, OutOfFold, Split};
use crate::base::context::Context;
use crate::base::input::{self, Empty};
use crate::base::label::{self, Encoded};
use crate::base::probability::{self, ProbabilityTable, ProbabilityVector};
use crate::base::progress::Progress;
use crate::prevalence::{Prevalence, PriorShift};
use crate::resampling::Resampler;
use crate::{Error, Float, Label, Result};

/// How errors name what the model returned.
const PREDICTIONS: &str = "predictions";

/// Predicts every test row with a model that has seen neither it nor anything made from it. Before
/// pooling the predictions of a few positive rows, set [`at_prevalence`](Self::at_prevalence).
///
/// For each split in turn, it resamples the training rows only, hands them to your model with the
/// untouched test rows, and applies that round's correction to the probabilities that come back.
/// The model is a closure, so it can use any library, hold state and return its own error type.
///
/// It cannot undo a leak from before the split: scaling or selecting features on all rows, or
/// copies of one case that [no group](super::StratifiedKFold::split_groups) keeps together.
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
    prevalence: Option<Arc<Prevalence<L>>>,
}

impl<'a, F: Float, L: Label> CrossValidation<'a, F, L> {
    /// Cross-validation over these splits, with no resampling.
    pub fn new(splits: &'a [Split]) -> Self {
        Self {
            splits,
            sampler: None,
            correct: true,
            prevalence: None,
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
    /// untouched rows. It leads to each training part's own class mix, unless
    /// [`at_prevalence`](Self::at_prevalence) names one for all.
    ///
    /// The correction assumes that the model took on the resampled class mix in full. One that can
    /// memorise rows, such as a forest, does not after oversampling, and is then corrected too far.
    /// [Calibrate](crate::calibration) its out-of-fold predictions instead.
    #[must_use]
    pub fn correct(mut self, correct: bool) -> Self {
        self.correct = correct;
        self
    }

    /// Shifts every round's probabilities to this one prevalence, usually that of all the labels.
    ///
    /// By default each round ends at the class mix of its own training part, which is lower in a
    /// class just where the test part has more of it. Pooled scores then hold the test labels,
    /// reversed: with 3 positives in 100 rows and 5 folds, a model that knows nothing has an AUC of
    /// 0.29. With this option it has 0.5. The option works without a sampler too.
    ///
    /// ```
    /// # use counterweight::{prevalence::Prevalence, resampling::Smote, validation::*};
    /// # let y = [0, 0, 0, 0, 0, 1, 1, 1];
    /// # let splits = StratifiedKFold::new().split(&y, 1)?;
    /// let validation = CrossValidation::<f64, _>::new(&splits)
    ///     .sampler(Smote::new())
    ///     .at_prevalence(&Prevalence::from_labels(&y)?);
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    #[must_use]
    pub fn at_prevalence(mut self, prevalence: &Prevalence<L>) -> Self {
        self.prevalence = Some(Arc::new(prevalence.clone()));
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
    /// part lacks a class, or the prevalence lacks one or has another (all found before any model
    /// runs); if the sampler fails; or if `model`
    /// returns anything but probabilities of the right shape, in which case the row that the error
    /// names counts within the test part.
    pub fn predict<'x, 'y, P: Float, E: From<Error>>(
        &self,
        x: impl AsArray<'x, F, Ix2>,
        y: impl AsArray<'y, L>,
        model: impl FnMut(&Fold<'_, F, L>) -> Result<Array2<P>, E>,
        seed: u64,
    ) -> Result<OutOfFold<P, L>, E>
    where
        L: 'y,
    {
        self.predict_with(x, y, model, &Context::new(seed))
    }

    /// As [`predict`](Self::predict) with the context's seed, reporting to its callback.
    ///
    /// Progress counts the splits that are done. It is reported before each round, whenever the
    /// sampler reports, and at the end.
    ///
    /// # Errors
    ///
    /// As for [`predict`](Self::predict), and [`Error::Cancelled`] if the callback asks to stop.
    pub fn predict_with<'x, 'y, P: Float, E: From<Error>>(
        &self,
        x: impl AsArray<'x, F, Ix2>,
        y: impl AsArray<'y, L>,
        mut model: impl FnMut(&Fold<'_, F, L>) -> Result<Array2<P>, E>,
        context: &Context<'_>,
    ) -> Result<OutOfFold<P, L>, E>
    where
        L: 'y,
    {
        let (x, y) = (x.into(), y.into());
        let classes = self.check(x, y)?;
        self.run((x, y), &classes, context, &mut |fold| {
            let predictions = model(fold)?;
            check_rows(predictions.nrows(), fold)?;
            ProbabilityTable::matrix(
                PREDICTIONS,
                predictions.view(),
                classes.len(),
                Empty::Refuse,
            )?;
            Ok(match self.correction(fold)? {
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
        model: impl FnMut(&Fold<'_, F, L>) -> Result<V, E>,
        seed: u64,
    ) -> Result<OutOfFold<P, L>, E>
    where
        L: Borrow<Q> + 'y,
        Q: Ord + Debug + ?Sized,
        V: IntoIterator<Item = P>,
    {
        self.predict_binary_with(x, y, positive, model, &Context::new(seed))
    }

    /// As [`predict_binary`](Self::predict_binary), with a context as for
    /// [`predict_with`](Self::predict_with).
    ///
    /// # Errors
    ///
    /// As for those two.
    pub fn predict_binary_with<'x, 'y, Q, V, P: Float, E: From<Error>>(
        &self,
        x: impl AsArray<'x, F, Ix2>,
        y: impl AsArray<'y, L>,
        positive: &Q,
        mut model: impl FnMut(&Fold<'_, F, L>) -> Result<V, E>,
        context: &Context<'_>,
    ) -> Result<OutOfFold<P, L>, E>
    where
        L: Borrow<Q> + 'y,
        Q: Ord + Debug + ?Sized,
        V: IntoIterator<Item = P>,
    {
        let (x, y) = (x.into(), y.into());
        let classes = self.check(x, y)?;
        let column =
            label::positive_of_two("y", &classes, positive, "2 (for more, use `predict`)")?;
        self.run((x, y), &classes, context, &mut |fold| {
            // Bounded, in case the iterator is endless, but enough to show a whole input or matrix.
            let most = y.len().saturating_mul(2);
            let mut p: Array1<P> = model(fold)?.into_iter().take(most).collect();
            check_rows(p.len(), fold)?;
            ProbabilityVector::new(PREDICTIONS, p.view(), Empty::Refuse)?;
            if let Some(correction) = self.correction(fold)? {
                correction.apply_binary_in_place(&mut p, positive)?;
            }
            Ok(Array2::from_shape_fn((p.len(), 2), |(row, class)| {
                let p = probability::read(p[row]);
                P::from_f64(if class == column { p } else { 1.0 - p })
            }))
        })
    }

    /// The shift, if any, that a round's probabilities get.
    fn correction(&self, fold: &Fold<'_, F, L>) -> Result<Option<PriorShift<L>>> {
        let Some(target) = &self.prevalence else {
            return Ok(fold.correction().filter(|_| self.correct).cloned());
        };
        // In one step, so that rounds with the same mix get the same bits and their ties hold.
        let source = fold.mix(self.correct)?;
        PriorShift::new(&source, target).map(Some)
    }

    /// Checks all that can be checked before a model is trained, and gives the classes.
    fn check(&self, x: ArrayView2<'_, F>, y: ArrayView1<'_, L>) -> Result<Vec<L>> {
        input::non_empty("x", x.nrows())?;
        if x.ncols() == 0 {
            return Err(Error::Empty {
                argument: "x",
                unit: "column",
            });
        }
        input::same_length(("y", y.len()), ("x", x.nrows()))?;
        Split::check_all(self.splits, y.len())?;
        let labels = Encoded::new("y", y)?;
        if let Some(prevalence) = &self.prevalence {
            check_prevalence(prevalence, &labels.classes)?;
        }
        for (at, split) in self.splits.iter().enumerate() {
            let rows = &mut split.train().iter();
            let absent = super::absent_classes(rows, &labels.codes, labels.classes.len());
            if let Some(&class) = absent.first() {
                return Err(Error::class_parameter(
                    "splits",
                    &labels.classes[class],
                    format_args!("a list whose split {at} has no training row"),
                    "every class in every training part, so leave that split out",
                ));
            }
        }
        Ok(labels.classes)
    }

    fn run<P: Float, E: From<Error>>(
        &self,
        input: (ArrayView2<'_, F>, ArrayView1<'_, L>),
        classes: &[L],
        context: &Context<'_>,
        predict: &mut Model<'_, F, L, P, E>,
    ) -> Result<OutOfFold<P, L>, E> {
        let (mut pooled, places) = OutOfFold::blank(input.1, classes, self.splits)?;
        let after = |done: usize| Progress::new(done as u64, self.splits.len() as u64);
        for (split, places) in self.splits.iter().enumerate().zip(places) {
            let progress = after(split.0);
            context.report(progress)?;
            let poll = |_: Progress| -> ControlFlow<()> { context.callback()(progress) };
            let sampler = self.sampler.as_deref();
            let fold = Fold::new(input, classes, split, sampler, (context.seed(), &poll))?;
            pooled.fill(&places, &predict(&fold)?);
        }
        context.report(after(self.splits.len()))?;
        Ok(pooled)
    }
}

type Model<'m, F, L, P, E> = dyn FnMut(&Fold<'_, F, L>) -> Result<Array2<P>, E> + 'm;

fn check_prevalence<L: Label>(prevalence: &Prevalence<L>, classes: &[L]) -> Result<()> {
    for (class, _) in prevalence.iter().filter(|&(_, share)| share > 0.0) {
        label::require("prevalence", classes, class)?;
    }
    let has_no_share = |class: &&L| prevalence.get(*class).unwrap_or(0.0) == 0.0;
    classes.iter().find(has_no_share).map_or(Ok(()), |class| {
        let remedy = "give every class of `y` a share above 0";
        Err(Error::missing_class("prevalence", class, remedy))
    })
}

fn check_rows<F: Float, L: Label>(found: usize, fold: &Fold<'_, F, L>) -> Result<()> {
    input::same_length((PREDICTIONS, found), ("x_test", fold.x_test().nrows()))
}
