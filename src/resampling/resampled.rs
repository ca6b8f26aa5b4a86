//! What a sampler returns.

use std::fmt;

use ndarray::{Array, Array1, Array2, ArrayView1, ArrayView2, AsArray, RemoveAxis};

use super::change::SizeChange;
use super::input::{Sampler, SamplerInput, check_shape, sparse_error, with_rows};
use super::labels::GroupedLabels;
use super::origins::Origins;
use super::plan::Plan;
use super::{Context, Origin, SparseRows, categories, origin, write, write_sparse};
use crate::base::{input, memory};
use crate::data::{Cells, Features, OwnedFeatures, Schema, Table};
use crate::neighbors::InputRows;
use crate::prevalence::{ClassCounts, PriorShift};
use crate::{Error, Float, Label, Result};

/// Resampled rows and labels, with where each row came from and the correction for a model's
/// probabilities.
///
/// The crate's samplers put the rows that they keep first, in input order, and new rows after
/// them. Shuffle before training a model that is sensitive to order. Printing it gives a table of
/// the class sizes.
///
/// The rows are of the same kind as the input. [`features`](Self::features) borrows any kind, and
/// these methods return the rows without a copy:
///
/// | Input | Call |
/// |---|---|
/// | an array | [`into_parts`](Self::into_parts) |
/// | a [`Table`] | [`into_table`](Self::into_table) |
/// | [`SparseRows`] | [`into_sparse`](Self::into_sparse) |
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::resampling::{RandomOver, Resample};
///
/// let x = array![[0.0], [1.0], [2.0], [9.0]];
/// let out = RandomOver::new().resample(&x, &["ok", "ok", "ok", "fraud"], 42)?;
/// assert_eq!(out.counts_after().counts(), [3, 3]);
///
/// // Weights, groups and ids follow the rows.
/// assert_eq!(out.carry(&[10, 11, 12, 13])?, array![10, 11, 12, 13, 13, 13]);
///
/// // A model that learnt nothing predicts 0.5 on these rows. In the input that is 1 in 4.
/// assert_eq!(out.correction().apply_binary(&[0.5], &"fraud")?[0], 0.25);
///
/// let (x_new, y_new) = out.into_parts();
/// assert_eq!((x_new.nrows(), y_new.len()), (6, 6));
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Resampled<F: Float, L: Label> {
    pub(super) x: OwnedFeatures<F>,
    pub(super) y: Array1<L>,
    pub(super) origins: Origins,
    pub(super) change: SizeChange<L>,
}

