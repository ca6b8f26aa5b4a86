//! Turns a plan into arrays. Only this file sees the caller's float and label types.

use std::iter::repeat_n;
use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2, Ix2};

use super::growth::Growths;
use super::origins::Origins;
use super::plan::Plan;
use crate::base::float::FloatView;
use crate::base::input::Matrix;
use crate::base::memory::{self, AnyMatrix};
use crate::base::parallel;
use crate::data::Features;
use crate::{Float, Label, Result};

pub(super) const FEATURES: &str = "the resampled features";
pub(super) const LABELS: &str = "the resampled labels";

/// Checks, before the work starts, that a result of this size could be allocated.
pub(super) fn check_room<F: Float, L>(rows: usize, like: &Features<'_, F>) -> Result<()> {
    match like.dense() {
        Some(x) => memory::probe::<F>(FEATURES, memory::area(FEATURES, rows, x.ncols())?)?,
        None => memory::probe::<usize>(FEATURES, rows)?,
    }
    memory::probe::<L>(LABELS, rows)
}

/// Writes the labels of a result, while other threads write its features.
pub(super) type WriteLabels<'a> = &'a mut (dyn FnMut() -> Result<()> + Send);

/// The features of a plan for the rows `x`.
pub(super) fn features(
    x: &FloatView<'_, Ix2>,
    plan: &Plan,
    labels: WriteLabels<'_>,
) -> Result<AnyMatrix> {
    fn typed<F: Float>(
        x: ArrayView2<'_, F>,
        plan: &Plan,
        labels: WriteLabels<'_>,
    ) -> Result<AnyMatrix> {
        let (rows, columns) = (plan.origins.len(), x.ncols());
        let mut values = allocate(rows, columns)?;
        let (filled, labelled) = parallel::join(|| fill(x, plan, &mut values), labels);
        filled.and(labelled)?;
        AnyMatrix::new(rows, columns, values)
    }
    match x {
        FloatView::Single(x) => typed(x.view(), plan, labels),
        FloatView::Double(x) => typed(x.view(), plan, labels),
    }
}

fn fill<F: Float>(x: ArrayView2<'_, F>, plan: &Plan, out: &mut [F]) -> Result<()> {
    let columns = x.ncols();
    match &plan.origins {
        Origins::InputRows(rows) => memory::copy_rows(x, Some(rows), out),
        Origins::Listed(origins) => {
            let (head, tail) = out.split_at_mut(out.len() - plan.centroids.len());
            let kept = origins[..head.len() / columns].iter();
            let kept: Vec<usize> = kept.map(|origin| origin.source()).collect();
            memory::copy_rows(x, Some(&kept), head);
            for (cell, &value) in tail.iter_mut().zip(&plan.centroids) {
                *cell = F::from_f64(value);
            }
        }
        Origins::Grown { kept, new } => {
            let (head, tail) = out.split_at_mut(kept * columns);
            memory::copy_rows(x, None, head);
            new.write(&Matrix::from_values(&*head, columns), 0, tail)?;
        }
    }
    Ok(())
}

/// The features of some of the `new` rows of `x`, which is row-major.
pub(super) fn batch(
    x: &FloatView<'_, Ix2>,
    new: &Growths,
    rows: Range<usize>,
) -> Result<AnyMatrix> {
    fn typed<F: Float>(
        x: ArrayView2<'_, F>,
        new: &Growths,
        rows: Range<usize>,
    ) -> Result<AnyMatrix> {
        let mut values = allocate(rows.len(), x.ncols())?;
        new.write(&Matrix::new("x", x)?, rows.start, &mut values)?;
        AnyMatrix::new(rows.len(), x.ncols(), values)
    }
    match x {
        FloatView::Single(x) => typed(x.view(), new, rows),
        FloatView::Double(x) => typed(x.view(), new, rows),
    }
}

/// Memory for the features, in pages that no thread has touched yet.
fn allocate<F: Float>(rows: usize, columns: usize) -> Result<Vec<F>> {
    let cells = memory::area(FEATURES, rows, columns)?;
    memory::filled(FEATURES, cells, F::default())
}

/// Appends the labels of the rows that have these `origins` in `y`.
pub(super) fn labels<L: Label>(
    y: ArrayView1<'_, L>,
    classes: &[L],
    origins: &Origins,
    out: &mut Vec<L>,
) -> Result<()> {
    let Origins::Grown { kept, new } = origins else {
        let sources = (0..origins.len()).map(|row| &y[origins.source(row)]);
        return memory::extend_cloned(LABELS, out, sources);
    };
    memory::extend_cloned(LABELS, out, (0..*kept).map(|row| &y[row]))?;
    new_labels(classes, new, 0..new.len(), out)
}

/// Appends the labels of some of the `new` rows.
pub(super) fn new_labels<L: Label>(
    classes: &[L],
    new: &Growths,
    rows: Range<usize>,
    out: &mut Vec<L>,
) -> Result<()> {
    for (class, count) in new.runs(rows) {
        memory::extend_cloned(LABELS, out, repeat_n(&classes[class], count))?;
    }
    Ok(())
}
