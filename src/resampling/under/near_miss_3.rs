//! NearMiss-3.

use super::Clean;
use super::cleaner::cleaner;
use super::remaining::Remaining;
use crate::neighbors::{Search, TieOrder};
use crate::resampling::builder::setter;
use crate::resampling::limits;
use crate::{Error, Label, Result};

/// NearMiss-3 (Mani and Zhang, 2003): keeps the rows that surround each minority row.
///
/// Each protected row keeps its `neighbors` nearest rows of every cleaned class, and the rest are
/// removed. Protected rows share neighbours, so the sizes follow from the data and there is no
/// target, unlike in [`NearMiss`](super::NearMiss). The seed is not used.
///
/// imbalanced-learn's `NearMiss(version=3, n_neighbors_ver3=k)` adds a second stage, which thins
/// these rows toward a target and may fall short of it. To reach a size, chain an undersampler.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::resampling::{NearMiss3, Resample};
///
/// let x = array![[0.0], [1.0], [2.0], [3.0], [4.0], [5.0], [0.4], [4.6]];
/// let y = ["ok", "ok", "ok", "ok", "ok", "ok", "fraud", "fraud"];
/// let out = NearMiss3::new().neighbors(2).resample(&x, &y, 0)?;
/// assert_eq!(out.x().column(0), array![0.0, 1.0, 4.0, 5.0, 0.4, 4.6]);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// Resampling returns an error if the search does not allow a value, no class is protected (as by
/// default when all are of one size), or `neighbors` is 0 or more than a cleaned class has.
#[derive(Debug, Clone, PartialEq)]
pub struct NearMiss3<L: Label> {
    neighbors: usize,
    clean: Clean<L>,
    search: Search,
}

impl<L: Label> NearMiss3<L> {
    /// Keeps 3 rows of each [majority class](Clean::Common) around each protected row.
    pub fn new() -> Self {
        Self {
            neighbors: 3,
            clean: Clean::default(),
            search: Search::new(),
        }
    }

    /// Sets how many rows of each cleaned class are kept around each protected row, at most
    /// 10,000.
    #[must_use]
    pub fn neighbors(mut self, neighbors: usize) -> Self {
        self.neighbors = neighbors;
        self
    }

    setter!(clean);
    setter!(search);

    fn remove_rows(&self, remaining: &mut Remaining<'_>) -> Result<()> {
        keep_nearest(remaining, self.neighbors)
    }
}

cleaner!(NearMiss3);

fn keep_nearest(remaining: &mut Remaining<'_>, k: usize) -> Result<()> {
    limits::neighbors("neighbors", k, 1, remaining.kept.len())?;
    let labels = remaining.labels;
    let protected = remaining.kept_where(|row| !remaining.is_cleaned(row));
    if protected.is_empty() {
        let expected = "a choice that protects at least one class, such as `Except`";
        return Err(Error::parameter(
            "clean",
            format_args!("every class"),
            expected,
        ));
    }
    let cleaned = || (0..labels.counts.len()).filter(|&class| remaining.cleaned[class]);
    if let Some(class) = cleaned().find(|&class| labels.counts[class] < k) {
        return Err(Error::ClassTooSmall {
            class: remaining.input.name(class),
            size: labels.counts[class],
            argument: "neighbors",
            value: k,
            remedy: "use fewer neighbours, or protect the class with `clean`",
        });
    }
    let mut stays = remaining.flags();
    protected.iter().for_each(|&row| stays[row] = true);
    for class in cleaned() {
        let (members, report) = (&labels.rows[class], remaining.input.report());
        let found = remaining
            .distances
            .nearest(&protected, members, k, TieOrder::ByRow, report)?;
        found.indices().for_each(|&row| stays[row] = true);
    }
    remaining.kept.retain(|&row| stays[row]);
    Ok(())
}
