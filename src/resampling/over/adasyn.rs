//! ADASYN.

use super::surroundings::{NeighborVote, Surroundings};
use crate::resampling::Target;
use crate::resampling::builder::setter;
use crate::resampling::growth::{Growth, GrowthOptions, oversampler};
use crate::resampling::input::SamplerInput;
use crate::resampling::plan::Plan;
use crate::{Error, Label, Result};

/// SMOTE that makes more rows where a class is harder to learn (He, Bai, Garcia and Li, 2008).
///
/// A row's share of the new rows is proportional to the share of other classes among its k nearest
/// rows, where rows tied at the k-th distance share the remaining places. The row then steps toward
/// neighbours of its own class as in [`Smote`](super::Smote). A mislabelled row deep inside another
/// class gets the largest share, so clean noisy labels first.
///
/// Shares are rounded to row counts by the largest remainder method, with ties drawn at random, so
/// the target is met exactly. imbalanced-learn's `ADASYN` rounds each share and can miss the
/// target.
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
/// Resampling returns an error wherever [`Smote`](super::Smote) does, and for a class that must
/// grow but has no row with a neighbour of another class ([`Error::NoBaseRows`]).
#[derive(Debug, Clone, PartialEq)]
pub struct Adasyn<L: Label> {
    target: Target<L>,
    options: GrowthOptions,
    fall_back: bool,
}

impl<L: Label> Adasyn<L> {
    /// Brings every class up to the size of the largest, with k = 5.
    pub fn new() -> Self {
        Self {
            target: Target::Balance,
            options: GrowthOptions::new(),
            fall_back: false,
        }
    }

    /// Sets k: the number of nearest rows of any class that decide a row's share, and of its own
    /// class that it may step toward.
    #[must_use]
    pub fn neighbors(mut self, k: usize) -> Self {
        self.options.neighbors = k;
        self
    }

    /// Sets whether a class with no eligible base row gets plain SMOTE instead of causing an error.
    #[must_use]
    pub fn fall_back_to_smote(mut self, fall_back: bool) -> Self {
        self.fall_back = fall_back;
        self
    }

    setter!(target);
    setter!(shrink_neighbors in options);
    setter!(search in options);
    setter!(integer_columns in options);

    fn grow(&self, input: &SamplerInput<'_>, sizes: &[usize]) -> Result<Plan> {
        plan(&self.options, self.fall_back, input, sizes)
    }
}

oversampler!(Adasyn::new(), takes_sparse_rows: true);

fn plan(
    options: &GrowthOptions,
    fall_back: bool,
    input: &SamplerInput<'_>,
    sizes: &[usize],
) -> Result<Plan> {
    let needs = options.needs_with_neighbors(input, sizes)?;
    let distances = input.distances()?;
    let k = options.neighbors_among(input.labels.nrows());
    let surroundings = Surroundings::new(&distances, input, &needs, k)?;
    let mut growths = Vec::new();
    for (class, count) in needs {
        let members = &input.labels.rows[class];
        let weights = members.iter().map(|&row| hardness(surroundings.of(row), k));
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

/// The other classes' share of the `k` votes, scaled to a whole number. It is exact without a tie.
fn hardness(vote: NeighborVote, k: usize) -> usize {
    let scale = (u32::MAX as usize / k.max(1) * k) as u128;
    (u128::from(vote.enemies) * scale).div_ceil(vote.total.max(1).into()) as usize
}
