//! One sampler after another.

use ndarray::{ArrayView1, ArrayView2};

use super::growth::sorted;
use super::resampler::run;
use super::{Context, Resampled, Resampler};
use crate::base::input;
use crate::data::Features;
use crate::{Error, Float, Label, Result};

/// Runs one sampler, and then another on its result.
///
/// Origins, counts and the correction refer to the chain's own input, and so do the rows named in
/// errors. A row made from synthetic rows is [`Derived`](super::Origin::Derived). The correction is
/// exact if both samplers' corrections are.
///
/// The samplers run with [stages](Context::stage) 0 and 1 of the seed, and the second sampler's
/// target applies to the class sizes after the first.
///
/// A [categorical column](crate::neighbors::Search::categorical_columns) that one stage declares is
/// categorical in every stage.
///
/// ```
/// use counterweight::ndarray::Array2;
/// use counterweight::resampling::{Chain, RandomUnder, Resample, Smote, Target};
///
/// let x = Array2::from_shape_fn((1010, 2), |(row, column)| (row * (column + 1)) as f64);
/// let y: Vec<bool> = (0..1010).map(|row| row >= 1000).collect();
///
/// // Grow the minority class to a tenth of the majority, then shrink the majority to twice that.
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
/// class, and `SMOTEENN` uses a unanimous vote, so they are:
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
        self.resample_features(x.into(), y, context)
    }

    fn resample_features(
        &self,
        x: Features<'_, F>,
        y: ArrayView1<'_, L>,
        context: &Context<'_>,
    ) -> Result<Resampled<F, L>> {
        x.check_shape(y.len())?;
        let mut declared = x.clone();
        // For sparse rows, the stage that declares categories returns the error.
        if x.dense().is_some() {
            declared.schema = declared.schema.with_categories(&self.category_columns())?;
        }
        let first = run(&self.first, &declared, y, &context.stage(0))?;
        let described = ("the first sampler's input", first.counts_before().total());
        input::same_length(described, ("y", y.len()))?;
        let second = run(
            &self.second,
            &first.features(),
            first.y(),
            &context.stage(1),
        )
        .map_err(|error| first.origins.restate(error))?;
        if second.counts_before() != first.counts_after() {
            return Err(Error::parameter(
                "second",
                &self.second,
                "a sampler whose result describes the labels that it was given",
            ));
        }
        drop((first.x, first.y));
        let whole = Resampled {
            origins: second.origins.through(&first.origins)?,
            change: first.change.then(&second.change)?,
            x: second.x,
            y: second.y,
        };
        whole.with_schema_of(&x)
    }

    fn category_columns(&self) -> Vec<usize> {
        sorted(
            &[
                self.first.category_columns(),
                self.second.category_columns(),
            ]
            .concat(),
        )
    }
}
