//! The pooled predictions of cross-validation.

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use super::Split;
use crate::base::{label, memory};
use crate::{Float, Label, Result};

const WHAT: &str = "the out-of-fold predictions";

/// Predictions by models that had not seen the rows, as [`CrossValidation`](super::CrossValidation)
/// makes them.
///
/// There is one for every test row of every split. Each row's first prediction comes first, in row
/// order, then each row's second, and so on. So after plain k-fold they line up with the input, and
/// after repeated k-fold the repeats follow one another. Repeats are not averaged: that would
/// measure an ensemble and not the model.
#[derive(Debug, Clone, PartialEq)]
pub struct OutOfFold<F: Float, L: Label> {
    classes: Vec<L>,
    actual: Array1<L>,
    probabilities: Array2<F>,
    rows: Vec<usize>,
    split_indices: Vec<usize>,
}

impl<F: Float, L: Label> OutOfFold<F, L> {
    /// Room for the predictions of `splits`, and for each split, where its test rows go.
    pub(super) fn blank(
        y: ArrayView1<'_, L>,
        classes: &[L],
        splits: &[Split],
    ) -> Result<(Self, Vec<Vec<usize>>)> {
        let total = splits.iter().map(|split| split.test().len()).sum();
        let values = memory::filled(
            WHAT,
            memory::area(WHAT, total, classes.len())?,
            F::default(),
        )?;

        let mut times_tested = memory::filled(WHAT, y.len(), 0_usize)?;
        let mut order = memory::with_capacity(WHAT, total)?;
        for (index, split) in splits.iter().enumerate() {
            for (at, &row) in split.test().iter().enumerate() {
                order.push((times_tested[row], row, index, at));
                times_tested[row] += 1;
            }
        }
        // The stable sort merges the ascending runs that the splits already are.
        order.sort();

        let mut places: Vec<_> = splits.iter().map(|s| vec![0; s.test().len()]).collect();
        for (place, &(_, _, index, at)) in order.iter().enumerate() {
            places[index][at] = place;
        }
        let rows = memory::collect(WHAT, order.iter().map(|&(_, row, _, _)| row))?;
        let blank = Self {
            classes: classes.to_vec(),
            actual: memory::gather(WHAT, y, rows.iter().copied())?,
            probabilities: memory::matrix(total, classes.len(), values)?,
            split_indices: memory::collect(WHAT, order.iter().map(|&(_, _, index, _)| index))?,
            rows,
        };
        Ok((blank, places))
    }

    pub(super) fn fill(&mut self, places: &[usize], probabilities: &Array2<F>) {
        for (&place, row) in places.iter().zip(probabilities.rows()) {
            self.probabilities.row_mut(place).assign(&row);
        }
    }

    /// The classes, sorted. Probability columns follow this order.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// The actual label of each prediction.
    pub fn actual(&self) -> ArrayView1<'_, L> {
        self.actual.view()
    }

    /// The predictions, with one column for each class.
    pub fn probabilities(&self) -> ArrayView2<'_, F> {
        self.probabilities.view()
    }

    /// The predicted probabilities of one class.
    ///
    /// # Errors
    ///
    /// If `class` is not among the [`classes`](Self::classes).
    pub fn probabilities_of<Q: Ord + Debug + ?Sized>(&self, class: &Q) -> Result<ArrayView1<'_, F>>
    where
        L: Borrow<Q>,
    {
        label::require("class", &self.classes, class).map(|at| self.probabilities.column(at))
    }

    /// The input row of each prediction.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// For each prediction, the position among the splits of the one that made it.
    pub fn split_indices(&self) -> &[usize] {
        &self.split_indices
    }

    /// The [actual](Self::actual) labels and the [probabilities](Self::probabilities), without a
    /// copy.
    pub fn into_parts(self) -> (Array1<L>, Array2<F>) {
        (self.actual, self.probabilities)
    }
}