impl<F: Float, L: Label> Resampled<F, L> {
    /// The result of a sampler of your own: the rows `x` with the labels `y` and one origin each,
    /// made from an input that had the labels `input_y`.
    ///
    /// The correction follows from the class sizes. It counts as approximate unless you
    /// [say otherwise](Self::with_exact_correction).
    ///
    /// ```
    /// use counterweight::ndarray::array;
    /// use counterweight::resampling::{Origin, Resampled};
    ///
    /// // The input was 0, 4 and 6, and the sampler added a midpoint.
    /// let origins = vec![Origin::Row(0), Origin::Row(1), Origin::Row(2), Origin::interpolated(1, 2, 0.5)];
    /// let x = array![[0.0], [4.0], [6.0], [5.0]];
    /// let out = Resampled::new(x, array!["a", "b", "b", "b"], origins, &["a", "b", "b"])?;
    /// assert_eq!(out.correction().factors(), [1.0, 2.0 / 3.0]);
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `x` or `input_y` is empty, `x`, `y` and `origins` differ in length, an origin names a row
    /// outside the input or a step outside [0, 1], a label differs from that of the row's
    /// [source](Origin::source), or a class has no row left.
    pub fn new<'a>(
        x: Array2<F>,
        y: Array1<L>,
        origins: Vec<Origin>,
        input_y: impl AsArray<'a, L>,
    ) -> Result<Self>
    where
        L: 'a,
    {
        let input_y = input_y.into();
        check_shape(x.dim(), y.len())?;
        input::same_length(("origins", origins.len()), ("x", x.nrows()))?;
        input::non_empty("input_y", input_y.len())?;
        let (classes, labels) = GroupedLabels::encode(input_y)?;
        for (row, (origin, label)) in origins.iter().zip(&y).enumerate() {
            check_origin(row, origin, &labels, &|class| *label == classes[class])?;
        }
        let sizes = labels.count(origins.iter().map(Origin::source));
        let change = SizeChange::new(&classes, labels.counts, sizes, false)?;
        let schema = Schema::unnamed(x.ncols());
        Ok(Self {
            x: OwnedFeatures::Dense(row_major(x), schema),
            y: row_major(y),
            origins: Origins::Listed(origins),
            change,
        })
    }

    /// The result of a sampler of your own that only keeps or repeats the `rows` of its input.
    ///
    /// # Errors
    ///
    /// If `x` is empty or differs from `y` in length, a row is outside the input, or a class has
    /// no row left.
    pub fn from_rows<'x, 'y>(
        x: impl Into<Features<'x, F>>,
        y: impl AsArray<'y, L>,
        rows: &[usize],
    ) -> Result<Self>
    where
        L: 'y,
    {
        Self::by_labels(&x.into(), y.into(), |_, labels| {
            for (at, &row) in rows.iter().enumerate() {
                check_row("rows", at, row, labels.nrows())?;
            }
            Ok(Plan::kept(labels, rows.to_vec()))
        })
    }

    /// States whether the correction is [exact](Self::correction_is_exact), for a sampler of your
    /// own.
    #[must_use]
    pub fn with_exact_correction(mut self, exact: bool) -> Self {
        self.change.exact = exact;
        self
    }

    /// The result of a sampler that reads the features.
    pub(super) fn by_features(
        x: &Features<'_, F>,
        y: ArrayView1<'_, L>,
        sampler: &dyn Sampler<L>,
        context: &Context<'_>,
    ) -> Result<Self> {
        if let (Some(_), Some(name)) = (x.sparse(), sampler.needs_dense_rows()) {
            return Err(sparse_error(name));
        }
        Self::by_labels(x, y, |classes, labels| {
            write::check_room::<F, L>(sampler.grown_rows(classes, &labels.counts)?, x)?;
            let plan = |rows: InputRows<'_>| {
                SamplerInput::plan(sampler, (rows, x.schema()), (classes, labels), context)
            };
            match &x.cells {
                Cells::Dense(cells) => with_rows(&F::erase(cells.view()), &plan),
                Cells::Sparse(rows) => plan(InputRows::sparse(rows)),
            }
        })
    }

    /// The result of the `plan` for the classes and labels.
    pub(super) fn by_labels(
        x: &Features<'_, F>,
        y: ArrayView1<'_, L>,
        plan: impl FnOnce(&[L], &GroupedLabels) -> Result<Plan>,
    ) -> Result<Self> {
        x.check_shape(y.len())?;
        let (plan, change) = SizeChange::planned(y, plan)?;
        Self::written(x, y, plan, change)
    }

    fn written(
        x: &Features<'_, F>,
        y: ArrayView1<'_, L>,
        plan: Plan,
        change: SizeChange<L>,
    ) -> Result<Self> {
        let mut labels = memory::with_capacity(write::LABELS, plan.origins.len())?;
        let mut label = || write::labels(y, change.before.classes(), &plan.origins, &mut labels);
        let x = match &x.cells {
            Cells::Dense(cells) => {
                let cells = write::features(&F::erase(cells.view()), &plan, &mut label)?;
                OwnedFeatures::Dense(cells.typed(), x.schema().clone())
            }
            Cells::Sparse(rows) => {
                let rows = write_sparse::features(rows, &plan.origins)?;
                label()?;
                OwnedFeatures::Sparse(rows)
            }
        };
        Ok(Self {
            x,
            y: labels.into(),
            origins: plan.origins,
            change,
        })
    }

    /// Gives the schema of `input` to a result that has its columns.
    pub(super) fn with_schema_of(mut self, input: &Features<'_, F>) -> Result<Self> {
        if let (OwnedFeatures::Dense(x, schema), Some(cells)) = (&mut self.x, input.dense())
            && x.ncols() == cells.ncols()
            && schema != input.schema()
        {
            *schema = input.schema().clone();
            let columns = schema.categorical_columns();
            if !columns.is_empty() {
                let described = ("the sampler's input", self.change.before.total());
                input::same_length(described, ("x", cells.nrows()))?;
                categories::inherit(x, &self.origins, cells, columns);
            }
        }
        Ok(self)
    }

    /// The rows of any kind, with their schema, as a pipeline or another sampler takes them.
    pub fn features(&self) -> Features<'_, F> {
        self.x.view()
    }

    /// The values of an array or a [table](Table::cells), row-major, in the type and units of the
    /// input.
    ///
    /// Sparse rows are never written out in full. For sparse input this array is 0 × 0, so any call
    /// that takes it with the labels returns an error: use [`features`](Self::features).
    pub fn x(&self) -> ArrayView2<'_, F> {
        match &self.x {
            OwnedFeatures::Dense(x, _) => x.view(),
            OwnedFeatures::Sparse(_) => {
                ArrayView2::from_shape((0, 0), &[]).expect("it has no cells")
            }
        }
    }

    /// The labels.
    pub fn y(&self) -> ArrayView1<'_, L> {
        self.y.view()
    }

    /// [`x`](Self::x) and the labels, without a copy. Take the [correction](Self::correction)
    /// first. For sparse rows the array is empty: use [`into_sparse`](Self::into_sparse).
    pub fn into_parts(self) -> (Array2<F>, Array1<L>) {
        match self.x {
            OwnedFeatures::Dense(x, _) => (x, self.y),
            OwnedFeatures::Sparse(_) => (Array2::default((0, 0)), self.y),
        }
    }

    /// The sparse rows and the labels, without a copy. A new row stores no zero.
    ///
    /// # Errors
    ///
    /// If the rows are not sparse.
    pub fn into_sparse(self) -> Result<(SparseRows<'static, F>, Array1<L>)> {
        match self.x {
            OwnedFeatures::Sparse(x) => Ok((x, self.y)),
            OwnedFeatures::Dense(..) => Err(other_kind("dense", "sparse rows")),
        }
    }

    /// The rows and labels. A sampler that keeps the columns keeps their `schema`.
    pub(crate) fn into_owned(mut self, schema: &Schema) -> (OwnedFeatures<F>, Array1<L>) {
        if let OwnedFeatures::Dense(x, own) = &mut self.x
            && x.ncols() == schema.ncols()
        {
            *own = schema.clone();
        }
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

    /// Where one row came from, or `None` past the last row.
    pub fn origin(&self, row: usize) -> Option<Origin> {
        (row < self.nrows()).then(|| self.origins.get(row))
    }

    /// The class sizes of the input.
    pub fn counts_before(&self) -> &ClassCounts<L> {
        &self.change.before
    }

    /// The class sizes of these rows.
    pub fn counts_after(&self) -> &ClassCounts<L> {
        &self.change.after
    }

    /// The prior shift that moves the probabilities of a model trained on these rows back to the
    /// prevalence of the input. Each class's factor is its size before over its size after.
    pub fn correction(&self) -> PriorShift<L> {
        self.change.correction.clone()
    }

    /// Whether every class kept its own distribution, as the [correction](Self::correction)
    /// assumes.
    ///
    /// That holds after random over- and undersampling, and when nothing changed. Synthetic rows
    /// and cleaning change the distribution of a class as well as its size, so the correction is
    /// then an approximation: check it, or [calibrate](crate::calibration), on held-out rows.
    ///
    /// This describes the rows, not your model. A model that memorises repeated rows, as a random
    /// forest does, learns only part of the new class prior, and even an exact correction then
    /// overcorrects.
    pub fn correction_is_exact(&self) -> bool {
        self.change.exact
    }

    /// Returns weights, groups, ids or any other array with one entry for each input row along its
    /// first axis, rearranged to match these rows. Each row takes the entry of its
    /// [source](Origin::source).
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

impl<L: Label> Resampled<f64, L> {
    /// The table, with the schema of the input, and the labels, without a copy.
    ///
    /// # Errors
    ///
    /// If the input was not a table, or a sampler of your own changed the number of columns.
    pub fn into_table(self) -> Result<(Table, Array1<L>)> {
        match self.x {
            OwnedFeatures::Dense(x, schema) if schema.is_named() => {
                Ok((Table::new(x, schema), self.y))
            }
            OwnedFeatures::Dense(..) => Err(other_kind("an array", "a table")),
            OwnedFeatures::Sparse(_) => Err(other_kind("sparse", "a table")),
        }
    }
}

fn other_kind(found: &str, wanted: &str) -> Error {
    let expected = format!("{wanted}, because the result has the same kind of rows as the input");
    Error::parameter("x", format_args!("{found}"), expected)
}

/// Checks that the index at position `at` of `argument` names one of `rows` rows.
fn check_row(argument: &'static str, at: usize, index: usize, rows: usize) -> Result<()> {
    if index < rows {
        return Ok(());
    }
    Err(Error::InvalidValue {
        argument,
        row: at,
        column: None,
        value: index as f64,
        expected: "an index below the number of rows",
    })
}

/// `has_class` says whether the row's label is that of a class.
fn check_origin(
    row: usize,
    origin: &Origin,
    input: &GroupedLabels,
    has_class: &dyn Fn(usize) -> bool,
) -> Result<()> {
    let invalid = |value, expected| Error::InvalidValue {
        argument: "origins",
        row,
        column: None,
        value,
        expected,
    };
    let source = origin.source();
    check_row("origins", row, source, input.nrows())?;
    if let Origin::Interpolated { neighbor, step, .. } = *origin {
        check_row("origins", row, neighbor, input.nrows())?;
        if !(0.0..=1.0).contains(&step) {
            return Err(invalid(step, "a step from 0 to 1"));
        }
    }
    if !has_class(input.class_of(source)) {
        return Err(invalid(source as f64, "an input row with the same label"));
    }
    Ok(())
}

fn row_major<T: Clone, D: RemoveAxis>(array: Array<T, D>) -> Array<T, D> {
    if array.is_standard_layout() {
        array
    } else {
        array.as_standard_layout().into_owned()
    }
}

impl<F: Float, L: Label> PartialEq for Resampled<F, L> {
    fn eq(&self, other: &Self) -> bool {
        let (own, others) = (self.features(), other.features());
        (own.dense(), own.sparse(), own.schema())
            == (others.dense(), others.sparse(), others.schema())
            && (&self.y, &self.change) == (&other.y, &other.change)
            && self.origins().eq(other.origins())
    }
}

impl<F: Float, L: Label> fmt::Display for Resampled<F, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.change.fmt(f)
    }
}
