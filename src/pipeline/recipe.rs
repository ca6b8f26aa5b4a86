//! The steps of a pipeline, as the user lists them.

use std::fmt;
use std::sync::Arc;

use super::{AnyModel, Boosted, BoostedModel, Classifier, Learner, Training, Transform};
use crate::resampling::{BalancedBags, Resampler};
use crate::weighting::ClassWeights;
use crate::{Float, Label, Result};

/// A learner with the preprocessing and rebalancing that come before it.
///
/// Every step is fitted on training rows only, and the probabilities are then calibrated on
/// held-out rows. [`fit_binary`](Self::fit_binary) and [`fit`](Self::fit) return the model together
/// with its policy, and [`compare`](super::compare) chooses among pipelines. The [module](super)
/// has an example.
///
/// `M` is the learner's model, and `T` the fitted [preparation](Self::prepare).
pub struct Pipeline<'a, F: Float, L: Label, M, T = ()> {
    pub(super) learner: FitStep<'a, F, L, M>,
    pub(super) preparation: Option<FitStep<'a, F, L, T>>,
    pub(super) settings: Settings<'a, F, L>,
    /// Set while the learner's number of trees is still to be chosen.
    pub(super) stopping: Option<Stopping<'a, M>>,
}

/// A learner that stops early, and the conversion from its model to the pipeline's.
pub(super) type Stopping<'a, M> = (Boosted, Arc<dyn Fn(BoostedModel) -> M + Send + Sync + 'a>);

/// A step that learns a `T` from training rows.
pub(super) type FitStep<'a, F, L, T> =
    Arc<dyn Fn(&Training<'_, F, L>) -> Result<T> + Send + Sync + 'a>;

/// What does not depend on the types of the model and the preparation.
#[derive(Debug, Clone)]
pub(super) struct Settings<'a, F: Float, L: Label> {
    /// All that were asked for, though only one is allowed.
    pub(super) rebalancing: Vec<Rebalancing<'a, F, L>>,
    pub(super) calibrate: bool,
    pub(super) supports_weights: bool,
    pub(super) supports_sparse: bool,
    /// The categorical columns that the learner and the sampler declare.
    pub(super) category_columns: Vec<usize>,
}

#[derive(Debug, Clone)]
pub(super) enum Rebalancing<'a, F: Float, L: Label> {
    Sampler(Arc<dyn Resampler<F, L> + 'a>),
    BalancedWeights,
    ClassWeights(ClassWeights<L>),
    Bags(BalancedBags<L>),
}

