//! ADASYN.

use super::surroundings::{Around, Surroundings};
use crate::neighbors::Search;
use crate::resampling::growth::{Growth, Options, sorted};
use crate::resampling::input::{Input, Sampler};
use crate::resampling::plan::Plan;
use crate::resampling::resampler::resampler;
use crate::resampling::{Synthesize, Target};
use crate::{Error, Float, Label, Result};

/// SMOTE that makes more rows where a class is harder to learn (He, Bai, Garcia and Li, 2008).
///
/// A row's share of the new rows is proportional to the share of other classes among its k nearest
/// rows, with all that tie with the k-th. It then steps toward neighbours of its own class as in
/// [`Smote`](super::Smote). A mislabelled row deep inside another class gets the largest share, so
/// clean noisy labels first.
///
/// Shares become whole rows by largest remainder, with ties drawn at random, so the target is met
/// exactly. imbalanced-learn's `ADASYN` rounds each share and misses its total.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::resampling::{Adasyn, Resample};
///
/// let x = array![[0.0], [1.0], [2.0], [3.0], [4.0], [5.0], [5.5], [8.0], [8.5], [9.0]];
/// let y = [0, 0, 0, 0, 0, 0, 1, 1, 1, 1];
/// let out = Adasyn::new().neighbors(2).resample(&x, &y, 42)?;
/// // Only the row at 5.5 has neighbours of the other class.
/// assert!(out.origins().skip(10).all(|origin| origin.source() == 6));
/// assert_eq!(out.counts_after().counts(), [6, 6]);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// Resampling refuses what [`Smote`](super::Smote) does, and a class that must grow but has no row
/// with a neighbour of another class ([`Error::NoBaseRows`]).
#[derive(Debug, Clone, PartialEq)]
pub struct Adasyn<L: Label> {
    target: Target<L>,
    options: Options,
    fall_back: bool,
}

impl<L: Label> Adasyn<L> {
    /// Brings every class up to the size of the largest, with k = 5.
    pub fn new() -> Self {
        Self {
            target: Target::Balance,
            options: Options::new(),
            fall_back: false,
        }
    }

    /// Sets the class sizes to reach.
    #[must_use]
    pub fn target(mut self, target: Target<L>) -> Self {
        self.target = target;
        self
    }

    /// Sets k: the number of nearest rows of any class that decide a row's share, and of its own
    /// class that it may step toward.
    #[must_use]
    pub fn neighbors(mut self, k: usize) -> Self {
        self.options.neighbors = k;
        self
    }

    /// Whether a class too small for k uses all its other rows instead of being refused, as in
    /// [`Smote::shrink_neighbors`](super::Smote::shrink_neighbors).
    #[must_use]
    pub fn shrink_neighbors(mut self, shrink: bool) -> Self {
        self.options.shrink_neighbors = shrink;
        self
    }

    /// Whether a class with no row to grow from gets plain SMOTE instead of being refused.
    #[must_use]
    pub fn fall_back_to_smote(mut self, fall_back: bool) -> Self {
        self.fall_back = fall_back;
        self
    }

    /// Sets how distance is measured. New rows are in the units of the input either way.
    #[must_use]
    pub fn search(mut self, search: Search) -> Self {
        self.options.search = search;
        self
    }

    /// Declares the columns that hold whole numbers, which are rounded to the nearest in new rows.
    #[must_use]
    pub fn integer_columns(mut self, columns: &[usize]) -> Self {
        self.options.integer = sorted(columns);
        self
    }
}

impl<L: Label> Default for Adasyn<L> {
    fn default() -> Self {
        Self::new()
    }
}

impl<L: Label> Sampler<L> for Adasyn<L> {
    fn plan(&self, classes: &[L], input: &Input<'_>) -> Result<Plan> {
        let sizes = self.target.over(classes, input.counts())?;
        plan(&self.options, self.fall_back, input, &sizes)
    }

    fn grown_rows(&self, classes: &[L], counts: &[usize]) -> Result<usize> {
        Ok(self.target.over(classes, counts)?.iter().sum())
    }

    fn stated_search(&self) -> Search {
        self.options.stated_search()
    }
}

resampler!(Adasyn);

impl<F: Float, L: Label> Synthesize<F, L> for Adasyn<L> {}

fn plan(options: &Options, fall_back: bool, input: &Input<'_>, sizes: &[usize]) -> Result<Plan> {
    let needs = options.needs_with_neighbors(input, sizes)?;
    let distances = input.distances()?;
    let k = options.neighbors_among(input.labels.nrows());
    let around = Surroundings::new(&distances, input, &needs, k)?;
    let mut growths = Vec::new();
    for (class, count) in needs {
        let members = &input.labels.rows[class];
        let weights = members.iter().map(|&row| hardness(around.of(row), k));
        let mut weights: Vec<usize> = weights.collect();
        if weights.iter().all(|&weight| weight == 0) {
            if !fall_back {
                return Err(Error::NoBaseRows {
                    class: input.name(class),
                    cause: "none has a row of another class among its neighbours, so raise \
                            `neighbors` or set `fall_back_to_smote(true)`",
                });
            }
            weights.fill(1);
        }
        let growth = Growth::weighted(class, members, &weights, count, input.seed());
        growths.push(options.toward_nearest(growth, members, &distances, input)?);
    }
    Ok(options.plan(input, growths, sizes, distances.inliers()))
}

/// The share of rivals as a whole number, which is exact where just `k` rows vote.
fn hardness(around: Around, k: usize) -> usize {
    let whole = (u32::MAX as usize / k.max(1) * k) as u64;
    (around.rivals * whole).div_ceil(around.voters.max(1)) as usize
}
