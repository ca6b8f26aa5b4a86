//! What a sampler returns.

use std::fmt;

use ndarray::{Array, Array1, Array2, ArrayView1, ArrayView2, AsArray, Ix2, RemoveAxis};

use super::change::Change;
use super::input::{Input, Labels, check_shape};
use super::origin::Origins;
use super::{Origin, Selection, gather};
use crate::base::{input, memory};
use crate::prevalence::{ClassCounts, PriorShift};
use crate::{Error, Float, Label, Result};

/// Resampled rows and labels, with where each row came from and the correction for a model's
/// probabilities.
///
/// The crate's samplers put the rows that they keep first, in input order, and new rows after
/// them. Shuffle before training a model that is sensitive to order. Printing it gives a table of
/// the class sizes.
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
/// // A model that learnt nothing says 0.5 on these rows. In the input that is 1 in 4.
/// assert_eq!(out.correction().apply_binary(&[0.5], &"fraud")?[0], 0.25);
///
/// let (x_new, y_new) = out.into_parts();
/// assert_eq!((x_new.nrows(), y_new.len()), (6, 6));
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Resampled<F: Float, L: Label> {
    pub(super) x: Array2<F>,
    pub(super) y: Array1<L>,
    pub(super) origins: Origins,
    pub(super) change: Change<L>,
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
        check_shape(&x.view(), y.len())?;
        input::same_length(("origins", origins.len()), ("x", x.nrows()))?;
        input::non_empty("input_y", input_y.len())?;
        let labels = Labels::new(input_y)?;
        for (row, (origin, label)) in origins.iter().zip(&y).enumerate() {
            check_origin(row, origin, label, &labels)?;
        }
        let change = Change::to_sources(&labels, origins.iter().map(Origin::source), false)?;
        Ok(Self {
            x: row_major(x),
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
        x: impl AsArray<'x, F, Ix2>,
        y: impl AsArray<'y, L>,
        rows: &[usize],
    ) -> Result<Self>
    where
        L: 'y,
    {
        let x = x.into();
        let labels = Labels::of(&x, y.into())?;
        for (at, &row) in rows.iter().enumerate() {
            gather::check_row("rows", at, row, labels.nrows())?;
        }
        Self::kept(x, &labels, rows.to_vec())
    }

    /// States whether the correction is [exact](Self::correction_is_exact), for a sampler of your
    /// own.
    #[must_use]
    pub fn with_exact_correction(mut self, exact: bool) -> Self {
        self.change.exact = exact;
        self
    }

    /// Rows chosen by their features. The correction is exact only if nothing changed.
    pub(super) fn kept(x: ArrayView2<'_, F>, labels: &Labels<L>, rows: Vec<usize>) -> Result<Self> {
        let mut selection = Selection::new(labels, rows)?;
        selection.change.exact = selection.rows.iter().copied().eq(0..labels.nrows());
        Self::selected(x, labels, selection)
    }

    pub(super) fn selected(
        x: ArrayView2<'_, F>,
        labels: &Labels<L>,
        Selection { rows, change }: Selection<L>,
    ) -> Result<Self> {
        Ok(Self {
            x: memory::matrix(rows.len(), x.ncols(), gather::features(x, &rows)?)?,
            y: labels_of(labels, rows.iter().copied())?,
            origins: Origins::Rows(rows),
            change,
        })
    }

    /// The features, row-major, in the type and units of the input.
    pub fn x(&self) -> ArrayView2<'_, F> {
        self.x.view()
    }

    /// The labels.
    pub fn y(&self) -> ArrayView1<'_, L> {
        self.y.view()
    }

    /// The features and the labels, without a copy. Take the [correction](Self::correction) first.
    pub fn into_parts(self) -> (Array2<F>, Array1<L>) {
        (self.x, self.y)
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.x.nrows()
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

    /// The shift that moves the probabilities of a model trained on these rows back to the
    /// prevalence of the input. Each class's factor is its size before over its size after.
    pub fn correction(&self) -> PriorShift<L> {
        self.change.correction.clone()
    }

    /// Whether every class kept its own distribution, as the [correction](Self::correction)
    /// assumes.
    ///
    /// That holds after random over- and undersampling, and when nothing changed. Synthetic rows
    /// and cleaning reshape a class as well as resizing it, so the correction is then an
    /// approximation: check it, or [calibrate](crate::calibration), on untouched rows.
    ///
    /// This speaks of the rows, not of your model. One that memorises repeated rows, as a forest
    /// does, takes on only part of the new prior, and even an exact correction then overshoots.
    pub fn correction_is_exact(&self) -> bool {
        self.change.exact
    }

    /// Carries weights, groups, ids or any other array whose first axis runs over the input rows
    /// along to these rows. Each takes the entry of its [source](Origin::source).
    ///
    /// # Errors
    ///
    /// If `values` does not have one entry for each input row, or the result is too large.
    pub fn carry<'a, T: Clone + 'a, D: RemoveAxis>(
        &self,
        values: impl AsArray<'a, T, D>,
    ) -> Result<Array<T, D>> {
        let sources = self.origins().map(|origin| origin.source());
        gather::carry(values.into(), self.change.before.total(), sources)
    }
}

