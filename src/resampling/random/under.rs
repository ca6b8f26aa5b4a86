//! Random undersampling.

use ndarray::{ArrayView1, ArrayView2, AsArray};

use crate::data::Features;
use crate::resampling::builder::setter;
use crate::resampling::labels::GroupedLabels;
use crate::resampling::plan::Plan;
use crate::resampling::{Context, Resampled, Resampler, Selection, Target};
use crate::{Float, Label, Result};

/// Keeps a uniform sample of the rows of the majority classes.
///
/// The rows stay in input order, where imbalanced-learn's `RandomUnderSampler` groups them by
/// class. Each class keeps its own distribution, so the correction is exact. Only the labels are
/// read: NaN passes through.
///
/// ```
/// use counterweight::ndarray::Array2;
/// use counterweight::resampling::{RandomUnder, Resample, Target};
///
/// let x = Array2::<f32>::zeros((100, 3));
/// let y: Vec<bool> = (0..100).map(|row| row < 5).collect();
/// let out = RandomUnder::new().target(Target::Ratio(0.25)).resample(&x, &y, 42)?;
/// assert_eq!(out.counts_after().counts(), [20, 5]);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct RandomUnder<L: Label> {
    target: Target<L>,
    replacement: bool,
}

impl<L: Label> RandomUnder<L> {
    /// Brings every class down to the size of the smallest, without replacement.
    pub fn new() -> Self {
        Self {
            target: Target::Balance,
            replacement: false,
        }
    }

    setter!(target);

    /// Sets whether a class that shrinks is drawn with replacement, so that a row may be kept
    /// twice. A class that is already at its target is kept whole either way.
    #[must_use]
    pub fn replacement(mut self, replacement: bool) -> Self {
        self.replacement = replacement;
        self
    }

    /// The rows that [`resample`](crate::resampling::Resample::resample) would keep with this
    /// seed, ascending, from the labels alone.
    ///
    /// # Errors
    ///
    /// If `y` is empty or the target is not valid.
    pub fn indices<'a>(&self, y: impl AsArray<'a, L>, seed: u64) -> Result<Selection<L>>
    where
        L: 'a,
    {
        let (classes, labels) = GroupedLabels::encode(y.into())?;
        let rows = self.rows(&classes, &labels, seed)?;
        Selection::new(&classes, labels, rows)
    }

    fn rows(&self, classes: &[L], labels: &GroupedLabels, seed: u64) -> Result<Vec<usize>> {
        let sizes = self.target.under(classes, &labels.counts)?;
        let replaces = |class: usize| self.replacement && sizes[class] < labels.counts[class];
        Ok(labels.sample_all(&sizes, &replaces, seed))
    }
}

impl<L: Label> Default for RandomUnder<L> {
    fn default() -> Self {
        Self::new()
    }
}

impl<F: Float, L: Label> Resampler<F, L> for RandomUnder<L> {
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
        Resampled::by_labels(&x, y, |classes, labels| {
            Ok(Plan::drawn(
                labels,
                self.rows(classes, labels, context.seed())?,
            ))
        })
    }
}
