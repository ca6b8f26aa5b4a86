//! NearMiss-1 and NearMiss-2.

use crate::base::order;
use crate::neighbors::{Search, TieOrder};
use crate::resampling::Target;
use crate::resampling::builder::setter;
use crate::resampling::input::{Sampler, SamplerInput};
use crate::resampling::limits;
use crate::resampling::plan::Plan;
use crate::resampling::resampler::resampler;
use crate::{Error, Label, Result};

/// NearMiss-1 and NearMiss-2 (Mani and Zhang, 2003): keeps the rows nearest to the minority class.
///
/// Rows are ranked by their mean distance to their `neighbors` nearest minority rows (NearMiss-1),
/// or to the [farthest](Self::farthest) ones (NearMiss-2). Each class keeps its rows with the
/// lowest mean distance, the earlier row on a tie. The minority rows are those of the smallest
/// class, or of all that tie for smallest; a minority row is never measured against itself. The
/// seed is not used. The third method of the paper takes no target, and is
/// [`NearMiss3`](super::NearMiss3).
///
/// The rows kept are by design unlike the rest of their class, so expect the correction to be
/// inaccurate, and calibrate on held-out rows if you need probabilities.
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
/// Resampling returns an error if the search does not allow a value, the target is not valid, or
/// `neighbors` is 0 or more than there are minority rows.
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

    /// Sets how many minority rows each row is measured against, at most 10,000.
    #[must_use]
    pub fn neighbors(mut self, neighbors: usize) -> Self {
        self.neighbors = neighbors;
        self
    }

    /// Sets whether to measure against the farthest minority rows, not the nearest. This is
    /// NearMiss-2, which favours rows that are close to the minority class as a whole.
    #[must_use]
    pub fn farthest(mut self, farthest: bool) -> Self {
        self.farthest = farthest;
        self
    }

    setter!(target);
    setter!(search);
}

impl<L: Label> Default for NearMiss<L> {
    fn default() -> Self {
        Self::new()
    }
}

impl<L: Label> Sampler<L> for NearMiss<L> {
    fn plan(&self, classes: &[L], input: &SamplerInput<'_>) -> Result<Plan> {
        let k = limits::neighbors("neighbors", self.neighbors, 1, input.x.nrows())?;
        let sizes = self.target.under(classes, input.counts())?;
        plan(k, self.farthest, input, sizes)
    }

    fn needs_dense_rows(&self) -> Option<&'static str> {
        self.farthest.then_some("`NearMiss` with `farthest(true)`")
    }

    fn stated_search(&self) -> Search {
        self.search.clone()
    }
}

resampler!(NearMiss);

/// `room` has the number of rows each class may keep.
fn plan(k: usize, farthest: bool, input: &SamplerInput<'_>, mut room: Vec<usize>) -> Result<Plan> {
    input.check()?;
    let labels = input.labels;
    let (queries, mut kept): (Vec<usize>, Vec<usize>) = (0..labels.nrows())
        .partition(|&row| room[labels.class_of(row)] < labels.counts[labels.class_of(row)]);
    if queries.is_empty() {
        return Ok(Plan::kept(labels, kept));
    }
    let minority = minority_rows(input, &queries, k)?;
    let distances = input.distances()?;
    // Only distances are used, so the order of tied minority rows does not matter.
    let squared = if farthest {
        distances.farthest(&queries, &minority, k, input.report())?
    } else {
        let found = distances.nearest(&queries, &minority, k, TieOrder::ByRow, input.report())?;
        found.into_parts().1
    };
    let lists = squared.rows().into_iter();
    let sums = lists.map(|list| list.iter().map(|d| d.sqrt()).sum());
    // Floats that are not negative sort as their bits do.
    let mut ranked: Vec<_> = sums.map(f64::to_bits).zip(queries).collect();
    order::sort_keys(&mut ranked);
    for (_, row) in ranked {
        let room = &mut room[labels.class_of(row)];
        if *room > 0 {
            *room -= 1;
            kept.push(row);
        }
    }
    kept.sort_unstable();
    Ok(Plan::kept(labels, kept))
}

/// The minority rows, checked to hold `k` others for every one of `queries`.
fn minority_rows(input: &SamplerInput<'_>, queries: &[usize], k: usize) -> Result<Vec<usize>> {
    let labels = input.labels;
    let size = labels.counts.iter().copied().fold(usize::MAX, usize::min);
    let is_minority = |row: &usize| labels.counts[labels.class_of(*row)] == size;
    let minority: Vec<usize> = (0..labels.nrows()).filter(is_minority).collect();
    if k > minority.len() - usize::from(queries.iter().any(is_minority)) {
        return Err(Error::ClassTooSmall {
            class: input.name(labels.class_of(minority[0])),
            size,
            argument: "neighbors",
            value: k,
            remedy: "rows are measured against the smallest class, so use fewer neighbours",
        });
    }
    Ok(minority)
}
