//! Actual against predicted classes.

mod average;
mod cells;
#[cfg(feature = "serde")]
mod stored;
mod summary;

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{Array2, ArrayView1, ArrayView2, AsArray, Ix2};

use self::cells::Cell;
use super::{BinaryCounts, labelled_rows, restate};
use crate::base::floats::{Allowed, Floats};
use crate::base::input::{self, Empty};
use crate::base::label::Encoded;
use crate::base::probability::ProbabilityTable;
use crate::base::weights::{self, Weights};
use crate::base::{label, memory};
use crate::prevalence::Prevalence;
use crate::{Error, Float, Label, Result};

/// The most classes for which [`ConfusionMatrix::to_array`] builds a dense matrix, of 800 MB.
const MAX_DENSE_CLASSES: usize = 10_000;

/// How often each actual class was predicted as each class.
///
/// Actual classes are the rows, and classes are in sorted order. Counts are sums of sample weights,
/// so they are `f64`; their total is above 0. Only occupied cells are held, so memory is linear in
/// the rows plus the classes.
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
#[derive(Debug, Clone, PartialEq)]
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
    /// The occupied cells, sorted by place.
    cells: Vec<Cell>,
    per_class: Vec<BinaryCounts>,
}

impl<L: Label> ConfusionMatrix<L> {
    /// Counts pairs of labels. The classes are those that occur in either.
    ///
    /// # Errors
    ///
    /// If the inputs are empty or differ in length.
    pub fn new<'a, 'p>(actual: impl AsArray<'a, L>, predicted: impl AsArray<'p, L>) -> Result<Self>
    where
        L: 'a + 'p,
    {
        Self::of_labels(actual.into(), predicted.into(), &Weights::UNIT)
    }

