//! NearMiss-1 and NearMiss-2.

use ndarray::{ArrayView1, ArrayView2};

use super::farthest;
use crate::base::input;
use crate::base::progress::Callback;
use crate::neighbors::{Search, Space};
use crate::resampling::input::{Input, Labels};
use crate::resampling::{Context, Resampled, Resampler, Target};
use crate::{Error, Float, Label, Result};

/// NearMiss-1 and NearMiss-2 (Mani and Zhang, 2003): keeps the rows nearest to the rare class.
///
/// A row's score is its mean distance to its `neighbors` nearest rare rows (NearMiss-1), or to the
/// [farthest](Self::farthest) ones (NearMiss-2). Each class keeps its rows of lowest score, the
/// earlier row on a tie. The rare rows are those of the smallest class, or of all that tie for
/// smallest; a rare row is never measured against itself. The seed is not used. The third method of
/// the paper takes no target, and is [`NearMiss3`](super::NearMiss3).
///
/// The rows kept are by design unlike the rest of their class, so expect the correction to be
/// rough, and calibrate on untouched rows if you need probabilities.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::resampling::{NearMiss, Resample};
///
/// let x = array![[-1.0], [4.0], [5.0], [12.0], [30.0], [0.0], [10.0]];
/// let y = ["ok", "ok", "ok", "ok", "ok", "fraud", "fraud"];
///
/// let beside = NearMiss::new().neighbors(1).resample(&x, &y, 0)?;
/// assert_eq!(beside.x().column(0), array![-1.0, 12.0, 0.0, 10.0]);
///
/// let between = NearMiss::new().neighbors(1).farthest(true).resample(&x, &y, 0)?;
/// assert_eq!(between.x().column(0), array![4.0, 5.0, 0.0, 10.0]);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// Resampling fails if `x` is not finite, the target is not valid, or `neighbors` is 0 or more than
/// there are rare rows.
#[doc(alias("NearMiss1", "NearMiss2"))]
#[derive(Debug, Clone, PartialEq)]
pub struct NearMiss<L: Label> {
    neighbors: usize,
    farthest: bool,
    target: Target<L>,
    search: Search,
}

impl<L: Label> NearMiss<L> {
    /// NearMiss-1 with 3 neighbours, which brings every class down to the size of the smallest.
    pub fn new() -> Self {
        Self {
            neighbors: 3,
            farthest: false,
            target: Target::Balance,
            search: Search::new(),
        }
    }

    /// Sets how many rare rows each row is measured against.
    #[must_use]
    pub fn neighbors(mut self, neighbors: usize) -> Self {
        self.neighbors = neighbors;
        self
    }

    /// Whether to measure against the farthest rare rows, not the nearest. This is NearMiss-2,
    /// which favours rows that are close to the rare class as a whole.
    #[must_use]
    pub fn farthest(mut self, farthest: bool) -> Self {
        self.farthest = farthest;
        self
    }

    /// Sets the class sizes to reach.
    #[must_use]
    pub fn target(mut self, target: Target<L>) -> Self {
        self.target = target;
        self
    }

    /// Sets how distance is measured.
    #[must_use]
    pub fn search(mut self, search: Search) -> Self {
        self.search = search;
        self
    }

    /// The rare rows, checked to be enough for every one of `queries`.
    fn rare_rows(&self, labels: &Labels<L>, queries: &[usize]) -> Result<Vec<usize>> {
        let size = labels.counts.iter().copied().fold(usize::MAX, usize::min);
        let is_rare = |row: &usize| labels.counts[labels.class_of(*row)] == size;
        let rare: Vec<usize> = (0..labels.nrows()).filter(is_rare).collect();
        if self.neighbors > rare.len() - usize::from(queries.iter().any(is_rare)) {
            return Err(Error::ClassTooSmall {
                class: labels.name(labels.class_of(rare[0])),
                size,
                argument: "neighbors",
                value: self.neighbors,
                remedy: "rows are measured against the smallest class, so use fewer neighbours",
            });
        }
        Ok(rare)
    }

    /// For each of `queries`, `neighbors` times its mean distance to the rare rows.
    fn scores<F: Float>(
        &self,
        input: &Input<'_, F, L>,
        queries: &[usize],
        report: Callback<'_>,
    ) -> Result<Vec<f64>> {
        let (rare, k) = (self.rare_rows(&input.labels, queries)?, self.neighbors);
        let space = Space::new(&self.search, &input.x)?;
        let squared = if self.farthest {
            farthest::squared_distances(&input.x, &space, (queries, &rare), k, report)?
        } else {
            space.nearest(queries, &rare, k, report)?.into_parts().1
        };
        let lists = squared.rows().into_iter();
        Ok(lists
            .map(|list| list.iter().map(|d| d.sqrt()).sum())
            .collect())
    }
}

impl<L: Label> Default for NearMiss<L> {
    fn default() -> Self {
        Self::new()
    }
}

impl<F: Float, L: Label> Resampler<F, L> for NearMiss<L> {
    fn resample_views(
        &self,
        x: ArrayView2<'_, F>,
        y: ArrayView1<'_, L>,
        context: &Context<'_>,
    ) -> Result<Resampled<F, L>> {
        input::at_least("neighbors", self.neighbors, 1)?;
        let input = Input::new(x, y)?;
        let labels = &input.labels;
        let mut room = self.target.under(labels)?;
        let (queries, mut kept): (Vec<usize>, Vec<usize>) = (0..labels.nrows())
            .partition(|&row| room[labels.class_of(row)] < labels.counts[labels.class_of(row)]);
        if queries.is_empty() {
            return input.keep(kept);
        }
        let scores = self.scores(&input, &queries, context.callback())?;
        let mut ranked: Vec<(f64, usize)> = scores.into_iter().zip(queries).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, row) in ranked {
            let room = &mut room[labels.class_of(row)];
            if *room > 0 {
                *room -= 1;
                kept.push(row);
            }
        }
        kept.sort_unstable();
        input.keep(kept)
    }
}
