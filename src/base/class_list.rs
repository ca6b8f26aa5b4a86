//! A caller's list of classes, whose order names the columns of a matrix.

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{Array2, ArrayView1};

use super::error::{Error, Result};
use super::input::Empty;
use super::label::{self, Encoded, Label};
use super::weights::Weights;

/// Distinct classes, at least one, in the order given.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ClassList<L> {
    given: Vec<L>,
    sorted: Vec<L>,
    /// For each sorted class, its position in `given`.
    positions: Vec<usize>,
}

impl<L: Label> ClassList<L> {
    pub(crate) fn new(
        argument: &'static str,
        classes: impl IntoIterator<Item = L>,
    ) -> Result<Self> {
        let (sorted, positions) = label::sorted_pairs(argument, classes.into_iter().zip(0..))?;
        let mut given = sorted.clone();
        for (class, &position) in sorted.iter().zip(&positions) {
            L::clone_from(&mut given[position], class);
        }
        Ok(Self {
            given,
            sorted,
            positions,
        })
    }

    pub(crate) fn given(&self) -> &[L] {
        &self.given
    }

    pub(crate) fn sorted(&self) -> &[L] {
        &self.sorted
    }

    /// The position of each [sorted](Self::sorted) class.
    pub(crate) fn positions(&self) -> &[usize] {
        &self.positions
    }

    pub(crate) fn len(&self) -> usize {
        self.given.len()
    }

    pub(crate) fn position<Q: Ord + ?Sized>(&self, class: &Q) -> Option<usize>
    where
        L: Borrow<Q>,
    {
        label::position(&self.sorted, class).map(|at| self.positions[at])
    }

    /// The position of a class that came as `argument`, and must be listed.
    pub(crate) fn require<Q: Ord + Debug + ?Sized>(
        &self,
        argument: &'static str,
        class: &Q,
    ) -> Result<usize>
    where
        L: Borrow<Q>,
    {
        (self.position(class)).ok_or_else(|| Error::unknown_class(argument, class, &self.given))
    }

    /// The position of each of non-empty `labels`. The label of a row of weight 0 need not be
    /// listed.
    pub(crate) fn codes(
        &self,
        argument: &'static str,
        labels: ArrayView1<'_, L>,
        weights: &Weights<'_>,
    ) -> Result<Vec<u32>> {
        let mut codes =
            Encoded::among(argument, labels, &self.sorted, weights, Empty::Reject)?.codes;
        if !self.positions.is_sorted() {
            (codes.iter_mut()).for_each(|code| *code = self.positions[*code as usize] as u32);
        }
        Ok(codes)
    }

    /// Moves columns from the given order into the sorted one.
    pub(crate) fn sort_columns(&self, matrix: Array2<f64>) -> Array2<f64> {
        move_columns(matrix, self.positions.iter().copied().zip(0..).collect())
    }

    /// Moves columns from the sorted order into the given one.
    pub(crate) fn unsort_columns(&self, matrix: Array2<f64>) -> Array2<f64> {
        move_columns(matrix, self.positions.iter().copied().enumerate().collect())
    }
}

/// `moves` has each column's old and new position.
fn move_columns(mut matrix: Array2<f64>, moves: Vec<(usize, usize)>) -> Array2<f64> {
    if moves.iter().any(|(from, to)| from != to) {
        let mut before = Vec::with_capacity(moves.len());
        for mut row in matrix.rows_mut() {
            before.clear();
            before.extend(row.iter().copied());
            moves.iter().for_each(|&(from, to)| row[to] = before[from]);
        }
    }
    matrix
}
