//! One sampler after another.

use ndarray::{ArrayView1, ArrayView2};

use super::categories::Categories;
use super::input::check_shape;
use super::sparse::SparseSampler;
use super::{Context, Resampled, ResampledSparse, Resampler, SparseRows};
use crate::base::input;
use crate::{Error, Float, Label, Result};

/// Runs one sampler, and then another on its result.
///
/// Origins, counts and the correction refer to the chain's own input, and so do the rows named in
/// errors. A row made from synthetic rows is [`Derived`](super::Origin::Derived). The correction is exact
/// if both samplers' are.
///
/// The samplers run with [stages](Context::stage) 0 and 1 of the seed, and the second one's target
/// applies to the sizes that the first leaves.
///
/// If one stage's search has [categorical columns](crate::neighbors::Search::categorical_columns),
/// every stage that computes with the features must declare the same ones, or the chain is refused
/// before it starts. It cannot check a sampler of your own.
///
/// ```
/// use counterweight::ndarray::Array2;
/// use counterweight::resampling::{Chain, RandomUnder, Resample, Smote, Target};
///
/// let x = Array2::from_shape_fn((1010, 2), |(row, column)| (row * (column + 1)) as f64);
/// let y: Vec<bool> = (0..1010).map(|row| row >= 1000).collect();
///
/// // Grow the rare class to a tenth of the common one, then shrink that to twice the rare one.
/// let chain = Chain::new(
///     Smote::new().target(Target::Ratio(0.1)),
///     RandomUnder::new().target(Target::Ratio(0.5)),
/// );
/// let out = chain.resample(&x, &y, 42)?;
/// assert_eq!(out.counts_before().counts(), [1000, 10]);
/// assert_eq!(out.counts_after().counts(), [200, 100]);
/// assert!(out.origins().all(|origin| origin.source() < 1010));
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// Each sampler keeps its own defaults. imbalanced-learn's `SMOTETomek` and `SMOTEENN` clean every
/// class, and the second asks for a unanimous vote, so they are:
///
/// ```
/// use counterweight::resampling::{Chain, Clean, EditedNeighbors, Smote, TomekLinks, Vote};
///
/// let smote = Smote::<bool>::new();
/// let smote_tomek = Chain::new(&smote, TomekLinks::<bool>::new().clean(Clean::All));
/// let unanimous = EditedNeighbors::<bool>::new().vote(Vote::Unanimous);
/// let smote_enn = Chain::new(&smote, unanimous.clean(Clean::All));
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Chain<A, B> {
    first: A,
    second: B,
}

impl<A, B> Chain<A, B> {
    /// Runs `first`, and then `second`.
    pub fn new(first: A, second: B) -> Self {
        Self { first, second }
    }

    /// Adds a sampler to the end.
    #[must_use]
    pub fn then<C>(self, next: C) -> Chain<Self, C> {
        Chain::new(self, next)
    }
}

impl<F: Float, L: Label, A: Resampler<F, L>, B: Resampler<F, L>> Resampler<F, L> for Chain<A, B> {
    fn resample_views(
        &self,
        x: ArrayView2<'_, F>,
        y: ArrayView1<'_, L>,
        context: &Context<'_>,
    ) -> Result<Resampled<F, L>> {
        check_shape(x.dim(), y.len())?;
        Categories::check(x.ncols(), &|all| Resampler::<F, L>::__declare(self, all))?;
        let first = self.first.resample_views(x, y, &context.stage(0))?;
        let described = ("the first sampler's input", first.counts_before().total());
        input::same_length(described, ("y", y.len()))?;
        let second = self
            .second
            .resample_views(first.x(), first.y(), &context.stage(1))
            .map_err(|error| first.origins.restate(error))?;
        if second.counts_before() != first.counts_after() {
            return Err(Error::parameter(
                "second",
                &self.second,
                "a sampler whose result describes the labels that it was given",
            ));
        }
        drop((first.x, first.y));
        Ok(Resampled {
            origins: second.origins.through(&first.origins)?,
            change: first.change.then(&second.change)?,
            x: second.x,
            y: second.y,
        })
    }

    #[expect(private_interfaces)]
    fn __declare(&self, categories: &mut Categories) {
        self.first.__declare(categories);
        self.second.__declare(categories);
    }
}

impl<F: Float, L: Label, A: SparseSampler<F, L>, B: SparseSampler<F, L>> SparseSampler<F, L>
    for Chain<A, B>
{
    fn run_sparse(
        &self,
        x: &SparseRows<'_, F>,
        y: ArrayView1<'_, L>,
        context: &Context<'_>,
    ) -> Result<ResampledSparse<F, L>> {
        Categories::check(x.ncols(), &|all| Resampler::<F, L>::__declare(self, all))?;
        let first = self.first.run_sparse(x, y, &context.stage(0))?;
        let second = self
            .second
            .run_sparse(first.x(), first.y(), &context.stage(1));
        let second = second.map_err(|error| first.origins.restate(error))?;
        Ok(ResampledSparse {
            origins: second.origins.through(&first.origins)?,
            change: first.change.then(&second.change)?,
            ..second
        })
    }
}
