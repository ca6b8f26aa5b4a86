//! What a pipeline needs from a model and from a preparation step.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

use super::{Boosted, BoostedModel, Training};
use crate::base::{input, memory};
use crate::data::sparse::SparseRows;
use crate::{Error, Float, Label, Result};

/// How errors name what a model returned.
pub(crate) const PREDICTIONS: &str = "the model's probabilities";

/// A training algorithm. [`Logistic`](super::Logistic) and [`Boosted`] are learners, and so is any
/// closure from `&Training` to a model.
///
/// ```
/// use counterweight::Result;
/// use counterweight::ndarray::{Array2, ArrayView2};
/// use counterweight::pipeline::{Classifier, Learner, Training};
///
/// /// Learns only how common the rare class is.
/// struct BaseRate;
/// struct Share(f64);
///
/// impl Learner<f64, bool> for BaseRate {
///     type Model = Share;
///
///     fn fit(&self, rows: &Training<'_, f64, bool>) -> Result<Share> {
///         let rare = rows.y().iter().filter(|&&label| label).count();
///         Ok(Share(rare as f64 / rows.y().len() as f64))
///     }
/// }
///
/// impl Classifier<f64> for Share {
///     fn probabilities(&self, x: ArrayView2<'_, f64>) -> Result<Array2<f64>> {
///         Ok(Array2::from_shape_fn((x.nrows(), 2), |(_, class)| [1.0 - self.0, self.0][class]))
///     }
/// }
///
/// let (x, y) = (Array2::zeros((4, 1)), [false, false, false, true]);
/// let model = BaseRate.fit(&Training::new(&x, &y)?)?;
/// assert_eq!(model.probabilities(x.view())?[[0, 1]], 0.25);
/// # Ok::<(), counterweight::Error>(())
/// ```
pub trait Learner<F: Float, L: Label>: Send + Sync {
    /// What it trains.
    type Model: Classifier<F> + Send;

    /// Trains a model on `rows`, taking any randomness from their [seed](Training::seed).
    ///
    /// # Errors
    ///
    /// If the learner cannot train on these rows. [`Error::custom`](crate::Error::custom) wraps an
    /// error of your own.
    fn fit(&self, rows: &Training<'_, F, L>) -> Result<Self::Model>;

    /// Whether [`fit`](Self::fit) uses [`Training::weights`]. If not, as by default, a pipeline
    /// with weights returns an error, since ignored weights would make the correction wrong.
    fn supports_weights(&self) -> bool {
        false
    }

    /// Whether [`fit`](Self::fit) reads sparse [features](Training::features), and its model
    /// [scores them](Classifier::sparse_probabilities). If not, as by default, a pipeline returns
    /// an error for sparse rows.
    fn supports_sparse(&self) -> bool {
        false
    }

    /// The columns that the learner's options declare to be category codes. A pipeline adds them to
    /// the [schema](Training::schema) that every step reads.
    fn category_columns(&self) -> &[usize] {
        &[]
    }

    /// For a learner that only wraps a [`Boosted`]: the wrapped learner, and a function that
    /// converts its model. A pipeline then chooses the number of trees on its own folds.
    #[allow(clippy::type_complexity)]
    fn as_boosted(&self) -> Option<(&Boosted, fn(BoostedModel) -> Self::Model)> {
        None
    }
}

/// A trained model. Any closure from an `ArrayView2` to probabilities is one.
pub trait Classifier<F: Float> {
    /// The [probabilities](crate#probabilities) of the rows `x`, with one column for each of the
    /// [classes](Training::classes) that it was trained on, in sorted order.
    ///
    /// # Errors
    ///
    /// If the model cannot score these rows.
    fn probabilities(&self, x: ArrayView2<'_, F>) -> Result<Array2<f64>>;

    /// As [`probabilities`](Self::probabilities), for sparse rows.
    ///
    /// # Errors
    ///
    /// If the model cannot score these rows. The default implementation always returns an error.
    fn sparse_probabilities(&self, x: &SparseRows<'_, F>) -> Result<Array2<f64>> {
        let _ = x;
        Err(Error::parameter(
            "x",
            format_args!("sparse"),
            "dense rows, as the model does not support sparse rows",
        ))
    }

    /// Writes the [`probabilities`](Self::probabilities) of one row into a slice with one element
    /// for each class. A model can override this to serve a row without allocating.
    ///
    /// # Errors
    ///
    /// If the model cannot score the row, or the slice has the wrong length.
    fn row_probabilities(&self, row: ArrayView1<'_, F>, probabilities: &mut [f64]) -> Result<()> {
        let predicted = self.probabilities(row.insert_axis(Axis(0)).as_standard_layout().view())?;
        input::same_length((PREDICTIONS, predicted.nrows()), ("x", 1))?;
        input::column_per_class(PREDICTIONS, predicted.ncols(), probabilities.len())?;
        probabilities
            .iter_mut()
            .zip(predicted)
            .for_each(|(place, p)| *place = p);
        Ok(())
    }
}

/// A fitted preparation of the features, such as imputing or scaling. Any closure from an
/// `ArrayView2` to an `Array2` is one, and `()` changes nothing.
pub trait Transform<F: Float> {
    /// One prepared row for each row of `x`, in order. The number of columns may change.
    ///
    /// # Errors
    ///
    /// If the step cannot transform these rows.
    fn transform(&self, x: ArrayView2<'_, F>) -> Result<Array2<F>>;
}

impl<F: Float, L: Label, M, C> Learner<F, L> for C
where
    C: Fn(&Training<'_, F, L>) -> Result<M> + Send + Sync,
    M: Classifier<F> + Send,
{
    type Model = M;

    fn fit(&self, rows: &Training<'_, F, L>) -> Result<M> {
        self(rows)
    }
}

impl<F: Float, C: Fn(ArrayView2<'_, F>) -> Result<Array2<f64>>> Classifier<F> for C {
    fn probabilities(&self, x: ArrayView2<'_, F>) -> Result<Array2<f64>> {
        self(x)
    }
}

impl<F: Float> Classifier<F> for Box<dyn Classifier<F> + Send + Sync + '_> {
    fn probabilities(&self, x: ArrayView2<'_, F>) -> Result<Array2<f64>> {
        (**self).probabilities(x)
    }

    fn sparse_probabilities(&self, x: &SparseRows<'_, F>) -> Result<Array2<f64>> {
        (**self).sparse_probabilities(x)
    }

    fn row_probabilities(&self, row: ArrayView1<'_, F>, probabilities: &mut [f64]) -> Result<()> {
        (**self).row_probabilities(row, probabilities)
    }
}

impl<F: Float, C: Fn(ArrayView2<'_, F>) -> Result<Array2<F>>> Transform<F> for C {
    fn transform(&self, x: ArrayView2<'_, F>) -> Result<Array2<F>> {
        self(x)
    }
}

impl<F: Float> Transform<F> for Box<dyn Transform<F> + Send + Sync + '_> {
    fn transform(&self, x: ArrayView2<'_, F>) -> Result<Array2<F>> {
        (**self).transform(x)
    }
}

impl<F: Float> Transform<F> for () {
    fn transform(&self, x: ArrayView2<'_, F>) -> Result<Array2<F>> {
        memory::row_major("the rows", x)
    }
}
