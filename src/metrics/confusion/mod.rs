//! The confusion matrix: actual against predicted classes.

mod average;
mod cells;
mod counts;
mod restate;
mod sample;
mod sizes;
#[cfg(feature = "serde")]
mod stored;
mod sum;
mod summary;

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::{Array2, ArrayView1, AsArray, Ix2, aview1};

use self::cells::MatrixCell;
use self::counts::MatrixCounts;
use self::sum::MatrixSum;
use super::BinaryCounts;
use super::basis::Basis;
use super::insert::insert_all;
use crate::base::floats::{Allowed, Floats};
use crate::base::input::{self, Empty};
use crate::base::label::Encoded;
use crate::base::probability::ProbabilityTable;
use crate::base::weights::{self, WeightKind, Weights};
use crate::base::{label, memory};
use crate::data::Weighted;
use crate::{Error, Float, Label, Result};

/// The most classes for which [`ConfusionMatrix::to_array`] builds a dense matrix, of 800 MB.
const MAX_DENSE_CLASSES: usize = 10_000;

/// How often each actual class was predicted as each class.
///
/// Actual classes are the rows, and classes are in sorted order. Counts are sums of
/// [weights](Weighted), so they are `f64`; their total is above 0. Only occupied cells are held, so
/// memory is linear in the rows plus the classes. For a matrix of probabilities, use
/// [`ClassScores::confusion_matrix`](super::ClassScores::confusion_matrix).
///
/// ```
/// use counterweight::metrics::{BinaryCounts, ConfusionMatrix, Undefined};
///
/// let actual = ["ok", "ok", "ok", "ok", "fraud", "fraud"];
/// let predicted = ["ok", "ok", "ok", "ok", "ok", "fraud"];
/// let matrix = ConfusionMatrix::new(&actual, &predicted)?;
/// assert_eq!(matrix.balanced_accuracy(), Some(0.75));
/// assert_eq!(matrix.class(&"fraud")?.precision(), Some(1.0));
/// assert_eq!(matrix.macro_average(BinaryCounts::precision, Undefined::Zero)?, 0.9);
/// println!("{matrix}\n\n{}", matrix.report());
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Clone)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(
        into = "stored::ConfusionMatrix<L>",
        try_from = "stored::ConfusionMatrix<L>"
    )
)]
pub struct ConfusionMatrix<L: Label> {
    classes: Vec<L>,
    /// For each class, whether the caller said that it exists.
    declared: Vec<bool>,
    /// It holds no label, because labels behind a lazy value would make the type invariant in `L`.
    sum: MatrixSum,
}

impl<L: Label> Debug for ConfusionMatrix<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConfusionMatrix")
            .field("classes", &self.classes)
            .field("declared", &self.declared)
            .field("cells", &self.counts().cells)
            .field("basis", &self.counts().basis)
            .finish()
    }
}

/// Matrices are equal if their classes and counts are.
impl<L: Label> PartialEq for ConfusionMatrix<L> {
    fn eq(&self, other: &Self) -> bool {
        (&self.classes, &self.declared, &self.counts().cells)
            == (&other.classes, &other.declared, &other.counts().cells)
    }
}

impl<L: Label> ConfusionMatrix<L> {
    /// Counts pairs of labels. The classes are those that occur in either, even on a row of
    /// [weight](Weighted) 0.
    ///
    /// # Errors
    ///
    /// If the inputs are empty or differ in length.
    pub fn new<'a, 'p>(
        actual: impl Into<Weighted<'a, L>>,
        predicted: impl AsArray<'p, L>,
    ) -> Result<Self>
    where
        L: 'a + 'p,
    {
        let predicted = predicted.into();
        let (actual, weights) = actual.into().read_paired(("predicted", predicted.len()))?;
        Self::of_labels(actual, predicted, &weights)
    }

