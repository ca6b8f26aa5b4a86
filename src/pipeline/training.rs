//! The rows that a learner is given.

use std::fmt;

use ndarray::{ArrayView1, ArrayView2, AsArray, Ix2, aview1};

use crate::base::context::Context;
use crate::base::input;
use crate::base::label::Encoded;
use crate::base::weights::Weights;
use crate::{Error, Float, Label, Result};

/// The rows to train on, with their labels and any weights.
///
/// A pipeline makes these for its [`Learner`](super::Learner), after any preparation and
/// resampling, and in random order. Make them yourself to call a learner alone.
#[derive(Clone)]
pub struct Training<'a, F: Float, L: Label> {
    x: ArrayView2<'a, F>,
    y: ArrayView1<'a, L>,
    labels: Encoded<L>,
    pub(super) weights: Weights<'a>,
    context: Context<'a>,
}

impl<'a, F: Float, L: Label> Training<'a, F, L> {
    /// The rows `x` with the labels `y`, unweighted and with the seed 0. `x` may hold any values.
    ///
    /// # Errors
    ///
    /// If `x` is empty or differs from `y` in length, or `y` has only one class.
    pub fn new(x: impl AsArray<'a, F, Ix2>, y: impl AsArray<'a, L>) -> Result<Self> {
        let (x, y) = (x.into(), y.into());
        input::non_empty("x", x.nrows())?;
        if x.ncols() == 0 {
            return Err(Error::Empty {
                argument: "x",
                unit: "column",
            });
        }
        input::same_length(("y", y.len()), ("x", x.nrows()))?;
        let labels = Encoded::new("y", y)?;
        if labels.classes.len() < 2 {
            return Err(Error::ClassCount {
                argument: "y",
                found: labels.classes.len(),
                expected: "2 or more",
            });
        }
        Ok(Self {
            x,
            y,
            labels,
            weights: Weights::UNIT,
            context: Context::new(0),
        })
    }

    /// Gives each row a [weight](crate#sample-weights).
    ///
    /// # Errors
    ///
    /// If the weights are not valid, or all rows of a class weigh 0.
    pub fn with_weights<W: Float>(mut self, weights: impl AsArray<'a, W>) -> Result<Self> {
        self.weights = Weights::new(weights.into(), ("y", self.y.len()))?;
        match self.masses().iter().position(|&mass| mass == 0.0) {
            Some(class) => Err(Error::missing_class(
                "weights",
                &self.classes()[class],
                "all its training rows weigh 0, so drop them or give one a weight",
            )),
            None => Ok(self),
        }
    }

    /// Sets the seed, and a callback that follows the fit and can cancel it.
    #[must_use]
    pub fn with_context(mut self, context: Context<'a>) -> Self {
        self.context = context;
        self
    }

    /// The features. Those from a pipeline are row-major.
    pub fn x(&self) -> ArrayView2<'_, F> {
        self.x.view()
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

    /// Each row's weight, or `None` if all count alike. Those from a pipeline have a mean of 1.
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

    pub(super) fn with_any_weights(self, weights: Option<ArrayView1<'a, f64>>) -> Result<Self> {
        match weights {
            Some(weights) => self.with_weights(weights),
            None => Ok(self),
        }
    }

    /// The total weight of each class.
    pub(super) fn masses(&self) -> Vec<f64> {
        self.labels.masses(&self.weights)
    }
}

/// Leaves out the rows.
impl<F: Float, L: Label> fmt::Debug for Training<'_, F, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Training")
            .field("shape", &self.x.dim())
            .field("classes", &self.classes())
            .field("weighted", &self.weights.values().is_some())
            .finish_non_exhaustive()
    }
}
