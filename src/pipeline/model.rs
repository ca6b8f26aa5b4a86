//! A preparation and the models behind it, as one scorer.

use ndarray::{Array2, ArrayView2, Axis};

use super::{Classifier, Transform};
use crate::base::input::{self, Empty, Matrix};
use crate::base::memory;
use crate::base::probability::ProbabilityTable;
use crate::data::{Cells, Features};
use crate::learners::PREDICTIONS;
use crate::{Error, Float, Label, Result};

/// The result of training.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Trained<M, T> {
    pub(super) preparation: Option<T>,
    /// One, or one for each bag.
    pub(super) members: Vec<M>,
}

impl<M, T> Trained<M, T> {
    /// The members' mean probabilities of `classes` classes, checked, in sorted order. `x` has the
    /// training rows' columns.
    pub(super) fn scores<F: Float>(
        &self,
        x: &Features<'_, F>,
        classes: usize,
    ) -> Result<Array2<f64>>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        const WHAT: &str = "the scores";
        let rows = x.nrows();
        let mut sums = memory::filled(WHAT, memory::area(WHAT, rows, classes)?, 0.0)?;
        let mut add_all = |ask: &dyn Fn(&M) -> Result<Array2<f64>>| {
            (self.members.iter())
                .try_for_each(|member| add(&mut sums, ask(member)?.view(), classes))
        };
        match (&self.preparation, &x.cells) {
            // Few models expect an empty batch.
            _ if rows == 0 => {}
            (Some(step), _) => {
                let x = prepare(step, Matrix::new("x", to_prepare(x)?)?.view())?;
                add_all(&|member| member.probabilities(x.view()))?;
            }
            (None, Cells::Dense(x)) => {
                let x = Matrix::new("x", x.view())?;
                add_all(&|member| member.probabilities(x.view()))?;
            }
            (None, Cells::Sparse(x)) => add_all(&|member| member.sparse_probabilities(x))?,
        }
        mean(sums, (rows, classes), self.members.len())
    }

    /// As [`scores`](Self::scores), for one row and two classes. It allocates nothing of its own.
    pub(super) fn row_scores<F: Float>(&self, x: &Features<'_, F>) -> Result<[f64; 2]>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        let (None, Some(cells)) = (&self.preparation, x.dense()) else {
            return self
                .scores(x, 2)
                .map(|scores| [0, 1].map(|class| scores[[0, class]]));
        };
        let (mut sums, mut predicted) = ([0.0; 2], [[0.0; 2]]);
        for member in &self.members {
            member.row_probabilities(cells.row(0), &mut predicted[0])?;
            match predicted {
                // The full check allocates, and would change nothing here.
                [[a @ 0.0..=1.0, b @ 0.0..=1.0]] if (a + b - 1.0).abs() < 1e-9 => {
                    sums = [sums[0] + a, sums[1] + b]
                }
                _ => add(&mut sums, ndarray::aview2(&predicted), 2)?,
            }
        }
        Ok(sums.map(|sum| sum / self.members.len() as f64))
    }
}

/// The cells that a preparation is given.
pub(super) fn to_prepare<'x, F: Float>(x: &Features<'x, F>) -> Result<ArrayView2<'x, F>> {
    let expected = "an array or a table, as the pipeline has a preparation";
    (x.dense()).ok_or_else(|| Error::parameter("x", format_args!("sparse"), expected))
}

/// The prepared rows, row-major.
pub(super) fn prepare<F: Float>(
    step: &impl Transform<F>,
    x: ArrayView2<'_, F>,
) -> Result<Array2<F>> {
    const PREPARED: &str = "the prepared rows";
    let prepared = step.transform(x)?;
    input::same_length((PREPARED, prepared.nrows()), ("x", x.nrows()))?;
    input::has_columns(PREPARED, prepared.ncols())?;
    match prepared.is_standard_layout() {
        true => Ok(prepared),
        false => memory::row_major(PREPARED, prepared.view()),
    }
}

/// Scores whose columns are the sorted classes, with the columns in the order of `classes`.
pub(super) fn in_order_of<L: Label>(classes: &[L], scores: Array2<f64>) -> Array2<f64> {
    if classes.is_sorted() {
        return scores;
    }
    let mut sorted = Vec::from_iter(classes);
    sorted.sort_unstable();
    let columns = classes
        .iter()
        .map(|class| sorted.partition_point(|&other| other < class));
    let moved = scores.select(Axis(1), &Vec::from_iter(columns));
    moved.as_standard_layout().into_owned()
}

fn mean(sums: Vec<f64>, (rows, classes): (usize, usize), members: usize) -> Result<Array2<f64>> {
    Ok(memory::matrix(rows, classes, sums)? / members as f64)
}

fn add(sums: &mut [f64], predicted: ArrayView2<'_, f64>, classes: usize) -> Result<()> {
    input::same_length(
        (PREDICTIONS, predicted.nrows()),
        ("x", sums.len() / classes),
    )?;
    let predicted = ProbabilityTable::matrix(PREDICTIONS, predicted, classes, Empty::Reject)?;
    for (row, sums) in sums.chunks_exact_mut(classes).enumerate() {
        (sums.iter_mut().zip(predicted.unnormalized(row))).for_each(|(sum, p)| *sum += p);
    }
    Ok(())
}
