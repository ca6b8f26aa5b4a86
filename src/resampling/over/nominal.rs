//! SMOTE-N.

use ndarray::{ArrayView1, ArrayView2};

use super::value_difference::ValueDifference;
use crate::base::memory;
use crate::resampling::growth::{self, Columns, Grow, Growth, Need, Options};
use crate::resampling::input::Input;
use crate::resampling::{Context, Resampled, Resampler, Synthesize, Target};
use crate::{Float, Label, Result};

/// SMOTE for rows whose columns are all categorical (Chawla et al., 2002).
///
/// Every column holds whole-number codes, whose order means nothing. Two codes a and b are as far
/// apart as the classes that they predict: δ = Σ over the classes c of |P(c | a) − P(c | b)|, with
/// the shares counted on the rows given. The distance between two rows is the sum of δ² over the
/// columns. Memory is linear in the input, however many levels there are.
///
/// Each category of a new row is the commonest among its base and the base's k nearest rows of the
/// same class, with ties drawn at random. imbalanced-learn's `SMOTEN` takes the same vote, but gives
/// ties to the lowest code. Only ties tell the new rows of one base apart, so expect many repeats.
/// Their origins are [`Derived`](crate::resampling::Origin::Derived).
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::resampling::{Resample, SmoteN};
///
/// let x = array![
///     [0.0, 5.0], [0.0, 5.0], [1.0, 5.0], [0.0, 6.0],
///     [1.0, 6.0], [2.0, 6.0], [2.0, 7.0],
/// ];
/// let out = SmoteN::new().neighbors(2).resample(&x, &[0, 0, 0, 0, 1, 1, 1], 42)?;
/// assert_eq!(out.x().row(7), array![2.0, 6.0]);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// Resampling refuses a code that is not a whole number (give missing values a code of their own),
/// and a class that must grow but has no more than k rows.
#[derive(Debug, Clone, PartialEq)]
pub struct SmoteN<L: Label> {
    options: Options<L>,
}

impl<L: Label> SmoteN<L> {
    /// Brings every class up to the size of the largest, with k = 5.
    pub fn new() -> Self {
        Self {
            options: Options::new(),
        }
    }

    /// Sets the class sizes to reach.
    #[must_use]
    pub fn target(mut self, target: Target<L>) -> Self {
        self.options.target = target;
        self
    }

    /// Sets k, the number of nearest rows of its own class that vote along with a base row.
    #[must_use]
    pub fn neighbors(mut self, k: usize) -> Self {
        self.options.neighbors = k;
        self
    }

    /// Whether a class too small for k uses all its other rows instead of being refused, as in
    /// [`Smote::shrink_neighbors`](super::Smote::shrink_neighbors).
    #[must_use]
    pub fn shrink_neighbors(mut self, shrink: bool) -> Self {
        self.options.shrink_neighbors = shrink;
        self
    }
}

impl<L: Label> Default for SmoteN<L> {
    fn default() -> Self {
        Self::new()
    }
}

impl<L: Label> Grow<L> for SmoteN<L> {
    fn goal(&self) -> (&Target<L>, &Columns) {
        (&self.options.target, &self.options.columns)
    }

    fn grow<F: Float>(
        &self,
        input: &Input<'_, F, L>,
        needs: &[Need],
        context: &Context<'_>,
    ) -> Result<Vec<Growth>> {
        let columns = Columns {
            integer: Vec::new(),
            categorical: (0..input.x.ncols()).collect(),
        };
        columns.check(&input.x)?;
        self.options.check(&input.labels, needs)?;
        let metric = ValueDifference::new(input)?;
        let grow = |&Need { class, count }: &Need| {
            let members = &input.labels.rows[class];
            let k = self.options.neighbors_among(members.len());
            let growth = Growth::even(class, members, count, context.seed());
            if k == 0 {
                return Ok(growth);
            }
            let near = metric.nearest(growth.bases(), members, k, context)?;
            let mut voters = memory::with_capacity("the voters", near.len() / k * (k + 1))?;
            for (base, near) in growth.bases().iter().zip(near.chunks(k)) {
                voters.extend([base].into_iter().chain(near));
            }
            growth.voted(&input.x, &columns.categorical, &voters, k + 1)
        };
        needs.iter().map(grow).collect()
    }
}

impl<F: Float, L: Label> Resampler<F, L> for SmoteN<L> {
    fn resample_views(
        &self,
        x: ArrayView2<'_, F>,
        y: ArrayView1<'_, L>,
        context: &Context<'_>,
    ) -> Result<Resampled<F, L>> {
        growth::resample(self, x, y, context)
    }
}

impl<F: Float, L: Label> Synthesize<F, L> for SmoteN<L> {}
