//! Applies a shift to probabilities and logits.

use std::borrow::Borrow;
use std::fmt::Debug;
use std::ops::Range;

use ndarray::{Array1, Array2, AsArray, Ix2};

use super::{LIFT, PriorShift};
use crate::base::floats::{self, Allowed, Floats};
use crate::base::input::{self, Empty};
use crate::base::memory;
use crate::base::probability::{self, ProbabilityTable, ProbabilityVector};
use crate::{Error, Float, Label, Result};

const FOR_MORE: &str = "2 (for more, shift a matrix with a column for each class)";

/// Applying a shift. No rows give no rows.
impl<L: Label> PriorShift<L> {
    /// Shifts a matrix of [probabilities](crate#probabilities) with one column for each class.
    ///
    /// # Errors
    ///
    /// If `probabilities` has the wrong number of columns or does not hold probabilities, or
    /// if a row has all its mass on classes that go to 0.
    pub fn apply<'a, F: Float>(
        &self,
        probabilities: impl AsArray<'a, F, Ix2>,
    ) -> Result<Array2<F>> {
        let (factors, classes) = (self.factors(), self.classes().len());
        let table =
            ProbabilityTable::matrix("probabilities", probabilities.into(), classes, Empty::Allow)?;
        let write = |rows, into: &mut [f64]| shift_rows(table.given(), factors, rows, into);
        let moved = floats::collect(table.nrows(), classes, &write)?;
        memory::matrix(table.nrows(), classes, moved)
    }

    /// Shifts the probabilities of the `positive` one of two classes.
    ///
    /// # Errors
    ///
    /// If the shift does not have two classes with `positive` among them, `probabilities` does
    /// not hold probabilities, or a row is certain of a class that goes to 0.
    pub fn apply_binary<'a, F: Float, Q: Ord + Debug + ?Sized>(
        &self,
        probabilities: impl AsArray<'a, F>,
        positive: &Q,
    ) -> Result<Array1<F>>
    where
        L: Borrow<Q>,
    {
        let [for_positive, for_negative] = self
            .factors
            .binary(positive, FOR_MORE)?
            .map(|factor| factor * LIFT);
        let masses = |p: f64| (p * for_positive, (1.0 - p) * for_negative);
        let mut moved = owned(probabilities)?;
        let checked = ProbabilityVector::new("probabilities", moved.view(), Empty::Allow)?;
        if let Some(row) = checked.iter().position(|p| masses(p) == (0.0, 0.0)) {
            return Err(Error::NoMass { row });
        }
        moved.mapv_inplace(|p| {
            let (positive, negative) = masses(probability::read(p));
            F::from_f64(positive / (positive + negative))
        });
        Ok(moved)
    }

    /// Shifts softmax logits, or log probabilities, by adding the logarithm of each class's factor.
    ///
    /// The result is logits: rows are not renormalised. A class that goes to 0 gets −∞.
    ///
    /// # Errors
    ///
    /// If `logits` has the wrong number of columns or holds NaN or +∞, or if a row would
    /// be −∞ throughout.
    pub fn apply_logits<'a, F: Float>(
        &self,
        logits: impl AsArray<'a, F, Ix2>,
    ) -> Result<Array2<F>> {
        let logits = logits.into();
        input::column_per_class("logits", logits.ncols(), self.classes().len())?;
        let checked = Floats::matrix("logits", logits.view(), Allowed::LOGIT, Empty::Allow)?;
        let offsets = offsets_for(&checked, self.factors())?;
        let copy = memory::collect("the result", logits.iter().copied())?;
        let mut moved = memory::matrix(logits.nrows(), logits.ncols(), copy)?;
        for mut row in moved.rows_mut() {
            row.iter_mut()
                .zip(&offsets)
                .for_each(|(z, offset)| *z = F::from_f64(z.to_f64() + offset));
        }
        Ok(moved)
    }

    /// Shifts the log odds of the `positive` one of two classes. ±∞ stand for certainty.
    ///
    /// # Errors
    ///
    /// If the shift does not have two classes with `positive` among them, `logits` holds NaN,
    /// or a row is certain of a class that goes to 0.
    pub fn apply_binary_logits<'a, F: Float, Q: Ord + Debug + ?Sized>(
        &self,
        logits: impl AsArray<'a, F>,
        positive: &Q,
    ) -> Result<Array1<F>>
    where
        L: Borrow<Q>,
    {
        let [for_positive, for_negative] = self.factors.binary(positive, FOR_MORE)?;
        let offset = for_positive.ln() - for_negative.ln();
        let mut moved = owned(logits)?;
        let checked = Floats::vector("logits", moved.view(), Allowed::SCORE, Empty::Allow)?;
        if let Some(row) = checked.iter().position(|z| (z + offset).is_nan()) {
            return Err(Error::NoMass { row });
        }
        moved.mapv_inplace(|z| F::from_f64(z.to_f64() + offset));
        Ok(moved)
    }
}

fn owned<'a, F: Float>(values: impl AsArray<'a, F>) -> Result<Array1<F>> {
    Ok(input::contiguous(values.into())?.into_owned().into())
}

/// The logarithms of the factors, once it is known that they leave every row some mass.
fn offsets_for(logits: &Floats<'_>, factors: &[f64]) -> Result<Vec<f64>> {
    let offsets: Vec<f64> = factors.iter().map(|factor| factor.ln()).collect();
    let no_mass = |row| {
        let mut pairs = logits.row(row).zip(&offsets);
        pairs.all(|(z, offset)| (z + offset).is_infinite())
    };
    match (0..logits.nrows()).position(no_mass) {
        Some(row) => Err(Error::NoMass { row }),
        None => Ok(offsets),
    }
}

/// Writes some rows of checked probabilities, shifted.
fn shift_rows(
    given: &Floats<'_>,
    factors: &[f64],
    rows: Range<usize>,
    into: &mut [f64],
) -> Result<()> {
    let first = rows.start * factors.len();
    given.for_each_block(first..first + into.len(), |start, values| {
        into[start - first..][..values.len()].copy_from_slice(values);
    });
    let mut rows = rows.zip(into.chunks_exact_mut(factors.len()));
    rows.try_for_each(|(row, values)| shift_row(row, values, factors))
}

#[inline]
fn shift_row(row: usize, values: &mut [f64], factors: &[f64]) -> Result<()> {
    let mut total = 0.0;
    for (value, factor) in values.iter_mut().zip(factors) {
        *value = probability::read(*value) * (factor * LIFT);
        total += *value;
    }
    if total == 0.0 {
        return Err(Error::NoMass { row });
    }
    values.iter_mut().for_each(|mass| *mass /= total);
    Ok(())
}
