//! Applies a shift to probabilities and logits.

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{Array1, Array2, ArrayViewMut1, ArrayViewMut2, AsArray, Ix2};

use super::{LIFT, PriorShift};
use crate::base::input::{self, Matrix};
use crate::base::probability::{self, Probabilities, ProbabilityRows};
use crate::base::{label, memory, parallel};
use crate::{Error, Float, Label, Result};

/// Applying a shift. The `_in_place` forms change nothing when they fail.
impl<L: Label> PriorShift<L> {
    /// Shifts a matrix of [probabilities](crate#probabilities) with one column for each class.
    ///
    /// # Errors
    ///
    /// If `probabilities` is empty, has the wrong number of columns or does not hold
    /// probabilities, or if a row has all its mass on classes that go to 0.
    pub fn apply<'a, F: Float>(
        &self,
        probabilities: impl AsArray<'a, F, Ix2>,
    ) -> Result<Array2<F>> {
        let classes = self.classes.len();
        let rows = ProbabilityRows::new("probabilities", probabilities.into(), classes)?;
        let mut moved = memory::filled("the result", rows.nrows() * classes, F::default())?;
        let chunk = parallel::rows_per_chunk(classes) * classes;
        parallel::map_chunks_mut(&mut moved, chunk, |start, moved| {
            (start / classes..)
                .zip(moved.chunks_exact_mut(classes))
                .try_for_each(|(row, moved)| {
                    shift_row(row, rows.unnormalized(row), &self.factors, |at, p| {
                        moved[at] = F::from_f64(p)
                    })
                })
        })
        .into_iter()
        .collect::<Result<()>>()?;
        memory::matrix(rows.nrows(), classes, moved)
    }

    /// As [`apply`](Self::apply), overwriting the probabilities.
    ///
    /// # Errors
    ///
    /// As for [`apply`](Self::apply).
    pub fn apply_in_place<'a, F: Float>(
        &self,
        probabilities: impl Into<ArrayViewMut2<'a, F>>,
    ) -> Result<()> {
        let mut probabilities = probabilities.into();
        let rows = ProbabilityRows::new("probabilities", probabilities.view(), self.classes.len())?;
        if self.factors.contains(&0.0) {
            (0..rows.nrows()).try_for_each(|row| {
                shift_row(row, rows.unnormalized(row), &self.factors, |_, _| ())
            })?;
        }
        let mut before = Vec::new();
        probabilities
            .rows_mut()
            .into_iter()
            .enumerate()
            .try_for_each(|(row, mut values)| {
                before.clear();
                before.extend(values.iter().map(|&p| probability::read(p)));
                shift_row(row, before.iter().copied(), &self.factors, |at, p| {
                    values[at] = F::from_f64(p)
                })
            })
    }

    /// Shifts the probabilities of the `positive` one of two classes.
    ///
    /// # Errors
    ///
    /// If the shift does not have two classes with `positive` among them, `probabilities` is empty
    /// or does not hold probabilities, or a row is certain of a class that goes to 0.
    pub fn apply_binary<'a, F: Float, Q: Ord + Debug + ?Sized>(
        &self,
        probabilities: impl AsArray<'a, F>,
        positive: &Q,
    ) -> Result<Array1<F>>
    where
        L: Borrow<Q>,
    {
        let mut moved = owned("probabilities", probabilities)?;
        self.apply_binary_in_place(&mut moved, positive)?;
        Ok(moved)
    }

    /// As [`apply_binary`](Self::apply_binary), overwriting the probabilities.
    ///
    /// # Errors
    ///
    /// As for [`apply_binary`](Self::apply_binary).
    pub fn apply_binary_in_place<'a, F: Float, Q: Ord + Debug + ?Sized>(
        &self,
        probabilities: impl Into<ArrayViewMut1<'a, F>>,
        positive: &Q,
    ) -> Result<()>
    where
        L: Borrow<Q>,
    {
        let [for_positive, for_negative] =
            self.binary_factors(positive)?.map(|factor| factor * LIFT);
        let masses = |p: f64| (p * for_positive, (1.0 - p) * for_negative);
        let mut probabilities = probabilities.into();
        let checked = Probabilities::new("probabilities", probabilities.view())?;
        if let Some(row) = checked.iter().position(|p| masses(p) == (0.0, 0.0)) {
            return Err(Error::NoMass { row });
        }
        probabilities.mapv_inplace(|p| {
            let (positive, negative) = masses(probability::read(p));
            F::from_f64(positive / (positive + negative))
        });
        Ok(())
    }

    /// Shifts softmax logits, or log probabilities, by adding the logarithm of each class's factor.
    ///
    /// The result is logits: rows are not renormalised. A class that goes to 0 gets −∞.
    ///
    /// # Errors
    ///
    /// If `logits` is empty, has the wrong number of columns or holds NaN or +∞, or if a row would
    /// be −∞ throughout.
    pub fn apply_logits<'a, F: Float>(
        &self,
        logits: impl AsArray<'a, F, Ix2>,
    ) -> Result<Array2<F>> {
        let logits = Matrix::new("logits", logits.into())?;
        let copy = memory::collect("the result", logits.values().iter().copied())?;
        let mut moved = memory::matrix(logits.nrows(), logits.ncols(), copy)?;
        self.apply_logits_in_place(&mut moved)?;
        Ok(moved)
    }

    /// As [`apply_logits`](Self::apply_logits), overwriting the logits.
    ///
    /// # Errors
    ///
    /// As for [`apply_logits`](Self::apply_logits).
    pub fn apply_logits_in_place<'a, F: Float>(
        &self,
        logits: impl Into<ArrayViewMut2<'a, F>>,
    ) -> Result<()> {
        let mut logits = logits.into();
        input::column_per_class("logits", logits.ncols(), self.classes.len())?;
        let checked = Matrix::new("logits", logits.view())?;
        let columns = Some(checked.ncols());
        input::check_each(
            "logits",
            checked.values(),
            columns,
            "a finite logit or -inf",
            |z| z < f64::INFINITY,
        )?;
        let offsets: Vec<f64> = self.factors.iter().map(|factor| factor.ln()).collect();
        let no_mass = |row: &[F]| {
            row.iter()
                .zip(&offsets)
                .all(|(z, offset)| (z.to_f64() + offset).is_infinite())
        };
        if let Some(row) = checked.rows().position(no_mass) {
            return Err(Error::NoMass { row });
        }
        for mut row in logits.rows_mut() {
            row.iter_mut()
                .zip(&offsets)
                .for_each(|(z, offset)| *z = F::from_f64(z.to_f64() + offset));
        }
        Ok(())
    }

    /// Shifts the log odds of the `positive` one of two classes. ±∞ stand for certainty.
    ///
    /// # Errors
    ///
    /// If the shift does not have two classes with `positive` among them, `logits` is empty or
    /// holds NaN, or a row is certain of a class that goes to 0.
    pub fn apply_binary_logits<'a, F: Float, Q: Ord + Debug + ?Sized>(
        &self,
        logits: impl AsArray<'a, F>,
        positive: &Q,
    ) -> Result<Array1<F>>
    where
        L: Borrow<Q>,
    {
        let mut moved = owned("logits", logits)?;
        self.apply_binary_logits_in_place(&mut moved, positive)?;
        Ok(moved)
    }

    /// As [`apply_binary_logits`](Self::apply_binary_logits), overwriting the logits.
    ///
    /// # Errors
    ///
    /// As for [`apply_binary_logits`](Self::apply_binary_logits).
    pub fn apply_binary_logits_in_place<'a, F: Float, Q: Ord + Debug + ?Sized>(
        &self,
        logits: impl Into<ArrayViewMut1<'a, F>>,
        positive: &Q,
    ) -> Result<()>
    where
        L: Borrow<Q>,
    {
        let [for_positive, for_negative] = self.binary_factors(positive)?;
        let offset = for_positive.ln() - for_negative.ln();
        let mut logits = logits.into();
        let checked = input::vector("logits", logits.view())?;
        input::check_each("logits", &checked, None, "a logit", |z| !z.is_nan())?;
        if let Some(row) = checked.iter().position(|z| (z.to_f64() + offset).is_nan()) {
            return Err(Error::NoMass { row });
        }
        logits.mapv_inplace(|z| F::from_f64(z.to_f64() + offset));
        Ok(())
    }

    /// The factors of the positive and the negative class.
    fn binary_factors<Q: Ord + Debug + ?Sized>(&self, positive: &Q) -> Result<[f64; 2]>
    where
        L: Borrow<Q>,
    {
        if self.classes.len() != 2 {
            let expected = "2 (for more, shift a matrix with a column for each class)";
            return Err(Error::ClassCount {
                argument: "self",
                found: self.classes.len(),
                expected,
            });
        }
        let at = label::require("positive", &self.classes, positive)?;
        Ok([self.factors[at], self.factors[1 - at]])
    }
}

fn owned<'a, F: Float>(argument: &'static str, values: impl AsArray<'a, F>) -> Result<Array1<F>> {
    Ok(input::vector(argument, values.into())?.into_owned().into())
}

/// Hands each column's shifted probability to `store`.
#[inline]
fn shift_row(
    row: usize,
    probabilities: impl Iterator<Item = f64> + Clone,
    factors: &[f64],
    mut store: impl FnMut(usize, f64),
) -> Result<()> {
    let masses = probabilities
        .zip(factors)
        .map(|(p, factor)| p * (factor * LIFT));
    let total: f64 = masses.clone().sum();
    if total == 0.0 {
        return Err(Error::NoMass { row });
    }
    masses
        .enumerate()
        .for_each(|(at, mass)| store(at, mass / total));
    Ok(())
}
