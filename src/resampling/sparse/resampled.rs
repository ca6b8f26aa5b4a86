//! What a sampler returns for sparse rows.

use std::fmt;

use ndarray::{Array, Array1, ArrayView1, AsArray, RemoveAxis};

use crate::base::memory;
use crate::neighbors::{Rows, SparseRows};
use crate::prevalence::{ClassCounts, PriorShift};
use crate::resampling::change::Change;
use crate::resampling::input::{Input, Sampler, check_shape};
use crate::resampling::labels::Labels;
use crate::resampling::origin::{self, Origins};
use crate::resampling::plan::Plan;
use crate::resampling::{Context, Origin, write};
use crate::{Float, Label, Result};

/// What [`Resampled`](crate::resampling::Resampled) is for dense rows: the result of
/// [`resample_sparse`](crate::resampling::Resample::resample_sparse).
#[derive(Debug, Clone)]
pub struct ResampledSparse<F: Float, L: Label> {
    pub(in crate::resampling) x: SparseRows<'static, F>,
    pub(in crate::resampling) y: Array1<L>,
    pub(in crate::resampling) origins: Origins,
    pub(in crate::resampling) change: Change<L>,
}

impl<F: Float, L: Label> ResampledSparse<F, L> {
    /// The result of a sampler that reads the features.
    pub(in crate::resampling) fn by_features(
        x: &SparseRows<'_, F>,
        y: ArrayView1<'_, L>,
        sampler: &dyn Sampler<L>,
        context: &Context<'_>,
    ) -> Result<Self> {
        Self::by_labels(x, y, |classes, labels| {
            write::check_room::<usize, L>(sampler.grown_rows(classes, &labels.counts)?, 1)?;
            Input::plan(sampler, Rows::sparse(x), (classes, labels), context)
        })
    }

    /// The result of the plan that is made from the classes and labels.
    pub(in crate::resampling) fn by_labels(
        x: &SparseRows<'_, F>,
        y: ArrayView1<'_, L>,
        plan: impl FnOnce(&[L], &Labels) -> Result<Plan>,
    ) -> Result<Self> {
        check_shape((x.nrows(), x.ncols()), y.len())?;
        let (Plan { origins, .. }, change) = Change::planned(y, plan)?;
        let x = super::write::features(x, &origins)?;
        let mut labels = memory::with_capacity(write::LABELS, origins.len())?;
        write::labels(y, change.before.classes(), &origins, &mut labels)?;
        Ok(Self {
            x,
            y: labels.into(),
            origins,
            change,
        })
    }

    /// The features. A new row stores no zero.
    pub fn x(&self) -> &SparseRows<'static, F> {
        &self.x
    }

    /// The labels.
    pub fn y(&self) -> ArrayView1<'_, L> {
        self.y.view()
    }

    /// The features and the labels, without a copy. Take the [correction](Self::correction) first.
    pub fn into_parts(self) -> (SparseRows<'static, F>, Array1<L>) {
        (self.x, self.y)
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.y.len()
    }

    /// Where each row came from, in order.
    pub fn origins(
        &self,
    ) -> impl ExactSizeIterator<Item = Origin> + DoubleEndedIterator + Clone + Send + Sync {
        self.origins.iter()
    }

    /// The class sizes of the input.
    pub fn counts_before(&self) -> &ClassCounts<L> {
        &self.change.before
    }

    /// The class sizes of these rows.
    pub fn counts_after(&self) -> &ClassCounts<L> {
        &self.change.after
    }

    /// The shift that moves a model's probabilities back to the prevalence of the input.
    pub fn correction(&self) -> PriorShift<L> {
        self.change.correction.clone()
    }

    /// Whether the correction is [exact](crate::resampling::Resampled::correction_is_exact).
    pub fn correction_is_exact(&self) -> bool {
        self.change.exact
    }

    /// Gives each row the weight, group or id of its [source](Origin::source).
    ///
    /// # Errors
    ///
    /// If `values` does not have one entry for each input row, or the result is too large.
    pub fn carry<'a, T: Clone + 'a, D: RemoveAxis>(
        &self,
        values: impl AsArray<'a, T, D>,
    ) -> Result<Array<T, D>> {
        let sources = self.origins().map(|origin| origin.source());
        origin::carry(values.into(), self.change.before.total(), sources)
    }
}

impl<F: Float, L: Label> PartialEq for ResampledSparse<F, L> {
    fn eq(&self, other: &Self) -> bool {
        (&self.x, &self.y, &self.change) == (&other.x, &other.y, &other.change)
            && self.origins().eq(other.origins())
    }
}

impl<F: Float, L: Label> fmt::Display for ResampledSparse<F, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.change.fmt(f)
    }
}
