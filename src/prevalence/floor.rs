//! The least share that an estimate gives a class, since a shift to 0 would rule the class out.

use super::Prevalence;
use super::uncertainty::NewRows;
use crate::Label;

/// The largest sum of the floors of all classes.
const MOST_IN_ALL: f64 = 0.002;

/// Keeps the factors of a shift in range, whatever the weights.
const LEAST: f64 = 1e-15;

/// The shares of `masses`, each raised to half a new row, or to a tenth of the standard error that
/// `error_at_zero` gives for its class. The data cannot tell either from 0.
pub(super) fn prevalence<L: Label>(
    classes: &[L],
    masses: &[f64],
    new_rows: NewRows,
    error_at_zero: impl Fn(usize) -> f64,
) -> Prevalence<L> {
    let (total, most) = (
        masses.iter().sum::<f64>(),
        MOST_IN_ALL / masses.len() as f64,
    );
    let raised = masses.iter().enumerate().map(|(class, mass)| {
        let floor = (new_rows.one_row() / 2.0).max(error_at_zero(class) / 10.0);
        mass.max(total * floor.min(most).max(LEAST))
    });
    Prevalence::from_masses(classes.to_vec(), raised.collect())
}