impl<F: Float, L: Label> Input<'_, F, L> {
    /// The result that holds these `rows`, which were chosen by their features.
    pub(super) fn keep(&self, rows: Vec<usize>) -> Result<Resampled<F, L>> {
        Resampled::kept(self.x.view(), &self.labels, rows)
    }

    /// The result that holds the `kept` rows and then the row-major `derived` ones, each of which
    /// has the class of its row in `sources`.
    pub(super) fn keep_and_derive(
        &self,
        kept: Vec<usize>,
        derived: &[F],
        sources: &[usize],
    ) -> Result<Resampled<F, L>> {
        if sources.is_empty() {
            return self.keep(kept);
        }
        let (rows, columns) = (kept.len() + sources.len(), self.x.ncols());
        let mut values = gather::allocate(rows, columns)?;
        let (head, tail) = values.split_at_mut(kept.len() * columns);
        gather::copy_rows(self.x.view(), |at| kept[at], head);
        tail.copy_from_slice(derived);
        let origins = Origins::listed((0..rows).map(|at| match kept.get(at) {
            Some(&row) => Origin::Row(row),
            None => Origin::derived(sources[at - kept.len()]),
        }))?;
        let sources = || origins.iter().map(|origin| origin.source());
        Ok(Resampled {
            x: memory::matrix(rows, columns, values)?,
            y: labels_of(&self.labels, sources())?,
            change: Change::to_sources(&self.labels, sources(), false)?,
            origins,
        })
    }
}

fn labels_of<L: Label>(
    labels: &Labels<L>,
    rows: impl ExactSizeIterator<Item = usize>,
) -> Result<Array1<L>> {
    let each = rows.map(|row| labels.classes[labels.class_of(row)].clone());
    memory::collect(gather::LABELS, each).map(Array1::from)
}

fn check_origin<L: Label>(row: usize, origin: &Origin, label: &L, input: &Labels<L>) -> Result<()> {
    let invalid = |value, expected| Error::InvalidValue {
        argument: "origins",
        row,
        column: None,
        value,
        expected,
    };
    let source = origin.source();
    gather::check_row("origins", row, source, input.nrows())?;
    if let Origin::Interpolated { neighbor, step, .. } = *origin {
        gather::check_row("origins", row, neighbor, input.nrows())?;
        if !(0.0..=1.0).contains(&step) {
            return Err(invalid(step, "a step from 0 to 1"));
        }
    }
    if *label != input.classes[input.class_of(source)] {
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
        (&self.x, &self.y, &self.change) == (&other.x, &other.y, &other.change)
            && self.origins().eq(other.origins())
    }
}

impl<F: Float, L: Label> fmt::Display for Resampled<F, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.change.fmt(f)
    }
}
