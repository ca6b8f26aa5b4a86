//! Tomek links.

use super::Clean;
use super::remaining::{self, Remaining};
use crate::neighbors::Search;
use crate::resampling::categories::Categories;
use crate::resampling::input::{Input, Sampler};
use crate::resampling::plan::Plan;
use crate::resampling::resampler::resampler;
use crate::resampling::sparse::sparse_resampler;
use crate::{Label, Result};

/// Removes the rows in Tomek links: pairs of different classes that are each other's nearest row.
///
/// Such a pair is noise or sits on the boundary (Tomek, 1976). By default only its row of the
/// larger class goes; with [`Clean::All`] both do. Rows at one distance are put in one fixed,
/// shuffled order, so two identical rows with different labels form a link, which imbalanced-learn
/// can miss. The seed is not used.
///
/// Every link has an end outside the largest class, so only those rows and their partners are
/// searched for: the rarer the other classes, the faster it runs.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::resampling::{Resample, TomekLinks};
///
/// let x = array![[0.0], [1.0], [5.0], [5.1], [9.0]];
/// let out = TomekLinks::new().resample(&x, &["ok", "ok", "ok", "fraud", "fraud"], 0)?;
/// assert_eq!(out.x(), array![[0.0], [1.0], [5.1], [9.0]]);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// Resampling fails if the search refuses a value, `y` has one class, or a class would lose every
/// row.
#[derive(Debug, Clone, PartialEq)]
pub struct TomekLinks<L: Label> {
    clean: Clean<L>,
    search: Search,
}

impl<L: Label> TomekLinks<L> {
    /// Cleans every class but the smallest.
    pub fn new() -> Self {
        Self {
            clean: Clean::default(),
            search: Search::new(),
        }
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

impl<L: Label> Default for TomekLinks<L> {
    fn default() -> Self {
        Self::new()
    }
}

impl<L: Label> Sampler<L> for TomekLinks<L> {
    fn plan(&self, classes: &[L], input: &Input<'_>) -> Result<Plan> {
        let cleaned = self.clean.resolve(classes, input.counts())?;
        remaining::after(input, &self.search, cleaned, &remove_links)
    }

    fn declare(&self, categories: &mut Categories) {
        categories.of_search(&self.search);
    }
}

resampler!(TomekLinks);
sparse_resampler!(TomekLinks);

/// Removes the unprotected ends of the links among the kept rows.
pub(super) fn remove_links(remaining: &mut Remaining<'_>) -> Result<()> {
    // Either list holds an end of every link that matters.
    let (_, rare) = remaining.largest_and_rest();
    let cleaned = remaining.kept_where(|row| remaining.is_cleaned(row));
    let ends = std::cmp::min_by_key(rare, cleaned, Vec::len);

    let mut nearest = vec![None; remaining.labels.nrows()];
    remaining.for_each_list(&ends, 1, |row, list| nearest[row] = Some(list[0]))?;

    let mut linked = remaining.flags();
    let mut partners = Vec::new();
    for &end in &ends {
        let Some(partner) = nearest[end].filter(|&other| remaining.differ(end, other)) else {
            continue;
        };
        match nearest[partner] {
            Some(back) => linked[end] = back == end,
            None => partners.push(partner),
        }
    }
    partners.sort_unstable();
    partners.dedup();

    // A partner is cleared by the first row found nearer than the end that chose it.
    let others = remaining.kept_where(|row| nearest[row].is_none());
    let mut chosen = vec![0; nearest.len()];
    let mutual = remaining.sift(partners, (&ends, &others), 1, |partner, list| {
        chosen[partner] = list[0];
        nearest[list[0]] == Some(partner) && remaining.differ(partner, list[0])
    })?;
    for partner in mutual {
        linked[partner] = true;
        linked[chosen[partner]] = true;
    }
    let remedy = "each is in a Tomek link, so protect the class with `clean`";
    remaining.remove(|row| linked[row], remedy)
}
