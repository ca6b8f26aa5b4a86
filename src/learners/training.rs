//! The rows that a learner is given.

use std::borrow::{Borrow, Cow};
use std::fmt::{self, Debug};

use ndarray::{ArrayView1, ArrayView2, aview1};

use crate::base::context::Context;
use crate::base::label::{self, Encoded};
use crate::base::weights::Weights;
use crate::base::{input, memory};
use crate::data::{Features, Schema, Weighted};
use crate::{Error, Float, Label, Result};

/// The rows to train on, with their labels and any weights.
///
/// A pipeline builds this for its [`Learner`](super::Learner), after any preparation and
/// resampling, and in random order. Build it yourself to call a learner directly.
#[derive(Clone)]
pub struct Training<'a, F: Float, L: Label> {
    x: Features<'a, F>,
    y: ArrayView1<'a, L>,
    labels: Encoded<L>,
    pub(crate) weights: Weights<'a>,
    /// Set by a pipeline: for each row, an id that it shares with the rows that it is not independent
    /// of: its group, its duplicates, and rows resampled from the same source.
    pub(crate) units: Option<&'a [usize]>,
    context: Context<'a>,
}

impl<'a, F: Float, L: Label> Training<'a, F, L> {
    /// The rows `x` with the labels `y`, which may be [`Weighted`], and the seed 0. `x` is an array,
    /// a table or sparse rows, and may hold any values.
    ///
    /// # Errors
    ///
    /// If `x` is empty or differs from `y` in length, `y` has only one class, the weights are not
    /// valid, or all rows of a class weigh 0.
    pub fn new<'x: 'a, 'y: 'a>(
        x: impl Into<Features<'x, F>>,
        y: impl Into<Weighted<'y, L>>,
    ) -> Result<Self>
    where
        L: 'y,
    {
        let (x, y) = (x.into().shorten(), y.into());
        x.check_shape(y.values.len())?;
        let (y, weights) = y.read("y")?;
        let labels = Encoded::new("y", y)?;
        if labels.classes.len() < 2 {
            return Err(Error::ClassCount {
                argument: "y",
                found: labels.classes.len(),
                expected: "2 or more, so include rows of the rare class",
            });
        }
        if let Some(class) = first_without_weight(&labels.masses(&weights)) {
            let remedy = "all its training rows weigh 0, so drop them or give one a weight";
            return Err(Error::missing_class(
                "weights",
                &labels.classes[class],
                remedy,
            ));
        }
        Ok(Self {
            x,
            y: y.reborrow(),
            labels,
            weights: weights.for_fit(),
            units: None,
            context: Context::new(0),
        })
    }

    /// Sets the seed, and a callback that follows the fit and can cancel it.
    #[must_use]
    pub fn with_context(mut self, context: Context<'a>) -> Self {
        self.context = context;
        self
    }

    /// The cells of an array or a [table](crate::data::Table::cells). Those from a pipeline are
    /// row-major.
    ///
    /// For sparse rows this view has no columns: read the [features](Self::features) instead. Only
    /// a learner that [supports them](super::Learner::supports_sparse) is given sparse rows.
    pub fn x(&self) -> ArrayView2<'_, F> {
        let no_columns =
            || ArrayView2::from_shape((self.y.len(), 0), &[]).expect("it has no cells");
        self.x.dense().map_or_else(no_columns, ArrayView2::reborrow)
    }

    /// The rows, dense or sparse.
    pub fn features(&self) -> &Features<'a, F> {
        &self.x
    }

    /// Which columns hold categories and, for a table, their names and levels.
    pub fn schema(&self) -> &Schema {
        self.x.schema()
    }

    /// The labels.
    pub fn y(&self) -> ArrayView1<'_, L> {
        self.y.view()
    }

    /// The classes, sorted: two or more, each with rows. The model's columns must follow this order.
    pub fn classes(&self) -> &[L] {
        &self.labels.classes
    }

    /// For each row, the position of its label among the [classes](Self::classes), for a learner
    /// that takes only integer labels.
    pub fn class_indices(&self) -> &[u32] {
        &self.labels.codes
    }

    /// Each row's weight, or `None` if all count alike. Unless they are counts, their mean is 1.
    pub fn weights(&self) -> Option<ArrayView1<'_, f64>> {
        self.weights.values().map(aview1)
    }

    /// A seed for the learner. A pipeline gives every fit a different one.
    pub fn seed(&self) -> u64 {
        self.context.seed()
    }

    /// Where a long fit can [report](Context::report) its progress, and learn that it is cancelled.
    pub fn context(&self) -> &Context<'a> {
        &self.context
    }

    /// The columns of category codes, with those that a learner `declares`.
    pub(super) fn categories_with(&self, declares: &[usize]) -> Result<Vec<usize>> {
        self.x.check_categories(declares)?;
        let schema = self.schema().clone().with_categories(declares)?;
        Ok(schema.categorical_columns().to_vec())
    }

    /// The rows whose weight is above 0, and their weights.
    pub(super) fn weighted_rows(&self) -> Result<(Vec<usize>, Weights<'static>)> {
        with_weight(self.y.len(), &self.weights)
    }

    /// The code of the class `positive`, and the checked `offsets` to its logit.
    pub(super) fn read_offsets<'o, Q: Ord + Debug + ?Sized>(
        &self,
        offsets: ArrayView1<'o, f64>,
        positive: &Q,
    ) -> Result<(usize, Cow<'o, [f64]>)>
    where
        L: Borrow<Q>,
    {
        input::same_length(("offsets", offsets.len()), ("x", self.y.len()))?;
        let values = input::vector("offsets", offsets)?;
        // No two `f64` probabilities have a larger log ratio, and one huge loss would swamp the
        // others.
        let (expected, allowed) = ("log odds from -1000 to 1000", |z: f64| z.abs() <= 1000.0);
        input::check_each("offsets", &values, None, expected, allowed)?;
        Ok((
            label::require_in_rows("positive", ("y", self.classes()), positive)?,
            values,
        ))
    }

    /// The total weight of each class.
    pub(crate) fn masses(&self) -> Vec<f64> {
        self.labels.masses(&self.weights)
    }
}

fn with_weight(len: usize, weights: &Weights<'_>) -> Result<(Vec<usize>, Weights<'static>)> {
    let mut rows = memory::collect("the training rows", 0..len)?;
    rows.retain(|&row| weights.get(row) > 0.0);
    let of_rows = |all: &[f64]| rows.iter().map(|&row| all[row]).collect();
    let kept = Weights::of_values(weights.values().map(of_rows), weights.kind());
    Ok((rows, kept))
}

fn first_without_weight(masses: &[f64]) -> Option<usize> {
    masses.iter().position(|&mass| mass == 0.0)
}

/// Leaves out the rows.
impl<F: Float, L: Label> fmt::Debug for Training<'_, F, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Training")
            .field("shape", &(self.y.len(), self.schema().ncols()))
            .field("classes", &self.classes())
            .field("weighted", &self.weights.values().is_some())
            .finish_non_exhaustive()
    }
}
