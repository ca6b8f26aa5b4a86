//! SMOTE.

use crate::resampling::Target;
use crate::resampling::builder::setter;
use crate::resampling::growth::{Growth, GrowthOptions, oversampler};
use crate::resampling::input::SamplerInput;
use crate::resampling::plan::Plan;
use crate::{Label, Result};

/// Makes new rows between neighbours of the same class (Chawla, Bowyer, Hall and Kegelmeyer, 2002).
///
/// A new row is `base + step × (neighbor − base)`, with one step uniform between 0 and 1 for the
/// whole row, and the neighbour uniform among the k rows of the base's class that are nearest to
/// it. Any number of classes can grow.
///
/// Every row of a class is a base equally often, and only the remainder is drawn at random, as in
/// the paper. imbalanced-learn's `SMOTE` draws every base with replacement.
///
/// Distance is Euclidean. In a table or a pipeline the columns are standardised for it; on a bare
/// array they are not, unless the search [says so](crate::neighbors::Search::standardize). The
/// search also declares [categories and missing
/// values](crate::resampling#categories-missing-values-and-embeddings), or cosine distance. To make
/// the rows in batches, see [`NewRows`](crate::resampling::NewRows).
///
/// ```
/// use counterweight::ndarray::Array2;
/// use counterweight::neighbors::Search;
/// use counterweight::resampling::{Resample, Smote, Target};
///
/// // An age in years, and an amount.
/// let x = Array2::from_shape_fn((110, 2), |(row, column)| match column {
///     0 => (20 + row % 50) as f64,
///     _ => 99.5 * row as f64,
/// });
/// let y: Vec<&str> = (0..110).map(|row| if row < 100 { "ok" } else { "fraud" }).collect();
///
/// let out = Smote::new()
///     .target(Target::Ratio(0.5))
///     .search(Search::new().standardize(true))
///     .integer_columns(&[0])
///     .resample(&x, &y, 42)?;
/// assert_eq!(out.counts_after().get(&"fraud"), 50);
/// assert!(out.x().column(0).iter().all(|age| age.fract() == 0.0));
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// Resampling returns an error for a value that the search does not allow (on a bare array, any
/// that is not finite), a class that must grow but has no more than k rows, a fraction in an
/// integer column, and distances outside the range of `f64`.
#[derive(Debug, Clone, PartialEq)]
pub struct Smote<L: Label> {
    target: Target<L>,
    options: GrowthOptions,
}

impl<L: Label> Smote<L> {
    /// Brings every class up to the size of the largest, with k = 5.
    pub fn new() -> Self {
        Self {
            target: Target::Balance,
            options: GrowthOptions::new(),
        }
    }

    /// Sets k, the number of nearest rows of its own class that a base row may step toward.
    #[must_use]
    pub fn neighbors(mut self, k: usize) -> Self {
        self.options.neighbors = k;
        self
    }

    setter!(target);
    setter!(shrink_neighbors in options);
    setter!(search in options);
    setter!(integer_columns in options);

    fn grow(&self, input: &SamplerInput<'_>, sizes: &[usize]) -> Result<Plan> {
        plan(&self.options, input, sizes)
    }
}

oversampler!(Smote::new(), takes_sparse_rows: true);

pub(super) fn plan(
    options: &GrowthOptions,
    input: &SamplerInput<'_>,
    sizes: &[usize],
) -> Result<Plan> {
    let needs = options.needs_with_neighbors(input, sizes)?;
    let distances = input.distances()?;
    let mut growths = Vec::new();
    for (class, count) in needs {
        let members = &input.labels.rows[class];
        let growth = Growth::even(class, members, count, input.seed());
        growths.push(options.toward_nearest(growth, members, &distances, input)?);
    }
    Ok(options.plan(input, growths, sizes, distances.inliers()))
}
