//! What a sampler is given: rows and class codes, with the float and label types left behind.

use ndarray::{ArrayView2, Ix2};

use super::Context;
use super::categories::Categories;
use super::labels::{Labels, Names, names};
use super::plan::Plan;
use crate::base::float::FloatView;
use crate::base::input::{self, Matrix};
use crate::base::memory;
use crate::base::progress::Callback;
use crate::neighbors::{Distances, Poll, Rows, Search};
use crate::{Error, Float, Label, Result};

/// A sampler that reads the features. It resolves the options that name classes, and leaves the
/// rest to code that is not generic.
pub(super) trait Sampler<L: Label> {
    fn plan(&self, classes: &[L], input: &Input<'_>) -> Result<Plan>;

    /// The rows of the result, if they can be more than the input's, or else 0. Room for them is
    /// checked before the work starts.
    fn grown_rows(&self, _classes: &[L], _counts: &[usize]) -> Result<usize> {
        Ok(0)
    }

    /// Adds the columns that it takes to be categorical.
    fn declare(&self, categories: &mut Categories);
}

/// One run of a sampler. The values of `x` have not been checked.
pub(super) struct Input<'a> {
    pub(super) x: Rows<'a>,
    pub(super) labels: &'a Labels,
    pub(super) names: Names<'a>,
    pub(super) context: &'a Context<'a>,
}

impl<'a> Input<'a> {
    /// What `sampler` decides for the rows `x`.
    pub(super) fn plan<L: Label>(
        sampler: &(impl Sampler<L> + ?Sized),
        x: Rows<'_>,
        (classes, labels): (&[L], &Labels),
        context: &Context<'_>,
    ) -> Result<Plan> {
        let input = Input {
            x,
            labels,
            names: &names(classes),
            context,
        };
        sampler.plan(classes, &input)
    }

    pub(super) fn name(&self, class: usize) -> String {
        (self.names)(class)
    }

    pub(super) fn counts(&self) -> &[usize] {
        &self.labels.counts
    }

    pub(super) fn seed(&self) -> u64 {
        self.context.seed()
    }

    pub(super) fn report(&self) -> Callback<'_> {
        self.context.callback()
    }

    /// The metric of `search`, fitted to the rows, which have passed its check.
    pub(super) fn distances(&self, search: &Search) -> Result<Distances<'a>> {
        if self.context.standardizes() && self.x.sparse_layout().is_none() {
            Distances::new(&search.standardized_by_default(), self.x)
        } else {
            Distances::new(search, self.x)
        }
    }

    /// Votes of `k` among the ascending `candidates`.
    pub(super) fn poll<'p>(
        &'p self,
        distances: &'p Distances<'p>,
        candidates: &'p [usize],
        k: usize,
    ) -> Poll<'p> {
        Poll {
            distances,
            classes: &self.labels.codes,
            candidates,
            k,
            report: self.report(),
        }
    }

    /// The check of a sampler that takes no [`Search`], and so has no option that allows a gap.
    pub(super) fn check_finite(&self) -> Result<()> {
        Search::new().check(self.x).map_err(|mut error| {
            if let Error::InvalidValue { expected, .. } = &mut error {
                *expected = "a finite number (impute or drop missing values first)";
            }
            error
        })
    }
}

/// Runs `task` on the rows of `x`. Any copy of them is freed before the output is allocated.
pub(super) fn with_rows(
    x: &FloatView<'_, Ix2>,
    task: &dyn Fn(Rows<'_>) -> Result<Plan>,
) -> Result<Plan> {
    match x {
        FloatView::Single(x) => task(Rows::dense(&row_major(x.view())?)),
        FloatView::Double(x) => task(Rows::dense(&row_major(x.view())?)),
    }
}

/// Borrows `x`, or lets threads share the copy, which is most of the cost of a column-major input.
pub(super) fn row_major<F: Float>(x: ArrayView2<'_, F>) -> Result<Matrix<'_, F>> {
    if let Some(values) = x.to_slice() {
        return Ok(Matrix::from_values(values, x.ncols()));
    }
    let copy = memory::gather_floats("a contiguous copy of the input", &F::erase(x), None)?;
    let (values, _) = copy.typed::<F>().into_raw_vec_and_offset();
    Ok(Matrix::from_values(values, x.ncols()))
}

/// Checks that `x` has a row, a column, and as many rows as there are labels.
pub(super) fn check_shape((rows, columns): (usize, usize), labels: usize) -> Result<()> {
    input::non_empty("x", rows)?;
    if columns == 0 {
        return Err(Error::Empty {
            argument: "x",
            unit: "column",
        });
    }
    input::same_length(("y", labels), ("x", rows))
}