    /// As [`new`](Self::new), with a weight for each row. A row of weight 0 only lists its classes.
    ///
    /// # Errors
    ///
    /// Also if the [weights](crate#sample-weights) are not valid.
    pub fn weighted<'a, 'p, 'w, W: Float>(
        actual: impl AsArray<'a, L>,
        predicted: impl AsArray<'p, L>,
        weights: impl AsArray<'w, W>,
    ) -> Result<Self>
    where
        L: 'a + 'p,
    {
        let (actual, predicted) = (actual.into(), predicted.into());
        let weights =
            Weights::of_pairs(weights.into(), actual.len(), ("predicted", predicted.len()))?;
        Self::of_labels(actual, predicted, &weights)
    }

    /// Predicts each row's most probable class, the first on a tie.
    /// **The columns must be in sorted class order**,
    /// however `classes` lists them. [`ClassScores`](super::ClassScores) takes them in the model's
    /// own order, and is the safer call.
    ///
    /// The classes are [declared](Self::with_classes).
    ///
    /// # Errors
    ///
    /// If the inputs are empty or differ in length, a row is not
    /// [probabilities](crate#probabilities) of `classes`, or an actual class is not among them.
    pub fn from_probabilities<'a, 'p, F: Float>(
        actual: impl AsArray<'a, L>,
        probabilities: impl AsArray<'p, F, Ix2>,
        classes: impl IntoIterator<Item: Borrow<L>>,
    ) -> Result<Self>
    where
        L: 'a,
    {
        Self::of_probabilities(actual.into(), probabilities.into(), classes, &Weights::UNIT)
    }

    /// As [`from_probabilities`](Self::from_probabilities), with a weight for each row.
    /// **The columns must be in sorted class order**: prefer [`ClassScores`](super::ClassScores).
    ///
    /// # Errors
    ///
    /// Also if the [weights](crate#sample-weights) are not valid.
    pub fn from_probabilities_weighted<'a, 'p, 'w, F: Float, W: Float>(
        actual: impl AsArray<'a, L>,
        probabilities: impl AsArray<'p, F, Ix2>,
        classes: impl IntoIterator<Item: Borrow<L>>,
        weights: impl AsArray<'w, W>,
    ) -> Result<Self>
    where
        L: 'a,
    {
        let (actual, probabilities) = (actual.into(), probabilities.into());
        let rows = ("probabilities", probabilities.nrows());
        let weights = Weights::of_pairs(weights.into(), actual.len(), rows)?;
        Self::of_probabilities(actual, probabilities, classes, &weights)
    }

    /// States the counts: the inverse of [`to_array`](Self::to_array).
    ///
    /// Rows are actual and columns predicted, both `classes` in sorted order. A class may have no
    /// rows; none is [declared](Self::with_classes).
    ///
    /// # Errors
    ///
    /// If there is not a row and a column for each class, a count is negative or not finite, or the
    /// total is 0 or above 1e300.
    pub fn from_counts<'c, F: Float>(
        counts: impl AsArray<'c, F, Ix2>,
        classes: impl IntoIterator<Item = L>,
    ) -> Result<Self> {
        let (counts, classes) = (counts.into(), label::sorted_classes("classes", classes)?);
        let size = classes.len();
        input::same_length(("counts", counts.nrows()), ("classes", size))?;
        input::column_per_class("counts", counts.ncols(), size)?;
        let allowed = Allowed {
            lowest: 0.0,
            highest: f64::MAX,
            expected: "a finite count, 0 or more",
        };
        let counts = Floats::matrix("counts", counts, allowed, Empty::Refuse)?;
        let cells = cells::of_table(counts.iter(), size);
        check_total(&cells)?;
        Ok(Self::from_cells(classes, vec![false; size], cells))
    }

    fn of_labels(
        actual: ArrayView1<'_, L>,
        predicted: ArrayView1<'_, L>,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        input::same_length(("predicted", predicted.len()), ("actual", actual.len()))?;
        let actual = input::vector("actual", actual)?;
        let predicted = input::vector("predicted", predicted)?;
        let (classes, cells) = cells::of_labels(&actual, &predicted, weights)?;
        let declared = vec![false; classes.len()];
        Ok(Self::from_cells(classes, declared, cells))
    }

    fn of_probabilities<F: Float>(
        actual: ArrayView1<'_, L>,
        probabilities: ArrayView2<'_, F>,
        classes: impl IntoIterator<Item: Borrow<L>>,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        let (actual, table) =
            labelled_rows::read_probabilities(actual, probabilities, classes, weights)?;
        Self::of_table(&actual, &table, weights)
    }

    pub(super) fn of_table(
        actual: &Encoded<L>,
        table: &ProbabilityTable,
        weights: &Weights,
    ) -> Result<Self> {
        let cells = cells::of_probabilities(&actual.codes, table, weights)?;
        let declared = vec![true; actual.classes.len()];
        Ok(Self::from_cells(actual.classes.clone(), declared, cells))
    }

    fn from_cells(classes: Vec<L>, declared: Vec<bool>, cells: Vec<Cell>) -> Self {
        let cells = cells::compact(cells);
        Self {
            per_class: cells::per_class(&cells, classes.len()),
            classes,
            declared,
            cells,
        }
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
    /// If `classes` names a class twice, or lacks one of the matrix's that is declared or has a
    /// count. So only the labels of padding, which weighs 0, are ever dropped.
    pub fn with_classes(self, classes: impl IntoIterator<Item: Borrow<L>>) -> Result<Self> {
        let classes = label::sorted_copies("classes", classes)?;
        let is_needed = |at: usize| {
            let counts = &self.per_class[at];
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
        let cells = self.cells.iter().map(|cell| cell.renumbered(&positions));
        let declared = vec![true; classes.len()];
        Ok(Self::from_cells(classes, declared, cells.collect()))
    }

    /// Adds the counts of another batch, which may have other classes. A class that is declared in
    /// either stays declared. [`Running`](super::Running) can also start empty.
    ///
    /// # Errors
    ///
    /// If the total would pass 1e300, in which case nothing changes.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let mut classes = [&self.classes[..], &other.classes].concat();
        classes.sort();
        classes.dedup();
        let (mut declared, mut cells) = (vec![false; classes.len()], Vec::new());
        for part in [&*self, other] {
            let positions = cells::positions(&part.classes, &classes);
            cells.extend(part.cells.iter().map(|cell| cell.renumbered(&positions)));
            for (&position, &is_declared) in positions.iter().zip(&part.declared) {
                declared[position as usize] |= is_declared;
            }
        }
        check_total(&cells)?;
        *self = Self::from_cells(classes, declared, cells);
        Ok(())
    }

    /// The matrix to expect at another prevalence: what precision will be in production.
    ///
    /// Each row is rescaled to its class's share of the same total, so recalls stay as they are. A
    /// class that `prevalence` lacks is left with no actual rows. This assumes that only the class
    /// mix changes, not the cases within a class, nor the classifier.
    ///
    /// ```
    /// use counterweight::{metrics::ConfusionMatrix, ndarray::array, prevalence::Prevalence};
    ///
    /// let counts = array![[90.0, 10.0], [10.0, 90.0]];
    /// let tested = ConfusionMatrix::from_counts(&counts, ["fraud", "ok"])?;
    /// assert_eq!(tested.class(&"fraud")?.precision(), Some(0.9));
    ///
    /// let deployed = tested.at_prevalence(&Prevalence::new([("fraud", 0.01), ("ok", 0.99)])?)?;
    /// assert!(deployed.class(&"fraud")?.precision() < Some(0.09));
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `prevalence` gives a share to a class that has no actual rows here.
    pub fn at_prevalence(&self, prevalence: &Prevalence<L>) -> Result<Self> {
        let total = self.total();
        let mut masses = vec![0.0; self.classes.len()];
        for (class, share) in prevalence.iter().filter(|&(_, share)| share > 0.0) {
            let at = label::require_in_rows("prevalence", ("actual", &self.classes), class)?;
            if self.per_class[at].positives() == 0.0 {
                let remedy = "measure on rows of that class, or give it a share of 0";
                return Err(Error::missing_class("actual", class, remedy));
            }
            masses[at] = restate::restated(share, total)?;
        }
        let cells = self.cells.iter().map(|&cell| {
            let class = cell.actual as usize;
            let count = cell.count / self.per_class[class].positives() * masses[class];
            Cell { count, ..cell }
        });
        let (classes, declared) = (self.classes.clone(), self.declared.clone());
        Ok(Self::from_cells(classes, declared, cells.collect()))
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
        self.cells
            .binary_search_by_key(&(actual as u32, predicted as u32), Cell::place)
            .map_or(0.0, |at| self.cells[at].count)
    }

    /// The actual class, predicted class and count of each cell that is not 0, row by row.
    pub fn cells(
        &self,
    ) -> impl ExactSizeIterator<Item = (&L, &L, f64)> + DoubleEndedIterator + Clone {
        let class = |code: u32| &self.classes[code as usize];
        self.cells
            .iter()
            .map(move |cell| (class(cell.actual), class(cell.predicted), cell.count))
    }

    /// The dense matrix, with actual classes as rows.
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
        for cell in &self.cells {
            counts[cell.actual as usize * size + cell.predicted as usize] = cell.count;
        }
        memory::matrix(size, size, counts)
    }

    /// All rows.
    pub fn total(&self) -> f64 {
        self.cells.iter().map(|cell| cell.count).sum()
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
        Ok(self.per_class[at])
    }

    /// Each class with its counts against the rest, in class order.
    pub fn per_class(
        &self,
    ) -> impl ExactSizeIterator<Item = (&L, BinaryCounts)> + DoubleEndedIterator + Clone {
        self.classes.iter().zip(self.per_class.iter().copied())
    }
}

fn check_total(cells: &[Cell]) -> Result<()> {
    let total = cells.iter().fold(0.0, |total, cell| total + cell.count);
    weights::check_total_of("counts", total)
}
