//! Random oversampling.

use ndarray::{ArrayView1, ArrayView2, AsArray};

use crate::base::memory;
use crate::data::Features;
use crate::resampling::builder::setter;
use crate::resampling::labels::GroupedLabels;
use crate::resampling::plan::Plan;
use crate::resampling::{Context, Resampled, Resampler, Selection, Target, write};
use crate::{Float, Label, Result};

/// Repeats rows of the minority classes.
///
/// Every row of a class is repeated equally often, and only the remainder is drawn at random,
/// without replacement. imbalanced-learn's `RandomOverSampler` draws every added row with
/// replacement, which adds noise and no information. Each class keeps its own distribution, so the
/// correction is [exact](Resampled::correction_is_exact) for a model that does not memorise the
/// duplicate rows. Only the labels are read: NaN passes through.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::resampling::{RandomOver, Resample};
///
/// let x = array![[0.0], [1.0], [2.0], [3.0], [8.0], [9.0]];
/// let out = RandomOver::new().resample(&x, &[0, 0, 0, 0, 1, 1], 42)?;
/// assert_eq!(out.x().column(0), array![0.0, 1.0, 2.0, 3.0, 8.0, 9.0, 8.0, 9.0]);
/// assert!(out.correction_is_exact());
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct RandomOver<L: Label> {
    target: Target<L>,
}

impl<L: Label> RandomOver<L> {
    /// Brings every class up to the size of the largest.
    pub fn new() -> Self {
        Self {
            target: Target::Balance,
        }
    }

    setter!(target);

    /// The rows that [`resample`](crate::resampling::Resample::resample) would return with this
    /// seed, from the labels alone: every row once, and then the repeats.
    ///
    /// # Errors
    ///
    /// If `y` is empty, the target is not valid, or the result is too large to allocate.
    pub fn indices<'a>(&self, y: impl AsArray<'a, L>, seed: u64) -> Result<Selection<L>>
    where
        L: 'a,
    {
        let (classes, labels) = GroupedLabels::encode(y.into())?;
        let rows = repeat(&labels, &self.target.over(&classes, &labels.counts)?, seed)?;
        Selection::new(&classes, labels, rows)
    }
}

fn repeat(labels: &GroupedLabels, sizes: &[usize], seed: u64) -> Result<Vec<usize>> {
    let mut rows = memory::with_capacity("the row indices", sizes.iter().sum())?;
    rows.extend(0..labels.nrows());
    for class in labels.by_first_row() {
        let members = &labels.rows[class];
        for _ in 1..sizes[class] / members.len() {
            rows.extend(members);
        }
        rows.extend(labels.sample(class, sizes[class] % members.len(), seed));
    }
    Ok(rows)
}

impl<L: Label> Default for RandomOver<L> {
    fn default() -> Self {
        Self::new()
    }
}

impl<F: Float, L: Label> Resampler<F, L> for RandomOver<L> {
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
            let sizes = self.target.over(classes, &labels.counts)?;
            write::check_room::<F, L>(sizes.iter().sum(), &x)?;
            Ok(Plan::drawn(labels, repeat(labels, &sizes, context.seed())?))
        })
    }
}
