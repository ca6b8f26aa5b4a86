//! One-sided selection.

use super::remaining::{self, Remaining};
use super::store::{self, initial_store};
use super::{Clean, tomek};
use crate::neighbors::Search;
use crate::resampling::input::{Input, Sampler};
use crate::resampling::plan::Plan;
use crate::resampling::resampler::resampler;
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
/// Resampling fails if the search refuses a value, `y` has one class, `initial_rows` is 0 or more
/// than a cleaned class has, or a class would lose every row.
#[doc(alias = "OSS")]
#[derive(Debug, Clone, PartialEq)]
pub struct OneSidedSelection<L: Label> {
    initial_rows: usize,
    clean: Clean<L>,
    search: Search,
}

impl<L: Label> OneSidedSelection<L> {
    /// Selects from the [common classes](Clean::Common), each from one random row.
    pub fn new() -> Self {
        Self {
            initial_rows: 1,
            clean: Clean::default(),
            search: Search::new(),
        }
    }

    /// Sets how many random rows of each cleaned class the store starts with.
    #[must_use]
    pub fn initial_rows(mut self, initial_rows: usize) -> Self {
        self.initial_rows = initial_rows;
        self
    }

    /// Sets the classes that may lose rows.
    #[must_use]
    pub fn clean(mut self, clean: Clean<L>) -> Self {
        self.clean = clean;
        self
    }

    /// Sets how distance is measured.
    #[must_use]
    pub fn search(mut self, search: Search) -> Self {
        self.search = search;
        self
    }
}

impl<L: Label> Default for OneSidedSelection<L> {
    fn default() -> Self {
        Self::new()
    }
}

impl<L: Label> Sampler<L> for OneSidedSelection<L> {
    fn plan(&self, classes: &[L], input: &Input<'_>) -> Result<Plan> {
        let cleaned = self.clean.resolve(classes, input.counts())?;
        remaining::after(input, cleaned, &|remaining| {
            select(remaining, self.initial_rows)
        })
    }

    fn stated_search(&self) -> Search {
        self.search.clone()
    }
}

resampler!(OneSidedSelection);

fn select(remaining: &mut Remaining<'_>, initial_rows: usize) -> Result<()> {
    let mut stored = initial_store(remaining, initial_rows)?;
    for waiting in store::outside(remaining, &stored)? {
        stored[waiting.row] = waiting.is_misclassified();
    }
    remaining.kept.retain(|&row| stored[row]);
    tomek::remove_links(remaining)
}
