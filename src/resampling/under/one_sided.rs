//! One-sided selection.

use super::cleaner::cleaner;
use super::remaining::Remaining;
use super::store::{self, initial_store};
use super::{Clean, tomek};
use crate::neighbors::Search;
use crate::resampling::builder::setter;
use crate::{Label, Result};

/// One-sided selection (Kubat and Matwin, 1997): drops redundant rows, then those in Tomek links.
///
/// A store starts with the protected classes and a random row of each cleaned class. Every other
/// row whose nearest row in that first store is of another class joins it. Then the cleaned classes
/// lose their rows in the [`TomekLinks`](super::TomekLinks) of the store. How much is kept depends
/// strongly on the rows drawn; more `initial_rows` keep fewer of the others.
///
/// Stored rows that are equally near all vote, and a row joins unless more than half are of its
/// class. With more than two classes they all share one store, where imbalanced-learn compares
/// each with the smallest alone.
///
/// ```
/// use counterweight::ndarray::Array2;
/// use counterweight::resampling::{OneSidedSelection, Resample};
///
/// let x = Array2::from_shape_fn((100, 1), |(row, _)| if row < 97 { row as f64 } else { 1e3 });
/// let y: Vec<&str> = (0..100).map(|row| if row < 97 { "ok" } else { "fraud" }).collect();
/// let out = OneSidedSelection::new().initial_rows(5).resample(&x, &y, 42)?;
/// assert_eq!(out.counts_after().counts(), [3, 5]);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// Resampling returns an error if the search does not allow a value, `y` has one class,
/// `initial_rows` is 0 or more than a cleaned class has, or a class would lose every row.
#[doc(alias = "OSS")]
#[derive(Debug, Clone, PartialEq)]
pub struct OneSidedSelection<L: Label> {
    initial_rows: usize,
    clean: Clean<L>,
    search: Search,
}

impl<L: Label> OneSidedSelection<L> {
    /// Selects from the [majority classes](Clean::Common), each from one random row.
    pub fn new() -> Self {
        Self {
            initial_rows: 1,
            clean: Clean::default(),
            search: Search::new(),
        }
    }

    setter!(initial_rows);
    setter!(clean);
    setter!(search);

    fn remove_rows(&self, remaining: &mut Remaining<'_>) -> Result<()> {
        select(remaining, self.initial_rows)
    }
}

cleaner!(OneSidedSelection);

fn select(remaining: &mut Remaining<'_>, initial_rows: usize) -> Result<()> {
    let mut stored = initial_store(remaining, initial_rows)?;
    for unstored in store::outside(remaining, &stored)? {
        stored[unstored.row] = unstored.is_misclassified();
    }
    remaining.kept.retain(|&row| stored[row]);
    tomek::remove_links(remaining)
}
