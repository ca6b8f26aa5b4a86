//! Tomek links.

use ndarray::{ArrayView1, ArrayView2};

use super::Clean;
use super::cleaning::{self, Cleaning};
use crate::neighbors::Search;
use crate::resampling::{Context, Resampled, Resampler};
use crate::{Float, Label, Result};

/// Removes the rows in Tomek links: pairs of different classes that are each other's nearest row.
///
/// Such a pair is noise or sits on the boundary (Tomek, 1976). By default only its row of the
/// larger class goes; with [`Clean::All`] both do. Rows at one distance are ordered by index, so two
/// identical rows with different labels form a link, which imbalanced-learn can miss. The seed is
/// not used.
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
/// Resampling fails if `x` is not finite, `y` has one class, or a class would lose every row.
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

impl<F: Float, L: Label> Resampler<F, L> for TomekLinks<L> {
    fn resample_views(
        &self,
        x: ArrayView2<'_, F>,
        y: ArrayView1<'_, L>,
        context: &Context<'_>,
    ) -> Result<Resampled<F, L>> {
        cleaning::run((x, y), &self.search, &self.clean, context, |cleaning| {
            remove_links(cleaning)
        })
    }
}

/// Removes the unprotected ends of the links among the kept rows.
pub(super) fn remove_links<F: Float, L: Label>(cleaning: &mut Cleaning<'_, F, L>) -> Result<()> {
    // Either list holds an end of every link that matters.
    let (_, rare) = cleaning.largest_and_rest();
    let cleaned = cleaning.kept_where(|row| cleaning.is_cleaned(row));
    let ends = std::cmp::min_by_key(rare, cleaned, Vec::len);

    let mut nearest = vec![None; cleaning.labels.nrows()];
    cleaning.for_each_list(&ends, 1, |row, list| nearest[row] = Some(list[0]))?;

    let mut linked = cleaning.flags();
    let mut partners = Vec::new();
    for &end in &ends {
        let Some(partner) = nearest[end].filter(|&other| cleaning.differ(end, other)) else {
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
    let others = cleaning.kept_where(|row| nearest[row].is_none());
    let mut chosen = vec![0; nearest.len()];
    let mutual = cleaning.sift(partners, (&ends, &others), 1, |partner, list| {
        chosen[partner] = list[0];
        nearest[list[0]] == Some(partner) && cleaning.differ(partner, list[0])
    })?;
    for partner in mutual {
        linked[partner] = true;
        linked[chosen[partner]] = true;
    }
    let remedy = "each is in a Tomek link, so protect the class with `clean`";
    cleaning.remove(|row| linked[row], remedy)
}
