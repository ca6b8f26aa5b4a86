//! Borderline-SMOTE.

use super::surroundings::{NeighborVote, Surroundings};
use crate::resampling::Target;
use crate::resampling::builder::setter;
use crate::resampling::growth::{Growth, GrowthOptions, oversampler};
use crate::resampling::input::SamplerInput;
use crate::resampling::limits;
use crate::resampling::plan::Plan;
use crate::{Error, Label, Result};

/// Which rows a base of [`BorderlineSmote`] steps toward.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BorderlineVersion {
    /// Its k nearest rows of its own class.
    #[default]
    One,
    /// Those k rows and its nearest row of another class, all equally likely. A step toward the
    /// other class is uniform between 0 and 0.5, so the new row stays nearer to its base.
    ///
    /// imbalanced-learn instead takes the k nearest rows of any class, and multiplies two random
    /// steps when the row is of another class.
    Two,
}

/// SMOTE from only the rows on a class's border (Han, Wang and Mao, 2005).
///
/// A row is on the border, or "in danger", if at least half but not all of its m nearest rows are
/// of other classes. With fewer it is safe, and with all it is noise. The rows on the border share
/// the new rows evenly, and step toward neighbours as in [`Smote`](super::Smote).
///
/// Rows tied at the m-th distance share the remaining votes equally. A row is then noise if its own
/// class has less than half a vote, as a few minority rows do among thousands of identical majority
/// rows.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::resampling::{BorderlineSmote, Resample};
///
/// let x = array![[0.0], [1.0], [2.0], [3.0], [4.0], [5.0], [5.5], [7.0], [7.5], [8.0]];
/// let y = [0, 0, 0, 0, 0, 0, 1, 1, 1, 1];
/// let out = BorderlineSmote::new().neighbors(2).border_neighbors(3).resample(&x, &y, 42)?;
/// // Only the row at 5.5 is on the border.
/// assert!(out.origins().skip(10).all(|origin| origin.source() == 6));
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// Resampling returns an error wherever [`Smote`](super::Smote) does, for an input with no more
/// than m rows, and for a class that must grow but has no row on its border
/// ([`Error::NoBaseRows`]). imbalanced-learn leaves such a class unchanged, without a warning.
#[derive(Debug, Clone, PartialEq)]
pub struct BorderlineSmote<L: Label> {
    target: Target<L>,
    options: GrowthOptions,
    border: Border,
}

#[derive(Debug, Clone, PartialEq)]
struct Border {
    version: BorderlineVersion,
    neighbors: usize,
    fall_back: bool,
}

impl<L: Label> BorderlineSmote<L> {
    /// Version 1, bringing every class up to the size of the largest, with k = 5 and m = 10.
    pub fn new() -> Self {
        Self {
            target: Target::Balance,
            options: GrowthOptions::new(),
            border: Border {
                version: BorderlineVersion::One,
                neighbors: 10,
                fall_back: false,
            },
        }
    }

    /// Chooses between the paper's two versions.
    #[must_use]
    pub fn version(mut self, version: BorderlineVersion) -> Self {
        self.border.version = version;
        self
    }

    /// Sets k, the number of nearest rows of its own class that a base row may step toward.
    #[must_use]
    pub fn neighbors(mut self, k: usize) -> Self {
        self.options.neighbors = k;
        self
    }

    /// Sets m, the number of nearest rows of any class that decide whether a row is on the border.
    /// It must be from 2 to 10,000.
    #[must_use]
    pub fn border_neighbors(mut self, m: usize) -> Self {
        self.border.neighbors = m;
        self
    }

    /// Sets whether k shrinks to fit a small class, as in
    /// [`Smote::shrink_neighbors`](super::Smote::shrink_neighbors), and m to fit a small input.
    #[must_use]
    pub fn shrink_neighbors(mut self, shrink: bool) -> Self {
        self.options.shrink_neighbors = shrink;
        self
    }

    /// Sets whether a class with no eligible base row gets plain SMOTE instead of causing an error.
    #[must_use]
    pub fn fall_back_to_smote(mut self, fall_back: bool) -> Self {
        self.border.fall_back = fall_back;
        self
    }

    setter!(target);
    setter!(search in options);
    setter!(integer_columns in options);

    fn grow(&self, input: &SamplerInput<'_>, sizes: &[usize]) -> Result<Plan> {
        self.border.plan(&self.options, input, sizes)
    }
}

oversampler!(BorderlineSmote::new(), takes_sparse_rows: true);

impl Border {
    fn plan(
        &self,
        options: &GrowthOptions,
        input: &SamplerInput<'_>,
        sizes: &[usize],
    ) -> Result<Plan> {
        let needs = options.needs_with_neighbors(input, sizes)?;
        let rows = input.labels.nrows();
        let m = limits::neighbors("border_neighbors", self.neighbors, 2, rows)?.min(rows - 1);
        if m < self.neighbors && !options.shrink_neighbors && !needs.is_empty() {
            let expected = format!("at most {m}, the other rows, or `shrink_neighbors(true)`");
            return Err(Error::parameter(
                "border_neighbors",
                self.neighbors,
                expected,
            ));
        }
        let distances = input.distances()?;
        let surroundings = Surroundings::new(&distances, input, &needs, m)?;
        let mut growths = Vec::new();
        for (class, count) in needs {
            let members = &input.labels.rows[class];
            let mut border = members.clone();
            border.retain(|&row| is_in_danger(surroundings.of(row), m));
            if border.is_empty() && !self.fall_back {
                return Err(Error::NoBaseRows {
                    class: input.name(class),
                    cause: "none is on its border (at least half but not all of the nearest rows \
                            of other classes), so change `border_neighbors` or set \
                            `fall_back_to_smote(true)`",
                });
            }
            let pool = if border.is_empty() { members } else { &border };
            let growth = Growth::even(class, pool, count, input.seed());
            let mut growth = options.toward_nearest(growth, members, &distances, input)?;
            if self.version == BorderlineVersion::Two && !border.is_empty() {
                growth = growth.and_halfway_toward(|base| {
                    let enemy = surroundings.of(base).nearest_enemy;
                    enemy.expect("a row on the border has an enemy")
                })?;
            }
            growths.push(growth);
        }
        Ok(options.plan(input, growths, sizes, distances.inliers()))
    }
}

fn is_in_danger(NeighborVote { total, enemies, .. }: NeighborVote, m: usize) -> bool {
    let has_half_a_vote = 2 * m as u64 * (total - enemies) >= total;
    enemies > 0 && 2 * enemies >= total && has_half_a_vote
}
