//! What a model is given in one round of cross-validation.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use super::Split;
use crate::base::context::Context;
use crate::base::progress::Callback;
use crate::base::{memory, seed};
use crate::prevalence::{Prevalence, PriorShift};
use crate::resampling::{Resample, Resampler};
use crate::{Error, Float, Label, Result};

const WHAT: &str = "the rows of a fold";

/// The rows that a model is to train on and to predict in one round of
/// [`CrossValidation`](super::CrossValidation). The test rows' labels are not among them.
#[derive(Debug, Clone)]
pub struct Fold<'a, F: Float, L: Label> {
    x_train: Array2<F>,
    y_train: Array1<L>,
    x_test: Array2<F>,
    train_rows: Array1<usize>,
    split: &'a Split,
    classes: &'a [L],
    /// With a sampler, its correction and the class mix that it was given.
    resampled: Option<(PriorShift<L>, Prevalence<L>)>,
    index: usize,
    seed: u64,
}

impl<'a, F: Float, L: Label> Fold<'a, F, L> {
    /// The split's rows must lie within `x` and `y`.
    pub(super) fn new(
        (x, y): (ArrayView2<'_, F>, ArrayView1<'_, L>),
        classes: &'a [L],
        (index, split): (usize, &'a Split),
        sampler: Option<&dyn Resampler<F, L>>,
        (seed, report): (u64, Callback<'_>),
    ) -> Result<Self> {
        let mut fold = Self {
            x_train: memory::gather_features(WHAT, x, split.train())?,
            y_train: memory::gather(WHAT, y, split.train().iter().copied())?,
            x_test: memory::gather_features(WHAT, x, split.test())?,
            train_rows: split.train().to_vec().into(),
            split,
            classes,
            resampled: None,
            index,
            seed: seed::derive(seed, &[index, 0]),
        };
        if let Some(sampler) = sampler {
            let context = Context::new(seed::derive(seed, &[index, 1])).on_progress(report);
            fold.resample(sampler, &context.standardizing())?;
        }
        Ok(fold)
    }

    fn resample(&mut self, sampler: &dyn Resampler<F, L>, context: &Context<'_>) -> Result<()> {
        let resampled = sampler
            .resample_with(&self.x_train, &self.y_train, context)
            .map_err(|error| in_input_rows(error, self.x_train.view(), self.split.train()))?;
        let correction = resampled.correction();
        check_same_classes(correction.classes(), self.classes)?;
        self.train_rows = resampled.carry(self.split.train())?;
        self.resampled = Some((correction, resampled.counts_before().prevalence()));
        (self.x_train, self.y_train) = resampled.into_parts();
        Ok(())
    }

    /// The features to train on, after any resampling, row-major.
    pub fn x_train(&self) -> ArrayView2<'_, F> {
        self.x_train.view()
    }

    /// The labels to train on, after any resampling. Every class is among them.
    pub fn y_train(&self) -> ArrayView1<'_, L> {
        self.y_train.view()
    }

    /// The features to predict, untouched, row-major.
    pub fn x_test(&self) -> ArrayView2<'_, F> {
        self.x_test.view()
    }

    /// For each row of [`x_train`](Self::x_train), the input row that it is or that
    /// [stands for it](crate::resampling::Origin::source). Look up weights or ids with these.
    pub fn train_rows(&self) -> &[usize] {
        self.train_rows
            .as_slice()
            .expect("the rows were collected in order")
    }

    /// The input rows of this round, before resampling. Fit any scaling on its training rows.
    pub fn split(&self) -> &Split {
        self.split
    }

    /// The classes, sorted. The model's probability columns must follow this order.
    pub fn classes(&self) -> &[L] {
        self.classes
    }

    /// The position of this round's split among the splits.
    pub fn index(&self) -> usize {
        self.index
    }

    /// A seed for the model, different in every round and independent of the sampler's.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    pub(super) fn correction(&self) -> Option<&PriorShift<L>> {
        self.resampled.as_ref().map(|(correction, _)| correction)
    }

    /// The class mix of the training rows, after any resampling or before it.
    pub(super) fn mix(&self, after_resampling: bool) -> Result<Prevalence<L>> {
        match &self.resampled {
            Some((_, before)) if !after_resampling => Ok(before.clone()),
            _ => Prevalence::from_labels(&self.y_train),
        }
    }
}

/// Checks that a sampler `returned` the classes that it was `given`.
pub(crate) fn check_same_classes<L: Label>(returned: &[L], given: &[L]) -> Result<()> {
    if returned == given {
        return Ok(());
    }
    let found = format_args!("one that returns other classes than it was given");
    Err(Error::parameter("sampler", found, "the same classes"))
}

/// The codes below `classes` that none of `rows` has.
pub(crate) fn absent_classes(
    rows: &mut dyn Iterator<Item = &usize>,
    codes: &[u32],
    classes: usize,
) -> Vec<usize> {
    let mut seen = vec![false; classes];
    rows.for_each(|&row| seen[codes[row] as usize] = true);
    (0..classes).filter(|&class| !seen[class]).collect()
}

/// Renumbers an error about a value of `part`, which holds these `rows` of the input `x`.
///
/// A sampler counts rows within what it was given, but the caller knows only the whole input.
pub(crate) fn in_input_rows<F: Float>(
    mut error: Error,
    part: ArrayView2<'_, F>,
    rows: &[usize],
) -> Error {
    if let Error::InvalidValue {
        argument: "x",
        row,
        column: Some(column),
        value,
        ..
    } = &mut error
        && *column < part.ncols()
    {
        // Sought by value, since a later stage of a chain has yet another numbering.
        let is_it = |v: &F| v.to_f64() == *value || (v.to_f64().is_nan() && value.is_nan());
        if let Some(at) = part.column(*column).iter().position(is_it) {
            *row = rows[at];
        }
    }
    error
}
