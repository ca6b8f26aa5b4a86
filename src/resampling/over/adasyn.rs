//! ADASYN.

use ndarray::{ArrayView1, ArrayView2};

use super::surroundings::Surroundings;
use crate::neighbors::{Search, Space};
use crate::resampling::growth::{self, Columns, Grow, Growth, Need, Options};
use crate::resampling::input::Input;
use crate::resampling::{Context, Resampled, Resampler, Synthesize, Target};
use crate::{Error, Float, Label, Result};

/// SMOTE that makes more rows where a class is harder to learn (He, Bai, Garcia and Li, 2008).
///
/// A row's share of the new rows is proportional to how many of its k nearest rows are of other
/// classes. It then steps toward neighbours of its own class as in [`Smote`](super::Smote). A
/// mislabelled row deep inside another class gets the largest share, so clean noisy labels first.
///
/// Shares become whole rows by largest remainder, with ties drawn at random, so the target is met
/// exactly. imbalanced-learn's `ADASYN` rounds each share and misses its total.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::resampling::{Adasyn, Resample};
///
/// let x = array![[0.0], [1.0], [2.0], [3.0], [4.0], [5.0], [5.5], [8.0], [8.5], [9.0]];
/// let y = [0, 0, 0, 0, 0, 0, 1, 1, 1, 1];
/// let out = Adasyn::new().neighbors(2).resample(&x, &y, 42)?;
/// // Only the row at 5.5 has neighbours of the other class.
/// assert!(out.origins().skip(10).all(|origin| origin.source() == 6));
/// assert_eq!(out.counts_after().counts(), [6, 6]);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// Resampling refuses what [`Smote`](super::Smote) does, and a class that must grow but has no row
/// with a neighbour of another class ([`Error::NoBaseRows`]).
#[derive(Debug, Clone, PartialEq)]
pub struct Adasyn<L: Label> {
    options: Options<L>,
    fall_back: bool,
}

impl<L: Label> Adasyn<L> {
    /// Brings every class up to the size of the largest, with k = 5.
    pub fn new() -> Self {
        Self {
            options: Options::new(),
            fall_back: false,
        }
    }

    /// Sets the class sizes to reach.
    #[must_use]
    pub fn target(mut self, target: Target<L>) -> Self {
        self.options.target = target;
        self
    }

    /// Sets k: the number of nearest rows of any class that decide a row's share, and of its own
    /// class that it may step toward.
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

    /// Whether a class with no row to grow from gets plain SMOTE instead of being refused.
    #[must_use]
    pub fn fall_back_to_smote(mut self, fall_back: bool) -> Self {
        self.fall_back = fall_back;
        self
    }

    /// Sets how distance is measured. New rows are in the units of the input either way.
    #[must_use]
    pub fn search(mut self, search: Search) -> Self {
        self.options.search = search;
        self
    }

    /// Declares the columns that hold whole numbers, which are rounded to the nearest in new rows.
    #[must_use]
    pub fn integer_columns(mut self, columns: &[usize]) -> Self {
        self.options.columns.set_integer(columns);
        self
    }
}

impl<L: Label> Default for Adasyn<L> {
    fn default() -> Self {
        Self::new()
    }
}

impl<L: Label> Grow<L> for Adasyn<L> {
    fn goal(&self) -> (&Target<L>, &Columns) {
        (&self.options.target, &self.options.columns)
    }

    fn grow<F: Float>(
        &self,
        input: &Input<'_, F, L>,
        needs: &[Need],
        context: &Context<'_>,
    ) -> Result<Vec<Growth>> {
        let labels = &input.labels;
        self.options.check(labels, needs)?;
        let space = Space::new(&self.options.search, &input.x)?;
        let k = self.options.neighbors_among(labels.nrows());
        let around = Surroundings::new(&space, labels, needs, k, context)?;
        let grow = |&Need { class, count }: &Need| {
            let members = &labels.rows[class];
            let mut weights: Vec<usize> = members.iter().map(|&row| around.rivals(row)).collect();
            if weights.iter().all(|&weight| weight == 0) {
                if !self.fall_back {
                    return Err(Error::NoBaseRows {
                        class: labels.name(class),
                        cause: "none has a row of another class among its neighbours, so raise \
                                `neighbors` or set `fall_back_to_smote(true)`",
                    });
                }
                weights.fill(1);
            }
            let k = self.options.neighbors_among(members.len());
            Growth::weighted(class, members, &weights, count, context.seed())
                .toward_nearest(&space, members, k, context)
        };
        needs.iter().map(grow).collect()
    }
}

impl<F: Float, L: Label> Resampler<F, L> for Adasyn<L> {
    fn resample_views(
        &self,
        x: ArrayView2<'_, F>,
        y: ArrayView1<'_, L>,
        context: &Context<'_>,
    ) -> Result<Resampled<F, L>> {
        growth::resample(self, x, y, context)
    }
}

impl<F: Float, L: Label> Synthesize<F, L> for Adasyn<L> {}