impl<'a, F: Float, L: Label, M: Classifier<F> + Send> Pipeline<'a, F, L, M> {
    /// Starts a pipeline that trains `learner`, with no preparation or rebalancing.
    ///
    /// A closure is a learner, and can return a closure as its model:
    ///
    /// ```
    /// use counterweight::ndarray::{Array2, ArrayView2};
    /// use counterweight::pipeline::{Pipeline, Training};
    ///
    /// let pipeline = Pipeline::new(|rows: &Training<f64, bool>| {
    ///     let share = rows.y().mapv(f64::from).mean().unwrap_or(0.5);
    ///     Ok(move |x: ArrayView2<f64>| {
    ///         Ok(Array2::from_shape_fn((x.nrows(), 2), |(_, class)| [1.0 - share, share][class]))
    ///     })
    /// });
    /// ```
    pub fn new(learner: impl Learner<F, L, Model = M> + 'a) -> Self {
        let learner = Arc::new(learner);
        let stopping = learner
            .as_boosted()
            .filter(|(boosted, _)| boosted.stops_early());
        Self {
            stopping: stopping.map(|(boosted, _)| -> Stopping<'a, M> {
                // Holding the learner, and not its function, asks nothing of the lifetime of `M`.
                let learner = Arc::clone(&learner);
                let wrap =
                    move |model| learner.as_boosted().expect("it was boosted before").1(model);
                (boosted.clone(), Arc::new(wrap))
            }),
            settings: Settings {
                rebalancing: Vec::new(),
                calibrate: true,
                supports_weights: learner.supports_weights(),
                supports_sparse: learner.supports_sparse(),
                category_columns: learner.category_columns().to_vec(),
            },
            learner: Arc::new(move |rows| learner.fit(rows)),
            preparation: None,
        }
    }

    /// Adds a preprocessing step, which runs before any sampler. `fit` learns a [`Transform`] from
    /// the training rows, which is then applied to them and to every row that is scored.
    ///
    /// ```
    /// use counterweight::ndarray::{ArrayView2, Axis};
    /// use counterweight::pipeline::{Logistic, Pipeline};
    ///
    /// let centred = Pipeline::<f64, bool, _>::new(Logistic::new()).prepare(|rows| {
    ///     let means = rows.x().sum_axis(Axis(0)) / rows.x().nrows() as f64;
    ///     Ok(move |x: ArrayView2<f64>| Ok(&x - &means))
    /// });
    /// ```
    ///
    /// A table's categorical or integer column keeps its kind if the step copies it unchanged, or
    /// only fills in its missing values. If such a column moves or the number of columns changes,
    /// the prepared columns are named by their positions. The `categorical_columns` of a learner or
    /// a sampler refer to the prepared columns.
    ///
    /// To save the fitted pipeline, return a type of your own that serde can save.
    pub fn prepare<T: Transform<F>>(
        self,
        fit: impl Fn(&Training<'_, F, L>) -> Result<T> + Send + Sync + 'a,
    ) -> Pipeline<'a, F, L, M, T> {
        Pipeline {
            learner: self.learner,
            preparation: Some(Arc::new(fit)),
            settings: self.settings,
            stopping: self.stopping,
        }
    }
}

impl<'a, F: Float, L: Label, M, T> Pipeline<'a, F, L, M, T> {
    /// Resamples the training rows. A pipeline rebalances in one way only, so join several samplers
    /// in a [`Chain`](crate::resampling::Chain). Rows that have [counts](crate::data::Weighted::counts)
    /// are repeated for it, as they are for bags.
    #[must_use]
    pub fn sampler(mut self, sampler: impl Resampler<F, L> + 'a) -> Self {
        self.settings
            .category_columns
            .extend(sampler.category_columns());
        self.rebalance(Rebalancing::Sampler(Arc::new(sampler)))
    }

    /// Weights the training rows so that [every class has the same total
    /// weight](ClassWeights::balanced).
    #[must_use]
    pub fn balanced_weights(self) -> Self {
        self.rebalance(Rebalancing::BalancedWeights)
    }

    /// Weights each training row by its class.
    #[must_use]
    pub fn class_weights(self, weights: ClassWeights<L>) -> Self {
        self.rebalance(Rebalancing::ClassWeights(weights))
    }

    /// Trains a model on each bag, in parallel, and averages their probabilities.
    #[must_use]
    pub fn bags(self, bags: BalancedBags<L>) -> Self {
        self.rebalance(Rebalancing::Bags(bags))
    }

    fn rebalance(mut self, rebalancing: Rebalancing<'a, F, L>) -> Self {
        self.settings.rebalancing.push(rebalancing);
        self
    }

    /// Sets whether to calibrate on held-out rows, which is the default. If not, the probabilities
    /// get the rebalancing's prior correction instead, and a cost rule then needs only one fit.
    ///
    /// The correction suits a model that is calibrated for its training prior. It overshoots for a
    /// forest after oversampling, and is approximate after SMOTE or cleaning.
    #[must_use]
    pub fn calibrate(mut self, calibrate: bool) -> Self {
        self.settings.calibrate = calibrate;
        self
    }

    /// Declares whether the learner uses [`Training::weights`]. A closure needs this, as it cannot
    /// implement [`Learner::supports_weights`].
    #[must_use]
    pub fn learner_supports_weights(mut self, supports_weights: bool) -> Self {
        self.settings.supports_weights = supports_weights;
        self
    }