    /// Creates the matrix from its counts, with actual classes as rows and predicted ones as
    /// columns.
    ///
    /// `classes` names the rows and the columns, in their order. The matrix lists its classes
    /// sorted, and so does [`to_array`](Self::to_array). A class may have no rows; none is
    /// [declared](Self::with_classes).
    ///
    /// # Errors
    ///
    /// If there is not a row and a column for each class, a count is negative or not finite, or the
    /// total is 0 or above 1e300.
    pub fn from_counts<'c, F: Float>(
        counts: impl AsArray<'c, F, Ix2>,
        classes: impl IntoIterator<Item = L>,
    ) -> Result<Self> {
        let named: (Vec<L>, Vec<usize>) =
            label::sorted_pairs("classes", classes.into_iter().zip(0..))?;
        let (counts, (classes, columns)) = (counts.into(), named);
        let size = classes.len();
        input::same_length(("counts", counts.nrows()), ("classes", size))?;
        input::column_per_class("counts", counts.ncols(), size)?;
        let allowed = Allowed {
            lowest: 0.0,
            highest: f64::MAX,
            expected: "a finite count, 0 or more",
        };
        let counts = Floats::matrix("counts", counts, allowed, Empty::Reject)?;
        let cells = cells::of_table(
            (0..size * size).map(|at| counts.get(columns[at / size] * size + columns[at % size])),
            size,
        );
        weights::check_total_of("counts", cells::total(&cells))?;
        Ok(Self::from_cells(classes, false, cells))
    }

    fn of_labels(
        actual: ArrayView1<'_, L>,
        predicted: ArrayView1<'_, L>,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        input::same_length(("predicted", predicted.len()), ("actual", actual.len()))?;
        let actual = input::vector("actual", actual)?;
        let predicted = input::vector("predicted", predicted)?;
        if weights.kind() == WeightKind::Sampled {
            let actual = Encoded::new("actual", aview1(&actual))?;
            let predicted = Encoded::new("predicted", aview1(&predicted))?;
            let classes = union(&actual.classes, &predicted.classes);
            let [actual, predicted] = [actual, predicted].map(|labels| {
                let positions = cells::positions(&labels.classes, &classes);
                Vec::from_iter(labels.codes.iter().map(|&code| positions[code as usize]))
            });
            return Ok(Self::of_codes(
                classes,
                false,
                [&actual, &predicted],
                weights,
            ));
        }
        let (classes, cells) = cells::of_labels(&actual, &predicted, weights)?;
        Ok(Self::from_cells(classes, false, cells))
    }

    pub(super) fn of_table(
        actual: &Encoded<L>,
        table: &ProbabilityTable,
        weights: &Weights,
    ) -> Result<Self> {
        let most_probable = (0..table.nrows()).map(|row| table.most_probable(row) as u32);
        let predicted = memory::collect("the predictions", most_probable)?;
        let codes = [&actual.codes[..], &predicted];
        Ok(Self::of_codes(actual.classes.clone(), true, codes, weights))
    }

    fn of_codes(
        classes: Vec<L>,
        declared: bool,
        [actual, predicted]: [&[u32]; 2],
        weights: &Weights,
    ) -> Self {
        let size = classes.len();
        if let (WeightKind::Sampled, Some(weights)) = (weights.kind(), weights.values()) {
            let counts = MatrixCounts::of_sample(size, [actual, predicted], weights);
            return Self::from_parts(classes, vec![declared; size], counts);
        }
        let weights = (0..actual.len()).map(|row| weights.get(row));
        Self::from_cells(
            classes,
            declared,
            cells::of_codes(actual, predicted, weights, size),
        )
    }

    fn from_cells(classes: Vec<L>, declared: bool, cells: Vec<MatrixCell>) -> Self {
        let size = classes.len();
        Self::from_parts(
            classes,
            vec![declared; size],
            MatrixCounts::new(size, cells, Basis::Counted),
        )
    }

    fn from_parts(classes: Vec<L>, declared: Vec<bool>, counts: MatrixCounts) -> Self {
        Self {
            classes,
            declared,
            sum: MatrixSum::new(counts),
        }
    }

    fn counts(&self) -> &MatrixCounts {
        self.sum.get()
    }

    /// Declares the full list of classes, in any order.
    ///
    /// A class that never occurred gets an empty row and column, so that the matrices of all folds
    /// have one shape. While a declared class has no actual rows, balanced accuracy and the G-mean
    /// are undefined instead of being taken over fewer classes.
    ///
    /// ```
    /// use counterweight::metrics::ConfusionMatrix;
    ///
    /// let matrix = ConfusionMatrix::new(&[0, 1], &[0, 1])?;
    /// assert_eq!(matrix.balanced_accuracy(), Some(1.0));
    /// assert_eq!(matrix.with_classes(0..3)?.balanced_accuracy(), None);
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `classes` names a class twice, or lacks a class of the matrix that is declared or has a
    /// count. So a class is dropped only if all its rows weigh 0, as padding does.
    pub fn with_classes(self, classes: impl IntoIterator<Item: Borrow<L>>) -> Result<Self> {
        let classes = label::sorted_copies("classes", classes)?;
        let is_needed = |at: usize| {
            let counts = &self.counts().per_class()[at];
            self.declared[at] || counts.positives() > 0.0 || counts.flagged() > 0.0
        };
        let mut needed = (0..self.classes.len())
            .filter(|&at| is_needed(at))
            .map(|at| &self.classes[at]);
        if let Some(class) = needed.find(|&class| label::position(&classes, class).is_none()) {
            let remedy = "list every class that is actual or predicted";
            return Err(Error::missing_class("classes", class, remedy));
        }
        let positions = cells::positions(&self.classes, &classes);
        let cells = self
            .counts()
            .cells
            .iter()
            .map(|cell| cell.renumbered(&positions));
        let mut basis = self.counts().basis.clone();
        if let Basis::Restated(rows) = &mut basis {
            let of_class = |class| label::position(&self.classes, class).map_or(0.0, |at| rows[at]);
            *rows = classes.iter().map(of_class).collect();
        }
        let declared = vec![true; classes.len()];
        let counts = MatrixCounts::from_compact(classes.len(), cells.collect(), basis);
        Ok(Self::from_parts(classes, declared, counts))
    }

    /// Adds the counts of another batch, which may have other classes. A class that is declared in
    /// either stays declared. [`Running`](super::Running) can also start empty.
    ///
    /// It takes time in proportion to the batch, plus a copy of the class list if a class is new.
    /// The first read after any number of merges takes one pass over the occupied cells.
    ///
    /// Sampling weights must be on the same scale in all batches. A row without a sampling weight
    /// weighs 1.
    ///
    /// # Errors
    ///
    /// If the total would pass 1e300, in which case nothing changes.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let (mut positions, mut new) = (Vec::with_capacity(other.classes.len()), Vec::new());
        for class in &other.classes {
            let found = self.classes.binary_search(class);
            let (Ok(at) | Err(at)) = found;
            positions.push((at + new.len()) as u32);
            new.extend(found.is_err().then(|| (at, class.clone())));
        }
        let new_at = Vec::from_iter(new.iter().map(|class| class.0));
        self.sum.add(other.counts(), &new_at, &positions)?;
        insert_all(&mut self.classes, new.into_iter());
        insert_all(&mut self.declared, new_at.into_iter().map(|at| (at, false)));
        for (&at, &is_declared) in positions.iter().zip(&other.declared) {
            self.declared[at as usize] |= is_declared;
        }
        Ok(())
    }

    /// The classes, sorted.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// The rows of class `actual` that were predicted as `predicted`.
    ///
    /// # Errors
    ///
    /// If either class is not in the matrix.
    pub fn count<Q: Ord + Debug + ?Sized>(&self, actual: &Q, predicted: &Q) -> Result<f64>
    where
        L: Borrow<Q>,
    {
        let actual = label::require_in_rows("actual", ("actual", &self.classes), actual)?;
        let predicted =
            label::require_in_rows("predicted", ("predicted", &self.classes), predicted)?;
        Ok(self.count_at(actual, predicted))
    }

    pub(super) fn count_at(&self, actual: usize, predicted: usize) -> f64 {
        let cells = &self.counts().cells;
        cells
            .binary_search_by_key(&(actual as u32, predicted as u32), MatrixCell::key)
            .map_or(0.0, |at| cells[at].count)
    }

    /// The actual class, predicted class and count of each cell that is not 0, row by row.
    pub fn cells(
        &self,
    ) -> impl ExactSizeIterator<Item = (&L, &L, f64)> + DoubleEndedIterator + Clone {
        let class = |code: u32| &self.classes[code as usize];
        self.counts()
            .cells
            .iter()
            .map(move |cell| (class(cell.actual), class(cell.predicted), cell.count))
    }

    /// The dense matrix, with actual classes as rows, in the order of [`classes`](Self::classes).
    ///
    /// # Errors
    ///
    /// If there are more than 10,000 classes. [`cells`](Self::cells) has no limit.
    pub fn to_array(&self) -> Result<Array2<f64>> {
        let (what, size) = ("the dense confusion matrix", self.classes.len());
        let elements = memory::area(what, size, size)?;
        if size > MAX_DENSE_CLASSES {
            return Err(Error::TooLarge { what, elements });
        }
        let mut counts = memory::filled(what, elements, 0.0)?;
        for cell in &self.counts().cells {
            counts[cell.actual as usize * size + cell.predicted as usize] = cell.count;
        }
        memory::matrix(size, size, counts)
    }

    /// All rows.
    pub fn total(&self) -> f64 {
        self.counts().total()
    }

    /// The counts of one class against the rest, which give its precision, recall, F1 and so on.
    ///
    /// # Errors
    ///
    /// If the class is not in the matrix.
    pub fn class<Q: Ord + Debug + ?Sized>(&self, class: &Q) -> Result<BinaryCounts>
    where
        L: Borrow<Q>,
    {
        let at = label::require_in_rows("class", ("actual", &self.classes), class)?;
        Ok(self.counts().per_class()[at])
    }

    /// Each class with its counts against the rest, in class order.
    pub fn per_class(
        &self,
    ) -> impl ExactSizeIterator<Item = (&L, BinaryCounts)> + DoubleEndedIterator + Clone {
        self.classes
            .iter()
            .zip(self.counts().per_class().iter().copied())
    }
}

fn union<L: Label>(first: &[L], second: &[L]) -> Vec<L> {
    let mut classes = [first, second].concat();
    classes.sort();
    classes.dedup();
    classes
}
