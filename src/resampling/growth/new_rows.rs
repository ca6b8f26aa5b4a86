//! New rows made on demand.

use std::fmt;
use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView1};

use super::Growths;
use crate::base::input::{self, Matrix};
use crate::base::memory;
use crate::data::Features;
use crate::neighbors::InputRows;
use crate::prevalence::{ClassCounts, PriorShift};
use crate::resampling::change::SizeChange;
use crate::resampling::input::{Sampler, SamplerInput, row_major, sparse_error};
use crate::resampling::origins::Origins;
use crate::resampling::{Context, Origin, write};
use crate::{Error, Float, Label, Result};

/// An oversampler's new rows, made on demand so that they are never all in memory.
///
/// It borrows the input (copying it only if it is not row-major) and holds the base rows'
/// neighbours. Any range of rows can be made, in any order and from any thread, and is always the
/// same. The rows come class by class; within a class the base rows take turns. The input rows are
/// not included, so train a model on both.
///
/// ```
/// use counterweight::ndarray::{array, s};
/// use counterweight::resampling::{Resample, Smote, Synthesize, Target};
///
/// let x = array![[0.0], [1.0], [2.0], [8.0], [9.0]];
/// let y = ["ok", "ok", "ok", "fraud", "fraud"];
/// let smote = Smote::new().neighbors(1).target(Target::Counts(vec![("fraud", 1002)]));
///
/// let new = smote.new_rows(&x, &y, 42)?;
/// assert_eq!(new.nrows(), 1000);
/// for batch in new.batches(256)? {
///     let (x_batch, y_batch) = batch?;
///     assert!(x_batch.nrows() <= 256 && y_batch[0] == "fraud");
/// }
///
/// let whole = smote.resample(&x, &y, 42)?;
/// assert_eq!(new.batch(10..20)?.0, whole.x().slice(s![15..25, ..]));
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct NewRows<'a, F: Float, L: Label> {
    x: Matrix<'a, F>,
    new: Growths,
    change: SizeChange<L>,
}

impl<'a, F: Float, L: Label> NewRows<'a, F, L> {
    pub(super) fn new(
        sampler: &(impl Sampler<L> + ?Sized),
        features: &Features<'a, F>,
        y: ArrayView1<'_, L>,
        context: &Context<'_>,
    ) -> Result<Self> {
        features.check_shape(y.len())?;
        let x = row_major(features.dense().ok_or_else(|| sparse_error("`new_rows`"))?)?;
        let (plan, change) = SizeChange::planned(y, |classes, labels| {
            SamplerInput::plan(
                sampler,
                (InputRows::dense(&x), features.schema()),
                (classes, labels),
                context,
            )
        })?;
        let Origins::Grown { new, .. } = plan.origins else {
            unreachable!("every `Synthesize` grows its input");
        };
        Ok(Self { x, new, change })
    }

    /// The number of new rows.
    pub fn nrows(&self) -> usize {
        self.new.len()
    }

    /// The features and labels of these new rows, which count from 0.
    ///
    /// # Errors
    ///
    /// If the range runs backwards or past the last row, is too large to allocate, or holds a value
    /// that overflows `F`.
    pub fn batch(&self, rows: Range<usize>) -> Result<(Array2<F>, Array1<L>)> {
        if rows.start > rows.end || rows.end > self.nrows() {
            let expected = format!("a range within 0..{}", self.nrows());
            return Err(Error::parameter("rows", rows, expected));
        }
        let mut labels = memory::with_capacity(write::LABELS, rows.len())?;
        let x = write::batch(&F::erase(self.x.view()), &self.new, rows.clone())?;
        write::new_labels(self.change.before.classes(), &self.new, rows, &mut labels)?;
        Ok((x.typed(), labels.into()))
    }

    /// Every new row once, in order, `size` at a time. The last batch may be shorter.
    ///
    /// # Errors
    ///
    /// If `size` is 0. A batch fails as [`batch`](Self::batch) does.
    pub fn batches(
        &self,
        size: usize,
    ) -> Result<impl ExactSizeIterator<Item = Result<(Array2<F>, Array1<L>)>> + Clone + Send + Sync>
    {
        let starts = (0..self.nrows()).step_by(input::at_least("size", size, 1)?);
        Ok(starts.map(move |start| self.batch(start..start + size.min(self.nrows() - start))))
    }

    /// Where each new row comes from, in order.
    pub fn origins(
        &self,
    ) -> impl ExactSizeIterator<Item = Origin> + DoubleEndedIterator + Clone + Send + Sync {
        (0..self.nrows()).map(|row| self.new.origin(row))
    }

    /// Where one new row comes from, or `None` past the last row.
    pub fn origin(&self, row: usize) -> Option<Origin> {
        (row < self.nrows()).then(|| self.new.origin(row))
    }

    /// The class sizes of the input.
    pub fn counts_before(&self) -> &ClassCounts<L> {
        &self.change.before
    }

    /// The class sizes of the input and the new rows together.
    pub fn counts_after(&self) -> &ClassCounts<L> {
        &self.change.after
    }

    /// The prior shift that moves the probabilities of a model trained on the input and all the new
    /// rows back to the prevalence of the input. It is approximate, as synthetic rows change the
    /// distribution of a class.
    pub fn correction(&self) -> PriorShift<L> {
        self.change.correction.clone()
    }
}

impl<F: Float, L: Label> fmt::Display for NewRows<'_, F, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.change.fmt(f)
    }
}