    /// The same pipeline with an [`AnyModel`], so that [`Logistic`](super::Logistic) and [`Boosted`]
    /// can be [compared](super::compare), and the winner saved.
    ///
    /// ```
    /// use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
    /// use counterweight::ndarray::Array2;
    /// use counterweight::pipeline::{AnyModel, Boosted, Logistic, Pipeline, compare};
    ///
    /// // The rare class lies in the middle, where no line finds it.
    /// let x = Array2::from_shape_fn((600, 1), |(i, _)| i as f64);
    /// let y: Vec<bool> = (0..600).map(|i| (280..320).contains(&i)).collect();
    /// let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(5.0))?;
    ///
    /// let candidates = [
    ///     ("logistic", Pipeline::new(Logistic::new()).into_any()),
    ///     ("trees", Pipeline::new(Boosted::new()).into_any()),
    /// ];
    /// let fitted = compare(&candidates, &x, &y, &true, costs, 42)?.fit()?;
    /// assert!(matches!(fitted.models(), [AnyModel::Boosted(_)]));
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    pub fn into_any(self) -> Pipeline<'a, F, L, AnyModel, T>
    where
        L: 'a,
        M: Into<AnyModel> + 'a,
    {
        self.converted(Into::into, |preparation| preparation)
    }

    fn converted<N: 'a, U>(
        self,
        model: fn(M) -> N,
        preparation: impl FnOnce(FitStep<'a, F, L, T>) -> FitStep<'a, F, L, U>,
    ) -> Pipeline<'a, F, L, N, U>
    where
        L: 'a,
        M: 'a,
    {
        let learner = self.learner;
        Pipeline {
            learner: Arc::new(move |rows| learner(rows).map(model)),
            preparation: self.preparation.map(preparation),
            settings: self.settings,
            stopping: self.stopping.map(|(boosted, wrap)| -> Stopping<'a, N> {
                (boosted, Arc::new(move |trees| model(wrap(trees))))
            }),
        }
    }

    /// The same pipeline with its model and preparation boxed, so that pipelines of any learners
    /// and preparations have one type and can be [compared](super::compare). The fitted result
    /// cannot be saved.
    #[allow(clippy::type_complexity)]
    pub fn boxed(
        self,
    ) -> Pipeline<
        'a,
        F,
        L,
        Box<dyn Classifier<F> + Send + Sync + 'a>,
        Box<dyn Transform<F> + Send + Sync + 'a>,
    >
    where
        L: 'a,
        M: Classifier<F> + Send + Sync + 'a,
        T: Transform<F> + Send + Sync + 'a,
    {
        self.converted(
            |model| -> Box<dyn Classifier<F> + Send + Sync + 'a> { Box::new(model) },
            |fit| -> FitStep<'a, F, L, Box<dyn Transform<F> + Send + Sync + 'a>> {
                Arc::new(move |rows| Ok(Box::new(fit(rows)?)))
            },
        )
    }
}

impl<'a, F: Float, L: Label> Settings<'a, F, L> {
    pub(super) fn rebalancing(&self) -> Option<&Rebalancing<'a, F, L>> {
        self.rebalancing.first()
    }

    /// Whether a step counts rows and ignores weights, so that rows with counts must be repeated
    /// for it.
    pub(super) fn counts_rows(&self) -> bool {
        matches!(
            self.rebalancing(),
            Some(Rebalancing::Sampler(_) | Rebalancing::Bags(_))
        )
    }
}

impl<F: Float, L: Label, M, T> Clone for Pipeline<'_, F, L, M, T> {
    fn clone(&self) -> Self {
        Self {
            learner: Arc::clone(&self.learner),
            preparation: self.preparation.clone(),
            settings: self.settings.clone(),
            stopping: self.stopping.clone(),
        }
    }
}

impl<F: Float, L: Label, M, T> fmt::Debug for Pipeline<'_, F, L, M, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pipeline")
            .field("prepares", &self.preparation.is_some())
            .field("rebalancing", &self.settings.rebalancing)
            .field("calibrate", &self.settings.calibrate)
            .finish_non_exhaustive()
    }
}
