//! What a sampler is given: rows and class codes, without the float and label types.

use ndarray::{ArrayView2, Ix2};

use super::Context;
use super::labels::{ClassNames, GroupedLabels, names};
use super::plan::Plan;
use crate::base::float::FloatView;
use crate::base::input::{self, Matrix};
use crate::base::memory;
use crate::base::progress::Callback;
use crate::data::Schema;
use crate::neighbors::{Distances, InputRows, Poll, Search};
use crate::{Error, Float, Label, Result};

/// A sampler that reads the features. It resolves the options that name classes, and leaves the
/// rest to code that is not generic.
pub(super) trait Sampler<L: Label> {
    fn plan(&self, classes: &[L], input: &SamplerInput<'_>) -> Result<Plan>;

    /// The number of rows in the result if the sampler adds rows, or else 0. The memory for them is
    /// checked before the work starts.
    fn grown_rows(&self, _classes: &[L], _counts: &[usize]) -> Result<usize> {
        Ok(0)
    }

    /// The sampler's name for the error message, if it cannot take sparse rows.
    fn needs_dense_rows(&self) -> Option<&'static str> {
        None
    }

    /// The search that the sampler's own options describe. A plan reads [`SamplerInput::search`]
    /// instead.
    fn stated_search(&self) -> Search;
}

/// One run of a sampler. The values of `x` have not been checked.
pub(super) struct SamplerInput<'a> {
    pub(super) x: InputRows<'a>,
    pub(super) schema: &'a Schema,
    /// The sampler's search, with what the schema and a pipeline add to it.
    pub(super) search: Search,
    pub(super) labels: &'a GroupedLabels,
    pub(super) names: ClassNames<'a>,
    pub(super) context: &'a Context<'a>,
}

impl<'a> SamplerInput<'a> {
    /// What `sampler` decides for the rows `x`.
    pub(super) fn plan<L: Label>(
        sampler: &(impl Sampler<L> + ?Sized),
        (x, schema): (InputRows<'_>, &Schema),
        (classes, labels): (&[L], &GroupedLabels),
        context: &Context<'_>,
    ) -> Result<Plan> {
        let input = SamplerInput {
            x,
            schema,
            search: (sampler.stated_search()).resolved(x, schema, context.standardizes()),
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

    /// The search's metric, fitted to the rows. Call [`check`](Self::check) first.
    pub(super) fn distances(&self) -> Result<Distances<'a>> {
        Distances::new(&self.search, self.x)
    }

    pub(super) fn check(&self) -> Result<()> {
        self.search.check(self.x)
    }

    /// A table's integer columns, ascending, except any that a pipeline's preparation has scaled.
    pub(super) fn integer_columns(&self) -> Vec<usize> {
        let has_fraction = |column: usize| {
            (0..self.x.nrows()).any(|row| self.x.value(row, column).fract().abs() > 0.0)
        };
        let mut columns = self.schema.integer_columns();
        columns.retain(|&column| !has_fraction(column));
        columns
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

    /// [`check`](Self::check) for a sampler that takes no [`Search`], so its error must not suggest
    /// search options.
    pub(super) fn check_without_options(&self) -> Result<()> {
        self.check().map_err(|mut error| {
            if let Error::InvalidValue {
                expected, value, ..
            } = &mut error
                && value.is_nan()
            {
                *expected =
                    "a finite number (impute or drop missing values first, or pass a `Table`)";
            }
            error
        })
    }
}

/// Runs `task` on the rows of `x`. Any copy of them is freed before the output is allocated.
pub(super) fn with_rows(
    x: &FloatView<'_, Ix2>,
    task: &dyn Fn(InputRows<'_>) -> Result<Plan>,
) -> Result<Plan> {
    match x {
        FloatView::Single(x) => task(InputRows::dense(&row_major(x.view())?)),
        FloatView::Double(x) => task(InputRows::dense(&row_major(x.view())?)),
    }
}

/// Borrows `x` if it is row-major. Otherwise it copies `x` in parallel, because that copy is most
/// of the cost of a column-major input.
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

/// The error for sparse rows that are given to `what`.
pub(super) fn sparse_error(what: &str) -> Error {
    let expected = format!("an array or a table, as {what} does not take sparse rows");
    Error::parameter("x", format_args!("sparse"), expected)
}
