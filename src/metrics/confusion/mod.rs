//! Actual against predicted classes.

mod average;
mod cells;
mod restate;
mod sample;
#[cfg(feature = "serde")]
mod stored;
mod summary;

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{Array2, ArrayView1, AsArray, Ix2, aview1};

use self::cells::Cell;
use super::BinaryCounts;
use super::basis::Basis;
use super::sample::{Load, Spread};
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
#[derive(Debug, Clone)]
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
    basis: MatrixBasis,
}

/// If restated: the rows that each class is worth. If sampled: a spread for each occupied cell.
type MatrixBasis = Basis<Vec<f64>, Vec<Spread>>;

/// Matrices are equal if their classes and counts are.
impl<L: Label> PartialEq for ConfusionMatrix<L> {
    fn eq(&self, other: &Self) -> bool {
        (&self.classes, &self.declared, &self.cells)
            == (&other.classes, &other.declared, &other.cells)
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

    /// States the counts, with actual classes as rows and predicted ones as columns.
    ///
    /// `classes` names both as they stand. The matrix lists its classes sorted, and so does
    /// [`to_array`](Self::to_array). A class may have no rows; none is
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
        let counts = Floats::matrix("counts", counts, allowed, Empty::Refuse)?;
        let cells = cells::of_table(
            (0..size * size).map(|at| counts.get(columns[at / size] * size + columns[at % size])),
            size,
        );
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
        let declared = vec![false; classes.len()];
        Ok(Self::from_cells(classes, declared, cells))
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
        let declared = vec![declared; classes.len()];
        if let (WeightKind::Sampled, Some(weights)) = (weights.kind(), weights.values()) {
            return Self::from_loads(
                classes,
                declared,
                sample::of_rows(actual, predicted, weights),
            );
        }
        let weights = (0..actual.len()).map(|row| weights.get(row));
        let cells = cells::of_codes(actual, predicted, weights, classes.len());
        Self::from_cells(classes, declared, cells)
    }

    fn from_cells(classes: Vec<L>, declared: Vec<bool>, cells: Vec<Cell>) -> Self {
        let cells = cells::compact(cells);
        Self {
            per_class: cells::per_class(&cells, classes.len()),
            classes,
            declared,
            cells,
            basis: Basis::Counted,
        }
    }

    fn from_loads(classes: Vec<L>, declared: Vec<bool>, mut loads: sample::Loads) -> Self {
        loads.retain(|_, load| load.total > 0.0);
        let cells = loads.iter().map(|(&(actual, predicted), load)| Cell {
            actual,
            predicted,
            count: load.total,
        });
        let spreads = loads.values().map(|load| load.spread()).collect();
        Self::from_cells(classes, declared, cells.collect()).with_basis(Basis::Sampled(spreads))
    }

    /// The weights in each cell, where a row that was counted weighs 1.
    fn loads(&self) -> Vec<(Cell, Load)> {
        let load = |at: usize, count| match &self.basis {
            Basis::Sampled(spreads) => Load::new(count, spreads[at]),
            _ => Load::counted(count),
        };
        let cells = self.cells.iter().enumerate();
        (cells.map(|(at, &cell)| (cell, load(at, cell.count)))).collect()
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
        let mut basis = self.basis.clone();
        if let Basis::Restated(rows) = &mut basis {
            let of_class = |class| label::position(&self.classes, class).map_or(0.0, |at| rows[at]);
            *rows = classes.iter().map(of_class).collect();
        }
        let declared = vec![true; classes.len()];
        Ok(Self::from_cells(classes, declared, cells.collect()).with_basis(basis))
    }

    /// Adds the counts of another batch, which may have other classes. A class that is declared in
    /// either stays declared. [`Running`](super::Running) can also start empty.
    ///
    /// Sampling weights must be on one scale in all batches, on which a row without them weighs 1.
    ///
    /// # Errors
    ///
    /// If the total would pass 1e300, in which case nothing changes.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let classes = union(&self.classes, &other.classes);
        let (mut declared, mut cells) = (vec![false; classes.len()], Vec::new());
        for part in [&*self, other] {
            let positions = cells::positions(&part.classes, &classes);
            cells.extend(part.cells.iter().map(|cell| cell.renumbered(&positions)));
            for (&position, &is_declared) in positions.iter().zip(&part.declared) {
                declared[position as usize] |= is_declared;
            }
        }
        check_total(&cells)?;
        *self = match self.basis.plus(&other.basis) {
            Some(basis) => Self::from_cells(classes, declared, cells).with_basis(basis),
            None => {
                let mut sums = sample::Loads::new();
                let loads = self.loads().into_iter().chain(other.loads());
                for (cell, (_, load)) in cells.iter().zip(loads) {
                    let sum = sums.entry(cell.place()).or_default();
                    *sum = sum.plus(load);
                }
                Self::from_loads(classes, declared, sums)
            }
        };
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

fn union<L: Label>(first: &[L], second: &[L]) -> Vec<L> {
    let mut classes = [first, second].concat();
    classes.sort();
    classes.dedup();
    classes
}

fn check_total(cells: &[Cell]) -> Result<()> {
    let total = cells.iter().fold(0.0, |total, cell| total + cell.count);
    weights::check_total_of("counts", total)
}
